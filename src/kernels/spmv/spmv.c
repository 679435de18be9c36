#include "kernels/core/kernel.h"
#include "kernels/core/memory.h"
#include "kernels/core/pipeline.h"
#include "kernels/core/types.h"
#include "kernels/spmv/pack.h"

#include <inttypes.h>
#include <stdlib.h>

enum { WARPS_PER_BLOCK = SPMV_THREADS / SLICE_ROWS };

struct HeddleSparse {
    Gpu *gpu;
    const TypeInfo *type;
    int rows, columns;
    Packed packed;
    CUfunction multiply, multiply_panels, join_split_rows, scale;
};

typedef Csr Reader(Conversion *conversion, const HeddleSparseInput *input);

typedef struct {
    Conversion conversion;
    const HeddleSparseInput *input;
    Reader *read;
    HeddleSparse *matrix;
} Creation;

static HeddleStatus check_count(const char *name, int64_t count)
{
    if (count < 0)
        return REFUSE(HEDDLE_ERROR_ARGUMENT, "%s is negative (%" PRId64 ")", name, count);
    if (count > INT32_MAX)
        return REFUSE(HEDDLE_ERROR_UNSUPPORTED, "%s is %s; it must be below 2^31", name,
                      grouped(count).text);
    return HEDDLE_OK;
}

static HeddleStatus check_input(const HeddleSparseInput *input)
{
    if (input->type != HEDDLE_F32 && input->type != HEDDLE_F64)
        return REFUSE(HEDDLE_ERROR_ARGUMENT, "the type of a sparse matrix must be f32 or f64");
    if ((unsigned)input->format > HEDDLE_SPARSE_HYBRID)
        return REFUSE(HEDDLE_ERROR_ARGUMENT, "format is not a HeddleSparseFormat");
    if (input->index_base != 0 && input->index_base != 1)
        return REFUSE(HEDDLE_ERROR_ARGUMENT, "index_base is %d, not 0 or 1", input->index_base);
    TRY(check_count("rows", input->rows));
    TRY(check_count("columns", input->columns));
    return check_count("entries", input->entries);
}

static HeddleStatus load_kernels(HeddleSparse *matrix)
{
    Phrase defines = phrase("T=%s", matrix->type->part);
    KernelName name = {"kernels/spmv/spmv.cu", "spmv", defines.text};

    TRY(kernel_get(matrix->gpu, name, &matrix->multiply));
    name.name = "multiply_panels";
    TRY(kernel_get(matrix->gpu, name, &matrix->multiply_panels));
    name.name = "join_split_rows";
    TRY(kernel_get(matrix->gpu, name, &matrix->join_split_rows));
    name.name = "scale";
    return kernel_get(matrix->gpu, name, &matrix->scale);
}

static void convert(void *argument)
{
    Creation *creation = argument;
    Csr csr = creation->read(&creation->conversion, creation->input);

    conversion_require(&creation->conversion, load_kernels(creation->matrix));
    pack(&creation->conversion, creation->matrix->gpu, &csr, creation->input->format,
         &creation->matrix->packed);
}

static HeddleStatus create(Reader *read, const HeddleSparseInput *input, HeddleSparse **created,
                           CUstream stream)
{
    Gpu *gpu;
    Error error;

    if (!input || !created)
        return REFUSE(HEDDLE_ERROR_POINTER, "%s is null", input ? "matrix" : "input");
    TRY(check_input(input));
    TRY(gpu_current(&gpu));
    TRY(CU(cuStreamSynchronize, stream));
    HeddleSparse *matrix = malloc(sizeof *matrix);
    if (!matrix)
        return OUT_OF_HOST_MEMORY();
    *matrix = (HeddleSparse){gpu, type_info(input->type), (int)input->rows, (int)input->columns};

    Creation creation = {{.stream = stream}, input, read, matrix};
    bool converted = arena_try(&creation.conversion.arena, &error, convert, &creation);
    arena_release(&creation.conversion.arena);
    if (!converted) {
        heddle_sparse_destroy(matrix);
        TRY(creation.conversion.status);
        return OUT_OF_HOST_MEMORY();
    }
    *created = matrix;
    return HEDDLE_OK;
}

HeddleStatus heddle_sparse_from_csr(const HeddleSparseInput *input, HeddleSparse **matrix,
                                    HeddleStream stream)
{
    return create(csr_from_csr, input, matrix, stream);
}

HeddleStatus heddle_sparse_from_coo(const HeddleSparseInput *input, HeddleSparse **matrix,
                                    HeddleStream stream)
{
    return create(csr_from_coo, input, matrix, stream);
}

HeddleStatus heddle_sparse_destroy(HeddleSparse *matrix)
{
    if (!matrix)
        return HEDDLE_OK;
    HeddleStatus status = table_destroy(matrix->gpu, matrix->packed.memory);
    free(matrix);
    return status;
}

HeddleStatus heddle_sparse_info(const HeddleSparse *matrix, HeddleSparseInfo *info)
{
    if (!matrix || !info)
        return REFUSE(HEDDLE_ERROR_POINTER, "%s is null", matrix ? "info" : "matrix");
    *info = matrix->packed.info;
    return HEDDLE_OK;
}

typedef struct {
    const HeddleSparse *matrix;
    double alpha, beta;
    size_t x_bytes, y_bytes;
} Product;

static HeddleStatus describe(const HeddleSparse *matrix, double alpha, const void *x, double beta,
                             const void *y, Product *product)
{
    if (!matrix)
        return REFUSE(HEDDLE_ERROR_POINTER, "matrix is null");
    size_t size = matrix->type->size;
    *product =
        (Product){matrix, alpha, beta, alpha != 0 && matrix->rows ? matrix->columns * size : 0,
                  matrix->rows * size};
    if (product->x_bytes && x && (uintptr_t)x < (uintptr_t)y + product->y_bytes &&
        (uintptr_t)y < (uintptr_t)x + product->x_bytes)
        return REFUSE(HEDDLE_ERROR_POINTER, "x and y overlap, or one of them is too short");
    return gpu_require_current(matrix->gpu);
}

static LaunchShape shape_for(size_t warps, CUstream stream)
{
    return (LaunchShape){{DIVIDE_UP(warps, WARPS_PER_BLOCK)}, {SPMV_THREADS}, 0, stream};
}

static HeddleStatus launch_products(const Product *product, const void *x, void *y, void *partials,
                                    CUstream stream)
{
    const HeddleSparse *matrix = product->matrix;
    const SparseLayout *layout = &matrix->packed.layout;
    size_t panel_bytes = layout->panel_width * matrix->type->size;
    LaunchShape panels = {{layout->panel_count}, {PANEL_THREADS}, panel_bytes, stream};
    LaunchShape rows = shape_for((size_t)layout->segment_count + layout->short_rows.count, stream);
    LaunchShape joins = shape_for(layout->split_count, stream);

    /* The panels wait for memory and the other rows for the L2 cache, so they do best together. */
    rows.starts_early = matrix->gpu->is_hopper && layout->panel_count > 0;
    joins.starts_early = matrix->gpu->is_hopper;
    if (panels.grid[0] > 0)
        TRY(kernel_launch(matrix->multiply_panels, panels, ARGUMENTS(layout, &x, &partials)));
    if (rows.grid[0] > 0)
        TRY(kernel_launch(matrix->multiply, rows,
                          ARGUMENTS(layout, &product->alpha, &x, &product->beta, &y, &partials)));
    if (joins.grid[0] > 0)
        TRY(kernel_launch(matrix->join_split_rows, joins,
                          ARGUMENTS(layout, &product->alpha, &product->beta, &y, &partials)));
    return HEDDLE_OK;
}

static HeddleStatus launch(const Product *product, const void *x, void *y, CUstream stream)
{
    const HeddleSparse *matrix = product->matrix;
    size_t partial_bytes = matrix->packed.layout.partial_count * matrix->type->size;
    void *partials = NULL;

    if (product->x_bytes == 0)
        return kernel_launch(matrix->scale,
                             shape_for(DIVIDE_UP((size_t)matrix->rows, SLICE_ROWS), stream),
                             ARGUMENTS(&matrix->rows, &product->beta, &y));
    if (partial_bytes > 0)
        TRY(scratch_acquire(matrix->gpu, partial_bytes, stream, &partials));
    HeddleStatus status = launch_products(product, x, y, partials, stream);
    scratch_release(partials, stream);
    return status;
}

HeddleStatus heddle_spmv(const HeddleSparse *matrix, double alpha, const void *x, double beta,
                         void *y, HeddleStream stream)
{
    Product product;

    TRY(describe(matrix, alpha, x, beta, y, &product));
    TRY(require_input("x", x, product.x_bytes, matrix->type->size, stream));
    TRY(require_output("y", y, product.y_bytes, matrix->type->size, stream));
    return matrix->rows ? launch(&product, x, y, stream) : HEDDLE_OK;
}

static HeddleStatus multiply_piece(const void *product, const PipePiece *piece)
{
    return launch(product, piece->device[0], piece->device[1], piece->stream);
}

/* Any row may need any part of x, so there is one piece. */
HeddleStatus heddle_spmv_host(const HeddleSparse *matrix, double alpha, const void *x, double beta,
                              void *y)
{
    Product product;

    TRY(describe(matrix, alpha, x, beta, y, &product));
    Pipeline pipeline = {
        {{"x", x, NULL, 0, product.x_bytes}, {"y", beta != 0 ? y : NULL, y, 0, product.y_bytes}},
        .items = matrix->rows > 0,
        .work = multiply_piece,
        .job = &product};
    return pipeline_run(matrix->gpu, &pipeline);
}
