/* A sparse vector with a dense one, of which only the elements that it names are used. */
#include "standins/cusparse/entries.h"
#include "standins/cusparse/routines.h"

static Number read_element(Run *run, const Dense *vector, int64_t at)
{
    Array array =
        read_array(run, vector->name, vector->type, element(vector->values, vector->type, at), 1);

    return value_at(&array, 0);
}

static Number *gathered(Run *run)
{
    Number *values = NEW_ARRAY(&run->arena, Number, run->call->a.nnz);

    FOR_ENTRIES (entry, run, &run->call->a, 0, 0)
        values[entry->position] = read_element(run, &run->call->z, entry->row);
    return values;
}

static void gather(Run *run)
{
    check_array(run, VALUES_OF(run, &run->call->a, 0), true);
    write_values(run, VALUES_OF(run, &run->call->a, 0), gathered(run));
}

static void scatter(Run *run)
{
    const Dense *y = &run->call->z;
    const Number *values = read_values(run, VALUES_OF(run, &run->call->a, 0));

    FOR_ENTRIES (entry, run, &run->call->a, 0, 0)
        write_values(run, y->name, y->type, element(y->values, y->type, entry->row), 1,
                     &values[entry->position]);
}

static void add_scaled(Run *run)
{
    const Call *call = run->call;
    const Number *values = read_values(run, VALUES_OF(run, &call->a, 0));

    check_dense(run, &call->z, 0);
    Number *y = run->beta != 0 ? read_dense(run, &call->z, 0, 0)
                               : NEW_ARRAY(&run->arena, Number, call->z.rows);
    for (int64_t at = 0; at < call->z.rows; at++)
        y[at] = times(run, run->beta, y[at]);
    FOR_ENTRIES (entry, run, &call->a, 0, 0)
        y[entry->row] += times(run, run->alpha, values[entry->position]);
    write_dense(run, &call->z, 0, y);
}

static void dot(Run *run)
{
    const Call *call = run->call;
    const Number *x = read_values(run, VALUES_OF(run, &call->a, 0)), *y = gathered(run);
    Number sum = 0;

    for (int64_t at = 0; at < call->a.nnz; at++)
        sum += times(run, value_under(call->op_a, x[at]), y[at]);
    write_scalar(run, "result", call->type, call->extra, sum);
}

static Status take(Call *call, const void *x, const void *y)
{
    TRY_STATUS(take_sparse(&call->a, "vecX", x));
    TRY_STATUS(take_dense(&call->z, "vecY", y));
    TRY_STATUS(match_sizes(call->a.rows, "elements in vecX", call->z.rows, "in vecY"));
    call->type = type_size(call->a.type) < sizeof(float) ? CUDA_R_32F : call->a.type;
    return call->a.type == call->z.type ? CUSPARSE_STATUS_SUCCESS
                                        : refuse(CUSPARSE_STATUS_NOT_SUPPORTED,
                                                 "the vectors' types differ", "give them one type");
}

Status cusparseGather(Handle *handle, cusparseConstDnVecDescr_t y, cusparseSpVecDescr_t x)
{
    Call call = {gather};

    TRY_STATUS(take(&call, x, y));
    return call_submit(handle, &call);
}

Status cusparseScatter(Handle *handle, cusparseConstSpVecDescr_t x, cusparseDnVecDescr_t y)
{
    Call call = {scatter};

    TRY_STATUS(take(&call, x, y));
    return call_submit(handle, &call);
}

Status cusparseAxpby(Handle *handle, const void *alpha, cusparseConstSpVecDescr_t x,
                     const void *beta, cusparseDnVecDescr_t y)
{
    Call call = {add_scaled};

    TRY_STATUS(take(&call, x, y));
    TRY_STATUS(take_scalars(&call, alpha, beta));
    return call_submit(handle, &call);
}

Status cusparseSpVV_bufferSize(Handle *handle, Op op, cusparseConstSpVecDescr_t x,
                               cusparseConstDnVecDescr_t y, const void *result, Type type,
                               size_t *size)
{
    TRY_STATUS(take(&(Call){0}, x, y));
    return finish_stage(handle, (Stage){STAGE_SIZE, size}, NULL);
}

Status cusparseSpVV(Handle *handle, Op op, cusparseConstSpVecDescr_t x, cusparseConstDnVecDescr_t y,
                    void *result, Type type, void *buffer)
{
    Call call = {dot, .op_a = op, .extra = result,
                 .waits = handle && handle->pointer_mode == CUSPARSE_POINTER_MODE_HOST};

    TRY_STATUS(take(&call, x, y));
    TRY_STATUS(SET(call.type, type, result && type_size(type)));
    return finish_stage(handle, (Stage){STAGE_WORK, .buffer = buffer}, &call);
}
