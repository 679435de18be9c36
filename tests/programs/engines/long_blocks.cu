/* Few blocks that run for long, which compiled code takes over from the interpreter half way. */
#include <cstdio>
#include <cstdlib>

__device__ unsigned mix(unsigned x, unsigned by)
{
    return (x ^ x >> 7) * 2654435761u + by;
}

__global__ void nested(unsigned *out, int laps)
{
    unsigned x = threadIdx.x;
    float sum = 0;
    const unsigned *walker = out + threadIdx.x;
    for (int outer = 0; outer < laps / 100; outer++)
        for (int inner = 0; inner < 100 + outer % 3; inner++) {
            x = mix(x, inner + *walker);
            sum = sum * 0.5f + (x & 255);
        }
    out[threadIdx.x] = x + (unsigned)sum;
}

/* Some lanes wait beyond the loop, and the rest leave it one by one. */
__global__ void parted(unsigned *out, int laps)
{
    unsigned x = threadIdx.x * 3, kept = x + laps;
    if (threadIdx.x % 5)
        for (int lap = 0; lap < laps - (int)threadIdx.x * (laps / 80); lap++)
            x = lap & 64 ? mix(x, lap) : x + kept;
    __syncwarp();
    out[threadIdx.x] = x + __shfl_xor_sync(__activemask(), kept, 1);
}

__global__ void with_barriers(unsigned *out, int laps)
{
    __shared__ unsigned ring[8][10];
    unsigned x = threadIdx.y * 10 + threadIdx.x;
    for (int lap = 0; lap < laps / 4; lap++) {
        ring[threadIdx.y][threadIdx.x] = x;
        __syncthreads();
        x = mix(x, ring[(threadIdx.y + 3) % 8][9 - threadIdx.x]);
        x += __syncthreads_count(x & 1);
    }
    out[threadIdx.y * 10 + threadIdx.x] = x;
}

/* Its faults come long after it was taken over. */
__global__ void late_faults(unsigned *out, const unsigned *unset, int laps)
{
    __shared__ unsigned last;
    unsigned x = threadIdx.x;
    for (int lap = 0; lap < laps; lap++)
        x = mix(x, lap);
    last = x;                    // ERROR: shared-race
    if (unset[threadIdx.x] == x) // ERROR: uninitialized
        out[threadIdx.x] = last;
}

static void show(const char *name, const unsigned *out)
{
    unsigned values[80], digest = 0;
    cudaMemcpy(values, out, sizeof values, cudaMemcpyDeviceToHost);
    for (unsigned value : values)
        digest = digest * 31 + value;
    printf("%s %08x\n", name, digest);
}

int main(int count, char **arguments)
{
    int laps = count > 1 ? atoi(arguments[1]) : 1000;
    unsigned *out, *unset;
    cudaMalloc(&out, 80 * sizeof *out);
    cudaMalloc(&unset, 80 * sizeof *unset);
    cudaMemset(out, 1, 80 * sizeof *out);
    nested<<<1, 80>>>(out, laps);
    show("nested", out);
    parted<<<1, 70>>>(out, laps);
    show("parted", out);
    with_barriers<<<1, dim3(10, 8)>>>(out, laps);
    show("with_barriers", out);
    late_faults<<<1, 80>>>(out, unset, laps);
    cudaFree(out);
    cudaFree(unset);
}
