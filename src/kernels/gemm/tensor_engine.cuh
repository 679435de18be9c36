// Multiplies on Hopper's f64 tensor cores, which match the rate of f32 FMAs with a small part of
// the instructions. f32 is widened on the way, so its products are exact and only its result is
// rounded. Each warp owns SHARE_M by SHARE_N elements of C, as fragments of 16 by 8.
#pragma once

#include "kernels/gemm/operand.cuh"

struct TensorEngine {
    static constexpr int STEPS_UNROLLED = DEPTH / STEP;
    static constexpr int DOWN = SHARE_M / 16, ACROSS = SHARE_N / 8;
    // The fragments that the warp with the last columns has use for.
    static constexpr int LAST_ACROSS = divide_up((KNOWN_COLUMNS + SHARE_N - 1) % SHARE_N + 1, 8);
    // A lane holds two rows of a fragment. Any two will do, and neighbours move in one access.
    static constexpr int RESULT_RUN = !OperandA::ALONG_K && ELEMENT_BYTES < 16 ? 2 : 1;

    const Worker worker{threadIdx.x / WARP_SIZE};
    const int quad = threadIdx.x % WARP_SIZE / 4, member = threadIdx.x % 4;
    double sums[ACROSS][DOWN][PARTS + THREE_PRODUCTS][4] = {};

    bool is_narrow(int columns) const
    {
        return LAST_ACROSS < ACROSS && columns - worker.across * SHARE_N < SHARE_N;
    }

    int first_row() const
    {
        return worker.down * SHARE_M + quad * RESULT_RUN;
    }

    int first_column() const
    {
        return worker.across * SHARE_N + 2 * member;
    }

    static constexpr int row(int fragment, int half)
    {
        return fragment * 16 + half * (RESULT_RUN == 2 ? 1 : 8);
    }

    bool has_work(int rows, int columns) const
    {
        return worker.down * SHARE_M < rows && worker.across * SHARE_N < columns;
    }

    static void mma(double (&c)[4], const double (&a)[2], double b)
    {
        asm("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5}, {%6}, "
            "{%0, %1, %2, %3};"
            : "+d"(c[0]), "+d"(c[1]), "+d"(c[2]), "+d"(c[3])
            : "d"(a[0]), "d"(a[1]), "d"(b));
    }

    static void read_a(double (&a)[PARTS][2], const char *origin, int fragment, int k)
    {
#pragma unroll
        for (int half = 0; half < 2; half += RESULT_RUN) {
            auto run = OperandA::read<RESULT_RUN>(origin, row(fragment, half), k);
#pragma unroll
            for (int i = 0; i < RESULT_RUN * PARTS; i++)
                a[i % PARTS][half + i / PARTS] = run.at[i / PARTS].at[i % PARTS];
        }
    }

    // Calls multiply(down, across, a, b) for each fragment, with the parts of a and of b.
    template <int USED, class Multiply>
    __forceinline__ void each_fragment(const char *stage_a, const char *stage_b, int k,
                                       Multiply multiply)
    {
        const char *origin_a = stage_a + OperandA::offset(worker.matrix, first_row(), member);
        const char *origin_b =
            stage_b + OperandB::offset(worker.matrix, worker.across * SHARE_N + quad, member);
        double a[DOWN][PARTS][2];
#pragma unroll
        for (int i = 0; i < DOWN; i++)
            read_a(a[i], origin_a, i, k);
#pragma unroll
        for (int j = 0; j < USED; j++) {
            const Element b = OperandB::read<1>(origin_b, j * 8, k).at[0];
#pragma unroll
            for (int i = 0; i < DOWN; i++)
                multiply(i, j, a[i], b.at);
        }
    }

    template <bool IS_NARROW> void step(const char *stage_a, const char *stage_b, int k)
    {
        constexpr int USED = IS_NARROW ? LAST_ACROSS : ACROSS;

        each_fragment<USED>(stage_a, stage_b, k, [&](int i, int j, const auto &a, const auto &b) {
            auto &c = sums[j][i];
            mma(c[0], a[0], b[0]);
            if constexpr (IS_COMPLEX) {
                mma(c[1], a[0], b[1]);
                mma(c[0], a[1], -double(b[1]));
                mma(c[1], a[1], b[0]);
            }
        });
    }

    // Calls take(row, column, values) for each RESULT_RUN elements down a column, counting from
    // the lane's first.
    template <class Take> void results(Take take) const
    {
#pragma unroll
        for (int column = 0; column < 2 * ACROSS; column++) {
#pragma unroll
            for (int i = 0; i < 2 * DOWN; i += RESULT_RUN) {
                Element run[RESULT_RUN];
#pragma unroll
                for (int j = 0; j < RESULT_RUN * PARTS; j++)
                    run[j / PARTS].at[j % PARTS] =
                        sums[column / 2][i / 2][j % PARTS][(i % 2 + j / PARTS) * 2 + column % 2];
                take(row(i / 2, i % 2), column / 2 * 8 + column % 2, run);
            }
        }
    }
};
