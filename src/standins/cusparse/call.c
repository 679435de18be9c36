#include "standins/cusparse/call.h"

#include "base/text.h"
#include "standins/cusparse/arrays.h"

#include <inttypes.h>

static Status require_type(Type type)
{
    if (type_size(type))
        return CUSPARSE_STATUS_SUCCESS;
    heddle_unsupported(phrase("cuSPARSE's arithmetic on cudaDataType %d", type).text);
    return CUSPARSE_STATUS_NOT_SUPPORTED;
}

static Status refuse_null(const char *name)
{
    return refuse(INVALID, phrase("%s is null", name).text, "create it before the call");
}

Status take_sparse(Sparse *taken, const char *name, const void *descriptor)
{
    if (!descriptor)
        return refuse_null(name);
    *taken = *(const Sparse *)descriptor;
    taken->name = name;
    if (taken->outer_type == CUSPARSE_INDEX_16U || taken->inner_type == CUSPARSE_INDEX_16U)
        return refuse(CUSPARSE_STATUS_NOT_SUPPORTED, phrase("%s has 16-bit indices", name).text,
                      "use 32-bit or 64-bit ones");
    if (taken->format == CUSPARSE_FORMAT_SLICED_ELLPACK && !taken->slice_size)
        return refuse(INVALID, phrase("the slices of %s have no rows", name).text,
                      "check the order of the arguments that created it");
    return require_type(taken->type);
}

Status take_dense(Dense *taken, const char *name, const void *descriptor)
{
    if (!descriptor)
        return refuse_null(name);
    *taken = *(const Dense *)descriptor;
    taken->name = name;
    return require_type(taken->type);
}

Status take_scalars(Call *call, const void *alpha, const void *beta)
{
    call->alpha = alpha, call->beta = beta;
    return alpha && beta ? CUSPARSE_STATUS_SUCCESS
                         : refuse(INVALID, "a scalar is null", "pass the address of its value");
}

Status match_sizes(int64_t first, const char *of_first, int64_t second, const char *of_second)
{
    if (first == second)
        return CUSPARSE_STATUS_SUCCESS;
    return refuse(
        INVALID,
        phrase("there are %" PRId64 " %s, but %" PRId64 " %s", first, of_first, second, of_second)
            .text,
        "make the descriptors' sizes agree with the operation");
}

Status require_one_type(const Call *call)
{
    bool agrees = type_real(call->type) == CUDA_R_32F || type_real(call->type) == CUDA_R_64F;

    for (int i = 0; i < 3; i++) {
        const Sparse *sparse = (const Sparse *[]){&call->a, &call->b, &call->c}[i];
        const Dense *dense = (const Dense *[]){&call->x, &call->y, &call->z}[i];
        agrees &= (!sparse->name || sparse->type == call->type) &&
                  (!dense->name || dense->type == call->type);
    }
    return agrees ? CUSPARSE_STATUS_SUCCESS
                  : refuse(CUSPARSE_STATUS_NOT_SUPPORTED,
                           "the operands' types differ from the type of the computation",
                           "give them all one type, of floats or of doubles");
}

Status require_formats(const Sparse *matrix, unsigned formats, const char *names)
{
    return formats >> matrix->format & 1
               ? CUSPARSE_STATUS_SUCCESS
               : refuse(CUSPARSE_STATUS_NOT_SUPPORTED,
                        phrase("it does not take the format of %s", matrix->name).text,
                        phrase("convert it to %s", names).text);
}

Status give_size(size_t *place, size_t size)
{
    return ANSWER(place, size);
}

void run_fail(Run *run, CUresult fault)
{
    run->fault = fault;
    arena_escape(&run->arena);
}

static Number scalar(Run *run, const char *name, const void *address, int which)
{
    if (!address || !run->call->has_device_scalars)
        return run->call->scalars[which];
    Array array = read_array(run, name, run->call->type, address, 1);
    return value_at(&array, 0);
}

static void run_kernel(void *argument)
{
    Run *run = argument;
    CUresult fault = use_workspace(run->routine, run->call->workspace);

    if (fault != CUDA_SUCCESS)
        run_fail(run, fault);
    run->alpha = scalar(run, "alpha", run->call->alpha, 0);
    run->beta = scalar(run, "beta", run->call->beta, 1);
    run->call->kernel(run);
}

static CUresult call_run(const Routine *routine, const void *arguments)
{
    const Call *call = arguments;
    Run run = {routine, call, .fault = CUDA_ERROR_OUT_OF_MEMORY,
               .is_complex = type_is_complex(call->type)};
    Error error;
    bool has_ended = arena_try(&run.arena, &error, run_kernel, &run);

    arena_release(&run.arena);
    return has_ended ? CUDA_SUCCESS : run.fault;
}

Status call_submit(const Handle *handle, Call *call)
{
    if (!handle)
        return refuse_null("the handle");
    if (call->op_a > CUSPARSE_OPERATION_CONJUGATE_TRANSPOSE ||
        call->op_b > CUSPARSE_OPERATION_CONJUGATE_TRANSPOSE)
        return refuse(INVALID, "an operation is not valid", "check the order of the arguments");
    call->has_device_scalars = handle->pointer_mode == CUSPARSE_POINTER_MODE_DEVICE;
    if (call->alpha && !call->has_device_scalars) {
        call->scalars[0] = number_at(call->type, call->alpha);
        call->scalars[1] = number_at(call->type, call->beta);
    }
    return queue_submit(handle->queue, call_run, call, sizeof *call, call->waits) == CUDA_SUCCESS
               ? CUSPARSE_STATUS_SUCCESS
               : CUSPARSE_STATUS_INTERNAL_ERROR;
}

Status finish_stage(const Handle *handle, Stage stage, Call *call)
{
    if (!handle)
        return refuse_null("the handle");
    if (stage.step == STAGE_SIZE)
        return give_size(stage.size, WORKSPACE_BYTES);
    call->workspace = (Workspace){stage.buffer, stage.buffer ? WORKSPACE_BYTES : 0};
    return stage.step == STAGE_WORK ? call_submit(handle, call) : CUSPARSE_STATUS_SUCCESS;
}
