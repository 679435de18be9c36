/* Conversions between formats, and sorts. */
#include "standins/cusparse/entries.h"
#include "standins/cusparse/routines.h"

typedef cusparseIndexBase_t Base;

static void to_dense(Run *run)
{
    const Call *call = run->call;
    Array values = read_array(run, VALUES_OF(run, &call->a, 0));

    check_dense(run, &call->z, 0);
    Number *dense = NEW_ARRAY(&run->arena, Number, call->z.rows * call->z.columns);
    FOR_ENTRIES (entry, run, &call->a, 0, 0)
        dense[entry->row * call->z.columns + entry->column] = value_at(&values, entry->position);
    write_dense(run, &call->z, 0, dense);
}

/* With somewhere to put the count it is the analysis, which writes only the offsets. */
static void to_sparse(Run *run)
{
    const Call *call = run->call;
    Op op = call->c.format == CUSPARSE_FORMAT_CSC;
    Number *values = read_dense(run, &call->x, op, 0);
    int64_t width = COLUMNS_UNDER(op, call->x);
    Rows rows = {ROWS_UNDER(op, call->x)};
    VECTOR(int64_t) columns = {0};

    rows.starts = NEW_ARRAY(&run->arena, int64_t, (size_t)rows.count + 1);
    for (int64_t row = 0; row < rows.count; rows.starts[++row] = (int64_t)columns.count)
        for (int64_t column = 0; column < width; column++)
            if (values[row * width + column] != 0) {
                values[columns.count] = values[row * width + column];
                PUSH(&run->arena, columns, column);
            }
    rows.columns = columns.items;
    if (call->extra)
        *(int64_t *)call->extra = (int64_t)columns.count;
    if (!call->extra || (call->c.format != CUSPARSE_FORMAT_COO && call->c.outer))
        write_outer(run, &call->c, &rows);
    if (!call->extra) {
        Sparse result = call->c;
        result.nnz = (int64_t)columns.count;
        write_inner(run, &result, &rows);
        write_values(run, VALUES_OF(run, &result, 0), values);
    }
}

static Status check_pair(const Sparse *sparse, const Dense *dense)
{
    TRY_STATUS(
        match_sizes(sparse->rows, "rows in the sparse matrix", dense->rows, "in the dense one"));
    TRY_STATUS(match_sizes(sparse->columns, "columns in the sparse matrix", dense->columns,
                           "in the dense one"));
    TRY_STATUS(require_formats(sparse, FORMAT(CSR) | FORMAT(CSC) | FORMAT(COO), "CSR"));
    return sparse->type == dense->type ? CUSPARSE_STATUS_SUCCESS
                                       : refuse(CUSPARSE_STATUS_NOT_SUPPORTED,
                                                "the matrices' types differ", "give them one type");
}

Status sparse_to_dense(const Handle *handle, Stage stage, const void *a, void *z)
{
    Call call = {to_dense};

    TRY_STATUS(take_sparse(&call.a, "matA", a));
    TRY_STATUS(take_dense(&call.z, "matB", z));
    TRY_STATUS(check_pair(&call.a, &call.z));
    return finish_stage(handle, stage, &call);
}

Status dense_to_sparse(const Handle *handle, Stage stage, const void *x, void *c)
{
    Call call = {to_sparse};

    TRY_STATUS(take_dense(&call.x, "matA", x));
    TRY_STATUS(take_sparse(&call.c, "matB", c));
    TRY_STATUS(check_pair(&call.c, &call.x));
    if (stage.step == STAGE_ANALYSIS)
        call.extra = &((Sparse *)c)->nnz, call.waits = true, stage.step = STAGE_WORK;
    return finish_stage(handle, stage, &call);
}

static void transpose(Run *run)
{
    const Call *call = run->call;
    Rows columns = read_rows(run, &call->a, CUSPARSE_OPERATION_TRANSPOSE);

    if (call->option == CUSPARSE_ACTION_NUMERIC) {
        Array given = read_array(run, VALUES_OF(run, &call->a, 0));
        Number *values = NEW_ARRAY(&run->arena, Number, call->a.nnz);
        for (int64_t at = 0; at < columns.starts[columns.count]; at++)
            values[at] = value_at(&given, columns.positions[at]);
        write_values(run, VALUES_OF(run, &call->c, 0), values);
    }
    write_outer(run, &call->c, &columns);
    write_inner(run, &call->c, &columns);
}

static Status check_sizes(int rows, int columns, int nnz, Base base)
{
    return rows < 0 || columns < 0 || nnz < 0 || base > CUSPARSE_INDEX_BASE_ONE
               ? refuse(INVALID, "a size is negative, or the index base is not valid",
                        "check the order of the arguments")
               : CUSPARSE_STATUS_SUCCESS;
}

#define TRANSPOSITION                                                                              \
    Handle *handle, int m, int n, int nnz, const void *values, const int *offsets,                 \
        const int *columns, void *new_values, int *new_offsets, int *rows, Type type,              \
        cusparseAction_t action, Base base, cusparseCsr2CscAlg_t algorithm

Status cusparseCsr2cscEx2_bufferSize(TRANSPOSITION, size_t *size)
{
    TRY_STATUS(check_sizes(m, n, nnz, base));
    return finish_stage(handle, (Stage){STAGE_SIZE, size}, NULL);
}

Status cusparseCsr2cscEx2(TRANSPOSITION, void *buffer)
{
    Sparse from = plain_sparse(NULL, CUSPARSE_FORMAT_CSR, (int[]){m, n, nnz},
                               (const void *[]){offsets, columns, values}, base, type);
    Call call = {transpose, .option = action,
                 .c = plain_sparse("the CSC matrix", CUSPARSE_FORMAT_CSC, (int[]){m, n, nnz},
                                   (const void *[]){new_offsets, rows, new_values}, base, type)};

    TRY_STATUS(check_sizes(m, n, nnz, base));
    TRY_STATUS(take_sparse(&call.a, "the CSR matrix", &from));
    return finish_stage(handle, (Stage){STAGE_WORK, .buffer = buffer}, &call);
}

/* Between COO's row indices and CSR's offsets: `a` has those, and no columns to speak of. */
static void convert_outer(Run *run)
{
    const Sparse *from = &run->call->a, *to = &run->call->c;
    Array given =
        read_array(run, outer_name(run, from), CUDA_R_32I, from->outer, outer_count(from));
    Rows rows = {from->rows, NEW_ARRAY(&run->arena, int64_t, from->rows + 1)};
    bool is_coo = from->format == CUSPARSE_FORMAT_COO;
    Bounds bounds = {from->base, from->base + (is_coo ? from->rows - 1 : from->nnz),
                     "it must be from",
                     is_coo ? "sort the entries by row first, and check the index base"
                            : "check the offsets against the number of entries and the index base"};

    for (int64_t at = 0; at < outer_count(from); at++) {
        bounds.least = index_at(run, &given, at, &bounds);
        if (is_coo)
            rows.starts[bounds.least - from->base + 1] = at + 1;
        else
            rows.starts[at] = bounds.least - from->base;
    }
    for (int64_t row = 0; row < rows.count; row++)
        rows.starts[row + 1] = MAX(rows.starts[row + 1], rows.starts[row]);
    write_outer(run, to, &rows);
}

static Status submit_outer(const Handle *handle, cusparseFormat_t format, const int *from, int nnz,
                           int m, int *to, Base base)
{
    bool is_coo = format == CUSPARSE_FORMAT_COO;
    Call call = {convert_outer,
                 plain_sparse("the matrix", format, (int[]){m, 0, nnz}, (const void *[3]){from},
                              base, CUDA_R_32F),
                 .c = plain_sparse("the result", is_coo ? CUSPARSE_FORMAT_CSR : CUSPARSE_FORMAT_COO,
                                   (int[]){m, 0, nnz}, (const void *[3]){to}, base, CUDA_R_32F)};

    TRY_STATUS(check_sizes(m, 0, nnz, base));
    return m && (nnz || is_coo) ? call_submit(handle, &call) : CUSPARSE_STATUS_SUCCESS;
}

Status cusparseXcoo2csr(Handle *handle, const int *rows, int nnz, int m, int *offsets, Base base)
{
    return submit_outer(handle, CUSPARSE_FORMAT_COO, rows, nnz, m, offsets, base);
}

Status cusparseXcsr2coo(Handle *handle, const int *offsets, int nnz, int m, int *rows, Base base)
{
    return submit_outer(handle, CUSPARSE_FORMAT_CSR, offsets, nnz, m, rows, base);
}

/* `extra` is the permutation, which moves with the entries. */
static void sort(Run *run)
{
    const Call *call = run->call;
    Sparse matrix = call->a;
    Rows rows = read_rows(run, &matrix, call->op_a);
    int64_t count = rows.starts[rows.count];

    sort_rows(run, &rows);
    if (call->extra) {
        const Number *order = read_values(run, "P", CUDA_R_32I, call->extra, matrix.nnz);
        Number *moved = NEW_ARRAY(&run->arena, Number, count);
        for (int64_t at = 0; at < count; at++)
            moved[at] = order[rows.positions[at]];
        write_values(run, "P", CUDA_R_32I, call->extra, count, moved);
    }
    if (matrix.format == CUSPARSE_FORMAT_COO && call->op_a)
        matrix.outer = call->a.inner, matrix.inner = call->a.outer;
    if (matrix.format == CUSPARSE_FORMAT_COO)
        write_outer(run, &matrix, &rows);
    write_inner(run, &matrix, &rows);
}

static Status submit_sort(const Handle *handle, Sparse matrix, Op op, int *order, void *buffer)
{
    TRY_STATUS(check_sizes((int)matrix.rows, (int)matrix.columns, (int)matrix.nnz, matrix.base));
    return finish_stage(handle, (Stage){STAGE_WORK, .buffer = buffer},
                        &(Call){sort, matrix, .op_a = op, .extra = order});
}

#define PATTERN(FORMAT, outer, inner, base, more)                                                  \
    plain_sparse("the matrix", CUSPARSE_FORMAT_##FORMAT, (int[]){m + (more), n + (more), nnz},     \
                 (const void *[3]){outer, inner}, base, CUDA_R_32F)

Status cusparseXcsrsort(Handle *handle, int m, int n, int nnz, Properties *const properties,
                        const int *offsets, int *columns, int *order, void *buffer)
{
    return properties ? submit_sort(handle, PATTERN(CSR, offsets, columns, properties->base, 0), 0,
                                    order, buffer)
                      : INVALID;
}

Status cusparseXcscsort(Handle *handle, int m, int n, int nnz, Properties *const properties,
                        const int *offsets, int *rows, int *order, void *buffer)
{
    return properties ? submit_sort(handle, PATTERN(CSC, offsets, rows, properties->base, 0),
                                    CUSPARSE_OPERATION_TRANSPOSE, order, buffer)
                      : INVALID;
}

/* These two are told no index base, so they allow one more row and column. */
Status cusparseXcoosortByRow(Handle *handle, int m, int n, int nnz, int *rows, int *columns,
                             int *order, void *buffer)
{
    return submit_sort(handle, PATTERN(COO, rows, columns, 0, MAX(m, n) < INT32_MAX), 0, order,
                       buffer);
}

Status cusparseXcoosortByColumn(Handle *handle, int m, int n, int nnz, int *rows, int *columns,
                                int *order, void *buffer)
{
    return submit_sort(handle, PATTERN(COO, rows, columns, 0, MAX(m, n) < INT32_MAX),
                       CUSPARSE_OPERATION_TRANSPOSE, order, buffer);
}

static void count_up(Run *run)
{
    int64_t count = (int64_t)run->call->option, *order = NEW_ARRAY(&run->arena, int64_t, count);

    for (int64_t at = 0; at < count; at++)
        order[at] = at;
    write_indices(run, "p", CUDA_R_32I, run->call->extra, count, order, 0);
}

Status cusparseCreateIdentityPermutation(Handle *handle, int n, int *order)
{
    TRY_STATUS(check_sizes(n, 0, 0, 0));
    return call_submit(handle, &(Call){count_up, .extra = order, .option = n});
}
