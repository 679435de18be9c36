// Every way in which a kernel may order the work that it starts. results.out is from an H100.
// RUN: check -rdc=true
// RUN: check -rdc=true -G --seed 2
// RUN: run -rdc=true --engine jit
#include "../expect.cuh"

constexpr int N = 256;

struct Padded {
    char factor;
    int *values;
};

__global__ void add(int *values, int amount)
{
    values[blockIdx.x * blockDim.x + threadIdx.x] += amount;
}

__global__ void scale(Padded by)
{
    by.values[threadIdx.x] *= by.factor;
}

__global__ void combine(int *into, const int *other)
{
    into[threadIdx.x] += 3 * other[threadIdx.x];
}

__global__ void after_a_barrier(int *values)
{
    int *own = values + blockIdx.x * blockDim.x;

    own[threadIdx.x] = threadIdx.x;
    __syncthreads();
    if (threadIdx.x == 0) {
        add<<<1, blockDim.x>>>(own, 5);
        scale<<<1, blockDim.x>>>({3, own});
    }
}

__global__ void each_its_own(int *values)
{
    int *own = values + blockIdx.x * blockDim.x + threadIdx.x;

    *own = 1;
    add<<<1, 1, 0, cudaStreamFireAndForget>>>(own, threadIdx.x);
}

__global__ void in_the_tail(int *values)
{
    if (blockIdx.x == 0 && threadIdx.x == 0) {
        scale<<<1, N, 0, cudaStreamTailLaunch>>>({2, values});
        add<<<1, N, 0, cudaStreamTailLaunch>>>(values, 1);
    }
    values[blockIdx.x * blockDim.x + threadIdx.x] = blockIdx.x;
}

__global__ void by_events(int *values)
{
    cudaStream_t left, right;
    cudaEvent_t done;
    int *scratch;

    cudaStreamCreateWithFlags(&left, cudaStreamNonBlocking);
    cudaStreamCreateWithFlags(&right, cudaStreamNonBlocking);
    cudaEventCreateWithFlags(&done, cudaEventDisableTiming);
    scratch = values + N / 2;
    cudaMemsetAsync(scratch, 0, N / 2 * sizeof(int), left);
    add<<<1, N / 2, 0, left>>>(scratch, 4);
    cudaMemcpyAsync(values, scratch, N / 2 * sizeof(int), cudaMemcpyDeviceToDevice, left);
    cudaEventRecord(done, left);
    cudaStreamWaitEvent(right, done, 0);
    combine<<<1, N / 2, 0, right>>>(values, scratch);
    cudaMemset2DAsync(scratch, 32, 0, 4, 8, right);
    cudaEventDestroy(done);
    cudaStreamDestroy(left);
    cudaStreamDestroy(right);
}

__device__ unsigned finished;

__global__ void from_the_last_block(int *values)
{
    values[blockIdx.x * blockDim.x + threadIdx.x] = blockIdx.x;
    __threadfence();
    __syncthreads();
    if (threadIdx.x == 0 && atomicAdd(&finished, 1) == gridDim.x - 1) {
        __threadfence();
        scale<<<1, N>>>({7, values});
    }
}

__global__ void chain(int *values, int left)
{
    values[left % N] += left;
    if (left)
        chain<<<1, 1, 0, cudaStreamTailLaunch>>>(values, left - 1);
}

// A stream's next work waits for grandchildren too.
__global__ void descend(int *values, int depth)
{
    if (depth == 0)
        add<<<2, N / 2>>>(values, 1);
    for (int i = 0; depth && i < 2; i++)
        descend<<<1, 1>>>(values, depth - 1);
}

__global__ void release(int *heap)
{
    cudaFree(heap);
}

__global__ void through_the_heap(int *values)
{
    int *heap;

    cudaMalloc(&heap, N * sizeof(int));
    for (int i = 0; i < N; i++)
        heap[i] = i;
    combine<<<1, N>>>(values, heap);
    release<<<1, 1>>>(heap);
}

template <class Start> static void show(const char *name, Start start)
{
    int *values, sum = 0;

    OK(cudaMallocManaged(&values, N * sizeof(int)));
    OK(cudaMemset(values, 0, N * sizeof(int)));
    start(values);
    add<<<1, N>>>(values, 1);
    OK(cudaDeviceSynchronize());
    for (int i = 0; i < N; i++)
        sum += values[i] * (i % 5 + 1);
    printf("%s %d\n", name, sum);
    OK(cudaFree(values));
}

#define SHOW(kernel, grid, block, ...)                                                             \
    show(#kernel, [](int *values) { kernel<<<grid, block>>>(values, ##__VA_ARGS__); })

int main()
{
    SHOW(after_a_barrier, 4, N / 4);
    SHOW(each_its_own, 2, N / 2);
    SHOW(in_the_tail, 4, N / 4);
    SHOW(by_events, 1, 1);
    SHOW(from_the_last_block, 4, N / 4);
    SHOW(chain, 1, 1, 1000);
    SHOW(descend, 1, 1, 4);
    SHOW(through_the_heap, 1, 1);
}
