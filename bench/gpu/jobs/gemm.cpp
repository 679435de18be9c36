#include "gemm.h"

using std::to_string;

std::vector<GemmPeer> &compiled_gemm_peers()
{
    static std::vector<GemmPeer> peers;
    return peers;
}

// About 10^8 elements in each array.
static size_t batch_of(Shape shape)
{
    const int mean = (shape.m * shape.k + shape.k * shape.n + shape.m * shape.n) / 3;
    return shrunk(mean >= 100 * 100 && mean <= 128 * 128 ? 10000 : 100000000 / mean, 3);
}

static std::string size_name(Shape shape)
{
    const bool is_square = shape.m == shape.n && shape.n == shape.k;

    return to_string(shape.m) +
           (is_square ? "" : "x" + to_string(shape.n) + "x" + to_string(shape.k)) +
           (shape.transposes_a ? " TN" : "") + (shape.transposes_b ? " NT" : "") + " (" +
           to_string(batch_of(shape)) + ")";
}

static Work prepare_heddle(const Product &product, const Arrays &arrays)
{
    const Work work = [=] {
        OK(heddle_gemm(&product.gemm, arrays.in, product.b(arrays), arrays.out, nullptr));
    };

    work(); // The first call compiles the kernel.
    return work;
}

static Row gemm_row(const std::string &job, ElementType type, Shape shape)
{
    HeddleGemm gemm = heddle_gemm_packed(type.heddle, shape.m, shape.n, shape.k, batch_of(shape));

    if (shape.transposes_a)
        gemm.op_a = HEDDLE_OP_TRANSPOSE, gemm.lda = shape.k;
    if (shape.transposes_b)
        gemm.op_b = HEDDLE_OP_TRANSPOSE, gemm.ldb = shape.n;

    const Product product = {type, shape, gemm};
    const size_t reals_for_each_entry = type.parts * gemm.batch;
    Row row = {
        .job = type.name + (" " + job),
        .size = size_name(shape),
        .real = type.real,
        .inputs = product.b_offset() / size_of(type.real) + gemm.stride_b * reals_for_each_entry,
        .outputs = gemm.stride_c * reals_for_each_entry,
        .tolerance = type.tolerance,
        .sides = {{HEDDLE, "", std::bind_front(prepare_heddle, product)}, cublas_side(product)},
    };

    for (GemmPeer peer : compiled_gemm_peers())
        row.add(peer(product));
    return row;
}

std::vector<Row> gemm_rows(const std::string &job, const std::vector<ElementType> &types,
                           std::span<const Shape> shapes)
{
    std::vector<Row> rows;

    for (ElementType type : types)
        for (Shape shape : shapes)
            rows.push_back(gemm_row(job, type, shape));
    return rows;
}
