/* Answers a thread's call of the runtime, and keeps its last error. */
#include "driver/memory/copy.h"
#include "driver/nested/family.h"
#include "driver/streams/queue.h"

static cudaError_t create(Member *member, RuntimeCall *call, bool is_event)
{
    uint64_t handle, flags = call->arguments[1];

    if (is_event && !(flags & cudaEventDisableTiming))
        return refuse_call(cudaErrorInvalidValue, "a kernel's events cannot keep time",
                           "pass cudaEventDisableTiming");
    if (!is_event && flags > cudaStreamNonBlocking)
        return refuse_call(cudaErrorInvalidValue, "a stream has no such flags",
                           "pass cudaStreamNonBlocking");
    TRY_CALL(object_create(member, is_event, &handle));
    return ANSWER(call, handle);
}

/* The arguments of cudaMemcpy2DAsync. */
static cudaError_t copy(Member *member, const RuntimeCall *call, const uint64_t given[8])
{
    CopyWork work;

    if (given[6] != cudaMemcpyDeviceToDevice && given[6] != cudaMemcpyDefault)
        return refuse_call(cudaErrorInvalidMemcpyDirection, "a kernel copies only on the device",
                           "pass cudaMemcpyDeviceToDevice");
    TRY_CALL(refuse_private_pointer(call, given[0], "the destination"));
    TRY_CALL(refuse_private_pointer(call, given[2], "the source"));
    TRY_CALL(copy_work_init(&work, &(CUDA_MEMCPY3D){.dstMemoryType = CU_MEMORYTYPE_DEVICE,
                                                    .dstDevice = given[0],
                                                    .dstPitch = given[1],
                                                    .srcMemoryType = CU_MEMORYTYPE_DEVICE,
                                                    .srcDevice = given[2],
                                                    .srcPitch = given[3],
                                                    .WidthInBytes = given[4],
                                                    .Height = given[5],
                                                    .Depth = 1}));
    return command_work(member, call, given[7], work_copy(&work.work));
}

/* The arguments of cudaMemset2DAsync. */
static cudaError_t fill(Member *member, const RuntimeCall *call, const uint64_t given[6])
{
    FillWork work;

    TRY_CALL(refuse_private_pointer(call, given[0], "the destination"));
    TRY_CALL(fill_work_init(
        &work, &(CUDA_MEMSET_NODE_PARAMS){given[0], given[1], given[2], 1, given[3], given[4]}));
    return command_work(member, call, given[5], work_copy(&work.work));
}

static cudaError_t act(Member *member, RuntimeCall *call)
{
    const uint64_t *given = call->arguments;

    switch (call->function) {
    case RUNTIME_LAUNCH:
    case RUNTIME_LAUNCH_PREPARED:
        return launch_child(member, call);
    case RUNTIME_COPY:
        return copy(member, call,
                    (uint64_t[]){given[0], 0, given[1], 0, given[2], 1, given[3], given[4]});
    case RUNTIME_COPY_2D:
        return copy(member, call, given);
    case RUNTIME_FILL:
        return fill(member, call, (uint64_t[]){given[0], 0, given[1], given[2], 1, given[3]});
    case RUNTIME_FILL_2D:
        return fill(member, call, given);
    case RUNTIME_CREATE_STREAM:
    case RUNTIME_CREATE_EVENT:
        return create(member, call, call->function == RUNTIME_CREATE_EVENT);
    case RUNTIME_DESTROY_STREAM:
    case RUNTIME_DESTROY_EVENT:
        return object_destroy(member, call->function == RUNTIME_DESTROY_EVENT, given[0]);
    case RUNTIME_WAIT_FOR_EVENT:
        return command_event(member, call, given[0], given[1], false);
    case RUNTIME_RECORD_EVENT:
        return command_event(member, call, given[1], given[0], true);
    case RUNTIME_MALLOC:
        return !given[1]  ? cudaErrorInvalidValue
               : given[2] ? ANSWER(call, given[2])
                          : cudaErrorMemoryAllocation;
    case RUNTIME_FREE:
        return given[1] ? cudaSuccess : cudaErrorInvalidValue;
    default:
        return answer_query(member, call);
    }
}

static cudaError_t last_error(Member *member, ThreadKey thread, bool forgets)
{
    const cudaError_t *kept = map_get(&member->errors, KEY_OF(thread));
    cudaError_t error = kept ? *kept : cudaSuccess;

    if (forgets)
        map_remove(&member->errors, KEY_OF(thread));
    return error;
}

static uint64_t serve(Member *member, RuntimeCall *call)
{
    ThreadKey thread = thread_key(call->block, call->thread);
    cudaError_t error = cudaSuccess, *kept;
    uint64_t result;

    switch (call->function) {
    case RUNTIME_GET_LAST_ERROR:
    case RUNTIME_PEEK_AT_LAST_ERROR:
        return last_error(member, thread, call->function == RUNTIME_GET_LAST_ERROR);
    case RUNTIME_GET_ERROR_NAME:
    case RUNTIME_GET_ERROR_STRING:
        return error_text(call->arguments[0], call->function == RUNTIME_GET_ERROR_NAME);
    case RUNTIME_GET_PARAMETER_BUFFER:
        return parameter_buffer(member, call->arguments[1]);
    case RUNTIME_PREPARE_LAUNCH:
        result = prepare_launch(member, call, &error);
        break;
    default:
        result = error = act(member, call);
    }
    if (error != cudaSuccess && error != cudaErrorUnsupportedLimit &&
        (kept = map_obtain(&member->arena, &member->errors, KEY_OF(thread), sizeof *kept, NULL)))
        *kept = error;
    return result;
}

uint64_t serve_runtime_call(DeviceRuntime *runtime, RuntimeCall *call)
{
    Member *member = (Member *)runtime;
    bool is_chevron =
        call->function == RUNTIME_PREPARE_LAUNCH || call->function == RUNTIME_LAUNCH_PREPARED;
    const char *outer =
        call_rename(is_chevron ? CHEVRON_LAUNCH : runtime_function_name(call->function));

    host_stack_set_kernel_line(call->origin->location, call->origin->line);
    uint64_t result = WITH_LOCK(&member->family->lock, serve(member, call));
    host_stack_set_kernel_line(NULL, 0);
    call_rename(outer);
    return result;
}
