// Tensor cores through wmma and mma.sync. Products are A times the transpose of B, both by rows.
#include "../cases.cuh"
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <mma.h>

using namespace nvcuda::wmma;

// A warp makes EACH x EACH fragments straight from global memory. Blocks have 2 x 2 warps.
template <class Stored, class Operand, class Sum, int SIDE, int DEPTH, int EACH>
__global__ void wmma_direct(const Stored *a, const Stored *b, Sum *c, int n, int depth)
{
    int warp = threadIdx.x / 32;
    int top = (2 * blockIdx.y + warp / 2) * SIDE * EACH,
        left = (2 * blockIdx.x + warp % 2) * SIDE * EACH;
    fragment<matrix_a, SIDE, SIDE, DEPTH, Operand, row_major> rows[EACH];
    fragment<matrix_b, SIDE, SIDE, DEPTH, Operand, col_major> columns[EACH];
    fragment<accumulator, SIDE, SIDE, DEPTH, Sum> sums[EACH * EACH];
    for (auto &sum : sums)
        fill_fragment(sum, Sum(0));
    for (int k = 0; k < depth; k += DEPTH) {
#pragma unroll
        for (int i = 0; i < EACH; i++) {
            load_matrix_sync(rows[i], a + (top + i * SIDE) * depth + k, depth);
            load_matrix_sync(columns[i], b + (left + i * SIDE) * depth + k, depth);
            if constexpr (std::is_same_v<Operand, precision::tf32>) {
                for (float &x : rows[i].x)
                    x = __float_to_tf32(x);
                for (float &x : columns[i].x)
                    x = __float_to_tf32(x);
            }
        }
#pragma unroll
        for (int i = 0; i < EACH * EACH; i++)
            mma_sync(sums[i], rows[i / EACH], columns[i % EACH], sums[i]);
    }
#pragma unroll
    for (int i = 0; i < EACH * EACH; i++)
        store_matrix_sync(c + (top + i / EACH * SIDE) * n + left + i % EACH * SIDE, sums[i], n,
                          mem_row_major);
}

// Four warps share 64 x 64 outputs.
template <class T, int PADDING>
__global__ void wmma_staged(const T *a, const T *b, float *c, int n, int depth)
{
    constexpr int PITCH = 64 + PADDING;
    __shared__ __align__(32) T a_tile[64 * PITCH], b_tile[64 * PITCH];
    int warp = threadIdx.x / 32, down = warp / 2 * 32, across = warp % 2 * 32,
        top = blockIdx.y * 64, left = blockIdx.x * 64;
    fragment<matrix_a, 16, 16, 16, T, row_major> rows[2];
    fragment<matrix_b, 16, 16, 16, T, col_major> columns[2];
    fragment<accumulator, 16, 16, 16, float> sums[4];
    for (auto &sum : sums)
        fill_fragment(sum, 0.0f);
    for (int start = 0; start < depth; start += 64) {
        for (int row = threadIdx.x / 8, k = threadIdx.x % 8 * 8; row < 64; row += 16) {
            *(int4 *)&a_tile[row * PITCH + k] = *(const int4 *)&a[(top + row) * depth + start + k];
            *(int4 *)&b_tile[row * PITCH + k] = *(const int4 *)&b[(left + row) * depth + start + k];
        }
        __syncthreads();
#pragma unroll
        for (int k = 0; k < 64; k += 16) {
            for (int i = 0; i < 2; i++) {
                load_matrix_sync(rows[i], a_tile + (down + 16 * i) * PITCH + k, PITCH);
                load_matrix_sync(columns[i], b_tile + (across + 16 * i) * PITCH + k, PITCH);
            }
            for (int i = 0; i < 4; i++)
                mma_sync(sums[i], rows[i / 2], columns[i % 2], sums[i]);
        }
        __syncthreads();
    }
    for (int i = 0; i < 4; i++)
        store_matrix_sync(c + (top + down + i / 2 * 16) * n + left + across + i % 2 * 16, sums[i],
                          n, mem_row_major);
}

__device__ void copy_async(void *shared, const void *global)
{
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(
                     uint32_t(__cvta_generic_to_shared(shared))),
                 "l"(global)
                 : "memory");
}

__device__ void load_matrices(uint32_t (&to)[4], const void *row)
{
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
                 : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
                 : "r"(uint32_t(__cvta_generic_to_shared(row)))
                 : "memory");
}

#define MMA(shape_and_types, constraint)                                                           \
    asm volatile("mma.sync.aligned." shape_and_types                                               \
                 " {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"                          \
                 : constraint(sum[0]), constraint(sum[1]), constraint(sum[2]), constraint(sum[3])  \
                 : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1))

// Every shape here is 32 bytes deep, so the operands of all types have one layout.
template <class T, class Sum>
__device__ void multiply(Sum (&sum)[4], const uint32_t (&a)[4], uint32_t b0, uint32_t b1)
{
    if constexpr (std::is_same_v<T, half>)
        MMA("m16n8k16.row.col.f32.f16.f16.f32", "+f");
    else if constexpr (std::is_same_v<T, nv_bfloat16>)
        MMA("m16n8k16.row.col.f32.bf16.bf16.f32", "+f");
    else if constexpr (std::is_same_v<T, float>)
        MMA("m16n8k8.row.col.f32.tf32.tf32.f32", "+f");
    else
        MMA("m16n8k32.row.col.s32.s8.s8.s32", "+r");
}

// Four warps share TILE x TILE outputs, and copy the next 64 bytes of each row while they multiply.
template <class T, class Sum, int TILE, int STAGES>
__global__ void __launch_bounds__(128)
    mma_pipelined(const T *a, const T *b, Sum *c, int n, int depth)
{
    constexpr int EACH = TILE / 32;
    __shared__ int4 a_tiles[STAGES][TILE][5], b_tiles[STAGES][TILE][5];
    int lane = threadIdx.x % 32, warp = threadIdx.x / 32, down = warp / 2 * TILE / 2,
        across = warp % 2 * TILE / 2;
    int top = blockIdx.y * TILE, left = blockIdx.x * TILE, quads = depth * sizeof(T) / 16,
        steps = quads / 4;
    Sum sums[EACH][2 * EACH][4] = {};
    auto fetch = [&](int step) {
        if (step < steps)
            for (int i = 0; i < EACH; i++) {
                int row = 32 * i + threadIdx.x / 4, quad = threadIdx.x % 4;
                copy_async(&a_tiles[step % STAGES][row][quad],
                           (const int4 *)a + (top + row) * quads + 4 * step + quad);
                copy_async(&b_tiles[step % STAGES][row][quad],
                           (const int4 *)b + (left + row) * quads + 4 * step + quad);
            }
        asm volatile("cp.async.commit_group;" ::: "memory");
    };
    for (int step = 0; step < STAGES - 1; step++)
        fetch(step);
    for (int step = 0; step < steps; step++) {
        asm volatile("cp.async.wait_group %0;" ::"n"(STAGES - 2) : "memory");
        __syncthreads();
        fetch(step + STAGES - 1);
#pragma unroll
        for (int k = 0; k < 4; k += 2) {
            uint32_t rows[EACH][4], columns[EACH][4];
#pragma unroll
            for (int i = 0; i < EACH; i++) {
                load_matrices(rows[i],
                              &a_tiles[step % STAGES][down + 16 * i + lane % 16][k + lane / 16]);
                load_matrices(columns[i],
                              &b_tiles[step % STAGES][across + 16 * i + lane % 16][k + lane / 16]);
            }
#pragma unroll
            for (int i = 0; i < EACH; i++)
#pragma unroll
                for (int j = 0; j < 2 * EACH; j++)
                    multiply<T>(sums[i][j], rows[i], columns[j / 2][j % 2],
                                columns[j / 2][j % 2 + 2]);
        }
    }
#pragma unroll
    for (int i = 0; i < EACH; i++)
#pragma unroll
        for (int j = 0; j < 2 * EACH; j++)
            for (int e = 0; e < 4; e++)
                c[(top + down + 16 * i + lane / 4 + e / 2 * 8) * n + left + across + 8 * j +
                  lane % 4 * 2 + e % 2] = sums[i][j][e];
}

__device__ uint32_t pack_halves(float low, float high)
{
    return __half_as_ushort(__float2half(low)) | uint32_t(__half_as_ushort(__float2half(high)))
                                                     << 16;
}

// Heads are 64 wide, and the values come transposed. A warp takes 16 queries.
__global__ void fused_attention(const half *queries, const half *keys, const half *values,
                                float *out, int length)
{
    __shared__ int4 key_tile[64][9], value_tile[64][9];
    int lane = threadIdx.x % 32, head = blockIdx.y;
    int row = head * length + (blockIdx.x * blockDim.x + threadIdx.x) / 32 * 16 + lane / 4;
    uint32_t query[4][4], operand[4];
    float mix[8][4] = {}, peak[2] = {-INFINITY, -INFINITY}, total[2] = {};
    for (int k = 0; k < 4; k++)
        for (int e = 0; e < 4; e++)
            query[k][e] =
                ((const uint32_t *)queries)[(row + e % 2 * 8) * 32 + 8 * k + e / 2 * 4 + lane % 4];
    for (int start = 0; start < length; start += 64) {
        __syncthreads();
        for (int i = threadIdx.x; i < 512; i += blockDim.x) {
            key_tile[i / 8][i % 8] = ((const int4 *)keys)[(head * length + start) * 8 + i];
            value_tile[i / 8][i % 8] =
                ((const int4 *)values)[((head * 64 + i / 8) * length + start) / 8 + i % 8];
        }
        __syncthreads();
        float scores[8][4] = {};
#pragma unroll
        for (int i = 0; i < 16; i++) {
            int k = i / 4, j = i % 4;
            load_matrices(operand, &key_tile[16 * j + lane % 16][2 * k + lane / 16]);
            multiply<half>(scores[2 * j], query[k], operand[0], operand[2]);
            multiply<half>(scores[2 * j + 1], query[k], operand[1], operand[3]);
        }
#pragma unroll
        for (int r = 0; r < 2; r++) {
            float higher = peak[r];
            for (int j = 0; j < 8; j++)
                higher = fmaxf(higher, fmaxf(scores[j][2 * r], scores[j][2 * r + 1]));
            for (int step = 1; step < 4; step *= 2)
                higher = fmaxf(higher, __shfl_xor_sync(~0u, higher, step));
            float keep = __expf(0.125f * (peak[r] - higher));
            peak[r] = higher, total[r] *= keep;
#pragma unroll
            for (int i = 0; i < 16; i++) {
                float &score = scores[i / 2][2 * r + i % 2];
                total[r] += score = __expf(0.125f * (score - higher));
                mix[i / 2][2 * r + i % 2] *= keep;
            }
        }
#pragma unroll
        for (int k = 0; k < 4; k++) {
            uint32_t weights[4];
            for (int e = 0; e < 4; e++)
                weights[e] = pack_halves(scores[2 * k + e / 2][e % 2 * 2],
                                         scores[2 * k + e / 2][e % 2 * 2 + 1]);
#pragma unroll
            for (int j = 0; j < 4; j++) {
                load_matrices(operand, &value_tile[16 * j + lane % 16][2 * k + lane / 16]);
                multiply<half>(mix[2 * j], weights, operand[0], operand[2]);
                multiply<half>(mix[2 * j + 1], weights, operand[1], operand[3]);
            }
        }
    }
#pragma unroll
    for (int r = 0; r < 2; r++) {
        for (int step = 1; step < 4; step *= 2)
            total[r] += __shfl_xor_sync(~0u, total[r], step);
#pragma unroll
        for (int j = 0; j < 8; j++)
            ((float2 *)out)[(row + 8 * r) * 32 + 4 * j + lane % 4] = {mix[j][2 * r] / total[r],
                                                                      mix[j][2 * r + 1] / total[r]};
    }
}

// A warp multiplies one pair of 16 x 16 matrices.
__global__ void batched_products(const half *a, const half *b, float *c)
{
    int start = (blockIdx.x * blockDim.x + threadIdx.x) / 32 * 256;
    fragment<matrix_a, 16, 16, 16, half, row_major> rows;
    fragment<matrix_b, 16, 16, 16, half, col_major> columns;
    fragment<accumulator, 16, 16, 16, float> sum;
    fill_fragment(sum, 0.0f);
    load_matrix_sync(rows, a + start, 16);
    load_matrix_sync(columns, b + start, 16);
    mma_sync(sum, rows, columns, sum);
    store_matrix_sync(c + start, sum, 16, mem_row_major);
}

static float centred(size_t)
{
    return 2 * random_unit() - 1;
}

static dim3 tiles(int rows, int columns, int side)
{
    return dim3(columns / side, rows / side);
}

static void half_cases()
{
    int n = 2048, depth = 1536, heads = 16, length = 1024, batch = 32768;
    Array<half> a(batch * 256, centred), b(batch * 256, centred);
    Array<float> c(n * n), mixed(heads * length * 64), products(batch * 256);
    CASE("gemm_half/direct", "tensor", c,
         wmma_direct<half, half, float, 16, 16, 1><<<tiles(n, n, 32), 128>>>(a, b, c, n, depth));
    CASE("gemm_half/staged", "tensor", c,
         wmma_staged<half, 0><<<tiles(n, n, 64), 128>>>(a, b, c, n, depth));
    CASE("gemm_half/padded", "tensor", c,
         wmma_staged<half, 8><<<tiles(n, n, 64), 128>>>(a, b, c, n, depth));
    CASE("gemm_half/pipelined", "tensor", c,
         mma_pipelined<half, float, 128, 2><<<tiles(n, n, 128), 128>>>(a, b, c, n, depth));
    Array<float> small(512 * 512);
    CASE("small_gemm/direct", "tensor", small,
         wmma_direct<half, half, float, 16, 16, 1>
         <<<tiles(512, 512, 32), 128>>>(a, b, small, 512, 768));
    CASE("small_gemm/pipelined", "tensor", small,
         mma_pipelined<half, float, 64, 3><<<tiles(512, 512, 64), 128>>>(a, b, small, 512, 768));
    for (int warps : {2, 8})
        CASE(numbered("fused_attention/warps", warps), "tensor", mixed,
             fused_attention<<<dim3(length / 16 / warps, heads), 32 * warps>>>(
                 a, b, a.at + mixed.count, mixed, length));
    CASE("batched_16x16/by_warp", "tensor", products,
         batched_products<<<batch / 8, 256>>>(a, b, products));
}

static void bf16_cases()
{
    using bf16 = nv_bfloat16;
    int tokens = 128, n = 4096, depth = 4096;
    Array<bf16> a(tokens * depth, centred), b(n * depth, centred);
    Array<float> c(tokens * n);
    CASE("projection_bf16/staged", "tensor", c,
         wmma_staged<bf16, 8><<<tiles(tokens, n, 64), 128>>>(a, b, c, n, depth));
    CASE("projection_bf16/tile64", "tensor", c,
         mma_pipelined<bf16, float, 64, 4><<<tiles(tokens, n, 64), 128>>>(a, b, c, n, depth));
    CASE("projection_bf16/tile128", "tensor", c,
         mma_pipelined<bf16, float, 128, 2><<<tiles(tokens, n, 128), 128>>>(a, b, c, n, depth));
}

static void tf32_cases()
{
    int n = 1024;
    Array<float> a(n * n, centred), b(n * n, centred), c(n * n);
    CASE("gemm_tf32/direct", "tensor", c,
         wmma_direct<float, precision::tf32, float, 16, 8, 2>
         <<<tiles(n, n, 64), 128>>>(a, b, c, n, n));
    CASE("gemm_tf32/pipelined", "tensor", c,
         mma_pipelined<float, float, 64, 3><<<tiles(n, n, 64), 128>>>(a, b, c, n, n));
}

static void int8_cases()
{
    int n = 1536, depth = 2048;
    auto byte = [](size_t) { return random_bits(); };
    Array<int8_t> a(n * depth, byte), b(n * depth, byte);
    Array<int> c(n * n);
    CASE("gemm_int8/direct", "tensor", c,
         wmma_direct<int8_t, int8_t, int, 16, 16, 2><<<tiles(n, n, 64), 128>>>(a, b, c, n, depth));
    CASE("gemm_int8/pipelined", "tensor", c,
         mma_pipelined<int8_t, int, 128, 2><<<tiles(n, n, 128), 128>>>(a, b, c, n, depth));
}

static void double_cases()
{
    int n = 1024;
    Array<double> a(n * n, centred), b(n * n, centred), c(n * n);
    CASE("gemm_double/each1x1", "tensor", c,
         wmma_direct<double, double, double, 8, 4, 1><<<tiles(n, n, 16), 128>>>(a, b, c, n, n));
    CASE("gemm_double/each4x4", "tensor", c,
         wmma_direct<double, double, double, 8, 4, 4><<<tiles(n, n, 64), 128>>>(a, b, c, n, n));
}

void run_cases()
{
    half_cases();
    bf16_cases();
    tf32_cases();
    int8_cases();
    double_cases();
}
