// Vectors are printed without their signs, which are any method's to choose. results.out is from an
// H100.
// RUN: check -lcusolver
#include "../arrays.cuh"

#include <cusolverDn.h>

using Doubles = std::vector<double>;
const auto LOWER = CUBLAS_FILL_MODE_LOWER, UPPER = CUBLAS_FILL_MODE_UPPER;
const auto VECTORS = CUSOLVER_EIG_MODE_VECTOR;
const auto F64 = CUDA_R_64F;
const Doubles DEFINITE = {4, 1, -2, 1, 5, 3, -2, 3, 9}, GENERAL = {1, 4, -2, 3, 2, 7, 5, -1, 2},
              TALL = {1, 4, -2, 6, 3, 2, 7, -1, 5, -1, 2, 3}, SIDES = {1, 2, 3, -1, 0, 4};

static cusolverDnHandle_t handle;
static int size;
static size_t on_card, on_host;

static void print_sizes(const char *name, const Array<double> &array, size_t count = SIZE_MAX)
{
    Doubles values(std::min(count, array.count));
    cudaMemcpy(values.data(), array, values.size() * sizeof(double), cudaMemcpyDeviceToHost);
    for (double &value : values)
        value = fabs(value);
    print(name, values);
}

static void cholesky()
{
    Array<int> info(1), infos(2);
    for (auto fill : {LOWER, UPPER}) {
        Array<double> a(DEFINITE), b(SIDES);
        CALL(cusolverDnDpotrf_bufferSize(handle, fill, 3, a, 3, &size));
        CALL(cusolverDnDpotrf(handle, fill, 3, a, 3, Array<double>(size), size, info));
        print("potrf", a), print("info", info);
        CALL(cusolverDnDpotrs(handle, fill, 3, 2, a, 3, b, 3, info));
        print("potrs", b);
        CALL(cusolverDnDpotri_bufferSize(handle, fill, 3, a, 3, &size));
        CALL(cusolverDnDpotri(handle, fill, 3, a, 3, Array<double>(size), size, info));
        Doubles inverse = a.get();
        print("potri", Doubles{inverse[0], inverse[fill == LOWER ? 2 : 6], inverse[8]});
    }
    Array<double> good(DEFINITE), bad(GENERAL), b(SIDES);
    Array<double *> both{good, bad}, sides{b.data};
    CALL(cusolverDnDpotrfBatched(handle, LOWER, 3, both, 3, infos, 2));
    CALL(cusolverDnDpotrsBatched(handle, LOWER, 3, 1, both, 3, sides, 3, info, 1));
    print("a batch", infos), print("solved", b);
    Array<cuComplex> c{{4, 0}, {1, 2}, {9, 9}, {6, 0}};
    CALL(cusolverDnCpotrf_bufferSize(handle, LOWER, 2, c, 2, &size));
    CALL(cusolverDnCpotrf(handle, LOWER, 2, c, 2, Array<cuComplex>(size), size, info));
    print("complex", c);
}

static void lu()
{
    Array<int> info(1), pivots(3);
    Array<float> a{1, 4, -2, 3, 2, 7, 5, -1, 2}, b{1, 2, 3}, singular{1, 2, 2, 4};
    CALL(cusolverDnSgetrf_bufferSize(handle, 3, 3, a, 3, &size));
    Array<float> work(size);
    CALL(cusolverDnSgetrf(handle, 3, 3, a, 3, work, pivots, info));
    CALL(cusolverDnSgetrs(handle, CUBLAS_OP_T, 3, 1, a, 3, pivots, b, 3, info));
    print("getrf", a), print("pivots", pivots), print("getrs", b);
    CALL(cusolverDnSgetrf(handle, 2, 2, singular, 2, work, pivots, info));
    print("singular", info);
    a.set({1, 4, -2, 3, 2, 7, 5, -1, 2});
    CALL(cusolverDnSgetrf(handle, 3, 3, a, 3, work, nullptr, info));
    print("with no pivots", a);

    Array<double> wide(GENERAL), sides(SIDES);
    Array<int64_t> long_pivots(3);
    cusolverDnParams_t params;
    CALL(cusolverDnCreateParams(&params));
    CALL(cusolverDnXgetrf_bufferSize(handle, params, 3, 3, F64, wide, 3, F64, &on_card, &on_host));
    CALL(cusolverDnXgetrf(handle, params, 3, 3, F64, wide, 3, long_pivots, F64,
                          Array<char>(on_card), on_card, std::vector<char>(on_host).data(), on_host,
                          info));
    CALL(cusolverDnXgetrs(handle, params, CUBLAS_OP_N, 3, 2, F64, wide, 3, long_pivots, F64, sides,
                          3, info));
    print("64 bits", long_pivots), print("solved", sides);
    CALL(cusolverDnDestroyParams(params));
}

static void qr()
{
    Array<int> info(1);
    Array<double> a(TALL), tau(3), b{1, 2, 3, 4};
    const auto LEFT = CUBLAS_SIDE_LEFT;
    CALL(cusolverDnDgeqrf_bufferSize(handle, 4, 3, a, 4, &size));
    CALL(cusolverDnDgeqrf(handle, 4, 3, a, 4, tau, Array<double>(size), size, info));
    print("geqrf", a), print("tau", tau);
    CALL(cusolverDnDormqr_bufferSize(handle, LEFT, CUBLAS_OP_T, 4, 1, 3, a, 4, tau, b, 4, &size));
    CALL(cusolverDnDormqr(handle, LEFT, CUBLAS_OP_T, 4, 1, 3, a, 4, tau, b, 4, Array<double>(size),
                          size, info));
    CALL(cusolverDnDorgqr_bufferSize(handle, 4, 3, 3, a, 4, tau, &size));
    CALL(cusolverDnDorgqr(handle, 4, 3, 3, a, 4, tau, Array<double>(size), size, info));
    print("ormqr", b), print("orgqr", a), print("info", info);
}

static void eigenvalues()
{
    Array<int> info(1), infos(2);
    Array<double> a(DEFINITE), w(3), b{2, 0, 1, 0, 3, 0, 1, 0, 4};
    CALL(cusolverDnDsyevd_bufferSize(handle, VECTORS, LOWER, 3, a, 3, w, &size));
    CALL(cusolverDnDsyevd(handle, VECTORS, LOWER, 3, a, 3, w, Array<double>(size), size, info));
    print("syevd", w), print_sizes("vectors", a), print("info", info);

    int found;
    const auto BY_PLACE = CUSOLVER_EIG_RANGE_I;
    a.set(DEFINITE);
    CALL(cusolverDnDsyevdx_bufferSize(handle, VECTORS, BY_PLACE, UPPER, 3, a, 3, 0, 0, 2, 3, &found,
                                      w, &size));
    CALL(cusolverDnDsyevdx(handle, VECTORS, BY_PLACE, UPPER, 3, a, 3, 0, 0, 2, 3, &found, w,
                           Array<double>(size), size, info));
    print_sizes("syevdx", w, found), print_sizes("vectors", a, 3 * found);

    const auto FIRST = CUSOLVER_EIG_TYPE_1;
    a.set(DEFINITE);
    CALL(cusolverDnDsygvd_bufferSize(handle, FIRST, VECTORS, LOWER, 3, a, 3, b, 3, w, &size));
    CALL(cusolverDnDsygvd(handle, FIRST, VECTORS, LOWER, 3, a, 3, b, 3, w, Array<double>(size),
                          size, info));
    print("sygvd", w), print_sizes("vectors", a);

    syevjInfo_t jacobi;
    Array<cuDoubleComplex> pair{{2, 0}, {1, 1}, {1, -1}, {3, 0}, {1, 0}, {0, 2}, {0, -2}, {1, 0}};
    Array<double> values(4);
    CALL(cusolverDnCreateSyevjInfo(&jacobi));
    CALL(cusolverDnXsyevjSetTolerance(jacobi, 1e-12));
    CALL(cusolverDnZheevjBatched_bufferSize(handle, VECTORS, LOWER, 2, pair, 2, values, &size,
                                            jacobi, 2));
    CALL(cusolverDnZheevjBatched(handle, VECTORS, LOWER, 2, pair, 2, values,
                                 Array<cuDoubleComplex>(size), size, infos, jacobi, 2));
    print("heevj", values), print("infos", infos);
    CALL(cusolverDnDestroySyevjInfo(jacobi));
}

static void singular_values()
{
    Array<int> info(1);
    Array<double> a(TALL), s(3), u(12), v(9), wide_v(12);
    CALL(cusolverDnDgesvd_bufferSize(handle, 4, 3, &size));
    CALL(cusolverDnDgesvd(handle, 'S', 'A', 4, 3, a, 4, s, u, 4, v, 3, Array<double>(size), size,
                          nullptr, info));
    print("gesvd", s), print_sizes("U", u), print_sizes("VT", v), print("info", info);

    gesvdjInfo_t jacobi;
    a.set(TALL);
    CALL(cusolverDnCreateGesvdjInfo(&jacobi));
    CALL(cusolverDnDgesvdj_bufferSize(handle, VECTORS, 1, 3, 4, a, 3, s, v, 3, wide_v, 4, &size,
                                      jacobi));
    CALL(cusolverDnDgesvdj(handle, VECTORS, 1, 3, 4, a, 3, s, v, 3, wide_v, 4, Array<double>(size),
                           size, info, jacobi));
    print("gesvdj", s), print_sizes("U", v), print_sizes("V", wide_v);
    CALL(cusolverDnDestroyGesvdjInfo(jacobi));
}

int main()
{
    CALL(cusolverDnCreate(&handle));
    cholesky();
    lu();
    qr();
    eigenvalues();
    singular_values();
    CALL(cusolverDnDestroy(handle));
}
