// results.out is from an H100.
// RUN: check -lcusparse
#include "matrices.cuh"

template <class Value, class Scalar>
static void spmv(const char *name, cusparseOperation_t op, Sparse a, const Array<Value> &x,
                 Array<Value> &&y, const Scalar *alpha, const Scalar *beta, cudaDataType type = F32,
                 cudaDataType compute = F32)
{
    auto in = vector_of(x, type), out = vector_of(y, type);
    CALL(cusparseSpMV_bufferSize(handle, op, alpha, a, in, beta, out, compute, SPMV, &size));
    Array<char> buffer(size);
    CALL(cusparseSpMV_preprocess(handle, op, alpha, a, in, beta, out, compute, SPMV, buffer));
    CALL(cusparseSpMV(handle, op, alpha, a, in, beta, out, compute, SPMV, buffer));
    print(name, y);
}

static void with_vectors()
{
    Array<float> x{1, -1, 2, 3, -2}, shorter{1, 2, 3, -1}, scalars{3, -1};
    for (int format = 0; format < 4; format++) {
        Example a, b;
        spmv("A x", N, (Sparse[]){a.csr, a.csc, a.coo, a.ell}[format], x, Array<float>(4), &one,
             &zero);
        spmv("2 A' x + y", T, (Sparse[]){b.csr, b.csc, b.coo, b.ell}[format], shorter,
             Array<float>{1, 1, 1, 1, 1}, &two, &one);
    }
    Example a;
    CALL(cusparseSetPointerMode(handle, CUSPARSE_POINTER_MODE_DEVICE));
    spmv("scalars on the card", N, a.csr, x, Array<float>{1, 2, 3, 4}, scalars.data, scalars + 1);
    CALL(cusparseSetPointerMode(handle, CUSPARSE_POINTER_MODE_HOST));
    Array<__half> halves(small_numbers<__half>(7, 1));
    spmv("halves", N, csr_of(4, 5, 7, a.offsets, a.columns, halves, CUDA_R_16F),
         Array<__half>(small_numbers<__half>(5, 2)), Array<__half>(4), &two, &zero, CUDA_R_16F);
    using Complex = cuDoubleComplex;
    Array<Complex> complexes{{1, 2}, {0, 1}, {3, 0}, {-1, 1}, {2, 2}, {1, -3}, {0, 4}};
    Complex i = {0, 1}, nothing = {};
    spmv("conjugated", H, csr_of(4, 5, 7, a.offsets, a.columns, complexes, CUDA_C_64F),
         Array<Complex>{{1, 0}, {0, 1}, {2, 2}, {1, -1}}, Array<Complex>(5), &i, &nothing,
         CUDA_C_64F, CUDA_C_64F);
    // No entry is in the last column, so that element of x need not be defined.
    Array<float> partial(6);
    partial.set({1, 1, 1, 1, 1});
    spmv("an unused element", N, csr_of(4, 6, 7, a.offsets, a.columns, a.values), partial,
         Array<float>(4), &one, &zero);
}

static void with_matrices()
{
    Example a;
    Array<float> b(small_numbers<float>(48, 3));
    for (Sparse each : {a.csr, a.coo}) {
        for (auto order : {BY_ROWS, BY_COLUMNS}) {
            for (auto op : {N, T}) {
                Array<float> c(small_numbers<float>(20, 4));
                auto in = op == N ? dense_of(5, 3, 6, b, order) : dense_of(3, 5, 6, b, order);
                auto out = dense_of(4, 3, 5, c, order);
                CALL(cusparseSpMM_bufferSize(handle, N, op, &two, each, in, &one, out, F32, SPMM,
                                             &size));
                Array<char> buffer(size);
                CALL(cusparseSpMM(handle, N, op, &two, each, in, &one, out, F32, SPMM, buffer));
                print("SpMM", c);
            }
        }
    }
    Array<float> batch(16);
    auto in = dense_of(5, 2, 5, b, BY_COLUMNS), out = dense_of(4, 2, 4, batch, BY_COLUMNS);
    CALL(cusparseCsrSetStridedBatch(a.csr, 2, 0, 0));
    CALL(cusparseDnMatSetStridedBatch(in, 2, 12));
    CALL(cusparseDnMatSetStridedBatch(out, 2, 8));
    CALL(cusparseSpMM_bufferSize(handle, N, N, &one, a.csr, in, &zero, out, F32, SPMM, &size));
    CALL(cusparseSpMM(handle, N, N, &one, a.csr, in, &zero, out, F32, SPMM, Array<char>(size)));
    print("a batch", batch);
    CALL(cusparseCsrSetStridedBatch(a.csr, 1, 0, 0));

    const auto SDDMM = CUSPARSE_SDDMM_ALG_DEFAULT;
    auto left = dense_of(4, 3, 3, b, BY_ROWS), right = dense_of(5, 3, 5, b + 12, BY_COLUMNS);
    CALL(cusparseSDDMM_bufferSize(handle, N, T, &two, left, right, &one, a.csr, F32, SDDMM, &size));
    CALL(
        cusparseSDDMM(handle, N, T, &two, left, right, &one, a.csr, F32, SDDMM, Array<char>(size)));
    print("SDDMM", a.values);
}

static void triangles()
{
    Array<float> x{4, 3, 6, 2}, y(4);
    auto in = vector_of(x), out = vector_of(y);
    cusparseSpSVDescr_t analysis;
    for (int way = 0; way < 8; way++) {
        Square a;
        auto op = way & 4 ? T : N;
        a.values.set({4, -1, -2, 3, 2, -1, 1, 8, -3, -2, 5, 4});
        a.use(cusparseFillMode_t(way & 1), cusparseDiagType_t(way >> 1 & 1));
        CALL(cusparseSpSV_createDescr(&analysis));
        CALL(cusparseSpSV_bufferSize(handle, op, &two, a.csr, in, out, F32, SPSV, analysis, &size));
        Array<char> buffer(size);
        CALL(cusparseSpSV_analysis(handle, op, &two, a.csr, in, out, F32, SPSV, analysis, buffer));
        auto solve = [&](const char *name) {
            CALL(cusparseSpSV_solve(handle, op, &two, a.csr, in, out, F32, SPSV, analysis));
            print(name, y);
        };
        solve("SpSV");
        if (way % 4 == 0) {
            a.values.set(std::vector<float>(12, 1));
            solve("values changed after the analysis");
            CALL(cusparseSpSV_updateMatrix(handle, analysis, a.values,
                                           CUSPARSE_SPSV_UPDATE_GENERAL));
            solve("updated");
            Array<float> diagonal{2, 4, 8, 16};
            CALL(cusparseSpSV_updateMatrix(handle, analysis, diagonal,
                                           CUSPARSE_SPSV_UPDATE_DIAGONAL));
            solve("with a new diagonal");
        }
        CALL(cusparseSpSV_destroyDescr(analysis));
    }
    Square a;
    const auto SPSM = CUSPARSE_SPSM_ALG_DEFAULT;
    Array<float> b(small_numbers<float>(8, 5)), c(8);
    auto sides = dense_of(2, 4, 2, b, BY_COLUMNS), solved = dense_of(4, 2, 4, c, BY_COLUMNS);
    cusparseSpSMDescr_t many;
    CALL(cusparseSpSM_createDescr(&many));
    CALL(cusparseSpSM_bufferSize(handle, N, T, &two, a.csr, sides, solved, F32, SPSM, many, &size));
    Array<char> buffer(size);
    CALL(cusparseSpSM_analysis(handle, N, T, &two, a.csr, sides, solved, F32, SPSM, many, buffer));
    CALL(cusparseSpSM_solve(handle, N, T, &two, a.csr, sides, solved, F32, SPSM, many));
    print("SpSM", c);
    CALL(cusparseSpSM_destroyDescr(many));
}

static void sparse_products(bool reuses)
{
    Square a;
    Example b;
    Array<int> offsets(5);
    Sparse c = csr_of(4, 5, 0, offsets, nullptr, nullptr);
    cusparseSpGEMMDescr_t product;
    size_t sizes[5] = {};
    void *buffers[5] = {};
    int64_t rows, width, nnz;
    // Each step is called for its buffers' sizes, and then with them.
    auto twice = [&](int first, int last, auto step) {
        CALL(step());
        for (int i = first; i <= last; i++)
            cudaMalloc(&buffers[i], sizes[i]);
        CALL(step());
    };
#define PATTERNS handle, N, N, a.csr, b.csr, c, SPGEMM, product
#define SCALED(beta) handle, N, N, &two, a.csr, b.csr, beta, c, F32, SPGEMM, product
#define BUFFER(i) &sizes[i], buffers[i]
    CALL(cusparseSpGEMM_createDescr(&product));
    if (reuses) {
        twice(0, 0, [&] { return cusparseSpGEMMreuse_workEstimation(PATTERNS, BUFFER(0)); });
        twice(1, 3,
              [&] { return cusparseSpGEMMreuse_nnz(PATTERNS, BUFFER(1), BUFFER(2), BUFFER(3)); });
    } else {
        twice(0, 0, [&] { return cusparseSpGEMM_workEstimation(SCALED(&zero), BUFFER(0)); });
        CALL(cusparseSpGEMM_getNumProducts(product, &nnz));
        printf("%ld products\n", nnz);
        twice(1, 1, [&] { return cusparseSpGEMM_compute(SCALED(&zero), BUFFER(1)); });
    }
    CALL(cusparseSpMatGetSize(c, &rows, &width, &nnz));
    Array<int> columns(nnz);
    Array<float> values(std::vector<float>(nnz, 0));
    CALL(cusparseCsrSetPointers(c, offsets, columns, values));
    if (reuses) {
        twice(4, 4, [&] { return cusparseSpGEMMreuse_copy(PATTERNS, BUFFER(4)); });
        CALL(cusparseSpGEMMreuse_compute(SCALED(&zero)));
        b.values.set(std::vector<float>(7, 1));
        CALL(cusparseSpGEMMreuse_compute(SCALED(&one)));
    } else {
        CALL(cusparseSpGEMM_copy(SCALED(&zero)));
    }
    print("SpGEMM", offsets), print("columns", columns), print("values", values);
    CALL(cusparseSpGEMM_destroyDescr(product));
    for (void *buffer : buffers)
        cudaFree(buffer);
}

static void to_and_from_dense()
{
    const auto TO_DENSE = CUSPARSE_SPARSETODENSE_ALG_DEFAULT;
    const auto TO_SPARSE = CUSPARSE_DENSETOSPARSE_ALG_DEFAULT;
    for (int format = 0; format < 3; format++) {
        Example a;
        Array<float> full(20), values(7);
        Array<int> outer(format == 2 ? 7 : 5 + format), inner(7);
        auto dense =
            format ? dense_of(4, 5, 4, full, BY_COLUMNS) : dense_of(4, 5, 5, full, BY_ROWS);
        Sparse given = (Sparse[]){a.csr, a.csc, a.coo}[format], made;
        CALL(cusparseSparseToDense_bufferSize(handle, given, dense, TO_DENSE, &size));
        CALL(cusparseSparseToDense(handle, given, dense, TO_DENSE, Array<char>(size)));
        print("dense", full);
        CALL(format == 2
                 ? cusparseCreateCoo(&made, 4, 5, 0, nullptr, nullptr, nullptr, I32, FROM_1, F32)
                 : (format ? cusparseCreateCsc : cusparseCreateCsr)(
                       &made, 4, 5, 0, outer, nullptr, nullptr, I32, I32, FROM_0, F32));
        CALL(cusparseDenseToSparse_bufferSize(handle, dense, made, TO_SPARSE, &size));
        Array<char> buffer(size);
        CALL(cusparseDenseToSparse_analysis(handle, dense, made, TO_SPARSE, buffer));
        int64_t rows, columns, nnz;
        CALL(cusparseSpMatGetSize(made, &rows, &columns, &nnz));
        printf("%ld entries\n", nnz);
        CALL((format == 2 ? cusparseCooSetPointers
              : format    ? cusparseCscSetPointers
                          : cusparseCsrSetPointers)(made, outer, inner, values));
        CALL(cusparseDenseToSparse_convert(handle, dense, made, TO_SPARSE, buffer));
        print("outer", outer), print("inner", inner), print("values", values);
    }
}

static void conversions()
{
    Example a;
    Array<int> starts(6), rows(7), offsets(5), order(7);
    Array<float> values(7);
#define TRANSPOSITION                                                                              \
    handle, 4, 5, 7, a.values, a.offsets, a.columns, values, starts, rows, F32,                    \
        CUSPARSE_ACTION_NUMERIC, FROM_0, CUSPARSE_CSR2CSC_ALG1
    CALL(cusparseCsr2cscEx2_bufferSize(TRANSPOSITION, &size));
    CALL(cusparseCsr2cscEx2(TRANSPOSITION, Array<char>(size)));
    print("CSC", starts), print("rows", rows), print("values", values);
    CALL(cusparseXcsr2coo(handle, a.offsets, 7, 4, rows, FROM_0));
    CALL(cusparseXcoo2csr(handle, rows, 7, 4, offsets, FROM_0));
    print("COO", rows), print("CSR", offsets);

    for (auto sort : {cusparseXcoosortByRow, cusparseXcoosortByColumn}) {
        Array<int> columns{2, 4, 0, 1, 3, 0, 2};
        rows.set({3, 0, 3, 1, 3, 0, 0});
        CALL(cusparseXcoosort_bufferSizeExt(handle, 4, 5, 7, rows, columns, &size));
        CALL(cusparseCreateIdentityPermutation(handle, 7, order));
        CALL(sort(handle, 4, 5, 7, rows, columns, order, Array<char>(size)));
        print("sorted", rows), print("columns", columns), print("from", order);
    }
    cusparseMatDescr_t properties;
    CALL(cusparseCreateMatDescr(&properties));
    a.columns.set({4, 0, 2, 1, 3, 2, 0});
    CALL(cusparseXcsrsort_bufferSizeExt(handle, 4, 5, 7, a.offsets, a.columns, &size));
    CALL(cusparseXcsrsort(handle, 4, 5, 7, properties, a.offsets, a.columns, order,
                          Array<char>(size)));
    print("rows sorted", a.columns), print("from", order);
    CALL(cusparseDestroyMatDescr(properties));
}

static void sparse_vectors()
{
    Array<int> indices{4, 0, 2};
    Array<float> values{1, 2, 3}, y{10, 20, 30, 40, 50};
    cusparseSpVecDescr_t x;
    float dot;
    CALL(cusparseCreateSpVec(&x, 5, 3, indices, values, I32, FROM_0, F32));
    CALL(cusparseSpVV_bufferSize(handle, N, x, vector_of(y), &dot, F32, &size));
    CALL(cusparseSpVV(handle, N, x, vector_of(y), &dot, F32, Array<char>(size)));
    CALL(cusparseAxpby(handle, &two, x, &two, vector_of(y)));
    CALL(cusparseGather(handle, vector_of(y), x));
    indices.set({1, 3, 0});
    CALL(cusparseScatter(handle, x, vector_of(y)));
    printf("SpVV: %g\n", dot), print("gathered", values), print("scattered", y);
    CALL(cusparseDestroySpVec(x));
}

static void factorisations(const char *name, std::vector<float> values, bool boosts = false)
{
    Square a, b;
    cusparseMatDescr_t properties;
    csrilu02Info_t lu;
    csric02Info_t cholesky;
    int bytes, position;
    double tolerance = 1e-3;
    float boost = 0.5;
    CALL(cusparseCreateMatDescr(&properties));
    CALL(cusparseCreateCsrilu02Info(&lu));
    CALL(cusparseCreateCsric02Info(&cholesky));
    a.values.set(values), b.values.set(values);
#define SYSTEM(of) handle, 4, 12, properties, of.values, of.offsets, of.columns
    CALL(cusparseScsrilu02_numericBoost(handle, lu, boosts, &tolerance, &boost));
    CALL(cusparseScsrilu02_bufferSize(SYSTEM(a), lu, &bytes));
    Array<char> buffer(bytes);
    CALL(cusparseScsrilu02_analysis(SYSTEM(a), lu, LEVELS, buffer));
    CALL(cusparseXcsrilu02_zeroPivot(handle, lu, &position));
    CALL(cusparseScsrilu02(SYSTEM(a), lu, LEVELS, buffer));
    CALL(cusparseXcsrilu02_zeroPivot(handle, lu, &position));
    printf("%s: zero at %d\n", name, position);
    if (position < 0)
        print("ILU", a.values);
    CALL(cusparseScsric02_bufferSize(SYSTEM(b), cholesky, &bytes));
    Array<char> another(bytes);
    CALL(cusparseScsric02_analysis(SYSTEM(b), cholesky, LEVELS, another));
    CALL(cusparseScsric02(SYSTEM(b), cholesky, LEVELS, another));
    CALL(cusparseXcsric02_zeroPivot(handle, cholesky, &position));
    printf("zero at %d\n", position);
    if (position < 0)
        print("IC", b.values);
    CALL(cusparseDestroyCsrilu02Info(lu));
    CALL(cusparseDestroyCsric02Info(cholesky));
}

int main()
{
    CALL(cusparseCreate(&handle));
    with_vectors();
    with_matrices();
    triangles();
    sparse_products(false);
    sparse_products(true);
    to_and_from_dense();
    conversions();
    sparse_vectors();
    factorisations("definite", {4, -1, -2, -1, 4, -1, -1, 8, -1, -2, -1, 4});
    factorisations("singular", {1, 1, -2, 1, 1, -1, -1, 8, -1, -2, -1, 4});
    factorisations("boosted", {1, 1, -2, 1, 1, -1, -1, 8, -1, -2, -1, 4}, true);
    factorisations("indefinite", {4, -1, -2, -1, 4, -1, -1, -8, -1, -2, -1, 4});
    CALL(cusparseDestroy(handle));
}
