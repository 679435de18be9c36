/* A sum whose last block adds up the others' parts, behind a fence. Takes and prints what main.c
 * does. */
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <numeric>
#include <random>
#include <vector>

constexpr unsigned THREADS = 256;

__global__ void sum(const unsigned *values, unsigned *parts, unsigned *tickets, unsigned *total)
{
    __shared__ unsigned tile[THREADS];

    tile[threadIdx.x] = values[blockIdx.x * THREADS + threadIdx.x];
    for (unsigned step = THREADS / 2; step; step /= 2) {
        __syncthreads();
        if (threadIdx.x < step)
            tile[threadIdx.x] += tile[threadIdx.x + step];
    }
    if (threadIdx.x)
        return;
    parts[blockIdx.x] = tile[0];
    __threadfence();
    if (atomicInc(tickets, gridDim.x - 1) != gridDim.x - 1)
        return;
    __threadfence();
    unsigned all = 0;
    for (unsigned block = 0; block < gridDim.x; block++)
        all += parts[block];
    *total = all;
}

int main(int count, char **arguments)
{
    if (count != 4)
        return EXIT_FAILURE;
    unsigned blocks = (atoi(arguments[2]) ? atoi(arguments[2]) : 1 << 22) / THREADS, *device, got;
    std::vector<unsigned> values(blocks * THREADS);
    double best = 1e30;

    std::generate(values.begin(), values.end(), std::mt19937(1));
    cudaMalloc(&device, (values.size() + blocks + 2) * sizeof got);
    unsigned *parts = device + values.size(), *tickets = parts + blocks, *total = tickets + 1;
    cudaMemcpy(device, values.data(), values.size() * sizeof got, cudaMemcpyHostToDevice);
    cudaMemset(tickets, 0, sizeof got);
    for (int run = 0; run < atoi(arguments[3]); run++) {
        auto start = std::chrono::steady_clock::now();
        sum<<<blocks, THREADS>>>(device, parts, tickets, total);
        cudaMemcpy(&got, total, sizeof got, cudaMemcpyDeviceToHost);
        std::chrono::duration<double, std::milli> ms = std::chrono::steady_clock::now() - start;
        best = std::min(best, ms.count());
    }
    cudaFree(device);
    printf("{\"best_ms\": %g}\n", best);
    return got == std::accumulate(values.begin(), values.end(), 0U) ? EXIT_SUCCESS : EXIT_FAILURE;
}
