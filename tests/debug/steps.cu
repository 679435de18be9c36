// Variables of every kind, and calls, branches and barriers to step through.
#include <cstdio>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

struct Base {
    int id;
};

struct Body : Base {
    float3 position;
    short charge : 5;
    unsigned is_fixed : 1;
    double weights[2];
};

enum class Colour { Red, Green = 5 };

constexpr int WIDTH = 48;
__constant__ float factors[4] = {1, 2, 3, 4};
__device__ int counter;

namespace world
{
__device__ Body bodies[3];
constexpr float GRAVITY = 9.5f;
} // namespace world

__device__ __forceinline__ float square(float v)
{
    float product = v * v; // square's first
    return product;
}

__device__ float norm(const Body &body, float3 scale)
{
    float sum = square(body.position.y); // norm's first
    sum += square(scale.z);              // norm's second
    return sum;                          // norm's last
}

__device__ int factorial(int n)
{
    int less = n - 1;
    if (n < 2)
        return 1; // the bottom
    return n * factorial(less);
}

template <int SHIFT, class T> __global__ void kinds(T *out, Body given, Colour colour, bool flag)
{
    extern __shared__ float dynamic[];
    __shared__ short tile[2][3];
    int i = blockIdx.x * blockDim.x + threadIdx.x; // kinds' first
    float ladder[4] = {0, 1, 2, 3};
    char letter = 'a' + i % 26;
    half small = __float2half(i + 0.5f);
    nv_bfloat16 coarse = __float2bfloat16(-2 * i);
    Body copy = given;
    auto shifted = [&](int by) {
        return i + by; // in the lambda
    };
    dynamic[threadIdx.x] = factors[i % 4];
    if (threadIdx.x < 4)
        tile[threadIdx.x / 3][threadIdx.x % 3] = -10 * i;
    __syncthreads();                       // the barrier
    float late = 0;                        // after the barrier
    if (i % 2)                             // the branch
        late = norm(copy, given.position); // the odd arm
    else
        late = -1;                                  // the even arm
    ladder[i % 4] += __shfl_xor_sync(~0u, late, 1); // the shuffle
    for (int lap = 0;; lap++) {
        if (lap == 2)
            break; // the break
    }
    atomicAdd(&counter, 1); // the count

    float extra = letter + (float)small + (float)coarse;
    out[i] = ladder[1] + factorial(3) + shifted(SHIFT) + extra; // the result
    if (flag && colour == Colour::Red)
        out[i] = tile[0][0] + world::bodies[0].id + WIDTH + world::GRAVITY;
} // kinds' end

__global__ void pauses(int *out)
{
    out[threadIdx.x] = 1;
    if (threadIdx.x == 5)
        __brkpt(); // the brkpt
    out[threadIdx.x] = 2;
}

int main(int count, char **arguments)
{
    float *out, result[128]; // host code
    Body body = {};
    body.id = 9;
    body.position = {1, 2, 3};
    body.charge = -3;
    body.is_fixed = 1;
    cudaMalloc(&out, sizeof result);
    for (int launch = 0; launch < 2; launch++)
        kinds<4><<<2, 64, 64 * sizeof(float)>>>(out, body, Colour::Green, true); // the launch
    cudaMemcpy(result, out, sizeof result, cudaMemcpyDefault);
    if (count > 1)
        pauses<<<1, 32>>>((int *)out);
    printf("%g %s %s\n", result[1], cudaGetErrorName(cudaDeviceSynchronize()),
           arguments[count - 1]);
    cudaFree(out);
    return 3;
}
