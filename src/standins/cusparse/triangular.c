/* SpSV and SpSM. As on a card, the analysis keeps the matrix in the program's buffer. */
#include "standins/cusparse/entries.h"
#include "standins/cusparse/routines.h"

#include <stdatomic.h>

static const char BUFFER[] = "the buffer that the analysis was given";

/* The buffer has op(matrix) by rows: integers, and then the values. The former are the number of
 * the analysis, so that a buffer which was reused is noticed; the rows' starts; and the columns. */
enum { FIRST_START = 1 };

static int64_t first_column(const Sparse *matrix)
{
    return FIRST_START + matrix->rows + 1;
}

static int64_t integer_count(const Sparse *matrix)
{
    return first_column(matrix) + value_count(matrix);
}

static int64_t integer_bytes(const Sparse *matrix)
{
    return ROUND_UP(integer_count(matrix) * (int64_t)sizeof(int64_t), type_size(matrix->type));
}

static size_t buffer_bytes(const Sparse *matrix)
{
    return integer_bytes(matrix) + value_count(matrix) * type_size(matrix->type);
}

#define KEPT_INTEGERS(call) BUFFER, CUDA_R_64I, (call)->extra, integer_count(&(call)->a)
#define KEPT_VALUES(call)                                                                          \
    BUFFER, (call)->type, element((call)->extra, CUDA_R_8U, integer_bytes(&(call)->a)),            \
        value_count(&(call)->a)

static bool is_lower(const Call *call)
{
    return (call->a.fill == CUSPARSE_FILL_MODE_LOWER) == !call->op_a;
}

/* Entries in the other triangle are ignored. */
static void analyse(Run *run)
{
    const Call *call = run->call;
    Array given = read_array(run, VALUES_OF(run, &call->a, 0));
    Rows rows = read_rows(run, &call->a, call->op_a);
    Number *values = NEW_ARRAY(&run->arena, Number, value_count(&call->a));
    int64_t *integers = NEW_ARRAY(&run->arena, int64_t, integer_count(&call->a)), count = 0;

    integers[0] = (int64_t)call->option;
    for (int64_t row = 0; row < rows.count; integers[FIRST_START + ++row] = count)
        FOR_ROW (at, rows, row)
            if (is_lower(call) ? rows.columns[at] <= row : rows.columns[at] >= row) {
                integers[first_column(&call->a) + count] = rows.columns[at];
                values[count++] = value_under(call->op_a, value_at(&given, rows.positions[at]));
            }
    check_array(run, BUFFER, CUDA_R_8U, call->extra, (int64_t)buffer_bytes(&call->a), true);
    write_values(run, KEPT_VALUES(call), values);
    write_indices(run, KEPT_INTEGERS(call), integers, 0);
}

_Noreturn static void refuse_buffer(Run *run)
{
    heddle_routine_bad_index(run->routine, (uint64_t)run->call->extra, false, BUFFER,
                             "no longer as the analysis left it",
                             "give each analysis a buffer of its own, until its last solve");
    run_fail(run, CUDA_ERROR_ILLEGAL_ADDRESS);
}

static Array read_integers(Run *run)
{
    Array integers = read_array(run, KEPT_INTEGERS(run->call));

    if (integer_at(&integers, 0) != (int64_t)run->call->option ||
        (integers.undefined && *integers.undefined))
        refuse_buffer(run);
    return integers;
}

static inline int64_t kept_index(Run *run, const Array *integers, int64_t at, int64_t most)
{
    int64_t index = integer_at(integers, at);

    if (index < 0 || index > most)
        refuse_buffer(run);
    return index;
}

#define START(row) kept_index(run, &integers, FIRST_START + (row), value_count(&call->a))
#define COLUMN(at) kept_index(run, &integers, first_column(&call->a) + (at), call->a.rows - 1)

static void update_diagonal(Run *run)
{
    const Call *call = run->call;
    Array integers = read_integers(run);
    Number *values = read_values(run, KEPT_VALUES(call));
    Array diagonal = read_array(run, "newValues", call->type, call->a.values, call->a.rows);

    for (int64_t row = 0; row < call->a.rows; row++)
        for (int64_t at = START(row), end = START(row + 1); at < end; at++)
            if (COLUMN(at) == row)
                values[at] = value_under(call->op_a, value_at(&diagonal, row));
    write_values(run, KEPT_VALUES(call), values);
}

/* op(a) z = alpha op(x) */
static void solve(Run *run)
{
    const Call *call = run->call;
    Array integers = read_integers(run), values = read_array(run, KEPT_VALUES(call));
    Number *z = read_dense(run, &call->x, call->op_b, 0);
    int64_t width = call->z.columns;

    for (int64_t done = 0; done < call->a.rows; done++) {
        int64_t row = is_lower(call) ? done : call->a.rows - 1 - done;
        Number diagonal = 0, *own = z + row * width;
        for (int64_t j = 0; j < width; j++)
            own[j] = times(run, run->alpha, own[j]);
        for (int64_t at = START(row), end = START(row + 1); at < end; at++) {
            int64_t column = COLUMN(at);
            Number value = value_at(&values, at);
            if (column == row)
                diagonal = value;
            else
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
        return WITH_HANDLE(give_size(stage.size, buffer_bytes(&call.a)));
    if (stage.step == STAGE_ANALYSIS) {
        if (!analysis || !stage.buffer)
            return refuse(INVALID, "the descriptor or the buffer is null", "create both first");
        *analysis = (Analysis){call.a, op_a, stage.buffer, ++last_id};
        call.kernel = analyse;
    } else {
        TRY_STATUS(require_analysis(analysis));
        TRY_STATUS(take_scalars(&call, alpha, alpha));
        if (op_a != analysis->op)
            return refuse(INVALID, "the analysis was for another operation",
                          "analyse the matrix once for each, with a descriptor and a buffer each");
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
    Call call = {
        is_diagonal ? update_diagonal : analyse, analysis->matrix,          .op_a = analysis->op,
        .type = analysis->matrix.type,           .extra = analysis->buffer, .option = analysis->id};
    call.a.values = values;
    return values ? call_submit(handle, &call) : INVALID;
}
