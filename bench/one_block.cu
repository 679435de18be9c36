/* One block that loops for long, as a first CUDA program does. It checks one thread's result. */
#include <cstdlib>

constexpr int THREADS = 256, LAPS = 1 << 22;

__host__ __device__ unsigned wander(unsigned x)
{
    for (int lap = 0; lap < LAPS; lap++)
        x = (x ^ x >> 7) * 2654435761U + lap;
    return x;
}

__global__ void wander_all(unsigned *out)
{
    out[threadIdx.x] = wander(threadIdx.x);
}

int main()
{
    unsigned *out;

    if (cudaMallocManaged(&out, THREADS * sizeof *out))
        return EXIT_FAILURE;
    wander_all<<<1, THREADS>>>(out);
    bool is_right = !cudaDeviceSynchronize() && out[THREADS - 1] == wander(THREADS - 1);
    return !cudaFree(out) && is_right ? EXIT_SUCCESS : EXIT_FAILURE;
}
