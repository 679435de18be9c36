// Kernels whose counters an H100 gave to Nsight Compute: see kernels.tsv and record.sh.

#include <cuda_pipeline_primitives.h>

constexpr int N = 128;

template <int PAD> __global__ void transpose(const float *in, float *out)
{
    __shared__ float tile[32][32 + PAD];
    int x = threadIdx.x, y = threadIdx.y;
    tile[y][x] = in[(blockIdx.y * 32 + y) * N + blockIdx.x * 32 + x];
    __syncthreads();
    out[(blockIdx.x * 32 + y) * N + blockIdx.y * 32 + x] = tile[x][y]; // reads a column
}

template <class T, int TILE> __global__ void matmul(const T *a, T *c)
{
    __shared__ T left[TILE][TILE], right[TILE][TILE];
    int x = threadIdx.x, y = threadIdx.y, row = blockIdx.y * TILE + y,
        column = blockIdx.x * TILE + x;
    T sum = 0;
    for (int base = 0; base < 64; base += TILE) {
        left[y][x] = a[row * 64 + base + x];
        right[y][x] = a[(base + y) * 64 + column];
        __syncthreads();
        for (int k = 0; k < TILE; k++)
            sum += left[y][k] * right[k][x];
        __syncthreads();
    }
    c[row * 64 + column] = sum;
}

// Each thread sums WIDTH neighbours, starting at element STEP * t + FIRST.
template <class T, int STEP, int FIRST, int WIDTH> __global__ void neighbours(const T *in, T *out)
{
    __shared__ T values[1040];
    for (int i = threadIdx.x; i < 1040; i += blockDim.x)
        values[i] = in[i];
    __syncthreads();
    T sum = 0;
    for (int i = 0; i < WIDTH; i++)
        sum += values[STEP * threadIdx.x + FIRST + i];
    out[threadIdx.x] = sum;
}

template <int WIDTH> __global__ void scatter(const float *in, float *out)
{
    __shared__ float values[1024];
    for (int i = 0; i < WIDTH; i++)
        values[4 * threadIdx.x + i] = in[threadIdx.x] + i;
    __syncthreads();
    out[threadIdx.x] = values[threadIdx.x / WIDTH * 4];
}

__global__ void dynamic_pairs(const float *in, float *out)
{
    extern __shared__ float pairs[];
    for (int i = threadIdx.x; i < 1024; i += blockDim.x)
        pairs[i] = in[i];
    __syncthreads();
    out[threadIdx.x] = pairs[2 * threadIdx.x] * pairs[2 * threadIdx.x + 1];
}

__global__ void after_odd_array(const float *in, float *out)
{
    __shared__ float odd[3], quads[512];
    odd[threadIdx.x % 3] = 1;
    for (int i = threadIdx.x; i < 512; i += blockDim.x)
        quads[i] = in[i];
    __syncthreads();
    const float *mine = quads + 4 * threadIdx.x;
    out[threadIdx.x] = mine[0] * mine[1] + mine[2] * mine[3] + odd[threadIdx.x % 3];
}

__global__ void row_sums(const float *in, float *out, int count)
{
    __shared__ float rows[32][32];
    for (int r = 0; r < 32; r++)
        rows[r][threadIdx.x] = in[r * 32 + threadIdx.x];
    __syncthreads();
    float sum = 0;
    for (int i = 0; i < count; i++)
        sum += rows[threadIdx.x][i];
    out[threadIdx.x] = sum;
}

__global__ void stencil(const float *in, float *out)
{
    __shared__ float tile[18][18];
    int x = threadIdx.x, y = threadIdx.y;
    for (int i = y * 16 + x; i < 18 * 18; i += 256)
        tile[i / 18][i % 18] = in[(blockIdx.y * 16 + i / 18) * N + blockIdx.x * 16 + i % 18];
    __syncthreads();
    float sum = 0;
    for (int j = 0; j < 3; j++)
        for (int i = 0; i < 3; i++)
            sum += tile[y + j][x + i];
    out[(blockIdx.y * 16 + y) * N + blockIdx.x * 16 + x] = sum;
}

__global__ void tree_scan(const int *in, int *out)
{
    __shared__ int sums[256];
    int t = threadIdx.x, step = 1;
    sums[2 * t] = in[2 * t];
    sums[2 * t + 1] = in[2 * t + 1];
    for (int active = blockDim.x; active > 0; active /= 2, step *= 2) {
        __syncthreads();
        if (t < active)
            sums[step * (2 * t + 2) - 1] += sums[step * (2 * t + 1) - 1];
    }
    __syncthreads();
    out[2 * t] = sums[2 * t];
    out[2 * t + 1] = sums[2 * t + 1];
}

__global__ void bitonic(const int *in, int *out)
{
    __shared__ int keys[256];
    unsigned t = threadIdx.x;
    keys[t] = in[t];
    for (unsigned size = 2; size <= blockDim.x; size *= 2) {
        for (unsigned gap = size / 2; gap > 0; gap /= 2) {
            __syncthreads();
            int mine = keys[t], other = keys[t ^ gap];
            if ((t ^ gap) > t && (mine > other) == !(t & size)) {
                keys[t] = other;
                keys[t ^ gap] = mine;
            }
        }
    }
    __syncthreads();
    out[t] = keys[t];
}

__global__ void histogram(const int *in, int *out)
{
    __shared__ int bins[64];
    bins[threadIdx.x] = 0;
    __syncthreads();
    for (int i = threadIdx.x; i < 4096; i += 64)
        atomicAdd(&bins[in[i] & 63], 1);
    __syncthreads();
    atomicAdd(&out[threadIdx.x], bins[threadIdx.x]);
}

struct Particle {
    float x, y, z;
};

__global__ void attract(const Particle *in, float *out)
{
    __shared__ Particle others[64];
    Particle mine = others[threadIdx.x] = in[blockIdx.x * 64 + threadIdx.x];
    __syncthreads();
    float pull = 0;
    for (int i = 0; i < 64; i++)
        pull += (others[i].x - mine.x) * (others[i].y - mine.y) * (others[i].z - mine.z);
    out[blockIdx.x * 64 + threadIdx.x] = pull;
}

__global__ void register_tiles(const float *in, float *out)
{
    __shared__ float left[8][64], right[8][64];
    float sums[4][4] = {};
    int x = threadIdx.x % 16 * 4, y = threadIdx.x / 16 * 4;
    for (int i = threadIdx.x; i < 512; i += 256) {
        left[i % 8][i / 8] = in[i];
        right[i / 64][i % 64] = in[512 + i];
    }
    __syncthreads();
    for (int k = 0; k < 8; k++)
        for (int j = 0; j < 4; j++)
            for (int i = 0; i < 4; i++)
                sums[j][i] += left[k][y + j] * right[k][x + i];
    for (int j = 0; j < 4; j++)
        for (int i = 0; i < 4; i++)
            out[(y + j) * 64 + x + i] = sums[j][i];
}

__global__ void warp_tail(const float *in, float *out)
{
    __shared__ float part[128];
    volatile float *sums = part;
    int t = threadIdx.x;
    part[t] = in[t];
    __syncthreads();
    if (t < 32)
        out[t] = sums[4 * t] + sums[4 * t + 1] + sums[4 * t + 2] + sums[4 * t + 3];
}

__global__ void gather(const int *in, int *out)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i] = in[in[i] & 8191]; // follows random indices
}

__global__ void shifted(const float *in, float *out)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i + 3] = in[i + 1];
}

__global__ void direct_matmul(const float *in, float *out)
{
    float sum = 0;
    for (int k = 0; k < 64; k++)
        sum += in[threadIdx.x * 64 + k] * in[k * 64 + blockIdx.x];
    out[threadIdx.x * 64 + blockIdx.x] = sum;
}

__global__ void collatz(const int *in, int *out)
{
    int steps = 0;
    for (unsigned n = in [threadIdx.x] % 1000 + 1; n > 1; steps++) // trip counts differ
        n = n % 2 ? 3 * n + 1 : n / 2;
    out[threadIdx.x] = steps;
}

__global__ void private_counts(const int *in, int *out)
{
    int counts[32] = {};
    for (int i = 0; i < 16; i++)
        counts[in[i * 64 + threadIdx.x] & 31]++; // indexes a local array
    out[threadIdx.x] = counts[in[threadIdx.x] & 31];
}

template <int STYLE> __global__ void row_of_four(const float *in, float *out, int count)
{
    __shared__ float values[1024];
    for (int i = threadIdx.x; i < 1024; i += blockDim.x)
        values[i] = in[i];
    __syncthreads();
    const float *mine = values + 4 * threadIdx.x;
    float sum = mine[0];
    if (STYLE == 0 && count > 0) { // the rest lie behind a branch
        sum += mine[1] + mine[2] + mine[3];
        out[512] = sum;
    }
    if (STYLE == 1) // each has a test of its own
        for (int i = 1; i < 4; i++)
            sum += i < count ? mine[i] : 0;
    if (STYLE == 2) // a division lies between them
        sum = in[0] / sum / mine[1] + mine[2] + mine[3];
    out[threadIdx.x] = sum;
}

__global__ void swizzled(const float *in, float *out)
{
    __shared__ float tile[32][32];
    int x = threadIdx.x, y = threadIdx.y;
    tile[y][x ^ y] = in[y * 32 + x];
    __syncthreads();
    out[y * 32 + x] = tile[x][y ^ x];
}

__global__ void wide_transpose(const float4 *in, float4 *out)
{
    __shared__ float4 tile[16][16];
    tile[threadIdx.y][threadIdx.x] = in[threadIdx.y * 16 + threadIdx.x];
    __syncthreads();
    out[threadIdx.y * 16 + threadIdx.x] = tile[threadIdx.x][threadIdx.y];
}

__global__ void copy_ahead(const float4 *in, float4 *out)
{
    __shared__ float4 staged[128];
    __pipeline_memcpy_async(&staged[threadIdx.x], &in[threadIdx.x], sizeof(float4));
    __pipeline_commit();
    __pipeline_wait_prior(0);
    __syncthreads();
    out[threadIdx.x] = staged[127 - threadIdx.x];
}

int main()
{
    static int numbers[2 * N * N];
    unsigned state = 1;
    for (int &number : numbers)
        number = (state = state * 1664525 + 1013904223) >> 9;
    int *in, *out;
    cudaMalloc(&in, sizeof numbers);
    cudaMalloc(&out, sizeof numbers);
    cudaMemcpy(in, numbers, sizeof numbers, cudaMemcpyHostToDevice);
    cudaMemset(out, 0, sizeof numbers);
    float *from = (float *)in, *to = (float *)out;

    transpose<0><<<dim3(4, 4), dim3(32, 32)>>>(from, to);
    transpose<1><<<dim3(4, 4), dim3(32, 32)>>>(from, to);
    matmul<float, 32><<<dim3(2, 2), dim3(32, 32)>>>(from, to);
    matmul<float, 8><<<dim3(8, 8), dim3(8, 8)>>>(from, to);
    matmul<double, 16><<<dim3(4, 4), dim3(16, 16)>>>((double *)in, (double *)out);
    neighbours<float, 2, 0, 2><<<1, 128>>>(from, to);
    neighbours<float, 4, 0, 3><<<1, 128>>>(from, to);
    neighbours<float, 4, 1, 2><<<1, 128>>>(from, to);
    neighbours<float, 4, 1, 4><<<1, 128>>>(from, to);
    neighbours<float, 3, 0, 3><<<1, 128>>>(from, to);
    neighbours<float, 8, 0, 8><<<1, 128>>>(from, to);
    neighbours<double, 2, 0, 2><<<1, 128>>>((double *)in, (double *)out);
    neighbours<short, 4, 0, 4><<<1, 128>>>((short *)in, (short *)out);
    neighbours<short, 8, 0, 8><<<1, 128>>>((short *)in, (short *)out);
    neighbours<char, 4, 0, 4><<<1, 128>>>((char *)in, (char *)out);
    neighbours<char, 8, 0, 8><<<1, 128>>>((char *)in, (char *)out);
    scatter<2><<<1, 256>>>(from, to);
    scatter<3><<<1, 256>>>(from, to);
    scatter<4><<<1, 256>>>(from, to);
    dynamic_pairs<<<1, 128, 4096>>>(from, to);
    after_odd_array<<<1, 128>>>(from, to);
    row_sums<<<1, 32>>>(from, to, 32);
    stencil<<<dim3(4, 4), dim3(16, 16)>>>(from, to);
    tree_scan<<<1, 128>>>(in, out);
    bitonic<<<1, 256>>>(in, out);
    histogram<<<1, 64>>>(in, out);
    attract<<<4, 64>>>((Particle *)in, to);
    register_tiles<<<1, 256>>>(from, to);
    warp_tail<<<1, 128>>>(from, to);
    gather<<<16, 256>>>(in, out);
    shifted<<<16, 256>>>(from, to);
    direct_matmul<<<64, 64>>>(from, to);
    collatz<<<1, 256>>>(in, out);
    private_counts<<<1, 64>>>(in, out);
    row_of_four<0><<<1, 128>>>(from, to, 4);
    row_of_four<1><<<1, 128>>>(from, to, 4);
    row_of_four<2><<<1, 128>>>(from, to, 4);
    swizzled<<<1, dim3(32, 32)>>>(from, to);
    wide_transpose<<<1, dim3(16, 16)>>>((float4 *)in, (float4 *)out);
    copy_ahead<<<1, 128>>>((float4 *)in, (float4 *)out);
    return cudaMemcpy(numbers, out, sizeof numbers, cudaMemcpyDeviceToHost) || cudaFree(in) ||
           cudaFree(out);
}
