/* What a kernel can ask the runtime. An answer goes where its first argument points. */
#include "driver/nested/family.h"
#include "vm/memory/allocator.h"

static cudaError_t describe_function(Function *function, RuntimeCall *call)
{
    int values[CU_FUNC_ATTRIBUTE_CACHE_MODE_CA];

    for (unsigned attribute = 0; attribute < COUNT_OF(values); attribute++)
        TRY_CALL(cuFuncGetAttribute(&values[attribute], attribute, function));
    struct cudaFuncAttributes described = {values[CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES],
                                           values[CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES],
                                           values[CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES],
                                           values[CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK],
                                           values[CU_FUNC_ATTRIBUTE_NUM_REGS],
                                           values[CU_FUNC_ATTRIBUTE_PTX_VERSION],
                                           values[CU_FUNC_ATTRIBUTE_BINARY_VERSION]};
    /* The rest differs between releases. */
    call->answer_bytes = offsetof(struct cudaFuncAttributes, clusterDimMustBeSet);
    memcpy(call->answer, &described, call->answer_bytes);
    return cudaSuccess;
}

enum { DEVICE_RUNTIME_VERSION = 6000 }; /* as a card has it with CUDA 13 */

cudaError_t answer_query(const Member *member, RuntimeCall *call)
{
    const Context *context = member->family->context;
    const uint64_t *arguments = call->arguments;
    Function *function;
    int value;

    switch (call->function) {
    case RUNTIME_GET_DEVICE:
        return ANSWER(call, context->gpu.device);
    case RUNTIME_GET_DEVICE_COUNT:
        return ANSWER(call, machine.device_count);
    case RUNTIME_GET_ATTRIBUTE:
        TRY_CALL(cuDeviceGetAttribute(&value, arguments[1], context->gpu.device));
        return ANSWER(call, value);
    case RUNTIME_GET_LIMIT:
        TRY_CALL(context_check_limit(arguments[1]));
        return ANSWER(call, context->limits[arguments[1]]);
    case RUNTIME_GET_CACHE_CONFIG:
        return ANSWER(call, context->cache_config);
    case RUNTIME_GET_SHARED_CONFIG:
        return ANSWER(call, cudaSharedMemBankSizeFourByte);
    case RUNTIME_GET_VERSION:
        return ANSWER(call, DEVICE_RUNTIME_VERSION);
    case RUNTIME_GET_FUNCTION_ATTRIBUTES:
        TRY_CALL(find_child(member, arguments[1], &function));
        return describe_function(function, call);
    default:
        TRY_CALL(find_child(member, arguments[1], &function));
        TRY_CALL(cuOccupancyMaxActiveBlocksPerMultiprocessor(&value, function, (int)arguments[2],
                                                             arguments[3]));
        return ANSWER(call, value);
    }
}

static const char *text_of(cudaError_t error, bool wants_name)
{
#define ROW(error, meaning) {error, #error, meaning}
    static const struct {
        cudaError_t error;
        const char *name, *meaning;
    } rows[] = {
        ROW(cudaSuccess, "no error"),
        ROW(cudaErrorInvalidValue, "invalid argument"),
        ROW(cudaErrorMemoryAllocation, "out of memory"),
        ROW(cudaErrorInvalidConfiguration, "invalid configuration argument"),
        ROW(cudaErrorInvalidPitchValue, "invalid pitch argument"),
        ROW(cudaErrorInvalidMemcpyDirection, "invalid copy direction for memcpy"),
        ROW(cudaErrorLaunchPendingCountExceeded, "too many launches are pending"),
        ROW(cudaErrorInvalidDeviceFunction, "invalid device function"),
        ROW(cudaErrorInvalidDevice, "invalid device ordinal"),
        ROW(cudaErrorUnsupportedLimit, "limit is not supported on this architecture"),
        ROW(cudaErrorInvalidResourceHandle, "invalid resource handle"),
        ROW(cudaErrorLaunchOutOfResources, "too many resources requested for launch"),
        ROW(cudaErrorInvalidClusterSize, "invalid cluster size"),
        ROW(cudaErrorUnknown, "unknown error"),
    };

    for (size_t i = 0; i < COUNT_OF(rows); i++)
        if (rows[i].error == error)
            return wants_name ? rows[i].name : rows[i].meaning;
    return "unrecognized error code";
}

uint64_t error_text(cudaError_t error, bool wants_name)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static Arena arena;
    static Map copies;
    const char *text = text_of(error, wants_name);

    pthread_mutex_lock(&lock);
    Allocation **copy =
        (Allocation **)map_obtain(&arena, &copies, KEY_OF(text), sizeof *copy, NULL);
    if (copy && !*copy &&
        (*copy = memory_allocate(&(Allocation){
             .size = strlen(text) + 1, .kind = MEMORY_CONSTANT, .shared_with = UINT64_MAX})))
        memcpy((*copy)->data, text, (*copy)->size);
    uint64_t address = copy && *copy ? (*copy)->address : 0;
    pthread_mutex_unlock(&lock);
    return address;
}
