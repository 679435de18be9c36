// Multiplies f16 or bf16 on the tensor cores, with f32 sums. Each warp owns SHARE_M by SHARE_N
// elements of C in each of TURNS matrices. It computes their transpose, so that a lane's two
// neighbouring sums lie down a column.
#pragma once

#include "kernels/gemm/operand.cuh"

struct Engine {
    static constexpr int DOWN = SHARE_M / 8, ACROSS = SHARE_N / 8;
    static constexpr int STEPS_UNROLLED =
        (A_AS_SPAN || B_AS_SPAN) && DEPTH <= 80 ? DEPTH / STEP : 2;

    const Worker worker{threadIdx.x / WARP_SIZE};
    const int lane = threadIdx.x % WARP_SIZE, quad = lane / 4, member = lane % 4;
    float sums[TURNS][divide_up(ACROSS, 2)][DOWN][4] = {};

    const GemmProblem &problem;
    const Tile tile;

    Engine(const GemmProblem &problem, Tile tile) : problem(problem), tile(tile)
    {
    }

    bool has_work(int rows, int columns) const
    {
        return worker.down * SHARE_M < rows && worker.across * SHARE_N < columns;
    }

    // 8 by 8 elements, of which a lane gets (x + quad, k + 2 member) and the next along k.
    template <class From, bool IS_A> u32 fragment(const char *stage, int turn, int x, int k) const
    {
        if constexpr (From::IS_SPAN) {
            const GemmMatrices &from = IS_A ? problem.a : problem.b;
            const int ld = from.ld / ELEMENT_BYTES,
                      own_x = smaller(x + quad, (IS_A ? problem.m : problem.n) - 1);
            const Half *first = From::span(stage, from, tile.first_matrix, problem.batch).copy() +
                                (worker.matrix * TURNS + turn) * int(from.stride / ELEMENT_BYTES) +
                                own_x * (From::ALONG_K ? ld : 1);
            const auto element = [&](int own_k) -> u32 {
                return k + 8 <= problem.k || own_k < problem.k
                           ? first[own_k * (From::ALONG_K ? 1 : ld)].bits
                           : 0;
            };
            return element(k + 2 * member) | element(k + 2 * member + 1) << 16;
        }
        const int line = lane % 8;
        const u32 address = __cvta_generic_to_shared(stage) +
                            From::offset(worker.matrix * TURNS + turn, From::ALONG_K ? x + line : x,
                                         From::ALONG_K ? k : k + line);
        u32 pair;
        if constexpr (From::ALONG_K)
            asm volatile("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%1];"
                         : "=r"(pair)
                         : "r"(address)
                         : "memory");
        else
            asm volatile("ldmatrix.sync.aligned.m8n8.x1.trans.shared.b16 {%0}, [%1];"
                         : "=r"(pair)
                         : "r"(address)
                         : "memory");
        return pair;
    }

    void mma(float (&c)[4], const u32 (&b)[2], u32 a) const
    {
#if __CUDA_ARCH__ >= 800 || !IS_BFLOAT
        asm("mma.sync.aligned.m16n8k8.row.col.f32." HALF_NAME "." HALF_NAME
            ".f32 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
            : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
            : "r"(b[0]), "r"(b[1]), "r"(a));
#else
        // Turing's tensor cores have no bf16.
        for (int pair = 0; pair < 4; pair++) {
            for (int i = 0; i < 4; i++) {
                const u32 of_b = __shfl_sync(ALL_LANES, b[i / 2], 4 * quad + pair);
                const u32 of_a = __shfl_sync(ALL_LANES, a, 4 * (2 * member + i % 2) + pair);
                for (int k = 0; k < 2; k++)
                    c[i] = fmaf(widened_part(of_a, k), widened_part(of_b, k), c[i]);
            }
        }
#endif
    }

    // Whether step() can leave out some columns of this worker's share.
    static bool is_narrow(int)
    {
        return false;
    }

    template <bool> void step(const char *stage_a, const char *stage_b, int k)
    {
#pragma unroll
        for (int turn = 0; turn < TURNS; turn++) {
            u32 b[divide_up(ACROSS, 2)][2] = {};
#pragma unroll
            for (int j = 0; j < ACROSS; j++)
                b[j / 2][j % 2] =
                    fragment<OperandB, false>(stage_b, turn, worker.across * SHARE_N + 8 * j, k);
#pragma unroll
            for (int i = 0; i < DOWN; i++) {
                const u32 a =
                    fragment<OperandA, true>(stage_a, turn, worker.down * SHARE_M + 8 * i, k);
#pragma unroll
                for (int j = 0; j < divide_up(ACROSS, 2); j++)
                    mma(sums[turn][j][i], b[j], a);
            }
        }
    }

    // Calls take(matrix, row, column, sums) for each two elements down a column of the tile.
    template <class Take> void results(Take take) const
    {
#pragma unroll
        for (int turn = 0; turn < TURNS; turn++) {
#pragma unroll
            for (int j = 0; j < ACROSS; j++) {
#pragma unroll
                for (int i = 0; i < DOWN; i++)
                    take(worker.matrix * TURNS + turn, worker.down * SHARE_M + 8 * i + 2 * member,
                         worker.across * SHARE_N + 8 * j + quad, &sums[turn][j / 2][i][j % 2 * 2]);
            }
        }
    }
};
