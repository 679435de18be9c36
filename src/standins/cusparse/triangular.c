/* SpSV and SpSM. As on a card, the analysis keeps the matrix's values in the program's buffer. */
#include "standins/cusparse/entries.h"
#include "standins/cusparse/routines.h"

#include <stdatomic.h>

/* The buffer starts with the number of the analysis, so that one which was reused is noticed. */
enum { HEADER_BYTES = 16 };
static const char BUFFER[] = "the buffer that the analysis was given";

static void *kept_values(const Call *call)
{
    return (void *)((uint64_t)call->extra + HEADER_BYTES);
}

static void keep(Run *run)
{
    const Call *call = run->call;
    const Number *values = read_values(run, VALUES_OF(run, &call->a, 0));

    check_array(run, BUFFER, CUDA_R_8U, call->extra,
                HEADER_BYTES + value_count(&call->a) * type_size(call->type), true);
    write_indices(run, BUFFER, CUDA_R_64I, call->extra, 1, &(int64_t){(int64_t)call->option}, 0);
    write_values(run, BUFFER, call->type, kept_values(call), value_count(&call->a), values);
}

static void analyse(Run *run)
{
    read_rows(run, &run->call->a, 0);
    keep(run);
}

static Number *read_kept(Run *run)
{
    const Call *call = run->call;
    Array header = read_array(run, BUFFER, CUDA_R_64I, call->extra, 1);

    if (integer_at(&header, 0) != (int64_t)call->option ||
        (header.undefined && *header.undefined)) {
        heddle_routine_bad_index(run->routine, header.address, false, BUFFER,
                                 "no longer as the analysis left it",
                                 "give each analysis a buffer of its own, until its last solve");
        run_fail(run, CUDA_ERROR_ILLEGAL_ADDRESS);
    }
    return read_values(run, BUFFER, call->type, kept_values(call), value_count(&call->a));
}

static void update_diagonal(Run *run)
{
    const Call *call = run->call;
    Number *values = read_kept(run);
    const Number *diagonal =
        read_values(run, "newValues", call->type, call->a.values, call->a.rows);

    FOR_ENTRIES (entry, run, &call->a, 0, 0)
        if (entry->row == entry->column)
            values[entry->position] = diagonal[entry->row];
    write_values(run, BUFFER, call->type, kept_values(call), value_count(&call->a), values);
}

/* op(a) z = alpha op(x). Entries in the other triangle are ignored. */
static void solve(Run *run)
{
    const Call *call = run->call;
    const Number *values = read_kept(run);
    Number *z = read_dense(run, &call->x, call->op_b, 0);
    Rows rows = read_rows(run, &call->a, call->op_a);
    bool is_lower = (call->a.fill == CUSPARSE_FILL_MODE_LOWER) == !call->op_a;
    int64_t width = call->z.columns;

    for (int64_t done = 0; done < rows.count; done++) {
        int64_t row = is_lower ? done : rows.count - 1 - done;
        Number diagonal = 0, *own = z + row * width;
        for (int64_t j = 0; j < width; j++)
            own[j] = times(run, run->alpha, own[j]);
        FOR_ROW (at, rows, row) {
            int64_t column = rows.columns[at];
            Number value = value_under(call->op_a, values[rows.positions[at]]);
            if (column == row)
                diagonal = value;
            else if ((column < row) == is_lower)
                for (int64_t j = 0; j < width; j++)
                    own[j] -= times(run, value, z[column * width + j]);
        }
        for (int64_t j = 0; call->a.diagonal != CUSPARSE_DIAG_TYPE_UNIT && j < width; j++)
            own[j] = divided(run, own[j], diagonal);
    }
    write_dense(run, &call->z, 0, z);
}

static Status require_analysis(const Analysis *analysis)
{
    return analysis && analysis->id ? CUSPARSE_STATUS_SUCCESS
                                    : refuse(INVALID, "the descriptor holds no analysis",
                                             "call the analysis with it first");
}

static Status take_sides(Call *call, const void *x, const void *z)
{
    bool is_vector = x && ((const Dense *)x)->is_vector;

    TRY_STATUS(take_dense(&call->x, is_vector ? "vecX" : "matB", x));
    TRY_STATUS(take_dense(&call->z, is_vector ? "vecY" : "matC", z));
    TRY_STATUS(match_sizes(call->a.rows, "rows in matA", ROWS_UNDER(call->op_b, call->x),
                           is_vector ? "elements in vecX" : "in op(matB)"));
    TRY_STATUS(match_sizes(call->a.rows, "rows in matA", call->z.rows,
                           is_vector ? "elements in vecY" : "in matC"));
    TRY_STATUS(match_sizes(COLUMNS_UNDER(call->op_b, call->x), "columns in op(matB)",
                           call->z.columns, "in matC"));
    return CUSPARSE_STATUS_SUCCESS;
}

Status sparse_solve(const Handle *handle, Stage stage, Op op_a, Op op_b, const void *alpha,
                    const void *a, const void *x, void *z, Type type, void *descriptor)
{
    static _Atomic int64_t last_id = 0x5350535600000000; /* unlike what else a buffer holds */
    Analysis *analysis = descriptor;
    Call call = {solve, .op_a = op_a, .op_b = op_b, .type = type};

    TRY_STATUS(take_sparse(&call.a, "matA", a));
    TRY_STATUS(match_sizes(call.a.rows, "rows in matA", call.a.columns, "columns"));
    if (stage.step == STAGE_SIZE)
        return WITH_HANDLE(
            give_size(stage.size, HEADER_BYTES + value_count(&call.a) * type_size(type)));
    if (stage.step == STAGE_ANALYSIS) {
        if (!analysis || !stage.buffer)
            return refuse(INVALID, "the descriptor or the buffer is null", "create both first");
        *analysis = (Analysis){call.a, stage.buffer, ++last_id};
        call.kernel = analyse;
    } else {
        TRY_STATUS(require_analysis(analysis));
        TRY_STATUS(take_scalars(&call, alpha, alpha));
    }
    call.a = analysis->matrix, call.extra = analysis->buffer, call.option = analysis->id;
    if (stage.step == STAGE_WORK)
        TRY_STATUS(take_sides(&call, x, z));
    TRY_STATUS(require_one_type(&call));
    return call_submit(handle, &call);
}

Status sparse_update(const Handle *handle, void *descriptor, void *values, bool is_diagonal)
{
    const Analysis *analysis = descriptor;

    TRY_STATUS(require_analysis(analysis));
    Call call = {is_diagonal ? update_diagonal : keep, analysis->matrix,
                 .type = analysis->matrix.type, .extra = analysis->buffer, .option = analysis->id};
    call.a.values = values;
    return values ? call_submit(handle, &call) : INVALID;
}
