/* Handles, settings, workspaces, and what all the routines' launches have in common. */
#include "standins/cusolver/routines.h"
#include "standins/dense/factors.h"

#define SET(...) SET_OR(CUSOLVER_STATUS_INVALID_VALUE, __VA_ARGS__)
#define ANSWER(...) ANSWER_OR(CUSOLVER_STATUS_INVALID_VALUE, __VA_ARGS__)
#define WITH_HANDLE(...) (handle ? (Outcome)(__VA_ARGS__) : CUSOLVER_STATUS_NOT_INITIALIZED)

/* It needs none, but asks for some, so that the program's handling of it is checked. */
enum { WORKSPACE_ELEMENTS = 64, WORKSPACE_BYTES = 256 };

Outcome cusolverDnCreate(Handle **made)
{
    Handle handle = {.determinism = CUSOLVER_DETERMINISTIC_RESULTS,
                     .math_mode = CUSOLVER_DEFAULT_MATH};

    if (!made || current_context(&handle.queue.context) != CUDA_SUCCESS ||
        heddle_routine_would_allocate() != CUDA_SUCCESS)
        return CUSOLVER_STATUS_NOT_INITIALIZED;
    if (!(*made = malloc(sizeof handle)))
        return CUSOLVER_STATUS_ALLOC_FAILED;
    **made = handle;
    return CUSOLVER_STATUS_SUCCESS;
}

Outcome cusolverDnDestroy(Handle *handle)
{
    return WITH_HANDLE(queue_await_card(handle->queue), free(handle), CUSOLVER_STATUS_SUCCESS);
}

#define SETTING(Name, Value, member, is_valid)                                                     \
    Outcome cusolverDnSet##Name(Handle *handle, Value value)                                       \
    {                                                                                              \
        return WITH_HANDLE(SET(handle->member, value, is_valid));                                  \
    }                                                                                              \
    Outcome cusolverDnGet##Name(Handle *handle, Value value[])                                     \
    {                                                                                              \
        return WITH_HANDLE(ANSWER(value, handle->member));                                         \
    }

SETTING(Stream, cudaStream_t, queue.stream, true)
SETTING(DeterministicMode, cusolverDeterministicMode_t, determinism, value == 1 || value == 2)
SETTING(MathMode, cusolverMathMode_t, math_mode, value == 1 || value == 2)
SETTING(EmulationStrategy, cudaEmulationStrategy, emulation, value <= CUDA_EMULATION_STRATEGY_EAGER)

Outcome cusolverGetVersion(int *version)
{
    return ANSWER(version, CUSOLVER_VERSION);
}

Outcome cusolverGetProperty(libraryPropertyType property, int *value)
{
    return VERSION_PART_OR(CUSOLVER_STATUS_INVALID_VALUE, value, property, CUSOLVER_VER_MAJOR,
                           CUSOLVER_VER_MINOR, CUSOLVER_VER_PATCH);
}

/* LAPACK's methods converge fully, which is told as one sweep that left no residual. */
#define JACOBI(Name, name)                                                                         \
    Outcome cusolverDnCreate##Name##Info(name##Info_t *made)                                       \
    {                                                                                              \
        TRY_STATUS(ANSWER(made, calloc(1, sizeof(Jacobi))));                                       \
        return *made ? CUSOLVER_STATUS_SUCCESS : CUSOLVER_STATUS_ALLOC_FAILED;                     \
    }                                                                                              \
    Outcome cusolverDnDestroy##Name##Info(name##Info_t jacobi)                                     \
    {                                                                                              \
        free(jacobi);                                                                              \
        return CUSOLVER_STATUS_SUCCESS;                                                            \
    }                                                                                              \
    Outcome cusolverDnX##name##GetSweeps(Handle *handle, name##Info_t jacobi, int *sweeps)         \
    {                                                                                              \
        return WITH_HANDLE(SET(*sweeps, ((Jacobi *)jacobi)->has_run, jacobi && sweeps));           \
    }                                                                                              \
    Outcome cusolverDnX##name##GetResidual(Handle *handle, name##Info_t jacobi, double *residual)  \
    {                                                                                              \
        return WITH_HANDLE(SET(*residual, 0, jacobi && residual));                                 \
    }                                                                                              \
    IGNORED(cusolverDnX##name##SetTolerance, name##Info_t, double)                                 \
    IGNORED(cusolverDnX##name##SetMaxSweeps, name##Info_t, int)                                    \
    IGNORED(cusolverDnX##name##SetSortEig, name##Info_t, int)

#define IGNORED(function, Info, Value)                                                             \
    Outcome function(Info jacobi, Value value)                                                     \
    {                                                                                              \
        return jacobi ? CUSOLVER_STATUS_SUCCESS : CUSOLVER_STATUS_INVALID_VALUE;                   \
    }

JACOBI(Syevj, syevj)
JACOBI(Gesvdj, gesvdj)

Outcome give_size(int *elements)
{
    return ANSWER(elements, WORKSPACE_ELEMENTS);
}

Outcome give_sizes(size_t *on_device, size_t *on_host)
{
    TRY_STATUS(ANSWER(on_host, 0));
    return ANSWER(on_device, WORKSPACE_BYTES);
}

Workspace workspace_of(const void *address, int64_t elements, Type type)
{
    return (Workspace){address, MAX(elements, 1) * type_size(type)};
}

Outcome refuse_value(const char *cause, const char *hint)
{
    refuse(cause, hint);
    return CUSOLVER_STATUS_INVALID_VALUE;
}

Outcome launch(const Handle *handle, Call call, Workspace workspace, int *info, int64_t batch)
{
    if (!call.operands[INFO].name) {
        call.operands[INFO] = vector("info", WRITE, CUDA_R_32I, info, 1, 1);
        call.operands[INFO].batch_stride = batch != NO_BATCH;
    }
    call.is_batch = batch != NO_BATCH;
    call.batch_size = call.is_batch ? batch : 0;
    call.workspace = workspace;
    call.mixes_all = true;
    switch (call_submit(handle->queue, false, &call)) {
    case CUBLAS_STATUS_SUCCESS:
        return CUSOLVER_STATUS_SUCCESS;
    case CUBLAS_STATUS_INVALID_VALUE:
        return CUSOLVER_STATUS_INVALID_VALUE;
    case CUBLAS_STATUS_NOT_SUPPORTED:
        return CUSOLVER_STATUS_NOT_SUPPORTED;
    default:
        return CUSOLVER_STATUS_EXECUTION_FAILED;
    }
}
