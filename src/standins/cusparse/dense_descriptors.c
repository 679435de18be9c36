/* Descriptors of dense matrices and vectors. exports.py serves their constant forms. */
#include "standins/cusparse/descriptors.h"

#include "base/text.h"

#include <inttypes.h>

static Status create(void *place, Dense matrix)
{
    int64_t least = matrix.order == CUSPARSE_ORDER_ROW ? matrix.columns : matrix.rows;

    if (matrix.rows < 0 || matrix.columns < 0 ||
        (matrix.order != CUSPARSE_ORDER_ROW && matrix.order != CUSPARSE_ORDER_COL))
        return refuse(INVALID, "a size is negative, or the order is not valid",
                      "check the order of the arguments");
    if (matrix.ld < least)
        return refuse(
            INVALID,
            phrase("the leading dimension is %" PRId64 ", and each %s has %" PRId64 " elements",
                   matrix.ld, matrix.order == CUSPARSE_ORDER_ROW ? "row" : "column", least)
                .text,
            "pass the distance between rows for CUSPARSE_ORDER_ROW, else between columns");
    TRY_STATUS(check_aligned(matrix.values, matrix.type));
    matrix.batch_size = 1;
    return make_copy(place, &matrix, sizeof matrix);
}

Status cusparseCreateDnMat(Dense **made, int64_t rows, int64_t columns, int64_t ld, void *values,
                           Type type, cusparseOrder_t order)
{
    return create((void *)made, (Dense){NULL, rows, columns, ld, values, type, order});
}

Status cusparseCreateDnVec(cusparseDnVecDescr_t *made, int64_t size, void *values, Type type)
{
    return create((void *)made,
                  (Dense){NULL, size, 1, size, values, type, CUSPARSE_ORDER_COL, true});
}

Status cusparseDnMatGet(Dense *matrix, int64_t *rows, int64_t *columns, int64_t *ld, void **values,
                        Type *type, cusparseOrder_t *order)
{
    if (!matrix || !rows || !columns || !ld || !values || !type || !order)
        return INVALID;
    *rows = matrix->rows, *columns = matrix->columns, *ld = matrix->ld;
    *values = matrix->values, *type = matrix->type, *order = matrix->order;
    return CUSPARSE_STATUS_SUCCESS;
}

Status cusparseDnVecGet(cusparseDnVecDescr_t vector, int64_t *size, void **values, Type *type)
{
    return cusparseDnMatGet((Dense *)vector, size, &(int64_t){0}, &(int64_t){0}, values, type,
                            &(cusparseOrder_t){0});
}

Status cusparseDnMatGetValues(Dense *matrix, void **values)
{
    return SET(*values, matrix->values, matrix && values);
}

Status cusparseDnMatSetValues(Dense *matrix, void *values)
{
    return SET(matrix->values, values, matrix);
}

Status cusparseDnMatSetStridedBatch(Dense *matrix, int count, int64_t stride)
{
    if (matrix && count > 1 && stride &&
        stride < (__int128)matrix->ld *
                     (matrix->order == CUSPARSE_ORDER_ROW ? matrix->rows : matrix->columns))
        return refuse(INVALID, "the stride is less than the size of one matrix",
                      "count it in elements, with the leading dimension");
    TRY_STATUS(SET(matrix->batch_size, count, matrix && count > 0 && stride >= 0));
    return SET(matrix->batch_stride, stride, true);
}

Status cusparseDnMatGetStridedBatch(const Dense *matrix, int *count, int64_t *stride)
{
    TRY_STATUS(SET(*count, matrix->batch_size, matrix && count));
    return ANSWER(stride, matrix->batch_stride);
}
