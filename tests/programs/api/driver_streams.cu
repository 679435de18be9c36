// The driver's calls on streams, events, values in memory and captures. Kernels come from the
// runtime, whose context it shares.
// RUN: check -lcuda
#include "../streams/common.cuh"

#include <cstdint>
#include <cuda.h>

static CUcontext context;

static void description()
{
    unsigned long long urgent_id, legacy_id;
    int least, greatest, priority;
    CUdevice device = -1;
    CUcontext owner;
    CUstream urgent;
    unsigned flags;

    OK(cuCtxGetStreamPriorityRange(&least, &greatest));
    EXPECT(least == 0 && greatest == -5);
    OK(cuStreamCreateWithPriority(&urgent, CU_STREAM_NON_BLOCKING, -2));
    OK(cuStreamGetPriority(urgent, &priority));
    OK(cuStreamGetFlags(urgent, &flags));
    OK(cuStreamGetDevice(urgent, &device));
    OK(cuStreamGetCtx(urgent, &owner));
    EXPECT(priority == -2 && flags == CU_STREAM_NON_BLOCKING && device == 0 && owner == context);
    OK(cuStreamGetId(urgent, &urgent_id));
    OK(cuStreamGetId(CU_STREAM_LEGACY, &legacy_id));
    EXPECT(urgent_id != legacy_id);
    OK(cuStreamDestroy(urgent));
}

static CUsynchronizationPolicy policy_of(CUstream stream)
{
    CUstreamAttrValue value;
    OK(cuStreamGetAttribute(stream, CU_STREAM_ATTRIBUTE_SYNCHRONIZATION_POLICY, &value));
    return value.syncPolicy;
}

static void attributes(CUstream from, CUstream to)
{
    CUstreamAttrValue value = {};

    value.syncPolicy = CU_SYNC_POLICY_YIELD;
    OK(cuStreamSetAttribute(from, CU_STREAM_ATTRIBUTE_SYNCHRONIZATION_POLICY, &value));
    EXPECT(policy_of(from) == CU_SYNC_POLICY_YIELD && policy_of(to) != CU_SYNC_POLICY_YIELD);
    OK(cuStreamCopyAttributes(to, from));
    EXPECT(policy_of(to) == CU_SYNC_POLICY_YIELD);
}

static void an_event_orders_two_streams(CUstream first, CUstream second)
{
    CUevent start, end, untimed;
    Number number;
    float elapsed;

    OK(cuEventCreate(&start, CU_EVENT_DEFAULT));
    OK(cuEventCreate(&end, CU_EVENT_DEFAULT));
    OK(cuEventCreate(&untimed, CU_EVENT_DISABLE_TIMING));
    // A card cannot load a kernel while a gate is shut.
    append<<<1, 1, 0, first>>>(number.at, 1);
    OK(cuEventRecord(start, first));
    OK(cuEventSynchronize(start));
    Gate gate(first);
    append<<<1, 1, 0, first>>>(number.at, 2);
    OK(cuEventRecordWithFlags(untimed, first, CU_EVENT_RECORD_DEFAULT));
    OK(cuStreamWaitEvent(second, untimed, CU_EVENT_WAIT_DEFAULT));
    append<<<1, 1, 0, second>>>(number.at, 3);
    OK(cuEventRecord(end, second));
    usleep(2000);
    RETURNS(CUDA_ERROR_NOT_READY, cuEventQuery(untimed));
    RETURNS(CUDA_ERROR_NOT_READY, cuStreamQuery(second));

    gate.is_open = true;
    OK(cuEventSynchronize(end));
    OK(cuEventQuery(untimed));
    OK(cuStreamQuery(second));
    OK(cuEventElapsedTime(&elapsed, start, end));
    EXPECT(elapsed >= 2 && number.take() == 123);
    RETURNS(CUDA_ERROR_INVALID_HANDLE, cuEventElapsedTime(&elapsed, start, untimed));
    for (CUevent event : {start, end, untimed})
        OK(cuEventDestroy(event));
}

static void an_event_orders_a_whole_context(CUstream first, CUstream second)
{
    Number number;
    CUevent event;

    OK(cuEventCreate(&event, CU_EVENT_DISABLE_TIMING));
    Gate gate(first);
    append<<<1, 1, 0, first>>>(number.at, 1);
    OK(cuCtxRecordEvent(context, event));
    RETURNS(CUDA_ERROR_NOT_READY, cuEventQuery(event));
    OK(cuCtxWaitEvent(context, event));
    append<<<1, 1, 0, second>>>(number.at, 2);
    RETURNS(CUDA_ERROR_NOT_READY, cuStreamQuery(second));
    gate.is_open = true;
    EXPECT(number.take() == 12);
    OK(cuEventDestroy(event));
}

static void host_functions(CUstream stream)
{
    struct Calls {
        CUstream stream;
        CUresult status;
        bool is_in_order;
    } seen = {nullptr, CUDA_ERROR_UNKNOWN, false};
    auto earlier = [](CUstream stream, CUresult status, void *calls) {
        *(Calls *)calls = {stream, status, false};
    };
    auto later = [](void *calls) { ((Calls *)calls)->is_in_order = true; };

    OK(cuStreamAddCallback(stream, earlier, &seen, 0));
    OK(cuLaunchHostFunc(stream, later, &seen));
    OK(cuStreamSynchronize(stream));
    EXPECT(seen.stream == stream && seen.status == CUDA_SUCCESS && seen.is_in_order);
    RETURNS(CUDA_ERROR_INVALID_VALUE, cuStreamAddCallback(stream, earlier, &seen, 1));
}

static void values_in_memory(CUstream waiter, CUstream writer)
{
    constexpr uint64_t HIGH = 1ull << 40;
    CUstreamBatchMemOpParams batch[2] = {};
    volatile uint64_t *words;

    OK(cuMemAllocHost((void **)&words, 3 * sizeof *words));
    CUdeviceptr narrow = (CUdeviceptr)words, wide = narrow + 8, done = narrow + 16;
    words[0] = words[1] = words[2] = 0;
    OK(cuStreamWaitValue32(waiter, narrow, 5, CU_STREAM_WAIT_VALUE_GEQ));
    RETURNS(CUDA_ERROR_NOT_READY, cuStreamQuery(waiter));
    OK(cuStreamWriteValue32(writer, narrow, 6, CU_STREAM_WRITE_VALUE_DEFAULT));
    OK(cuStreamSynchronize(waiter));
    OK(cuStreamWaitValue64(waiter, wide, HIGH, CU_STREAM_WAIT_VALUE_EQ));
    RETURNS(CUDA_ERROR_NOT_READY, cuStreamQuery(waiter));
    OK(cuStreamWriteValue64(writer, wide, HIGH, CU_STREAM_WRITE_VALUE_DEFAULT));
    OK(cuStreamSynchronize(waiter));
    OK(cuStreamSynchronize(writer));
    EXPECT(words[0] == 6 && words[1] == HIGH);

    batch[0].waitValue = {CU_STREAM_MEM_OP_WAIT_VALUE_32, narrow, {8}, CU_STREAM_WAIT_VALUE_AND};
    batch[1].writeValue = {CU_STREAM_MEM_OP_WRITE_VALUE_32, done, {1}};
    OK(cuStreamBatchMemOp(waiter, 2, batch, 0));
    RETURNS(CUDA_ERROR_NOT_READY, cuStreamQuery(waiter));
    EXPECT(words[2] == 0);
    words[0] = 8 | 1;
    OK(cuStreamSynchronize(waiter));
    EXPECT(words[2] == 1);
    OK(cuMemFreeHost((void *)words));
}

static CUstreamCaptureStatus status_of(CUstream stream)
{
    CUstreamCaptureStatus status;
    OK(cuStreamIsCapturing(stream, &status));
    return status;
}

static CUgraphNode last_captured(CUstream stream, CUgraph *graph = nullptr)
{
    CUstreamCaptureStatus status;
    const CUgraphNode *nodes;
    size_t count;

    OK(cuStreamGetCaptureInfo(stream, &status, nullptr, graph, &nodes, nullptr, &count));
    EXPECT(status == CU_STREAM_CAPTURE_STATUS_ACTIVE && count == 1);
    return nodes[0];
}

static void captures(CUstream stream)
{
    CUgraph growing, graph, extended;
    CUgraphExec exec;
    Number number;

    OK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    EXPECT(status_of(stream) == CU_STREAM_CAPTURE_STATUS_ACTIVE);
    append<<<1, 1, 0, stream>>>(number.at, 2);
    CUgraphNode two = last_captured(stream, &growing);
    // The next node starts a branch of its own, which is then put in front.
    OK(cuStreamUpdateCaptureDependencies(stream, nullptr, nullptr, 0,
                                         CU_STREAM_SET_CAPTURE_DEPENDENCIES));
    append<<<1, 1, 0, stream>>>(number.at, 1);
    CUgraphNode one = last_captured(stream);
    OK(cuStreamEndCapture(stream, &graph));
    EXPECT(graph == growing && status_of(stream) == CU_STREAM_CAPTURE_STATUS_NONE);
    OK(cuGraphAddDependencies(graph, &one, &two, nullptr, 1));

    OK(cuStreamBeginCaptureToGraph(stream, graph, &two, nullptr, 1, CU_STREAM_CAPTURE_MODE_GLOBAL));
    append<<<1, 1, 0, stream>>>(number.at, 3);
    OK(cuStreamEndCapture(stream, &extended));
    EXPECT(extended == graph && number.take() == 0);
    OK(cuGraphInstantiateWithFlags(&exec, graph, 0));
    OK(cuGraphLaunch(exec, stream));
    EXPECT(number.take() == 123);
    OK(cuGraphExecDestroy(exec));
    OK(cuGraphDestroy(graph));
}

static void a_relaxed_thread_may_allocate_during_a_capture(CUstream stream)
{
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    CUdeviceptr block;
    CUgraph graph;

    OK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    OK(cuThreadExchangeStreamCaptureMode(&mode));
    EXPECT(mode == CU_STREAM_CAPTURE_MODE_GLOBAL);
    OK(cuMemAlloc(&block, 16));
    OK(cuThreadExchangeStreamCaptureMode(&mode));
    EXPECT(mode == CU_STREAM_CAPTURE_MODE_RELAXED);
    OK(cuStreamEndCapture(stream, &graph));
    OK(cuGraphDestroy(graph));
    OK(cuMemFree(block));
}

int main()
{
    CUstream first, second;

    OK(cudaSetDevice(0));
    OK(cuCtxGetCurrent(&context));
    OK(cuStreamCreate(&first, CU_STREAM_NON_BLOCKING));
    OK(cuStreamCreate(&second, CU_STREAM_NON_BLOCKING));
    description();
    attributes(first, second);
    an_event_orders_two_streams(first, second);
    an_event_orders_a_whole_context(first, second);
    host_functions(first);
    values_in_memory(first, second);
    captures(first);
    a_relaxed_thread_may_allocate_during_a_capture(first);
    OK(cuStreamDestroy(first));
    OK(cuStreamDestroy(second));
}
