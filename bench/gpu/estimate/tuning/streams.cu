// Kernels that mostly move memory.
#include "../cases.cuh"

#include <cuda_fp16.h>

#define THREAD (blockIdx.x * blockDim.x + threadIdx.x)
#define THREADS (gridDim.x * blockDim.x)

__global__ void saxpy(int n, float a, const float *x, const float *y, float *z)
{
    int i = THREAD;
    if (i < n)
        z[i] = a * x[i] + y[i];
}

__global__ void saxpy_strided(int n, float a, const float *x, const float *y, float *z)
{
    for (int i = THREAD; i < n; i += THREADS)
        z[i] = a * x[i] + y[i];
}

__global__ void saxpy_wide(int n, float a, const float4 *x, const float4 *y, float4 *z)
{
    for (int i = THREAD; i < n / 4; i += THREADS) {
        float4 p = x[i], q = y[i];
        z[i] = {a * p.x + q.x, a * p.y + q.y, a * p.z + q.z, a * p.w + q.w};
    }
}

__global__ void saxpy_chunked(int chunk, float a, const float *x, const float *y, float *z)
{
    for (int i = THREAD * chunk, end = i + chunk; i < end; i++)
        z[i] = a * x[i] + y[i];
}

template <int EACH> __global__ void copy_batched(int n, const float *in, float *out)
{
    for (int i = blockIdx.x * blockDim.x * EACH + threadIdx.x; i < n; i += THREADS * EACH) {
        float held[EACH];
        for (int j = 0; j < EACH; j++)
            held[j] = in[i + j * blockDim.x];
        for (int j = 0; j < EACH; j++)
            out[i + j * blockDim.x] = held[j];
    }
}

__global__ void copy_strided(int stride, int offset, const float *in, float *out)
{
    size_t i = (size_t)THREAD * stride + offset;
    out[i] = in[i];
}

__global__ void transpose_direct(int n, const float *in, float *out, bool reads_rows)
{
    int x = THREAD, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (reads_rows)
        out[x * n + y] = in[y * n + x];
    else
        out[y * n + x] = in[x * n + y];
}

template <int PAD, int ROWS> __global__ void transpose_tiled(int n, const float *in, float *out)
{
    __shared__ float tile[32][32 + PAD];
    for (int j = 0; j < 32; j += ROWS)
        tile[threadIdx.y + j][threadIdx.x] =
            in[(blockIdx.y * 32 + threadIdx.y + j) * n + blockIdx.x * 32 + threadIdx.x];
    __syncthreads();
    for (int j = 0; j < 32; j += ROWS)
        out[(blockIdx.x * 32 + threadIdx.y + j) * n + blockIdx.y * 32 + threadIdx.x] =
            tile[threadIdx.x][threadIdx.y + j];
}

__global__ void advance_structs(const float *in, float *out)
{
    const float *p = in + THREAD * 8;
    float *q = out + THREAD * 8;
    for (int axis = 0; axis < 3; axis++)
        q[axis] = p[axis] + p[3 + axis] * p[6];
}

__global__ void advance_arrays(int n, const float *in, float *out)
{
    for (int axis = 0; axis < 3; axis++)
        out[axis * n + THREAD] =
            in[axis * n + THREAD] + in[(3 + axis) * n + THREAD] * in[6 * n + THREAD];
}

__global__ void gather(const int *where, const float *in, float *out)
{
    out[THREAD] = in[where[THREAD]];
}

__global__ void scatter(const int *where, float *out)
{
    out[where[THREAD]] = 1;
}

__global__ void grey(const unsigned char *rgb, unsigned char *out)
{
    int i = THREAD;
    out[i] = 0.3f * rgb[3 * i] + 0.59f * rgb[3 * i + 1] + 0.11f * rgb[3 * i + 2];
}

__global__ void stencil_2d(int n, const float *in, float *out)
{
    int x = THREAD, y = blockIdx.y * blockDim.y + threadIdx.y, i = y * n + x;
    if (x > 0 && y > 0 && x < n - 1 && y < n - 1)
        out[i] = 0.2f * (in[i] + in[i - 1] + in[i + 1] + in[i - n] + in[i + n]);
}

__global__ void stencil_2d_shared(int n, const float *in, float *out)
{
    __shared__ float tile[18][18];
    int x = THREAD, y = blockIdx.y * 16 + threadIdx.y, tx = threadIdx.x + 1, ty = threadIdx.y + 1;
    tile[ty][tx] = in[y * n + x];
    if (tx == 1 && x > 0)
        tile[ty][0] = in[y * n + x - 1];
    if (tx == 16 && x < n - 1)
        tile[ty][17] = in[y * n + x + 1];
    if (ty == 1 && y > 0)
        tile[0][tx] = in[(y - 1) * n + x];
    if (ty == 16 && y < n - 1)
        tile[17][tx] = in[(y + 1) * n + x];
    __syncthreads();
    if (x > 0 && y > 0 && x < n - 1 && y < n - 1)
        out[y * n + x] = 0.2f * (tile[ty][tx] + tile[ty][tx - 1] + tile[ty][tx + 1] +
                                 tile[ty - 1][tx] + tile[ty + 1][tx]);
}

__global__ void stencil_3d(int n, int depth, const float *in, float *out)
{
    int x = THREAD, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < 1 || y < 1 || x >= n - 1 || y >= n - 1)
        return;
    for (int z = max(1, (int)blockIdx.z * depth); z < min(n - 1, (int)(blockIdx.z + 1) * depth);
         z++) {
        int i = (z * n + y) * n + x;
        out[i] = in[i - 1] + in[i + 1] + in[i - n] + in[i + n] + in[i - n * n] + in[i + n * n] -
                 6 * in[i];
    }
}

__global__ void matvec_rows(int n, const float *a, const float *x, float *y, int row_step,
                            int column_step)
{
    float sum = 0;
    for (int k = 0; k < n; k++)
        sum += a[THREAD * row_step + k * column_step] * x[k];
    y[THREAD] = sum;
}

__global__ void matvec_warps(int n, const float *a, const float *x, float *y)
{
    float sum = 0;
    for (int k = threadIdx.x % 32; k < n; k += 32)
        sum += a[THREAD / 32 * n + k] * x[k];
    for (int step = 16; step; step /= 2)
        sum += __shfl_down_sync(~0u, sum, step);
    if (threadIdx.x % 32 == 0)
        y[THREAD / 32] = sum;
}

__global__ void spmv_rows(const int *starts, const int *columns, const float *values,
                          const float *x, float *y)
{
    float sum = 0;
    for (int k = starts[THREAD]; k < starts[THREAD + 1]; k++)
        sum += values[k] * x[columns[k]];
    y[THREAD] = sum;
}

__global__ void spmv_warps(const int *starts, const int *columns, const float *values,
                           const float *x, float *y)
{
    int row = THREAD / 32;
    float sum = 0;
    for (int k = starts[row] + threadIdx.x % 32; k < starts[row + 1]; k += 32)
        sum += values[k] * x[columns[k]];
    for (int step = 16; step; step /= 2)
        sum += __shfl_down_sync(~0u, sum, step);
    if (threadIdx.x % 32 == 0)
        y[row] = sum;
}

__global__ void softmax_rows(int n, const float *in, float *out)
{
    const float *row = in + (size_t)THREAD * n;
    float most = -INFINITY, sum = 0;
    for (int k = 0; k < n; k++)
        most = fmaxf(most, row[k]);
    for (int k = 0; k < n; k++)
        sum += expf(row[k] - most);
    for (int k = 0; k < n; k++)
        out[(size_t)THREAD * n + k] = expf(row[k] - most) / sum;
}

__global__ void softmax_warps(int n, const float *in, float *out)
{
    const float *row = in + (size_t)THREAD / 32 * n;
    float most = -INFINITY, sum = 0;
    for (int k = threadIdx.x % 32; k < n; k += 32)
        most = fmaxf(most, row[k]);
    for (int step = 16; step; step /= 2)
        most = fmaxf(most, __shfl_xor_sync(~0u, most, step));
    for (int k = threadIdx.x % 32; k < n; k += 32)
        sum += expf(row[k] - most);
    for (int step = 16; step; step /= 2)
        sum += __shfl_xor_sync(~0u, sum, step);
    for (int k = threadIdx.x % 32; k < n; k += 32)
        out[(size_t)THREAD / 32 * n + k] = expf(row[k] - most) / sum;
}

// Each layer of the grid reads all of the input again.
__global__ void scale_layers(int n, const float4 *in, float *out)
{
    float4 v = in[THREAD];
    out[blockIdx.y * n + THREAD] = (v.x + v.y + v.z + v.w) * (blockIdx.y + 1);
}

__global__ void search(const float *keys, int n, const float *wanted, int *out)
{
    int low = 0, high = n;
    for (float key = wanted[THREAD]; low < high;) {
        int middle = (low + high) / 2;
        if (keys[middle] < key)
            low = middle + 1;
        else
            high = middle;
    }
    out[THREAD] = low;
}

constexpr int N = 1 << 24;

static void run_vectors(Array<float> &x, Array<float> &y, Array<float> &z)
{
    for (int n : {N / 16, N}) {
        std::string family = numbered("saxpy", n);
        for (int block : {32, 64, 256, 1024})
            CASE(family + numbered("/block", block), "memory", z,
                 saxpy<<<n / block, block>>>(n, 2, x, y, z));
        for (int blocks : {8, 132, 1056})
            CASE(family + numbered("/grid", blocks), "latency", z,
                 saxpy_strided<<<blocks, 256>>>(n, 2, x, y, z));
        CASE(family + "/wide", "memory", z,
             saxpy_wide<<<n / 1024, 256>>>(n, 2, (float4 *)x.at, (float4 *)y.at, (float4 *)z.at));
        for (int chunk : {4, 64})
            CASE(family + numbered("/chunk", chunk), "memory", z,
                 saxpy_chunked<<<n / chunk / 256, 256>>>(chunk, 2, x, y, z));
    }
    CASE("copy/each1", "latency", z, copy_batched<1><<<132, 128>>>(N, x, z));
    CASE("copy/each4", "latency", z, copy_batched<4><<<132, 128>>>(N, x, z));
    CASE("copy/each16", "latency", z, copy_batched<16><<<132, 128>>>(N, x, z));
    CASE("copy/each4_full", "memory", z, copy_batched<4><<<N / 1024, 256>>>(N, x, z));
    for (int stride : {1, 2, 4, 8, 16})
        CASE(numbered("strided/", stride), "memory", z,
             copy_strided<<<N / 16 / 256, 256>>>(stride, 0, x, z));
    CASE("particles/structs", "memory", z, advance_structs<<<N / 8 / 256, 256>>>(x, z));
    CASE("particles/arrays", "memory", z, advance_arrays<<<N / 8 / 256, 256>>>(N / 8, x, z));
    for (int range : {1 << 12, 1 << 20, N}) {
        Array<int> where(N / 4, [=](size_t) { return random_bits() % range; });
        CASE(numbered("gather/", range), "memory", z, gather<<<N / 1024, 256>>>(where, x, z));
        CASE(numbered("scatter/", range), "memory", z, scatter<<<N / 1024, 256>>>(where, z));
    }
    CASE("layers/again", "memory", z,
         scale_layers<<<dim3(N / 1024, 4), 256>>>(N / 4, (float4 *)x.at, z));
    Array<unsigned char> rgb(3 * N / 2, [](size_t) { return random_bits(); }), greys(N / 2);
    CASE("grey/bytes", "memory", greys, grey<<<N / 512, 256>>>(rgb, greys));
    Array<int> found(1 << 20);
    for (int n : {1 << 10, 1 << 22}) {
        Array<float> keys(n, [=](size_t i) { return float(i) / n; });
        CASE(numbered("search/", n), "latency", found, search<<<4096, 256>>>(keys, n, x, found));
    }
}

static void run_grids(Array<float> &x, Array<float> &y, Array<float> &z)
{
    for (int n : {1024, 4096}) {
        std::string family = numbered("transpose", n);
        dim3 tiles(n / 32, n / 32);
        CASE(family + "/writes_columns", "memory", z,
             transpose_direct<<<dim3(n / 32, n / 8), dim3(32, 8)>>>(n, x, z, true));
        CASE(family + "/reads_columns", "memory", z,
             transpose_direct<<<dim3(n / 32, n / 8), dim3(32, 8)>>>(n, x, z, false));
        CASE(family + "/squares", "memory", z,
             transpose_direct<<<dim3(n / 16, n / 16), dim3(16, 16)>>>(n, x, z, true));
        CASE(family + "/lines", "memory", z,
             transpose_direct<<<dim3(n / 256, n), 256>>>(n, x, z, false));
        CASE(family + "/tiled", "memory", z,
             transpose_tiled<0, 8><<<tiles, dim3(32, 8)>>>(n, x, z));
        CASE(family + "/padded", "memory", z,
             transpose_tiled<1, 8><<<tiles, dim3(32, 8)>>>(n, x, z));
        CASE(family + "/tiled1024", "memory", z,
             transpose_tiled<0, 32><<<tiles, dim3(32, 32)>>>(n, x, z));
        CASE(family + "/padded1024", "memory", z,
             transpose_tiled<1, 32><<<tiles, dim3(32, 32)>>>(n, x, z));
    }
    CASE("stencil2d/direct", "memory", z, stencil_2d<<<dim3(128, 512), dim3(32, 8)>>>(4096, x, z));
    CASE("stencil2d/columns", "memory", z,
         stencil_2d<<<dim3(2048, 32), dim3(2, 128)>>>(4096, x, z));
    CASE("stencil2d/shared", "memory", z,
         stencil_2d_shared<<<dim3(256, 256), dim3(16, 16)>>>(4096, x, z));
    for (int depth : {1, 16, 256})
        CASE(numbered("stencil3d/depth", depth), "memory", z,
             stencil_3d<<<dim3(8, 32, 256 / depth), dim3(32, 8)>>>(256, depth, x, z));
    CASE("matvec/rows", "latency", z, matvec_rows<<<32, 128>>>(4096, x, y, z, 4096, 1));
    CASE("matvec/columns", "latency", z, matvec_rows<<<32, 128>>>(4096, x, y, z, 1, 4096));
    CASE("matvec/warps", "memory", z, matvec_warps<<<512, 256>>>(4096, x, y, z));
    CASE("tall_matvec/rows", "memory", z, matvec_rows<<<1024, 256>>>(64, x, y, z, 64, 1));
    CASE("tall_matvec/columns", "memory", z, matvec_rows<<<1024, 256>>>(64, x, y, z, 1, 1 << 18));
    CASE("tall_matvec/warps", "memory", z, matvec_warps<<<1 << 15, 256>>>(64, x, y, z));
    CASE("softmax/rows", "latency", z, softmax_rows<<<64, 128>>>(1024, x, z));
    CASE("softmax/warps", "memory", z, softmax_warps<<<1024, 256>>>(1024, x, z));
    CASE("long_softmax/warps", "memory", z, softmax_warps<<<256, 256>>>(8192, x, z));
}

template <class Length>
void run_sparse(const std::string &family, int rows, Length length, Array<float> &x,
                Array<float> &z)
{
    std::vector<int> starts(1);
    for (int row = 0; row < rows; row++)
        starts.push_back(starts.back() + length());
    Array<int> offsets(starts),
        columns(starts.back(), [=](size_t) { return random_bits() % rows; });
    Array<float> values(starts.back(), random_unit);
    CASE(family + "/rows", "divergent", z,
         spmv_rows<<<rows / 256, 256>>>(offsets, columns, values, x, z));
    CASE(family + "/warps", "memory", z,
         spmv_warps<<<rows / 8, 256>>>(offsets, columns, values, x, z));
}

void run_cases()
{
    Array<float> x(N, random_unit), y(N, random_unit), z(N);

    run_vectors(x, y, z);
    run_grids(x, y, z);
    run_sparse("spmv_short", 1 << 19, [] { return 4 + random_bits() % 8; }, x, z);
    run_sparse("spmv_long", 1 << 15, [] { return 100 + random_bits() % 60; }, x, z);
    run_sparse("spmv_skewed", 1 << 17, [] { return int(2 / (random_unit() + 0.0004f)); }, x, z);
}
