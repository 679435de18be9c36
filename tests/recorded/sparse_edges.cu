// cuSPARSE at its edges. The argument names a group; sparse_edges.tsv has an H100's answers.
// FLAGS: -lcusparse
#include "../programs/cusparse/matrices.cuh"
#include "answers.cuh"

static void sparse_descriptors()
{
    Example a;
    Sparse made;
    cusparseDnMatDescr_t dense;
    cusparseDnVecDescr_t vector;
    cusparseSpVecDescr_t thin;
    void *pointer;
    int64_t count;
    int number;
    cusparseIndexType_t index;
    cusparseIndexBase_t base;
    cudaDataType type;

    SHOW(cusparseCreate(nullptr));
    SHOW(cusparseSetStream(nullptr, 0));
    SHOW(cusparseDestroy(nullptr));
    SHOW(cusparseSetPointerMode(handle, cusparsePointerMode_t(2)));
    SHOW(cusparseGetVersion(nullptr, &number));
    SHOW(cusparseCreateCsr(&made, -1, 5, 0, a.offsets, a.columns, a.values, I32, I32, FROM_0, F32));
    SHOW(cusparseCreateCsr(&made, 2, 2, 7, a.offsets, a.columns, a.values, I32, I32, FROM_0, F32));
    SHOW(cusparseCreateCoo(&made, 2, 2, 7, a.rows, a.columns, a.values, I32, FROM_0, F32));
    SHOW(cusparseCreateCsr(&made, 4, 5, 7, nullptr, a.columns, a.values, I32, I32, FROM_0, F32));
    SHOW(cusparseCreateCsr(&made, 4, 5, 7, a.offsets, nullptr, a.values, I32, I32, FROM_0, F32));
    SHOW(cusparseCreateCsr(&made, 4, 5, 7, a.offsets, a.columns, nullptr, I32, I32, FROM_0, F32));
    SHOW(cusparseCreateCsr(&made, 4, 5, 0, nullptr, nullptr, nullptr, I32, I32, FROM_0, F32));
    SHOW(cusparseCreateCsr(&made, 4, 5, 0, a.offsets, a.columns, a.values, I32, I32, FROM_0, F32));
    SHOW(cusparseCreateCsr(&made, 4, 5, 7, a.offsets, a.columns, a.values, I64, I32, FROM_0, F32));
    SHOW(cusparseCreateCsr(&made, 4, 5, 7, a.offsets, a.columns, a.values, I32, I64, FROM_0, F32));
    SHOW(cusparseCreateCoo(&made, 4, 5, 7, a.rows, a.columns, a.values, CUSPARSE_INDEX_16U, FROM_0,
                           F32));
    SHOW(cusparseCreateCoo(&made, 1L << 32, 5, 7, a.rows, a.columns, a.values, I32, FROM_0, F32));
    SHOW(cusparseCreateCoo(&made, 4, 5, 7, a.rows, a.columns, a.values, I32, cusparseIndexBase_t(2),
                           F32));
    SHOW(cusparseCreateSlicedEll(&made, 4, 5, 7, 12, 0, a.slices, a.rows, a.padded, I32, I32,
                                 FROM_0, F32));
    SHOW(cusparseCreateSlicedEll(&made, 4, 5, 7, 6, 2, a.slices, a.rows, a.padded, I32, I32, FROM_0,
                                 F32));
    SHOW(cusparseCooGet(a.csr, &count, &count, &count, &pointer, &pointer, &pointer, &index, &base,
                        &type));
    SHOW(cusparseCooSetPointers(a.csr, a.rows, a.columns, a.values));
    SHOW(cusparseCsrSetPointers(a.csr, a.offsets, nullptr, nullptr));
    SHOW(cusparseSpMatSetValues(a.csr, nullptr));
    SHOW(cusparseSpMatGetSize(a.csr, nullptr, nullptr, &count));
    SHOW(cusparseCsrSetStridedBatch(a.csr, 0, 0, 0));
    SHOW(cusparseSpMatSetAttribute(a.csr, CUSPARSE_SPMAT_FILL_MODE, &count, sizeof count));
    SHOW((cusparseSpMatGetAttribute(a.csr, CUSPARSE_SPMAT_FILL_MODE, &number, 4), number));
    SHOW((cusparseSpMatGetAttribute(a.csr, CUSPARSE_SPMAT_DIAG_TYPE, &number, 4), number));
    SHOW(cusparseCreateDnMat(&dense, 4, 5, 4, a.values, F32, BY_ROWS));
    SHOW(cusparseCreateDnMat(&dense, 4, 5, 3, a.values, F32, BY_COLUMNS));
    SHOW(cusparseCreateDnMat(&dense, 4, 5, 4, nullptr, F32, BY_COLUMNS));
    SHOW(cusparseCreateDnMat(&dense, 0, 0, 0, nullptr, F32, BY_COLUMNS));
    SHOW(cusparseCreateDnVec(&vector, 4, nullptr, F32));
    SHOW(cusparseCreateDnVec(&vector, 0, nullptr, F32));
    SHOW(cusparseCreateDnVec(&vector, -1, a.values, F32));
    SHOW(cusparseCreateDnVec(&vector, 4, (char *)a.values.data + 1, F32));
    SHOW(cusparseDnVecSetValues(vector_of(a.values), nullptr));
    SHOW(cusparseDnMatSetStridedBatch(dense_of(2, 2, 2, a.values, BY_ROWS), 2, 3));
    SHOW(cusparseDnMatSetStridedBatch(dense_of(2, 2, 2, a.values, BY_ROWS), 2, 0));
    SHOW(cusparseCreateSpVec(&thin, 2, 3, a.rows, a.values, I32, FROM_0, F32));
    SHOW(cusparseDestroySpMat(nullptr));
    SHOW(cusparseDestroyDnVec(nullptr));
    SHOW(cusparseDestroyMatDescr(nullptr));
    for (int status = 0; status < 13; status++)
        printf("%s\t%s\n", cusparseGetErrorName(cusparseStatus_t(status)),
               cusparseGetErrorString(cusparseStatus_t(status)));
}

static void sparse_multiplying()
{
    Example a;
    Array<float> five{1, 2, 3, 4, 5}, four(4), full(small_numbers<float>(64, 1));
    Array<char> buffer(1 << 20);
    auto x = vector_of(five), y = vector_of(four);
    auto b = dense_of(5, 2, 5, full, BY_COLUMNS), c = dense_of(4, 2, 4, full + 32, BY_COLUMNS);

    SHOW(cusparseSpMV_bufferSize(nullptr, N, &one, a.csr, x, &zero, y, F32, SPMV, &size));
    SHOW(cusparseSpMV_bufferSize(handle, N, &one, a.csr, x, &zero, y, F32, SPMV, nullptr));
    SHOW(cusparseSpMV_bufferSize(handle, N, nullptr, a.csr, x, nullptr, y, F32, SPMV, &size));
    SHOW(cusparseSpMV_bufferSize(handle, N, &one, a.csr, y, &zero, y, F32, SPMV, &size));
    SHOW(cusparseSpMV_bufferSize(handle, N, &one, a.csr, x, &zero, x, F32, SPMV, &size));
    SHOW(cusparseSpMV_bufferSize(handle, N, &one, a.csr, vector_of(full), &zero, y, F32, SPMV,
                                 &size));
    SHOW(cusparseSpMV(handle, N, &one, nullptr, x, &zero, y, F32, SPMV, buffer));
    SHOW(cusparseSpMV(handle, T, &one, a.csr, x, &zero, y, F32, SPMV, buffer));
    SHOW(cusparseSpMV(handle, N, nullptr, a.csr, x, &zero, y, F32, SPMV, buffer));
    SHOW(cusparseSpMV(handle, N, &one, a.csr, x, &zero, y, F64, SPMV, buffer));
    SHOW(cusparseSpMV(handle, H, &one, a.csr, y, &zero, x, F32, SPMV, buffer));
    SHOW(cusparseSpMV(handle, N, &one, a.csr, x, &zero, y, F32, CUSPARSE_SPMV_COO_ALG1, buffer));
    SHOW(cusparseSpMV(handle, N, &one, a.coo, x, &zero, y, F32, CUSPARSE_SPMV_CSR_ALG1, buffer));
    for (Sparse each : {a.csr, a.csc, a.coo, a.ell}) {
        SHOW(cusparseSpMM(handle, N, N, &one, each, b, &zero, c, F32, SPMM, buffer));
        SHOW(cusparseSDDMM_bufferSize(handle, N, T, &one, c, b, &zero, each, F32, {}, &size));
        SHOW(cusparseSparseToDense_bufferSize(handle, each, dense_of(4, 5, 5, full, BY_ROWS), {},
                                              &size));
        ASK(cudaDeviceSynchronize());
    }
    SHOW(cusparseSpMM(handle, N, T, &one, a.csr, b, &zero, c, F32, SPMM, buffer));
    SHOW(cusparseSpMM(handle, N, N, &one, a.csr, b, &zero, dense_of(4, 2, 2, full + 32, BY_ROWS),
                      F32, SPMM, buffer));
    SHOW(cusparseSpMM(handle, H, N, &one, a.csr, c, &zero, b, F32, SPMM, buffer));
    for (int counts = 0; counts < 8; counts++) {
        cusparseCsrSetStridedBatch(a.csr, 1 + (counts & 1), 0, 0);
        cusparseDnMatSetStridedBatch(b, 1 + (counts >> 1 & 1), 10);
        cusparseDnMatSetStridedBatch(c, 1 + (counts >> 2), 8);
        SHOW(cusparseSpMM(handle, N, N, &one, a.csr, b, &zero, c, F32, SPMM, buffer));
        SHOW(cusparseSDDMM_bufferSize(handle, N, T, &one, c, b, &zero, a.csr, F32, {}, &size));
    }
    cusparseCsrSetStridedBatch(a.csr, 1, 0, 0);
    cusparseDnMatSetStridedBatch(b, 1, 0), cusparseDnMatSetStridedBatch(c, 1, 0);
    for (Sparse each : {a.ell, a.coo, a.csc, a.csr}) {
        SHOW(cusparseSpMV(handle, N, &one, each, x, &zero, y, F32, SPMV, nullptr));
        SHOW(cusparseSpMM(handle, N, N, &one, each, b, &zero, c, F32, SPMM, nullptr));
        ASK(cudaDeviceSynchronize());
    }
}

static void sparse_types()
{
    Example a;
    Array<double> room(64);
    const cudaDataType types[] = {CUDA_R_8I,  CUDA_R_32I, CUDA_R_16F, CUDA_R_16BF,
                                  CUDA_R_32F, CUDA_R_64F, CUDA_C_32F, CUDA_C_64F};
    double scalar[2] = {};
    for (int at = 0; at < 8 * 8 * 8 * 8; at++) {
        cudaDataType of_a = types[at >> 9], of_x = types[at >> 6 & 7], of_y = types[at >> 3 & 7],
                     compute = types[at & 7];
        Sparse matrix = csr_of(4, 5, 7, a.offsets, a.columns, room, of_a);
        Sparse sampled = csr_of(4, 5, 7, a.offsets, a.columns, room, of_y);
        cusparseDnVecDescr_t x, y;
        cusparseDnMatDescr_t b, c, left;
        cusparseCreateDnVec(&x, 5, room, of_x), cusparseCreateDnVec(&y, 4, room + 32, of_y);
        cusparseCreateDnMat(&b, 5, 2, 5, room, of_x, BY_COLUMNS);
        cusparseCreateDnMat(&c, 4, 2, 4, room + 32, of_y, BY_COLUMNS);
        cusparseCreateDnMat(&left, 4, 2, 4, room + 32, of_a, BY_COLUMNS);
        int statuses[] = {
            cusparseSpMV_bufferSize(handle, N, scalar, matrix, x, scalar, y, compute, SPMV, &size),
            cusparseSpMM_bufferSize(handle, N, N, scalar, matrix, b, scalar, c, compute, SPMM,
                                    &size),
            cusparseSDDMM_bufferSize(handle, N, T, scalar, left, b, scalar, sampled, compute, {},
                                     &size)};
        if (!statuses[0] || !statuses[1] || !statuses[2])
            printf("%d %d %d %d\t%d %d %d\n", of_a, of_x, of_y, compute, statuses[0], statuses[1],
                   statuses[2]);
    }
}

static void sparse_steps()
{
    Square a;
    Example wide;
    Array<float> four{1, 2, 3, 4}, solved(4);
    Array<int> offsets{-1, -1, -1, -1, -1};
    Array<char> buffer(1 << 20), another(1 << 20);
    auto x = vector_of(four), y = vector_of(solved);
    cusparseSpSVDescr_t analysis;
    cusparseSpGEMMDescr_t product;
    Sparse c = csr_of(4, 4, 0, offsets, nullptr, nullptr);

    cusparseSpSV_createDescr(&analysis);
    SHOW(cusparseSpSV_bufferSize(handle, N, &one, wide.csr, x, y, F32, SPSV, analysis, &size));
    SHOW(cusparseSpSV_bufferSize(handle, N, &one, a.csr, nullptr, nullptr, F32, SPSV, analysis,
                                 &size));
    SHOW(cusparseSpSV_bufferSize(handle, N, &one, a.csr, x, y, F32, SPSV, analysis, &size));
    SHOW(cusparseSpSV_analysis(handle, N, &one, a.csr, nullptr, nullptr, F32, SPSV, analysis,
                               buffer));
    SHOW(cusparseSpSV_solve(handle, N, &one, a.csr, x, x, F32, SPSV, analysis));
    print("in place", four);

#define STEP(op, left, right) handle, op, N, &one, left, right, &zero, c, F32, SPGEMM, product
    cusparseSpGEMM_createDescr(&product);
    SHOW(cusparseSpGEMM_workEstimation(STEP(T, a.csr, a.csr), &size, nullptr));
    SHOW(cusparseSpGEMM_workEstimation(STEP(N, wide.csr, a.csr), &size, nullptr));
    SHOW(cusparseSpGEMM_workEstimation(STEP(N, a.csr, a.csr), &size, nullptr));
    SHOW(cusparseSpGEMM_workEstimation(STEP(N, a.csr, a.csr), &size, buffer));
    SHOW(cusparseSpGEMM_compute(STEP(N, a.csr, a.csr), &size, nullptr));
    SHOW(cusparseSpGEMM_compute(STEP(N, a.csr, a.csr), &size, another));
    print("offsets before the copy", offsets);
    SHOW(cusparseSpGEMM_copy(STEP(N, a.csr, a.csr)));
    ASK(cudaDeviceSynchronize());
}

int main(int, char **arguments)
{
    cusparseCreate(&handle);
    return run_group(arguments[1], {{"sparse_descriptors", sparse_descriptors},
                                    {"sparse_multiplying", sparse_multiplying},
                                    {"sparse_types", sparse_types},
                                    {"sparse_steps", sparse_steps}});
}
