// c32 by Gauss's three real products in place of four. The imaginary part is then a difference,
// which the 29 spare bits of f64 nearly always cover. Where they may not, it is worked out again in
// the plain way.
#pragma once

#include "kernels/gemm/tensor_engine.cuh"

struct ThreeProductEngine : TensorEngine {
    static constexpr int STEPS_UNROLLED = DEPTH / STEP > 5 ? 4 : DEPTH / STEP;
    // Where the products are summed. The first two end as the parts of the result.
    static constexpr int OF_REALS = 0, OF_SUMS = 1, OF_IMAGINARIES = 2;
    static constexpr int MOST_CANCELLED_BITS = 20;

    template <bool IS_NARROW> void step(const char *stage_a, const char *stage_b, int k)
    {
        constexpr int USED = IS_NARROW ? LAST_ACROSS : ACROSS;
        double of_a[DOWN][PARTS][2], of_b[USED][PARTS];

        each_fragment<USED>(stage_a, stage_b, k, [&](int i, int j, const auto &a, const auto &b) {
#pragma unroll
            for (int part = 0; part < PARTS; part++) {
                of_a[i][part][0] = a[part][0];
                of_a[i][part][1] = a[part][1];
                of_b[j][part] = b[part];
            }
            mma(sums[j][i][OF_REALS], a[0], b[0]);
            mma(sums[j][i][OF_IMAGINARIES], a[1], b[1]);
        });
        // The unit loses about 20 clocks each time it changes between products and sums. A loop,
        // though it runs once, stops the compiler from scattering the sums among the products.
        u32 turn = 0;
#pragma unroll 1
        do {
#pragma unroll
            for (int i = 0; i < 2 * DOWN; i++)
                of_a[i / 2][0][i % 2] += of_a[i / 2][1][i % 2];
#pragma unroll
            for (int j = 0; j < USED; j++)
                of_b[j][0] += of_b[j][1];
        } while (++turn < blockDim.y);
#pragma unroll
        for (int i = 0; i < DOWN * USED; i++)
            mma(sums[i / DOWN][i % DOWN][OF_SUMS], of_a[i % DOWN][0], of_b[i / DOWN][0]);
    }

    // Compares exponents, which spares the busy f64 unit. A zero may have swallowed anything.
    static bool survives(double difference, double a, double b)
    {
        constexpr int EXPONENT_SHIFT = 20, INFINITE = 0x7ff << EXPONENT_SHIFT;
        const auto size_of = [](double value) { return __double2hiint(value) & 0x7fffffff; };
        const int least = larger(size_of(a), size_of(b)) - (MOST_CANCELLED_BITS << EXPONENT_SHIFT);

        return size_of(difference) > larger(least, 0) && size_of(difference) < INFINITE;
    }

    // Turns the three products into two parts. False if an imaginary part within C is in doubt.
    bool combine(int rows, int columns)
    {
        bool is_accurate = true;
#pragma unroll
        for (int j = 0; j < ACROSS; j++) {
#pragma unroll
            for (int i = 0; i < 4 * DOWN; i++) {
                auto &c = sums[j][i / 4];
                const double reals = c[OF_REALS][i % 4], imaginaries = c[OF_IMAGINARIES][i % 4];
                c[0][i % 4] = reals - imaginaries;
                c[1][i % 4] -= reals + imaginaries;
                is_accurate &= survives(c[1][i % 4], reals, imaginaries) |
                               (row(i / 4, i / 2 % 2) >= rows - first_row()) |
                               (8 * j + i % 2 >= columns - first_column());
            }
        }
        return is_accurate;
    }

    void forget_imaginary_parts()
    {
#pragma unroll
        for (int i = 0; i < ACROSS * DOWN * 4; i++)
            sums[i / 4 / DOWN][i / 4 % DOWN][1][i % 4] = 0;
    }

    void step_imaginary(const char *stage_a, const char *stage_b, int k)
    {
        each_fragment<ACROSS>(stage_a, stage_b, k, [&](int i, int j, const auto &a, const auto &b) {
            mma(sums[j][i][1], a[0], b[1]);
            mma(sums[j][i][1], a[1], b[0]);
        });
    }
};
