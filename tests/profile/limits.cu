// Kernels that each have one plain limit. An argument chooses other work, for the program's total.
#include <cublas_v2.h>
#include <mma.h>

#include <unistd.h>

#include <cstdio>
#include <cstring>
#include <vector>

#define THREAD (blockIdx.x * blockDim.x + threadIdx.x)

__global__ void streams(const float4 *in, float4 *out)
{
    out[THREAD] = in[THREAD];
}

__global__ void chases(const int *next, int *out)
{
    int at = THREAD * 32;
    for (int i = 0; i < 16; i++)
        at = next[at] + at + 132 * 32 * 32;
    out[THREAD] = at;
}

template <int CHAINS> __global__ void chains(int rounds, float *out)
{
    float x[CHAINS] = {};
    for (int i = 0; i < rounds / CHAINS; i++)
        for (int c = 0; c < CHAINS; c++)
            x[c] = x[c] * 0.5f + (c + 1.0f + threadIdx.x);
    for (int c = 0; c < CHAINS; c++)
        out[THREAD] += x[c];
}

__global__ void alone(int rounds, float *out)
{
    float x = threadIdx.x;
    for (int i = 0; i < rounds; i++)
        x = sqrtf(x + 1);
    out[THREAD] = x;
}

template <int STRIDE> __global__ void banks(int rounds, float *out)
{
    __shared__ float words[2048];
    for (int i = threadIdx.x; i < 2048; i += blockDim.x)
        words[i] = i;
    __syncthreads();
    float sum = 0;
    for (int i = 0; i < rounds; i++)
        sum += words[(threadIdx.x * STRIDE + i) % 2048];
    out[THREAD] = sum;
}

__global__ void one_address(float *out)
{
    atomicAdd(out, 1.0f);
}

__global__ void tiny_blocks(float *out)
{
    out[THREAD] = 1;
}

__global__ void multiplies(int rounds, float *out)
{
    using namespace nvcuda::wmma;
    fragment<matrix_a, 16, 16, 16, half, row_major> a;
    fragment<matrix_b, 16, 16, 16, half, col_major> b;
    fragment<accumulator, 16, 16, 16, float> c;
    fill_fragment(a, 1), fill_fragment(b, 1), fill_fragment(c, 0);
    for (int i = 0; i < rounds; i++)
        mma_sync(c, a, b, c);
    out[THREAD] = c.x[0] + c.x[7];
}

// Here one warp takes all the tasks. On a card they share them.
__global__ void takes_tasks(int *next, float *out)
{
    for (int task; (task = __shfl_sync(~0u, threadIdx.x % 32 ? 0 : atomicAdd(next, 1), 0)) < 8192;)
        out[task * 32 + threadIdx.x % 32] = task;
}

// Its near miss: one warp has all the work on a card too.
__global__ void keeps_tasks(int tasks, int *next, float *out)
{
    for (int i = 0; i < (THREAD < 32 ? tasks : 1); i++)
        out[__shfl_sync(~0u, threadIdx.x % 32 ? 0 : atomicAdd(next, 1), 0) * 32 +
            threadIdx.x % 32] = i;
}

__global__ void locks(int *lock, volatile int *count)
{
    lock += blockIdx.x % 2 * 64, count += blockIdx.x % 2 * 64;
    while (atomicCAS(lock, 0, 1))
        ;
    __threadfence();
    *count = *count + 1;
    __threadfence();
    atomicExch(lock, 0);
}

__global__ void prints()
{
    printf("hello\n");
}

static void launch_all(float *in, float *out)
{
    streams<<<16384, 256>>>((float4 *)in, (float4 *)out);
    chases<<<132, 32>>>((int *)in, (int *)out);
    chains<1><<<132, 128>>>(16384, out);
    chains<4><<<132, 128>>>(16384, out);
    alone<<<1, 1024>>>(1024, out);
    banks<32><<<264, 256>>>(128, out);
    banks<1><<<264, 256>>>(128, out);
    one_address<<<64, 256>>>(out);
    tiny_blocks<<<32768, 32>>>(out);
    multiplies<<<132, 512>>>(64, out);
    takes_tasks<<<132, 256>>>((int *)in, out);
    keeps_tasks<<<132, 256>>>(8192, (int *)in + 32, out);
    locks<<<64, 1>>>((int *)in + 64, (int *)in + 96);
}

// The host has one of the locks at first, so the kernel takes many turns in vain.
static void launch_locked(int *words)
{
    cudaStream_t other;

    cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking);
    cudaMemset(words + 64, 1, 1);
    cudaDeviceSynchronize();
    locks<<<64, 1>>>(words + 64, words + 96);
    usleep(50000);
    cudaMemsetAsync(words + 64, 0, 1, other);
    cudaDeviceSynchronize();
    cudaStreamDestroy(other);
}

int main(int count, char **words)
{
    constexpr size_t BYTES = 64 << 20, MOVED = 8 << 20;
    const char *what = count > 1 ? words[1] : "";
    std::vector<char> pageable(MOVED);
    float *in, *out, *pinned, one = 1;

    cudaMalloc(&in, BYTES), cudaMalloc(&out, BYTES), cudaMallocHost(&pinned, MOVED);
    cudaMemset(in, 0, BYTES), cudaMemset(out, 0, BYTES), memset(pinned, 0, MOVED);
    if (!*what)
        launch_all(in, out);
    else if (!strcmp(what, "locked"))
        launch_locked((int *)in);
    else
        tiny_blocks<<<1, 32>>>(out);
    if (!strcmp(what, "pageable") || !strcmp(what, "pinned"))
        cudaMemcpy(in, what[1] == 'a' ? (void *)pageable.data() : pinned, MOVED,
                   cudaMemcpyHostToDevice);
    if (!strcmp(what, "rows"))
        cudaMemcpy2D(in, 8192, pinned, 4096, 4096, MOVED / 4096, cudaMemcpyHostToDevice);
    if (!strcmp(what, "unseen")) {
        cublasHandle_t handle;
        cublasCreate(&handle);
        cublasSaxpy(handle, 1024, &one, in, 1, out, 1);
        cublasDestroy(handle);
        prints<<<1, 1>>>();
    }
    return cudaDeviceSynchronize() || cudaFree(in) || cudaFree(out) || cudaFreeHost(pinned);
}
