// RUN: check -lcusparse
#include "../expect.cuh"
#include "matrices.cuh"

static Example *a;
static float *x, *y;
static char *buffer;
static cusparseDnVecDescr_t in, out;

ABANDONS_HANDLES

// A fault spoils the context, as it does on a card.
static void start_afresh(int columns = 5)
{
    cudaGetLastError();
    OK(cudaDeviceReset());
    OK(cusparseCreate(&handle));
    a = new Example;
    x = *new Array<float>{1, 2, 3, 4, 5}, y = *new Array<float>(4), buffer = *new Array<char>(512);
    OK(cusparseCreateDnVec(&in, columns, x, F32));
    OK(cusparseCreateDnVec(&out, 4, y, F32));
}

#define MULTIPLY(matrix, beta)                                                                     \
    cusparseSpMV(handle, N, &one, matrix, in, beta, out, F32, SPMV, buffer)

static void indices()
{
    start_afresh();
    a->columns.set({0, 2, 5});
    MULTIPLY(a->csr, &zero); // ERROR: out-of-bounds element 2 of the column indices of matA is 5
    RETURNS(cudaErrorIllegalAddress, cudaDeviceSynchronize());
    start_afresh();
    a->column_rows.set({0});
    MULTIPLY(a->csc, &zero); // ERROR: out-of-bounds is 0, and the rows are 1 to 4
    start_afresh();
    a->rows.set({-1});
    MULTIPLY(a->coo, &zero); // ERROR: out-of-bounds of the row indices of matA is -1
    start_afresh();
    a->padded_columns.set({-2});
    MULTIPLY(a->ell, &zero); // ERROR: out-of-bounds is -2
    start_afresh();
    a->offsets.set({0, 3, 2});
    MULTIPLY(a->csr, &zero); // ERROR: out-of-bounds is 2, and it must be from 3 to 7
    start_afresh();
    Sparse unwritten = csr_of(4, 5, 7, a->offsets, *new Array<int>(7), a->values);
    MULTIPLY(unwritten, &zero); // ERROR: uninitialized element 0 of the column indices
}

static void arrays()
{
    start_afresh(4);
    RETURNS(3, MULTIPLY(a->csr, &zero)); // FINDING: launch-config 5 columns in op(matA), but 4
    start_afresh();
    Sparse longer = csr_of(4, 5, 8, a->offsets, a->columns, a->values);
    MULTIPLY(longer, &zero); // ERROR: out-of-bounds reads the values of matA as 8 elements
    start_afresh();
    OK(cudaFree(buffer));
    MULTIPLY(a->csr, &zero); // ERROR: use-after-free its workspace
    start_afresh();
    OK(cusparseDnVecSetValues(out, x));
    MULTIPLY(a->csr, &zero); // FINDING: aliasing vecX
    start_afresh();
    float result[4];
    MULTIPLY(a->csr, &one); // FINDING: uninitialized
    OK(cudaMemcpy(result, y, sizeof result, cudaMemcpyDeviceToHost));
}

static void streams()
{
    cudaStream_t side;
    start_afresh();
    OK(cudaStreamCreateWithFlags(&side, cudaStreamNonBlocking));
    OK(cudaDeviceSynchronize());
    OK(cudaMemsetAsync(x, 0, 20, side));
    MULTIPLY(a->csr, &zero); // ERROR: stream-race
}

static void solvers()
{
    cusparseSpSVDescr_t lower, upper;
    start_afresh(4);
    Square *square = new Square;
#define SYSTEM(analysis) handle, N, &one, square->csr, in, out, F32, SPSV, analysis
    OK(cusparseSpSV_createDescr(&lower));
    OK(cusparseSpSV_createDescr(&upper));
    RETURNS(3, cusparseSpSV_solve(SYSTEM(lower))); // FINDING: launch-config holds no analysis
    OK(cusparseSpSV_analysis(SYSTEM(lower), buffer));
    OK(cusparseSpSV_analysis(SYSTEM(upper), buffer));
    OK(cusparseSpSV_solve(SYSTEM(upper)));
    cusparseSpSV_solve(SYSTEM(lower)); // ERROR: out-of-bounds a buffer of its own

    cusparseMatDescr_t plain;
    csrilu02Info_t lu;
    start_afresh();
    Square *s = new Square;
    s->columns.set({1, 0});
    OK(cusparseCreateMatDescr(&plain));
    OK(cusparseCreateCsrilu02Info(&lu));
#define FACTORS handle, 4, 12, plain, s->values, s->offsets, s->columns, lu, LEVELS, buffer
    cusparseScsrilu02_analysis(FACTORS); // ERROR: out-of-bounds sort each row
}

int main()
{
    indices();
    arrays();
    streams();
    solvers();
    OK(cudaDeviceReset());
}
