/* Incomplete LU and Cholesky factorisations with no fill-in: csrilu02 and csric02. */
#include "standins/cusparse/entries.h"
#include "standins/cusparse/routines.h"

#include <stdlib.h>

enum { NO_PIVOT = -1 };

typedef struct {
    Rows rows;
    int64_t *diagonals; /* for each row, where its entries reach the diagonal */
    Factorisation *info;
} Pattern;

static void note_zero_pivot(const Run *run, int64_t row)
{
    Factorisation *info = run->call->extra;
    int position = (int)(row + run->call->a.base);

    if (info->zero_pivot == NO_PIVOT || position < info->zero_pivot)
        info->zero_pivot = position;
}

static bool has_diagonal(const Pattern *pattern, int64_t row)
{
    int64_t at = pattern->diagonals[row];

    return at < pattern->rows.starts[row + 1] && pattern->rows.columns[at] == row;
}

static Pattern read_pattern(Run *run)
{
    const Sparse *matrix = &run->call->a;
    Pattern pattern = {read_rows(run, matrix, 0), NEW_ARRAY(&run->arena, int64_t, matrix->rows),
                       run->call->extra};
    Array indices =
        read_array(run, inner_name(run, matrix), CUDA_R_32I, matrix->inner, matrix->nnz);

    pattern.info->zero_pivot = NO_PIVOT;
    for (int64_t row = 0; row < matrix->rows; row++) {
        Bounds order = {matrix->base, matrix->base + matrix->rows - 1,
                        "after the one before it in its row it must be from",
                        "sort each row by column first, with cusparseXcsrsort"};
        pattern.diagonals[row] = pattern.rows.starts[row];
        FOR_ROW (at, pattern.rows, row) {
            order.least = index_at(run, &indices, pattern.rows.positions[at], &order) + 1;
            pattern.diagonals[row] += pattern.rows.columns[at] < row;
        }
        if (!has_diagonal(&pattern, row))
            note_zero_pivot(run, row);
    }
    return pattern;
}

static void analyse(Run *run)
{
    read_pattern(run);
}

/* `own` has, for each column, the address of this row's value there. */
typedef void RowStep(Run *run, const Pattern *pattern, int64_t row, Number *values, Number **own);

#define VALUE(at) values[pattern->rows.positions[at]]

static Number pivot_of(const Pattern *pattern, const Number *values, int64_t row)
{
    return has_diagonal(pattern, row) ? VALUE(pattern->diagonals[row]) : 0;
}

static void lu_row(Run *run, const Pattern *pattern, int64_t row, Number *values, Number **own)
{
    const Rows *rows = &pattern->rows;

    for (int64_t at = rows->starts[row]; at < pattern->diagonals[row]; at++) {
        int64_t above = rows->columns[at];
        VALUE(at) = divided(run, VALUE(at), pivot_of(pattern, values, above));
        FOR_ROW (other, *rows, above)
            if (rows->columns[other] > above && own[rows->columns[other]])
                *own[rows->columns[other]] -= times(run, VALUE(at), VALUE(other));
    }
    if (own[row] && pattern->info->boosts && cabs(*own[row]) <= pattern->info->tolerance)
        *own[row] = pattern->info->boost;
    if (own[row] && *own[row] == 0)
        note_zero_pivot(run, row);
}

/* Only the lower triangle is used. */
static void cholesky_row(Run *run, const Pattern *pattern, int64_t row, Number *values,
                         Number **own)
{
    const Rows *rows = &pattern->rows;
    double squares = 0;

    for (int64_t at = rows->starts[row]; at < pattern->diagonals[row]; at++) {
        int64_t above = rows->columns[at];
        for (int64_t other = rows->starts[above]; other < pattern->diagonals[above]; other++)
            if (own[rows->columns[other]])
                VALUE(at) -= times(run, *own[rows->columns[other]], conj(VALUE(other)));
        VALUE(at) = divided(run, VALUE(at), pivot_of(pattern, values, above));
        squares += creal(times(run, VALUE(at), conj(VALUE(at))));
    }
    if (own[row] && creal(*own[row]) - squares <= 0)
        note_zero_pivot(run, row);
    if (own[row])
        *own[row] = sqrt(creal(*own[row]) - squares);
}

static void factor(Run *run)
{
    const Sparse *matrix = &run->call->a;
    Pattern pattern = read_pattern(run);
    Number *values = read_values(run, VALUES_OF(run, matrix, 0));
    Number **own = NEW_ARRAY(&run->arena, Number *, matrix->rows);
    RowStep *step = run->call->option ? cholesky_row : lu_row;

    for (int64_t row = 0; row < matrix->rows; row++) {
        FOR_ROW (at, pattern.rows, row)
            own[pattern.rows.columns[at]] = &values[pattern.rows.positions[at]];
        step(run, &pattern, row, values, own);
        FOR_ROW (at, pattern.rows, row)
            own[pattern.rows.columns[at]] = NULL;
    }
    write_values(run, VALUES_OF(run, matrix, 0), values);
}

Status sparse_factor(const Handle *handle, Stage stage, bool is_cholesky, Type type, int order,
                     int nnz, const Properties *properties, const void *values, const int *offsets,
                     const int *columns, void *info)
{
    if (!handle || !properties || !info || order < 0 || nnz < 0)
        return INVALID;
    if (properties->kind != CUSPARSE_MATRIX_TYPE_GENERAL)
        return refuse(CUSPARSE_STATUS_MATRIX_TYPE_NOT_SUPPORTED, "the matrix's type is not general",
                      "leave the descriptor's type at CUSPARSE_MATRIX_TYPE_GENERAL");
    Call call = {stage.step == STAGE_ANALYSIS ? analyse : factor,
                 plain_sparse("the matrix", CUSPARSE_FORMAT_CSR, (int[]){order, order, nnz},
                              (const void *[]){offsets, columns, values}, properties->base, type),
                 .type = type, .extra = info, .option = is_cholesky};
    ((Factorisation *)info)->queue = handle->queue;
    stage.step = stage.step == STAGE_SIZE ? STAGE_SIZE : STAGE_WORK;
    return finish_stage(handle, stage, &call);
}

static void take_boost(Run *run)
{
    Factorisation *info = run->call->extra;
    const void *tolerance = run->call->x.values;

    info->boosts = run->call->option;
    info->boost = run->alpha;
    if (info->boosts)
        info->tolerance = run->call->has_device_scalars
                              ? creal(*read_values(run, "tol", CUDA_R_64F, tolerance, 1))
                              : *(const double *)tolerance;
}

Status set_boost(const Handle *handle, Type type, void *info, int is_enabled,
                 const double *tolerance, const void *boost)
{
    Call call = {take_boost,    .x.values = (void *)tolerance, .type = type, .waits = true,
                 .extra = info, .option = is_enabled != 0};

    if (!info || (is_enabled && !tolerance))
        return INVALID;
    if (is_enabled)
        TRY_STATUS(take_scalars(&call, boost, boost));
    return call_submit(handle, &call);
}

static void give_pivot(Run *run)
{
    const Factorisation *info = run->call->extra;

    write_scalar(run, "position", CUDA_R_32I, run->call->z.values, info->zero_pivot);
}

Status zero_pivot(const Handle *handle, void *info, int *position)
{
    if (!info || !position)
        return INVALID;
    TRY_STATUS(call_submit(
        handle, &(Call){give_pivot, .z.values = position, .waits = true, .extra = info}));
    return ((Factorisation *)info)->zero_pivot == NO_PIVOT ? CUSPARSE_STATUS_SUCCESS
                                                           : CUSPARSE_STATUS_ZERO_PIVOT;
}

Status destroy_factorisation(void *info)
{
    if (info && ((Factorisation *)info)->queue.context)
        queue_await_card(((Factorisation *)info)->queue);
    free(info);
    return CUSPARSE_STATUS_SUCCESS;
}
