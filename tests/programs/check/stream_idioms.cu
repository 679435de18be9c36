// Ways of ordering streams and the host's threads that are right, and must raise nothing.
// RUN: check -Xcompiler -fopenmp
// RUN: check -Xcompiler -fopenmp --seed 1
// RUN: check -Xcompiler -fopenmp --seed 2
#include "buffers.cuh"

#include <condition_variable>
#include <cuda/atomic>
#include <future>
#include <mutex>
#include <thread>
#include <unistd.h>

constexpr int N = 256, BYTES = N * sizeof(int);
static cudaStream_t first, second;
static int *pinned;

__global__ void add_one(int *values)
{
    values[threadIdx.x]++;
}

__global__ void count_for_all(int *total)
{
    atomicAdd_system(total, 1);
}

__global__ void report_to_host(int *result, int *is_ready)
{
    *result = 42;
    __threadfence_system();
    *(volatile int *)is_ready = 1;
}

static cudaEvent_t recorded(cudaStream_t stream)
{
    cudaEvent_t event;

    OK(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    OK(cudaEventRecord(event, stream));
    return event;
}

static void through_many_streams()
{
    Buffer<int> values(N);
    cudaStream_t previous = 0, next;

    for (int i = 0; i < 100; i++, previous = next) {
        OK(cudaStreamCreateWithFlags(&next, cudaStreamNonBlocking));
        OK(cudaStreamWaitEvent(next, recorded(previous)));
        add_one<<<1, N, 0, next>>>(values);
    }
    OK(cudaEventSynchronize(recorded(previous)));
    EXPECT(values.at(7) == 100);
}

static void double_buffered()
{
    Buffer<int> values(2 * N, true);
    cudaEvent_t uploaded[2] = {recorded(first), recorded(first)};
    cudaEvent_t used[2] = {recorded(second), recorded(second)};

    for (int round = 0; round < 6; round++) {
        int half = round % 2;
        OK(cudaEventSynchronize(uploaded[half]));
        std::fill_n(pinned + half * N, N, round);
        OK(cudaStreamWaitEvent(first, used[half]));
        OK(cudaMemcpyAsync(values + half * N, pinned + half * N, BYTES, cudaMemcpyDefault, first));
        uploaded[half] = recorded(first);
        OK(cudaStreamWaitEvent(second, uploaded[half]));
        add_one<<<1, N, 0, second>>>(values + half * N);
        used[half] = recorded(second);
    }
    OK(cudaStreamSynchronize(second));
    EXPECT(values.at(0) == 5 && values.at(N) == 6);
}

static void in_a_host_function()
{
    Buffer<int> values(N, true);

    add_one<<<1, N, 0, first>>>(pinned);
    OK(cudaLaunchHostFunc(
        first, [](void *) { usleep(20000), pinned[0] = pinned[N] = 10; }, nullptr));
    OK(cudaMemcpyAsync(values, pinned + N, BYTES, cudaMemcpyDefault, first));
    add_one<<<1, N, 0, first>>>(pinned);
    OK(cudaStreamSynchronize(first));
    EXPECT(pinned[0] == 11 && values.at(0) == 10);
}

static void in_a_graph()
{
    cudaGraph_t graph;
    cudaGraphExec_t run;

    pinned[0] = 0;
    OK(cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal));
    cudaEvent_t start = recorded(first);
    add_one<<<1, N, 0, first>>>(pinned);
    OK(cudaStreamWaitEvent(second, start)); // REDUNDANT: the next wait covers it
    OK(cudaStreamWaitEvent(second, recorded(first)));
    add_one<<<1, N, 0, second>>>(pinned);
    cudaEvent_t end = recorded(second);
    OK(cudaStreamWaitEvent(first, end)); // REQUIRED: or the capture is refused
    OK(cudaStreamEndCapture(first, &graph));
    OK(cudaGraphInstantiate(&run, graph));
    OK(cudaGraphLaunch(run, first));
    OK(cudaGraphLaunch(run, second));
    OK(cudaDeviceSynchronize());
    EXPECT(pinned[0] == 4);
}

static void handed_over_by_a_condition()
{
    std::mutex lock;
    std::condition_variable changed;
    bool is_done = false;

    std::thread worker([&] {
        add_one<<<1, N, 0, first>>>(pinned);
        OK(cudaStreamSynchronize(first));
        std::lock_guard<std::mutex> held(lock);
        is_done = true;
        changed.notify_one();
    });
    std::unique_lock<std::mutex> held(lock);
    changed.wait(held, [&] { return is_done; });
    add_one<<<1, N, 0, second>>>(pinned);
    held.unlock();
    worker.join();
    OK(cudaStreamSynchronize(second));
    EXPECT(pinned[0] == 6);
}

static void handed_over_by_a_future()
{
    auto done = std::async(std::launch::async, [] {
        add_one<<<1, N, 0, first>>>(pinned);
        OK(cudaStreamSynchronize(first));
    });
    done.get(); // UNSEEN: the read then comes before the work is asked for
    EXPECT(pinned[0] == 7);
}

static void in_a_parallel_region()
{
    Buffer<int> values(2 * N);

    OK(cudaDeviceSynchronize());
#pragma omp parallel num_threads(2)
    for (int round = 0; round < 2; round++) {
#pragma omp for schedule(static, 1)
        for (int part = 0; part < 2; part++) {
            cudaStream_t own = part ? second : first;
            add_one<<<1, N, 0, own>>>(values + (part + round) % 2 * N);
            OK(cudaStreamSynchronize(own));
        }
    }
    EXPECT(values.at(0) == 2 && values.at(N) == 2);
}

static void with_system_atomics()
{
    int *total;

    OK(cudaMallocManaged(&total, 3 * sizeof(int)));
    total[0] = total[2] = 0;
    count_for_all<<<4, 32, 0, first>>>(total);
    cuda::atomic_ref<int, cuda::thread_scope_system>(*total).fetch_add(1);
    report_to_host<<<1, 1, 0, second>>>(total + 1, total + 2);
    while (!cuda::atomic_ref<int, cuda::thread_scope_system>(total[2]).load()) {
    }
    EXPECT(total[1] == 42);
    OK(cudaFree(total));
}

int main()
{
    OK(cudaStreamCreateWithFlags(&first, cudaStreamNonBlocking));
    OK(cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking));
    OK(cudaMallocHost(&pinned, 2 * BYTES));
    through_many_streams();
    double_buffered();
    in_a_host_function();
    in_a_graph();
    handed_over_by_a_condition();
    handed_over_by_a_future();
    in_a_parallel_region();
    with_system_atomics();
    OK(cudaFreeHost(pinned));
}
