#include "standins/dense/call.h"

#include "base/text.h"

#include <inttypes.h>
#include <limits.h>

Operand matrix(const char *name, Use use, Type type, const void *address, int64_t rows,
               int64_t columns, int64_t ld)
{
    return (Operand){name, address, type, use, rows, columns, 1, ld, .is_matrix = true};
}

Operand matrix_under(cublasOperation_t op, Operand plain)
{
    Operand stored = plain;

    if (op != CUBLAS_OP_N) {
        stored.rows = plain.columns;
        stored.columns = plain.rows;
    }
    return stored;
}

Operand triangle(Operand square)
{
    square.shape = TRIANGLE;
    return square;
}

Operand in_place_if(bool may, Operand operand)
{
    operand.in_place = may;
    return operand;
}

Operand vector(const char *name, Use use, Type type, const void *address, int64_t n, int64_t step)
{
    return (Operand){name, address, type, use, n, 1, step};
}

Operand scalar(const char *name, Use use, Type type, const void *address)
{
    return (Operand){name, address, type, use, 1, 1, 1, .is_scalar = true};
}

Call strided(Call call, int64_t count, int64_t stride_a, int64_t stride_b, int64_t stride_c)
{
    call.is_batch = true;
    call.batch_size = count;
    call.operands[A].batch_stride = stride_a;
    call.operands[B].batch_stride = stride_b;
    call.operands[C].batch_stride = stride_c;
    return call;
}

Call listed(Call call, int64_t count)
{
    for (int i = A; i <= C; i++)
        call.operands[i].is_list = true;
    return strided(call, count, 0, 0, 0);
}

Status refuse(const char *cause, const char *hint)
{
    heddle_routine_refuse(cause, hint);
    return CUBLAS_STATUS_INVALID_VALUE;
}

Status unsupported(const char *what)
{
    heddle_unsupported(what);
    return CUBLAS_STATUS_NOT_SUPPORTED;
}

Status check_operand(const Operand *operand)
{
    if (operand->rows < 0 || operand->columns < 0)
        return refuse(phrase("%s has a negative size", operand->name).text, "check the sizes");
    if (operand->is_matrix && operand->ld < MAX(operand->rows, 1))
        return refuse(phrase("%s is stored as %" PRId64 " x %" PRId64
                             ", but its leading dimension is %" PRId64,
                             operand->name, operand->rows, operand->columns, operand->ld)
                          .text,
                      phrase("matrices are stored by columns, so pass at least the number of "
                             "rows, %" PRId64,
                             MAX(operand->rows, 1))
                          .text);
    if (!type_size(operand->type))
        return unsupported(phrase("the data type %d", operand->type).text);
    if (operand->rows > INT_MAX || operand->columns > INT_MAX)
        return unsupported("a dense operand with 2^31 rows or columns");
    return CUBLAS_STATUS_SUCCESS;
}

static Status check_call(const Call *call)
{
    if (call->op_a > CUBLAS_OP_C || call->op_b > CUBLAS_OP_C ||
        call->fill > CUBLAS_FILL_MODE_UPPER || call->side > CUBLAS_SIDE_RIGHT ||
        call->diagonal > CUBLAS_DIAG_UNIT)
        return refuse("an operation, fill mode, side or diagonal is not one that it takes",
                      "check the order of the arguments");
    if (call->batch_size < 0)
        return refuse("the batch has a negative size", "check the sizes");
    for (int i = 0; i < OPERAND_COUNT; i++) {
        Status status = call->operands[i].name ? check_operand(&call->operands[i]) : 0;
        if (status != CUBLAS_STATUS_SUCCESS)
            return status;
    }
    return CUBLAS_STATUS_SUCCESS;
}

/* The program may change a host scalar as soon as the call returns. */
static Status take_scalars(Call *call, bool are_on_host)
{
    call->alpha = call->beta = 1;
    for (int i = 0; i < OPERAND_COUNT; i++) {
        Operand *operand = &call->operands[i];
        if (operand->is_scalar && !operand->address)
            return refuse(phrase("%s is a null pointer", operand->name).text,
                          "the library takes scalars by address");
        operand->is_on_host |= operand->is_scalar && are_on_host;
        if (operand->is_on_host && (i == ALPHA || i == BETA))
            *(i == ALPHA ? &call->alpha : &call->beta) = number_at(operand->type, operand->address);
        else
            call->waits |= operand->is_on_host;
    }
    return CUBLAS_STATUS_SUCCESS;
}

Status call_submit(Queue queue, bool scalars_on_host, Call *call)
{
    TRY_STATUS(check_call(call));
    if (call->is_empty || (call->is_batch && !call->batch_size))
        return CUBLAS_STATUS_SUCCESS;
    TRY_STATUS(take_scalars(call, scalars_on_host));
    CUresult result = queue_submit(queue, call_run, call, sizeof *call, call->waits);
    if (result == CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED)
        return CUBLAS_STATUS_INTERNAL_ERROR;
    return result == CUDA_SUCCESS ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_EXECUTION_FAILED;
}
