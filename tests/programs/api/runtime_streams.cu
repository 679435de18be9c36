// The runtime's calls on streams, events and captures.
#include "../streams/common.cuh"

static void description()
{
    int least, greatest, priority, device = -1;
    unsigned long long plain_id, urgent_id;
    cudaStream_t plain, urgent;
    unsigned flags;

    OK(cudaDeviceGetStreamPriorityRange(&least, &greatest));
    EXPECT(least == 0 && greatest == -5);
    OK(cudaStreamCreate(&plain));
    OK(cudaStreamCreateWithPriority(&urgent, cudaStreamNonBlocking, -99));
    OK(cudaStreamGetPriority(urgent, &priority));
    OK(cudaStreamGetFlags(urgent, &flags));
    OK(cudaStreamGetDevice(urgent, &device));
    EXPECT(priority == greatest && flags == cudaStreamNonBlocking && device == 0);
    OK(cudaStreamGetFlags(plain, &flags));
    OK(cudaStreamGetId(plain, &plain_id));
    OK(cudaStreamGetId(urgent, &urgent_id));
    EXPECT(flags == cudaStreamDefault && plain_id != urgent_id);
    OK(cudaStreamDestroy(plain));
    OK(cudaStreamDestroy(urgent));
}

static cudaSynchronizationPolicy policy_of(cudaStream_t stream)
{
    cudaStreamAttrValue value;
    OK(cudaStreamGetAttribute(stream, cudaStreamAttributeSynchronizationPolicy, &value));
    return value.syncPolicy;
}

static void attributes(cudaStream_t from, cudaStream_t to)
{
    cudaStreamAttrValue value = {};

    value.syncPolicy = cudaSyncPolicyYield;
    OK(cudaStreamSetAttribute(from, cudaStreamAttributeSynchronizationPolicy, &value));
    EXPECT(policy_of(from) == cudaSyncPolicyYield && policy_of(to) != cudaSyncPolicyYield);
    OK(cudaStreamCopyAttributes(to, from));
    EXPECT(policy_of(to) == cudaSyncPolicyYield);
}

static void an_event_orders_two_streams(cudaStream_t first, cudaStream_t second)
{
    cudaEvent_t start, end, untimed = new_event(cudaEventDisableTiming);
    Number number;
    float elapsed;

    OK(cudaEventCreate(&start));
    OK(cudaEventCreate(&end));
    // A card cannot load a kernel while a gate is shut.
    append<<<1, 1, 0, first>>>(number.at, 1);
    OK(cudaEventRecord(start, first));
    OK(cudaEventSynchronize(start));
    Gate gate(first);
    append<<<1, 1, 0, first>>>(number.at, 2);
    OK(cudaEventRecordWithFlags(untimed, first, cudaEventRecordDefault));
    OK(cudaStreamWaitEvent(second, untimed));
    append<<<1, 1, 0, second>>>(number.at, 3);
    OK(cudaEventRecord(end, second));
    usleep(2000);
    RETURNS(cudaErrorNotReady, cudaEventQuery(untimed));
    RETURNS(cudaErrorNotReady, cudaStreamQuery(second));
    RETURNS(cudaErrorNotReady, cudaEventElapsedTime(&elapsed, start, end));

    gate.is_open = true;
    OK(cudaEventSynchronize(end));
    OK(cudaEventQuery(untimed));
    OK(cudaStreamQuery(second));
    OK(cudaEventElapsedTime(&elapsed, start, end));
    EXPECT(elapsed >= 2 && number.take() == 123);
    FAILS(cudaErrorInvalidResourceHandle, cudaEventElapsedTime(&elapsed, start, untimed));
    for (cudaEvent_t event : {start, end, untimed})
        OK(cudaEventDestroy(event));
}

static void host_functions(cudaStream_t stream)
{
    struct Call {
        cudaStream_t stream;
        cudaError_t status;
    } seen = {nullptr, cudaErrorUnknown};
    auto note = [](cudaStream_t stream, cudaError_t status, void *call) {
        *(Call *)call = {stream, status};
    };

    Gate gate(stream);
    OK(cudaStreamAddCallback(stream, note, &seen, 0));
    EXPECT(!seen.stream);
    gate.is_open = true;
    OK(cudaStreamSynchronize(stream));
    EXPECT(seen.stream == stream && seen.status == cudaSuccess);
}

static cudaStreamCaptureStatus status_of(cudaStream_t stream)
{
    cudaStreamCaptureStatus status;
    OK(cudaStreamIsCapturing(stream, &status));
    return status;
}

static cudaGraphNode_t last_captured(cudaStream_t stream, cudaGraph_t *graph = nullptr)
{
    cudaStreamCaptureStatus status;
    const cudaGraphNode_t *nodes;
    size_t count;

    OK(cudaStreamGetCaptureInfo(stream, &status, nullptr, graph, &nodes, nullptr, &count));
    EXPECT(status == cudaStreamCaptureStatusActive && count == 1);
    return nodes[0];
}

static void captures(cudaStream_t stream)
{
    cudaGraph_t growing, graph, extended;
    cudaGraphExec_t exec;
    Number number;

    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    EXPECT(status_of(stream) == cudaStreamCaptureStatusActive);
    append<<<1, 1, 0, stream>>>(number.at, 2);
    cudaGraphNode_t two = last_captured(stream, &growing);
    // The next node starts a branch of its own, which is then put in front.
    OK(cudaStreamUpdateCaptureDependencies(stream, nullptr, nullptr, 0,
                                           cudaStreamSetCaptureDependencies));
    append<<<1, 1, 0, stream>>>(number.at, 1);
    cudaGraphNode_t one = last_captured(stream);
    OK(cudaStreamEndCapture(stream, &graph));
    EXPECT(graph == growing && status_of(stream) == cudaStreamCaptureStatusNone);
    OK(cudaGraphAddDependencies(graph, &one, &two, nullptr, 1));

    OK(cudaStreamBeginCaptureToGraph(stream, graph, &two, nullptr, 1, cudaStreamCaptureModeGlobal));
    append<<<1, 1, 0, stream>>>(number.at, 3);
    OK(cudaStreamEndCapture(stream, &extended));
    EXPECT(extended == graph && number.take() == 0);
    OK(cudaGraphInstantiate(&exec, graph));
    OK(cudaGraphLaunch(exec, stream));
    EXPECT(number.take() == 123);
    OK(cudaGraphExecDestroy(exec));
    OK(cudaGraphDestroy(graph));
}

static void a_relaxed_thread_may_allocate_during_a_capture(cudaStream_t stream)
{
    cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
    cudaGraph_t graph;
    void *block;

    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    OK(cudaThreadExchangeStreamCaptureMode(&mode));
    EXPECT(mode == cudaStreamCaptureModeGlobal);
    OK(cudaMalloc(&block, 16));
    OK(cudaThreadExchangeStreamCaptureMode(&mode));
    EXPECT(mode == cudaStreamCaptureModeRelaxed);
    OK(cudaStreamEndCapture(stream, &graph));
    OK(cudaGraphDestroy(graph));
    OK(cudaFree(block));
}

int main()
{
    cudaStream_t first = new_stream(cudaStreamNonBlocking),
                 second = new_stream(cudaStreamNonBlocking);

    description();
    attributes(first, second);
    an_event_orders_two_streams(first, second);
    host_functions(first);
    captures(first);
    a_relaxed_thread_may_allocate_during_a_capture(first);
    OK(cudaStreamDestroy(first));
    OK(cudaStreamDestroy(second));
}
