// The latency and the rate of each kind of instruction, in cycles of the multiprocessor's clock.
#include "../cases.cuh"

#include <cuda_fp16.h>

constexpr int ROUNDS = 64, UNROLLED = 16;

__constant__ unsigned constants[1024];

// Each thread has so many independent chains. One warp with one chain shows the latency; 32 warps
// with four show the rate.
template <int CHAINS, class T, class Step>
__global__ void __launch_bounds__(1024) repeat(Step step, T seed, T *sink, long long *cycles)
{
    __shared__ unsigned table[2048];
    T x[CHAINS];

    for (int i = threadIdx.x; i < 2048; i += blockDim.x)
        table[i] = i;
    for (int chain = 0; chain < CHAINS; chain++)
        x[chain] = sink[threadIdx.x + chain];
    long long start = 0;
#pragma unroll 1
    for (int round = -1; round < ROUNDS; round++) {
        if (round == 0) {
            __syncthreads();
            start = clock64();
        }
#pragma unroll
        for (int i = 0; i < UNROLLED * CHAINS; i++)
            x[i % CHAINS] = step(x[i % CHAINS], seed, table);
    }
    for (int chain = 0; chain < CHAINS; chain++)
        sink[2048 + threadIdx.x + 1024 * chain] = x[chain];
    __syncthreads();
    *cycles = clock64() - start;
}

template <class T, class Step> void probe(const char *name, T first, T seed, Step step)
{
    Array<T> sink(8192, [&](size_t) { return first; });
    Array<long long> cycles(1);

    repeat<1><<<1, 32>>>(step, seed, sink.at, cycles);
    printf("latency/%s\t%.1f\tcycles\n", name, cycles.checksum() / ROUNDS / UNROLLED);
    repeat<4><<<1, 1024>>>(step, seed, sink.at, cycles);
    printf("rate/%s\t%.3f\tcycles of a multiprocessor for a warp\n", name,
           cycles.checksum() / ROUNDS / UNROLLED / 4 / 32);
}

#define PROBE(name, T, first, seed, ...)                                                           \
    probe<T>(name, first, seed, [] __device__(T x, T y, unsigned *table) -> T { __VA_ARGS__; })

#define MMA(shape, types, x, a, b)                                                                 \
    asm volatile("mma.sync.aligned." shape ".row.col." types                                       \
                 " {%0,%1,%2,%3}, {%4,%4,%4,%4}, {%5,%5}, {%0,%1,%2,%3};"                          \
                 : a(x.x), a(x.y), a(x.z), a(x.w)                                                  \
                 : "r"(b), "r"(b));                                                                \
    return x

static void probe_arithmetic()
{
    using u64 = unsigned long long;

    PROBE("fma.f32", float, 1, 0.5f, return fmaf(x, y, y));
    PROBE("max.f32+mul", float, 1, 0.5f, return fmaxf(x, y) * y);
    PROBE("fma.f64", double, 1, 0.5, return fma(x, y, y));
    PROBE("fma.f16x2", half2, half2(1, 1), half2(0.5f, 0.5f), return __hfma2(x, y, y));
    PROBE("mad.u32", unsigned, 1, 77, return x * x + y);
    PROBE("mul.hi.u32", unsigned, 1, 77, return __umulhi(x, y));
    PROBE("mad.wide", u64, 1, 77, return (u64)(unsigned)x * (unsigned)y + x);
    PROBE("mad.u64", u64, 1, 77, return x * x + y);
    PROBE("shr+xor", unsigned, 1, 3, return x ^ x >> y);
    PROBE("popc", unsigned, 1, 3, return __popc(x));
    PROBE("dp4a", unsigned, 1, 3, return __dp4a(x, y, x));
    PROBE("div.u32+add", unsigned, 1 << 30, 1 << 30, return y / x + y);
    PROBE("div.u32 by invariant+add", unsigned, 1 << 30, 1000, return x / y + y);
    PROBE("div.u32 by 7+add", unsigned, 1 << 30, 1000, return x / 7 + y);
    PROBE("div.u64+add", u64, 1ULL << 50, 1ULL << 50, return y / x + y);
    PROBE("div.u64 of small+add", u64, 100, 1000, return y / x + y);
    PROBE("ex2", float, 1, 1, asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x)); return -x);
    PROBE("__expf", float, 1, 1, return __expf(-x));
    PROBE("__sinf", float, 1, 1, return __sinf(x));
    PROBE("rsqrtf", float, 2, 1, return rsqrtf(x));
    PROBE("div.rn.f32", float, 3, 2, return y / x);
    PROBE("rcp.rn.f32", float, 3, 2, return 1 / x);
    PROBE("sqrt.rn.f32", float, 3, 2, return sqrtf(x));
    PROBE("div.rn.f64", double, 3, 2, return y / x);
    PROBE("rcp.rn.f64", double, 3, 2, return 1 / x);
    PROBE("sqrt.rn.f64", double, 3, 2, return sqrt(x));
    PROBE("rsqrt.f64", double, 3, 2, return rsqrt(x));
    PROBE("cvt.f32.s32", int, 3, 2, return __float_as_int(float(x)));
    PROBE("cvt.s32.f32", float, 3, 2, return __int_as_float(int(x)));
    PROBE("cvt.f32.f64+back+mul", float, 3, 1, return float(double(x) * 1.0000001));
    PROBE("cvt.f16.f32+back", float, 3, 1, return __half2float(__float2half(x)));
    PROBE("mma.f16 m16n8k16", float4, float4{}, float4{},
          MMA("m16n8k16", "f32.f16.f16.f32", x, "+f", threadIdx.x * 0x10011u));
    PROBE("mma.tf32 m16n8k8", float4, float4{}, float4{},
          MMA("m16n8k8", "f32.tf32.tf32.f32", x, "+f", threadIdx.x * 0x10011u));
    PROBE("mma.s8 m16n8k32", int4, int4{}, int4{},
          MMA("m16n8k32", "s32.s8.s8.s32", x, "+r", threadIdx.x * 0x10011u));
    PROBE("mma.f64 m8n8k4", double2, double2{}, double2{},
          asm volatile(
              "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1},{%2},{%2},{%0,%1};" : "+d"(
                  x.x),
              "+d"(x.y) : "d"(y.x));
          return x);
}

// The lanes of a warp share so many addresses, which are the warp's own.
template <int ADDRESSES> __device__ unsigned *spot(unsigned *table)
{
    return table + threadIdx.x / 32 * 32 + threadIdx.x % ADDRESSES;
}

template <int ADDRESSES> void probe_shared_atomics()
{
    auto name = [](const char *what) { return numbered(what, ADDRESSES); };

    PROBE(name("shared add 1, addresses ").c_str(), unsigned, 0, 0,
          atomicAdd(spot<ADDRESSES>(table), 1);
          return x);
    PROBE(name("shared add.u32, addresses ").c_str(), unsigned, 1, 0,
          return atomicAdd(spot<ADDRESSES>(table), x));
    PROBE(name("shared add.f32, addresses ").c_str(), float, 1, 0,
          atomicAdd((float *)spot<ADDRESSES>(table), x);
          return x);
}

static void probe_cooperation()
{
    PROBE("shfl", unsigned, 1, 1, return __shfl_xor_sync(~0u, x, y));
    PROBE("ballot", unsigned, 1, 1, return __ballot_sync(~0u, x > threadIdx.x));
    PROBE("redux", unsigned, 1, 1, return __reduce_add_sync(~0u, x + threadIdx.x));
    PROBE("match+add", unsigned, 1, 1, return __match_any_sync(~0u, x + threadIdx.x % 8));
    PROBE("barrier", unsigned, 1, 1, __syncthreads(); return x);
    PROBE("fence", unsigned, 1, 1, __threadfence(); return x);
    PROBE("ld.shared+mad", unsigned, 1, 1, return table[x]);
    PROBE("ld.shared.v4+mad", unsigned, 0, 1, uint4 v = ((uint4 *)table)[x];
          return v.x & v.y & v.z & v.w);
    PROBE("ld.shared.v2+mad", unsigned, 0, 1, uint2 v = ((uint2 *)table)[x]; return v.x & v.y);
    PROBE("ld.shared 8-way+mad", unsigned, 0, 1, return table[x + threadIdx.x % 8 * 32] % 32);
    PROBE("ld.const+mad", unsigned, 1, 1, return constants[x]);
    PROBE("ld.const 8 addresses+mad", unsigned, 1, 1, return constants[x + threadIdx.x % 8]);
    PROBE("shared add.f32, one address in the block", float, 1, 0,
          if (threadIdx.x % 32 == 0) atomicAdd((float *)table, x);
          return x);
    probe_shared_atomics<32>();
    probe_shared_atomics<8>();
    probe_shared_atomics<1>();
}

// A loop that the compiler keeps, with a barrier in it or not.
template <bool MEETS> __global__ void loop(int rounds, float *sink, long long *cycles)
{
    float x = *sink;
    long long start = clock64();
#pragma unroll 1
    for (int i = 0; i < rounds; i++) {
        x = fmaf(x, x, x);
        if (MEETS)
            __syncthreads();
    }
    *sink = x;
    *cycles = clock64() - start;
}

void run_cases()
{
    Array<float> sink(1);
    Array<long long> cycles(1);

    probe_arithmetic();
    probe_cooperation();
    loop<false><<<1, 32>>>(10000, sink, cycles);
    printf("latency/loop\t%.1f\tcycles\n", cycles.checksum() / 10000);
    for (int threads : {32, 128, 256, 1024}) {
        loop<true><<<1, threads>>>(10000, sink, cycles);
        printf("latency/loop with a barrier of %d\t%.1f\tcycles\n", threads,
               cycles.checksum() / 10000);
    }
}
