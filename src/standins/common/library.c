#include "standins/common/library.h"

#include "base/text.h"

#include <string.h>

CUresult use_workspace(const Routine *routine, Workspace workspace)
{
    static const uint8_t zeros[256];
    uint64_t address = (uint64_t)workspace.address, used = MIN(workspace.size, sizeof zeros);

    if (!workspace.size)
        return CUDA_SUCCESS;
    TRY(heddle_routine_check(routine,
                             &(OperandRange){"its workspace", counted(workspace.size, "byte").text,
                                             address, workspace.size, 1, true}));
    if (workspace.is_left_alone)
        return CUDA_SUCCESS;
    heddle_routine_copy(routine, address, (uint64_t)zeros, used, NULL);
    heddle_routine_spoil(routine, address, used);
    return CUDA_SUCCESS;
}

CUresult current_context(CUcontext *context)
{
    TRY(cuInit(0));
    TRY(cuCtxGetCurrent(context));
    if (*context)
        return CUDA_SUCCESS;
    TRY(cuDevicePrimaryCtxRetain(context, 0));
    return cuCtxSetCurrent(*context);
}

CUresult queue_submit(Queue queue, RoutineFunction function, const void *arguments, size_t size,
                      bool waits)
{
    TRY(cuCtxPushCurrent(queue.context));
    CUresult result = heddle_routine_launch(queue.stream, function, arguments, size);
    if (result == CUDA_SUCCESS && waits)
        result = cuStreamSynchronize(queue.stream);
    cuCtxPopCurrent(&queue.context);
    return result;
}

void queue_await_card(Queue queue)
{
    if (cuCtxPushCurrent(queue.context) == CUDA_SUCCESS) {
        cuCtxSynchronize();
        cuCtxPopCurrent(&queue.context);
    }
}

bool make_placeholder(void *place)
{
    static char nothing;

    return place && memcpy(place, (void *)&(char *){&nothing}, sizeof(void *));
}
