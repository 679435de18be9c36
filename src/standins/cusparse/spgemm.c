/* The product of two sparse matrices, in SpGEMM's steps. Each step that needs it finds it anew. */
#include "standins/cusparse/entries.h"
#include "standins/cusparse/routines.h"

#include <stdlib.h>

typedef struct cusparseSpGEMMDescr {
    enum { STEP_NONE, STEP_ESTIMATED, STEP_COUNTED } step;
    int64_t products, nnz;
} Product;

typedef cusparseSpGEMMAlg_t Algorithm;

enum { WRITES_PATTERN = 1, WRITES_VALUES = 2 };

static Rows find_pattern(Run *run, const Rows *a, const Rows *b, int64_t *products)
{
    Rows c = {a->count, NEW_ARRAY(&run->arena, int64_t, a->count + 1)};
    int64_t *seen_until = NEW_ARRAY(&run->arena, int64_t, run->call->c.columns);
    VECTOR(int64_t) columns = {0};

    for (int64_t row = 0; row < a->count; c.starts[++row] = (int64_t)columns.count)
        FOR_ROW (i, *a, row)
            FOR_ROW (j, *b, a->columns[i]) {
                ++*products;
                if (seen_until[b->columns[j]] <= row)
                    PUSH(&run->arena, columns, b->columns[j]);
                seen_until[b->columns[j]] = row + 1;
            }
    c.columns = columns.items;
    c.positions = NEW_ARRAY(&run->arena, int64_t, columns.count);
    return c;
}

static void count(Run *run)
{
    Rows a = read_rows(run, &run->call->a, 0), b = read_rows(run, &run->call->b, 0);
    Product *product = run->call->extra;

    product->products = 0;
    product->nnz = find_pattern(run, &a, &b, &product->products).starts[a.count];
}

static void write_product(Run *run, const Rows *a, const Rows *b, const Rows *c)
{
    const Call *call = run->call;
    Sparse result = call->c;
    result.nnz = c->starts[c->count];
    Array left = read_array(run, VALUES_OF(run, &call->a, 0));
    Array right = read_array(run, VALUES_OF(run, &call->b, 0));
    const Number *old = run->beta != 0 ? read_values(run, VALUES_OF(run, &result, 0)) : NULL;
    Number *sums = NEW_ARRAY(&run->arena, Number, result.columns);
    Number *values = NEW_ARRAY(&run->arena, Number, result.nnz);

    for (int64_t row = 0; row < c->count; row++) {
        FOR_ROW (i, *a, row)
            FOR_ROW (j, *b, a->columns[i])
                sums[b->columns[j]] +=
                    times(run, value_at(&left, a->positions[i]), value_at(&right, b->positions[j]));
        FOR_ROW (at, *c, row) {
            values[at] = blend(run, sums[c->columns[at]], old, at);
            sums[c->columns[at]] = 0;
        }
    }
    write_values(run, VALUES_OF(run, &result, 0), values);
}

static void multiply(Run *run)
{
    const Call *call = run->call;
    Rows a = read_rows(run, &call->a, 0), b = read_rows(run, &call->b, 0);
    Rows c = find_pattern(run, &a, &b, &(int64_t){0});

    sort_rows(run, &c);
    if (call->option & WRITES_PATTERN) {
        write_outer(run, &call->c, &c);
        write_inner(run, &call->c, &c);
    }
    if (call->option & WRITES_VALUES)
        write_product(run, &a, &b, &c);
}

#define OPERANDS Op op_a, Op op_b, const Sparse *a, const Sparse *b, Sparse *c
#define TAKE(call) take(call, op_a, op_b, a, b, c, product)

static Status take(Call *call, OPERANDS, Product *product)
{
    TRY_STATUS(take_sparse(&call->a, "matA", a));
    TRY_STATUS(take_sparse(&call->b, "matB", b));
    TRY_STATUS(take_sparse(&call->c, "matC", c));
    if (op_a || op_b)
        return refuse(CUSPARSE_STATUS_NOT_SUPPORTED, "it transposes neither operand",
                      "transpose it first, with cusparseCsr2cscEx2");
    TRY_STATUS(match_sizes(a->columns, "columns in matA", b->rows, "rows in matB"));
    TRY_STATUS(match_sizes(a->rows, "rows in matA", c->rows, "in matC"));
    TRY_STATUS(match_sizes(b->columns, "columns in matB", c->columns, "in matC"));
    TRY_STATUS(require_formats(&call->a, FORMAT(CSR), "CSR"));
    TRY_STATUS(require_formats(&call->b, FORMAT(CSR), "CSR"));
    TRY_STATUS(require_formats(&call->c, FORMAT(CSR), "CSR"));
    if (a->type != b->type || a->type != c->type)
        return refuse(CUSPARSE_STATUS_NOT_SUPPORTED, "the matrices' types differ",
                      "give them one type");
    call->extra = product;
    return product ? CUSPARSE_STATUS_SUCCESS : INVALID;
}

static Status require_step(const Product *product, unsigned step)
{
    return product->step >= step
               ? CUSPARSE_STATUS_SUCCESS
               : refuse(INVALID, "an earlier step of the product has not been taken",
                        "call each step twice: first for its buffer's size, then with the buffer");
}

/* With no buffer, a step only gives the size of one. With it, the host learns the counts. */
static Status count_step(const Handle *handle, Call *call, unsigned step, size_t *size,
                         void *buffer)
{
    Product *product = call->extra;

    if (!buffer)
        return WITH_HANDLE(give_size(size, WORKSPACE_BYTES));
    TRY_STATUS(require_step(product, step - 1));
    if (!size || *size < WORKSPACE_BYTES)
        return refuse(CUSPARSE_STATUS_INSUFFICIENT_RESOURCES, "the buffer is too small",
                      "ask for its size first, by passing a null buffer");
    call->kernel = count, call->waits = true;
    call->workspace = (Workspace){buffer, WORKSPACE_BYTES};
    TRY_STATUS(call_submit(handle, call));
    return SET(product->step, step, true);
}

static Status give_nnz(const Handle *handle, Call *call, Sparse *c, size_t *size, void *buffer)
{
    TRY_STATUS(count_step(handle, call, STEP_COUNTED, size, buffer));
    c->nnz = buffer ? ((Product *)call->extra)->nnz : c->nnz;
    return CUSPARSE_STATUS_SUCCESS;
}

static Status write_step(const Handle *handle, Call *call, unsigned writes)
{
    TRY_STATUS(require_step(call->extra, STEP_COUNTED));
    call->kernel = multiply, call->option = writes;
    return call_submit(handle, call);
}

Status cusparseSpGEMM_createDescr(Product **made)
{
    return make_copy((void *)made, &(Product){0}, sizeof **made);
}

Status cusparseSpGEMM_destroyDescr(Product *product)
{
    free(product);
    return CUSPARSE_STATUS_SUCCESS;
}

Status cusparseSpGEMM_getNumProducts(Product *product, int64_t *products)
{
    return SET(*products, product->products, product && products);
}

#define SCALED_OPERANDS                                                                            \
    Handle *handle, Op op_a, Op op_b, const void *alpha, const Sparse *a, const Sparse *b,         \
        const void *beta, Sparse *c, Type type, Algorithm algorithm, Product *product

Status cusparseSpGEMM_workEstimation(SCALED_OPERANDS, size_t *size, void *buffer)
{
    Call call = {.type = type};

    TRY_STATUS(TAKE(&call));
    return count_step(handle, &call, STEP_ESTIMATED, size, buffer);
}

Status cusparseSpGEMM_estimateMemory(SCALED_OPERANDS, float fraction, size_t *size, void *buffer,
                                     size_t *next_size)
{
    Call call = {.type = type};

    TRY_STATUS(TAKE(&call));
    return WITH_HANDLE(give_size(buffer ? next_size : size, WORKSPACE_BYTES));
}

Status cusparseSpGEMM_compute(SCALED_OPERANDS, size_t *size, void *buffer)
{
    Call call = {.type = type};

    TRY_STATUS(TAKE(&call));
    return give_nnz(handle, &call, c, size, buffer);
}

Status cusparseSpGEMM_copy(SCALED_OPERANDS)
{
    Call call = {.type = type};

    TRY_STATUS(TAKE(&call));
    TRY_STATUS(take_scalars(&call, alpha, beta));
    return write_step(handle, &call, WRITES_PATTERN | WRITES_VALUES);
}

Status cusparseSpGEMMreuse_workEstimation(Handle *handle, OPERANDS, Algorithm algorithm,
                                          Product *product, size_t *size, void *buffer)
{
    Call call = {0};

    TRY_STATUS(TAKE(&call));
    return count_step(handle, &call, STEP_ESTIMATED, size, buffer);
}

Status cusparseSpGEMMreuse_nnz(Handle *handle, OPERANDS, Algorithm algorithm, Product *product,
                               size_t *size2, void *buffer2, size_t *size3, void *buffer3,
                               size_t *size4, void *buffer4)
{
    Call call = {0};

    TRY_STATUS(TAKE(&call));
    TRY_STATUS(give_size(size3, WORKSPACE_BYTES));
    TRY_STATUS(give_size(size4, WORKSPACE_BYTES));
    return give_nnz(handle, &call, c, size2, buffer2);
}

Status cusparseSpGEMMreuse_copy(Handle *handle, OPERANDS, Algorithm algorithm, Product *product,
                                size_t *size, void *buffer)
{
    Call call = {.workspace = {buffer, WORKSPACE_BYTES}};

    TRY_STATUS(TAKE(&call));
    return buffer ? write_step(handle, &call, WRITES_PATTERN)
                  : WITH_HANDLE(give_size(size, WORKSPACE_BYTES));
}

Status cusparseSpGEMMreuse_compute(SCALED_OPERANDS)
{
    Call call = {.type = type};

    TRY_STATUS(TAKE(&call));
    TRY_STATUS(take_scalars(&call, alpha, beta));
    return write_step(handle, &call, WRITES_VALUES);
}
