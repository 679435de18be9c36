// What plain sm_100 and sm_120 add, against the PTX ISA's words: no such card has been recorded.
// RUN: check --device b200 -lcuda
// RUN: check --device rtx5090 -G -lcuda
// RUN: run --engine jit --device rtx5090 -lcuda
#include "../hopper/common.cuh"

#include <cassert>
#include <cuda_fp16.h>

// NVIDIA's own functions where there are some. The parameters keep the compiler from folding.
__global__ void arithmetic(float2 a, float2 b, float tiny, __half third)
{
    float2 sum = __fadd2_rn(a, b), fused = __ffma2_rn(a, b, a), up = __fadd2_ru(a, {tiny, -tiny});
    float mixed, chosen;
    unsigned clamped;

    assert(sum.x == 4 && sum.y == -7 && fused.x == 4 && fused.y == 8);
    assert(up.x == 1 + 0x1p-23f && up.y == -2 && __fmul2_rz(a, b).y == 10);
    asm("fma.rn.f32.f16 %0, %1, %1, %2;" : "=f"(mixed) : "h"(__half_as_ushort(third)), "f"(a.x));
    assert(mixed == fmaf(third, third, 1));
    asm("sub.sat.f32.bf16 %0, %1, %2;" : "=f"(mixed) : "h"((short)0x4000), "f"(a.y));
    assert(mixed == 1);
    asm("min.f32 %0, %1, %2, %3;" : "=f"(chosen) : "f"(a.x), "f"(a.y), "f"(b.y));
    assert(chosen == -5);
    asm("max.abs.f32 %0, %1, %2, %3;" : "=f"(chosen) : "f"(b.y), "f"(NAN), "f"(b.x));
    assert(chosen == 5);
    asm("max.NaN.f32 %0, %1, %2, %3;" : "=f"(chosen) : "f"(b.y), "f"(b.x), "f"(NAN));
    assert(isnan(chosen));
    asm("cvt.rn.satfinite.tf32.f32 %0, %1;" : "=r"(clamped) : "f"(0x1.fffffep127f * a.x));
    assert(clamped == 0x7f7fe000);
}

__global__ void copy_32_bytes(const double4_32a *in, double4_32a *out, int *gaps)
{
    out[threadIdx.x] = in[threadIdx.x];
    asm volatile("st.global.v8.b32 [%0], {_, %1, _, _, _, _, %1, _};" ::"l"(gaps), "r"(-1));
}

__global__ void fill_and_copy_some_bytes(int *out, size_t bytes)
{
    TILE(tile);

    tile[threadIdx.x] = -1;
    __syncthreads();
    if (threadIdx.x == 0)
        ptx::st_bulk(tile + 2, bytes, ptx::n32_t<0>());
    ptx::fence_proxy_async();
    __syncthreads();
    if (threadIdx.x == 0)
        ptx::cp_async_bulk_cp_mask(ptx::space_global, ptx::space_shared, out, tile, 32, 0x0ff1);
    finish_stores();
    if (threadIdx.x == 0)
        asm volatile("red.async.release.gpu.global.add.u32 [%0], 2;" ::"l"(out + 8));
}

__global__ void gather_rows(const __grid_constant__ CUtensorMap map)
{
    TILE(tile);
    MBARRIER(filled, 1);

    EXPECT_BYTES(filled, 4 * 32);
    ptx::cp_async_bulk_tensor_tile_gather4(ptx::space_shared, ptx::space_global, tile, &map,
                                           {4, 7, 0, 99, 2}, &filled);
    WAIT(filled, 0);
    assert(tile[0] == 7 * 16 + 4 && tile[8] == 4 && tile[16] == 0 && tile[31] == 2 * 16 + 11);
}

__global__ void take_over_blocks(int *visits)
{
    __shared__ uint4 answer;
    MBARRIER(answered, 1);

    for (int block = blockIdx.x, parity = 0;; parity ^= 1) {
        visits[block]++;
        EXPECT_BYTES(answered, sizeof answer);
        ptx::clusterlaunchcontrol_try_cancel(&answer, &answered);
        WAIT(answered, parity);
        if (!ptx::clusterlaunchcontrol_query_cancel_is_canceled(answer))
            break;
        block = ptx::clusterlaunchcontrol_query_cancel_get_first_ctaid_x<int>(answer);
    }
}

int main()
{
    Numbers in(256), masked(9, 100);
    Buffer<int> out(256), gaps(8), visits(3);
    cuuint64_t extents[] = {16, 16}, stride = 64;
    cuuint32_t box[] = {8, 1}, steps[] = {1, 1};
    CUtensorMap map;

    arithmetic<<<1, 1>>>({1, -2}, {3, -5}, 1e-30f, 1 / 3.f);
    copy_32_bytes<<<1, 32>>>((double4_32a *)in.data, (double4_32a *)out.data, gaps);
    EXPECT(out.at(255) == 255 && out.at(12) == 12 && gaps.at(6) == -1 && gaps.at(7) == 0);
    fill_and_copy_some_bytes<<<1, THREADS>>>(masked, 16);
    EXPECT(masked.at(0) == 255 && masked.at(1) == -1 && masked.at(2) == 0 && masked.at(3) == 103);
    EXPECT(masked.at(5) == 0 && masked.at(6) == -1 && masked.at(8) == 110);
    OK(cuTensorMapEncodeTiled(&map, CU_TENSOR_MAP_DATA_TYPE_INT32, 2, in, extents, &stride, box,
                              steps, {}, {}, {}, {}));
    gather_rows<<<1, 1>>>(map);
    take_over_blocks<<<3, 1>>>(visits);
    EXPECT(visits.at(0) == 1 && visits.at(2) == 1);
}
