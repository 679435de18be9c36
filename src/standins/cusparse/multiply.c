/* Products with dense operands: SpMV, SpMM and SDDMM. */
#include "standins/cusparse/entries.h"
#include "standins/cusparse/routines.h"

#include "base/text.h"

enum { ROWS_AT_ONCE = 1024 };

/* Sums rows of a CSR matrix times x. False at an index that is not valid. */
#define ROW_SUMS(name, Value)                                                                      \
    static bool name(const Walk *walk, const Value *values, const Value *x, int64_t first,         \
                     int64_t count, Number *sums)                                                  \
    {                                                                                              \
        const int32_t *offsets = walk->outer.bytes, *columns = walk->inner.bytes;                  \
        const int64_t base = walk->matrix->base, width = walk->matrix->columns;                    \
        for (int64_t row = 0; row < count; row++) {                                                \
            int64_t at = offsets[first + row] - base, end = offsets[first + row + 1] - base;       \
            double sum = 0;                                                                        \
            if (at < 0 || at > end || end > walk->matrix->nnz)                                     \
                return false;                                                                      \
            for (; at < end; at++) {                                                               \
                uint64_t column = columns[at] - base;                                              \
                if (column >= (uint64_t)width)                                                     \
                    return false;                                                                  \
                sum += (double)values[at] * x[column];                                             \
            }                                                                                      \
            sums[row] = sum;                                                                       \
        }                                                                                          \
        return true;                                                                               \
    }

ROW_SUMS(sum_floats, float)
ROW_SUMS(sum_doubles, double)

/* The SpMV of an iterative solver, with no copies. It leaves anything unusual to `multiply`. */
static bool multiply_plainly(Run *run)
{
    const Call *call = run->call;
    const Dense *z = &call->z;
    Number sums[ROWS_AT_ONCE];

    if (!z->is_vector || call->op_a || call->a.format != CUSPARSE_FORMAT_CSR || !call->a.nnz ||
        call->a.inner_type != CUSPARSE_INDEX_32I || call->a.type != call->type || run->is_complex)
        return false;
    Array x = read_array(run, call->x.name, call->type, call->x.values, call->x.rows);
    Array values = read_array(run, VALUES_OF(run, &call->a, 0));
    Array old = read_array(run, z->name, z->type, z->values, run->beta != 0 ? z->rows : 0);
    const Walk *walk = walk_start(run, &call->a, 0, 0);
    check_dense(run, z, 0);
    for (int64_t first = 0, count; !run->mark && first < z->rows; first += count) {
        count = MIN(z->rows - first, ROWS_AT_ONCE);
        if (!(call->type == CUDA_R_32F
                  ? sum_floats(walk, values.bytes, x.bytes, first, count, sums)
                  : sum_doubles(walk, values.bytes, x.bytes, first, count, sums)))
            return false;
        for (int64_t i = 0; i < count; i++)
            sums[i] = blend(run, sums[i],
                            run->beta != 0 ? &(Number){value_at(&old, first + i)} : NULL, 0);
        write_values(run, z->name, z->type, element(z->values, z->type, first), count, sums);
    }
    return !run->mark;
}

/* z = alpha op(a) op(x) + beta z */
static void multiply(Run *run)
{
    const Call *call = run->call;
    int64_t width = call->z.columns;

    if (call->x.values == call->z.values && call->z.rows && width)
        heddle_routine_overlap(run->routine, call->z.name, call->x.name, (uint64_t)call->z.values);
    if (multiply_plainly(run))
        return;
    for (int item = 0; item < call->z.batch_size; item++) {
        const Number *x = read_dense(run, &call->x, call->op_b, item);
        const Number *old = run->beta != 0 ? read_dense(run, &call->z, 0, item) : NULL;
        Array values = read_array(run, VALUES_OF(run, &call->a, item));
        check_dense(run, &call->z, item);
        Number *sums = NEW_ARRAY(&run->arena, Number, call->z.rows * width);
        FOR_ENTRIES (entry, run, &call->a, call->op_a, item) {
            Number value = value_under(call->op_a, value_at(&values, entry->position));
            for (int64_t j = 0; j < width; j++)
                sums[entry->row * width + j] += times(run, value, x[entry->column * width + j]);
        }
        for (int64_t at = 0; at < call->z.rows * width; at++)
            sums[at] = blend(run, sums[at], old, at);
        write_dense(run, &call->z, item, sums);
    }
}

/* c = alpha op(x) op(y) + beta c, where c has entries. */
static void sample(Run *run)
{
    const Call *call = run->call;
    int64_t depth = COLUMNS_UNDER(call->op_a, call->x), width = call->c.columns;

    for (int item = 0; item < call->c.batch_size; item++) {
        const Number *x = read_dense(run, &call->x, call->op_a, item);
        const Number *y = read_dense(run, &call->y, call->op_b, item);
        const Number *old =
            run->beta != 0 ? read_values(run, VALUES_OF(run, &call->c, item)) : NULL;
        Number *values = NEW_ARRAY(&run->arena, Number, call->c.nnz);
        FOR_ENTRIES (entry, run, &call->c, 0, item) {
            Number sum = 0;
            for (int64_t k = 0; k < depth; k++)
                sum += times(run, x[entry->row * depth + k], y[k * width + entry->column]);
            values[entry->position] = blend(run, sum, old, entry->position);
        }
        write_values(run, VALUES_OF(run, &call->c, item), values);
    }
}

enum { SPMV = 1, SPMM = 2, SDDMM = 4, ALL = 7 };

static Status check_types(unsigned routine, Type first, Type second, Type result, Type compute)
{
    static const struct {
        Type types[4];
        unsigned routines;
    } mixtures[] = {
        {{CUDA_R_32F, CUDA_R_32F, CUDA_R_32F, CUDA_R_32F}, ALL},
        {{CUDA_R_64F, CUDA_R_64F, CUDA_R_64F, CUDA_R_64F}, ALL},
        {{CUDA_C_32F, CUDA_C_32F, CUDA_C_32F, CUDA_C_32F}, ALL},
        {{CUDA_C_64F, CUDA_C_64F, CUDA_C_64F, CUDA_C_64F}, ALL},
        {{CUDA_R_16F, CUDA_R_16F, CUDA_R_32F, CUDA_R_32F}, ALL},
        {{CUDA_R_16F, CUDA_R_16F, CUDA_R_16F, CUDA_R_32F}, ALL},
        {{CUDA_R_8I, CUDA_R_8I, CUDA_R_32I, CUDA_R_32I}, SPMV | SPMM},
        {{CUDA_R_8I, CUDA_R_8I, CUDA_R_32F, CUDA_R_32F}, SPMV | SPMM},
        {{CUDA_R_16BF, CUDA_R_16BF, CUDA_R_32F, CUDA_R_32F}, SPMV | SPMM},
        {{CUDA_R_16BF, CUDA_R_16BF, CUDA_R_16BF, CUDA_R_32F}, SPMV | SPMM},
        {{CUDA_R_32F, CUDA_C_32F, CUDA_C_32F, CUDA_C_32F}, SPMV | SPMM},
        {{CUDA_R_64F, CUDA_C_64F, CUDA_C_64F, CUDA_C_64F}, SPMV | SPMM},
        {{CUDA_R_32F, CUDA_R_64F, CUDA_R_64F, CUDA_R_64F}, SPMV},
    };
    const Type given[] = {first, second, result, compute};

    for (size_t i = 0; i < COUNT_OF(mixtures); i++)
        if (mixtures[i].routines & routine && !memcmp(mixtures[i].types, given, sizeof given))
            return CUSPARSE_STATUS_SUCCESS;
    return refuse(CUSPARSE_STATUS_NOT_SUPPORTED, "it does not take that mixture of types",
                  "give the operands and the computation one type, or compute halves in floats");
}

static Status check_method(const Call *call, Stage stage, unsigned algorithm)
{
    cusparseFormat_t format = call->a.format;
    bool is_coo = format == CUSPARSE_FORMAT_COO, is_ell = format == CUSPARSE_FORMAT_SLICED_ELLPACK;
    unsigned for_vectors = is_ell   ? 1U << CUSPARSE_SPMV_SELL_ALG1
                           : is_coo ? 1U << CUSPARSE_SPMV_COO_ALG1 | 1U << CUSPARSE_SPMV_COO_ALG2
                                    : 1U << CUSPARSE_SPMV_CSR_ALG1 | 1U << CUSPARSE_SPMV_CSR_ALG2;

    if (call->op_a == CUSPARSE_OPERATION_CONJUGATE_TRANSPOSE && !type_is_complex(call->a.type))
        return refuse(INVALID, "matA is real, and so has no conjugate",
                      "pass CUSPARSE_OPERATION_TRANSPOSE");
    if (call->x.is_vector && algorithm && (algorithm >= 32 || !(for_vectors >> algorithm & 1)))
        return refuse(INVALID, "the algorithm is for another format",
                      "pass CUSPARSE_SPMV_ALG_DEFAULT");
    if (stage.step == STAGE_WORK && !stage.buffer && call->a.nnz && !is_ell &&
        (call->x.is_vector || !is_coo))
        return refuse(call->x.is_vector ? INVALID : CUSPARSE_STATUS_INTERNAL_ERROR,
                      "the buffer is null",
                      "allocate as many bytes as its bufferSize function gives");
    return CUSPARSE_STATUS_SUCCESS;
}

static Status check_batch(int size, const char *name, int result_size)
{
    return match_sizes(size, phrase("items in the batch of %s", name).text, result_size,
                       "in that of matC");
}

Status sparse_multiply(const Handle *handle, Stage stage, Op op_a, Op op_b, const void *alpha,
                       const void *a, const void *x, const void *beta, void *z, Type type,
                       unsigned algorithm)
{
    Call call = {multiply, .op_a = op_a, .op_b = op_b, .type = type};
    bool is_vector = x && ((const Dense *)x)->is_vector;

    TRY_STATUS(take_sparse(&call.a, "matA", a));
    TRY_STATUS(take_dense(&call.x, is_vector ? "vecX" : "matB", x));
    TRY_STATUS(take_dense(&call.z, is_vector ? "vecY" : "matC", z));
    TRY_STATUS(take_scalars(&call, alpha, beta));
    TRY_STATUS(match_sizes(COLUMNS_UNDER(op_a, call.a), "columns in op(matA)",
                           ROWS_UNDER(op_b, call.x),
                           is_vector ? "elements in vecX" : "rows in op(matB)"));
    TRY_STATUS(match_sizes(ROWS_UNDER(op_a, call.a), "rows in op(matA)", call.z.rows,
                           is_vector ? "elements in vecY" : "in matC"));
    TRY_STATUS(
        match_sizes(COLUMNS_UNDER(op_b, call.x), "columns in op(matB)", call.z.columns, "in matC"));
    TRY_STATUS(check_types(is_vector ? SPMV : SPMM, call.a.type, call.x.type, call.z.type, type));
    TRY_STATUS(check_method(&call, stage, algorithm));
    if (!is_vector) {
        TRY_STATUS(require_formats(&call.a, FORMAT(CSR) | FORMAT(CSC) | FORMAT(COO), "CSR"));
        TRY_STATUS(check_batch(call.a.batch_size, "matA", call.z.batch_size));
        TRY_STATUS(check_batch(call.x.batch_size, "matB", call.z.batch_size));
    }
    return finish_stage(handle, stage, &call);
}

Status sparse_sample(const Handle *handle, Stage stage, Op op_a, Op op_b, const void *alpha,
                     const void *x, const void *y, const void *beta, void *c, Type type)
{
    Call call = {sample, .op_a = op_a, .op_b = op_b, .type = type};

    TRY_STATUS(take_dense(&call.x, "matA", x));
    TRY_STATUS(take_dense(&call.y, "matB", y));
    TRY_STATUS(take_sparse(&call.c, "matC", c));
    TRY_STATUS(take_scalars(&call, alpha, beta));
    TRY_STATUS(match_sizes(COLUMNS_UNDER(op_a, call.x), "columns in op(matA)",
                           ROWS_UNDER(op_b, call.y), "rows in op(matB)"));
    TRY_STATUS(match_sizes(ROWS_UNDER(op_a, call.x), "rows in op(matA)", call.c.rows, "in matC"));
    TRY_STATUS(
        match_sizes(COLUMNS_UNDER(op_b, call.y), "columns in op(matB)", call.c.columns, "in matC"));
    TRY_STATUS(check_types(SDDMM, call.x.type, call.y.type, call.c.type, type));
    TRY_STATUS(require_formats(&call.c, FORMAT(CSR), "CSR"));
    if (call.c.batch_size > 1 && call.c.inner_stride < call.c.nnz)
        return refuse(INVALID, "the items of matC's batch share their values",
                      "give it a stride of at least its number of entries");
    TRY_STATUS(check_batch(call.x.batch_size, "matA", call.c.batch_size));
    TRY_STATUS(check_batch(call.y.batch_size, "matB", call.c.batch_size));
    return finish_stage(handle, stage, &call);
}
