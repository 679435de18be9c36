// Mistakes with wgmma, each beside the form that is right.
// RUN: check -arch=sm_90a -lcuda
// clang-format off
#include "common.cuh"

#include <cuda_pipeline.h>

#define ORDER(what) asm volatile("wgmma." what ";" ::: "memory")
#define FENCE ORDER("fence.sync.aligned")
#define COMMIT ORDER("commit_group.sync.aligned")
#define FINISH(left) COMMIT; ORDER("wait_group.sync.aligned " #left)
// Ones in A's registers, times the 16 x 8 halves at `b`.
#define MULTIPLY(c, a, b)                                                                          \
    asm volatile("wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0, %1, %2, %3}, "            \
                 "{%4, %4, %4, %4}, %5, 1, 1, 1, 0;"                                               \
                 : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])                                  \
                 : "r"(a), "l"(describe(b))                                                        \
                 : "memory")

constexpr int ONES = 0x3c003c00;

__device__ uint64_t describe(const int *tile)
{
    return (__cvta_generic_to_shared(tile) & 0x3ffff) >> 4 | 128ull >> 4 << 16;
}

__device__ void fill(int *tile)
{
    tile[threadIdx.x] = ONES;
    ptx::fence_proxy_async();
    __syncthreads();
}

template <int LEFT> __global__ void use_the_older_group(float *out)
{
    TILE(b);
    float older[4] = {}, newer[4] = {};
    fill(b);
    FENCE;
    MULTIPLY(older, ONES, b);
    COMMIT;
    MULTIPLY(newer, ONES, b);
    if (LEFT == 1) {
        FINISH(1);
        out[threadIdx.x] = older[0];
    } else {
        FINISH(2);
        out[threadIdx.x] = older[0]; // ERROR: async-race uses an accumulator
    }
    FINISH(0);
    out[threadIdx.x] += newer[0];
}

template <bool RIGHT> __global__ void rescale(float *out, float scale)
{
    TILE(b);
    float c[4] = {};
    fill(b);
    FENCE;
    MULTIPLY(c, ONES, b);
    FINISH(0);
    c[0] *= scale; // NOTE: other access
    if (RIGHT) {
        asm volatile("" : "+f"(c[0]));
        FENCE;
        MULTIPLY(c, ONES, b);
    } else {
        MULTIPLY(c, ONES, b); // ERROR: async-race with no wgmma.fence since
    }
    FINISH(0);
    out[threadIdx.x] = c[0];
}

__global__ void overwrite_a(float *out, const int *in)
{
    TILE(b);
    float c[4] = {};
    fill(b);
    asm volatile(".reg .b32 a; ld.global.b32 a, [%0];" ::"l"(in));
    FENCE;
    asm volatile("wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0, %1, %2, %3}, {a, a, a, a}, %4, 1, 1, 1, 0;" : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3]) : "l"(describe(b)));
    asm volatile("ld.global.b32 a, [%0 + 4];" ::"l"(in)); // ERROR: async-race overwrites a register
    FINISH(0);
    out[threadIdx.x] = c[0];
}

__global__ void multiply_unfenced_stores(float *out)
{
    TILE(b);
    float c[4] = {};
    b[threadIdx.x] = ONES;
    __syncthreads();
    FENCE;
    MULTIPLY(c, ONES, b); // ERROR: async-race fence.proxy.async
    FINISH(0);
    out[threadIdx.x] = c[0];
}

__global__ void multiply_unfenced_copies(float *out, const int *in)
{
    TILE(b);
    float c[4] = {};
    __pipeline_memcpy_async(&b[threadIdx.x], in, 4);
    __pipeline_commit();
    __pipeline_wait_prior(0);
    __syncthreads();
    FENCE;
    MULTIPLY(c, ONES, b); // WARNING: async-race that is a cp.async
    FINISH(0);
    out[threadIdx.x] = c[0];
}

// A warp's own wait frees the stage for a bulk copy, but not for a store.
template <bool BY_COPY> __global__ void refill_after_own_wait(float *out, const int *in)
{
    TILE(b);
    MBARRIER(filled, 1);
    float c[4] = {};
    fill(b);
    FENCE;
    MULTIPLY(c, ONES, b);
    FINISH(0);
    if (BY_COPY && threadIdx.x == 0)
        EXPECT_BYTES(filled, TILE_BYTES), LOAD(b, in, filled);
    if (BY_COPY)
        WAIT(filled, 0);
    else
        b[threadIdx.x] = 0; // ERROR: async-race a wait covers only its own warp
    out[threadIdx.x] = c[0];
}

__global__ void multiply_what_nothing_wrote(float *out)
{
    TILE(b);
    float c[4] = {};
    if (threadIdx.x < 32)
        b[threadIdx.x] = ONES;
    ptx::fence_proxy_async();
    __syncthreads();
    FENCE;
    MULTIPLY(c, ONES, b); // ERROR: uninitialized
    FINISH(0);
    if (c[0] > 0)
        out[threadIdx.x] = 1;
}

// On a card the shift alone leaves the descriptor's other fields as they are.
__global__ void leave_the_address_unmasked(float *out)
{
    TILE(b);
    float c[4] = {};
    b[threadIdx.x] = threadIdx.x < 64 ? ONES : 0;
    ptx::fence_proxy_async();
    __syncthreads();
    FENCE;
    asm volatile("wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0, %1, %2, %3}, {%4, %4, %4, %4}, %5, 1, 1, 1, 0;" : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3]) : "r"(ONES), "l"(__cvta_generic_to_shared(b) >> 4 | 128ull >> 4 << 16));
    FINISH(0);
    out[threadIdx.x] = c[0];
}

__global__ void multiply_past_the_tile(float *out)
{
    TILE(b);
    float c[4] = {};
    fill(b);
    FENCE;
    MULTIPLY(c, ONES, b + 96); // ERROR: out-of-bounds
    FINISH(0);
    out[threadIdx.x] = c[0];
}

int main()
{
    Buffer<float> out(THREADS);
    Buffer<int> in(THREADS);

    use_the_older_group<1><<<1, THREADS>>>(out);
    EXPECT(out.at(0) == 32);
    use_the_older_group<2><<<1, THREADS>>>(out);
    rescale<true><<<1, THREADS>>>(out, 3);
    EXPECT(out.at(0) == 64);
    rescale<false><<<1, THREADS>>>(out, 3);
    overwrite_a<<<1, THREADS>>>(out, in);
    multiply_unfenced_stores<<<1, THREADS>>>(out);
    multiply_unfenced_copies<<<1, THREADS>>>(out, in);
    refill_after_own_wait<true><<<1, THREADS>>>(out, in);
    refill_after_own_wait<false><<<1, THREADS>>>(out, in);
    leave_the_address_unmasked<<<1, THREADS>>>(out);
    EXPECT(out.at(0) == 16);
    multiply_what_nothing_wrote<<<1, THREADS>>>(out);
    multiply_past_the_tile<<<1, THREADS>>>(out);
    cudaDeviceSynchronize();
}
