// Work that overlaps with nothing to order it, beside work that only looks as if it did; errors
// that nobody reads; and leaks.
// clang-format off
#include "buffers.cuh"

#include <signal.h>
#include <thread>
#include <vector>

constexpr int N = 4096;
__managed__ int answer;

__global__ void every_other(int *values, int parity)
{
    values[2 * (blockIdx.x * blockDim.x + threadIdx.x) + parity] = 1;
}

__global__ void count(int *total)
{
    atomicAdd(total, 1);
}

__global__ void produce(int *values)
{
    values[blockIdx.x * blockDim.x + threadIdx.x] = 2; // FINDING: stream-race allocates it
}

__global__ void consume(const int *values, int *out)
{
    out[threadIdx.x] = values[threadIdx.x]; // FINDING: stream-race the kernel produce
}

static void innocent(cudaStream_t first, cudaStream_t second, int *pinned)
{
    Buffer<int> values(N), total(1), out(32);
    cudaEvent_t done;

    OK(cudaDeviceSynchronize());
    every_other<<<N / 256, 128, 0, first>>>(values, 0);
    every_other<<<N / 256, 128, 0, second>>>(values, 1);
    count<<<1, 32, 0, first>>>(total);
    count<<<1, 32, 0, second>>>(total);
    OK(cudaEventCreate(&done));
    OK(cudaEventRecord(done, first));
    OK(cudaStreamWaitEvent(second, done));
    OK(cudaMemcpyAsync(pinned, values, N / 2 * sizeof(int), cudaMemcpyDeviceToHost, second));
    pinned[N / 2] = 5;
    std::thread([&] { OK(cudaStreamSynchronize(second)); }).join();
    EXPECT(pinned[1] == 1 && total.at(0) == 64);
    OK(cudaEventDestroy(done));
}

static void in_streams(cudaStream_t first, cudaStream_t second)
{
    Buffer<int> values(N), out(32);

    OK(cudaDeviceSynchronize());
    produce<<<N / 128, 128, 0, first>>>(values);
    OK(cudaMemsetAsync(values + N - 1, 0, sizeof(int), second)); // FINDING: stream-race cudaStreamWaitEvent
}

static void before_allocation(cudaStream_t first, cudaStream_t second)
{
    int *early, *timely;

    OK(cudaMallocAsync(&timely, N * sizeof(int), first));
    OK(cudaStreamSynchronize(first));
    OK(cudaMallocAsync(&early, N * sizeof(int), first)); // NOTE: other access
    produce<<<N / 128, 128, 0, second>>>(timely);
    produce<<<N / 128, 128, 0, second>>>(early);
    OK(cudaFreeAsync(timely, second));
    OK(cudaDeviceSynchronize());
    OK(cudaFree(early));
}

static void in_branches(cudaStream_t first, cudaStream_t second)
{
    Buffer<int> values(N), out(32);
    cudaEvent_t fork, join;
    cudaGraph_t graph;
    cudaGraphExec_t run;

    OK(cudaDeviceSynchronize());
    OK(cudaEventCreate(&fork));
    OK(cudaEventCreate(&join));
    OK(cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal));
    OK(cudaEventRecord(fork, first));
    OK(cudaStreamWaitEvent(second, fork));
    produce<<<1, 32, 0, first>>>(values);
    consume<<<1, 32, 0, second>>>(values, out); // NOTE: launch
    OK(cudaEventRecord(join, second));
    OK(cudaStreamWaitEvent(first, join));
    OK(cudaStreamEndCapture(first, &graph));
    OK(cudaGraphInstantiate(&run, graph));
    OK(cudaGraphLaunch(run, first));
}

static void with_the_host(cudaStream_t stream, int *pinned)
{
    Buffer<int> values(N, true);
    int *managed;

    OK(cudaMemcpyAsync(values, pinned, N * sizeof(int), cudaMemcpyHostToDevice, stream));
    EXPECT(pinned[N / 2] == 5);
    pinned[7] = 0; // FINDING: stream-race the host writes byte 28
    OK(cudaMallocManaged(&managed, N * sizeof(int)));
    produce<<<N / 128, 128>>>(managed);
    EXPECT(managed[N - 1] >= 0); // FINDING: stream-race a launch returns before
    OK(cudaDeviceSynchronize());
    count<<<1, 1>>>(managed + 3);
    managed[4] = 0;
    OK(cudaDeviceSynchronize());
    count<<<1, 1>>>(managed + 3);
    EXPECT(managed[3] > 0); // FINDING: stream-race byte 12
    OK(cudaFree(managed));
}

static void in_registered_memory(cudaStream_t stream)
{
    constexpr int COUNT = 8 * N, BYTES = COUNT * sizeof(int);
    Buffer<int> values(COUNT);
    std::vector<int> host(1 + COUNT + 1, 3);
    int *registered = &host[1];

    OK(cudaDeviceSynchronize());
    OK(cudaHostRegister(registered, BYTES, cudaHostRegisterDefault));
    std::thread([&] {
        sigset_t all;
        sigfillset(&all);
        pthread_sigmask(SIG_SETMASK, &all, nullptr);
        OK(cudaMemcpyAsync(values, registered, BYTES, cudaMemcpyHostToDevice, stream));
        OK(cudaMemcpyAsync(registered + N, values, 40, cudaMemcpyDeviceToHost, stream));
        OK(cudaMemcpyAsync(registered + N + 10, values, 40, cudaMemcpyDeviceToHost, stream));
        OK(cudaMemcpyAsync(registered, values, BYTES, cudaMemcpyDeviceToHost, stream));
        host.front() = host.back() = 4;
    }).join();
    produce<<<COUNT / 128, 128, 0, stream>>>(registered);
    OK(cudaStreamSynchronize(stream));
    EXPECT(registered[N] == 2);
    OK(cudaMemcpyAsync(registered, values, BYTES, cudaMemcpyDeviceToHost, stream));
    EXPECT(registered[N] > 0); // FINDING: stream-race byte 16,384 of a 131,072-byte registered buffer
    OK(cudaHostUnregister(registered));
}

static void errors_and_leaks()
{
    void *lost;

    cudaMalloc(&lost, 1UL << 40);
    EXPECT(cudaGetLastError() == cudaErrorMemoryAllocation);
    if (cudaMalloc(&lost, 1UL << 41) == cudaSuccess)
        exit(1);
    cudaError_t kept =
        cudaSetDevice(9);
    EXPECT(kept == cudaErrorInvalidDevice);
    (void)cudaSetDevice(8);
    cudaSetDevice(7);               // FINDING: unchecked-error cudaErrorInvalidDevice
    OK(cudaMallocHost(&lost, 100)); // FINDING: leak cudaFreeHost
    answer = 1;
}

int main()
{
    cudaStream_t first, second;
    int *pinned;

    OK(cudaStreamCreateWithFlags(&first, cudaStreamNonBlocking));
    OK(cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking));
    OK(cudaMallocHost(&pinned, N * sizeof(int)));
    innocent(first, second, pinned);
    in_streams(first, second);
    before_allocation(first, second);
    in_branches(first, second);
    with_the_host(first, pinned);
    in_registered_memory(first);
    OK(cudaFreeHost(pinned));
    errors_and_leaks();
}
