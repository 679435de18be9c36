// Multiplies with plain FMAs, on any card. Each thread owns SHARE_M by SHARE_N elements of C.
#pragma once

#include "kernels/gemm/operand.cuh"

// The longest run of elements that divides `count` and fits in one 16-byte access.
constexpr int run_within(int count)
{
    int run = 16 / ELEMENT_BYTES;
    while (count % run)
        run /= 2;
    return run;
}

struct FmaEngine {
    static constexpr int STEPS_UNROLLED =
        larger(128 / (SHARE_M * SHARE_N * STEP * PARTS * PARTS), 1);

    // A thread's rows or columns come in runs, which interleave with those of its neighbours.
    template <class From, int SHARE, int WORKERS> struct Side {
        static constexpr int RUN = From::ALONG_K ? 1 : run_within(SHARE);
        Element at[SHARE][STEP];

        static int place(int worker, int i)
        {
            return (i / RUN * WORKERS + worker) * RUN + i % RUN;
        }

        Side(const char *stage, int matrix, int worker, int k)
        {
            constexpr int K_RUN = From::ALONG_K ? STEP : 1;
            const char *origin = stage + From::offset(matrix, place(worker, 0), 0);
#pragma unroll
            for (int i = 0; i < SHARE; i += RUN) {
#pragma unroll
                for (int step = 0; step < STEP; step += K_RUN) {
                    auto run = From::template read<RUN * K_RUN>(origin, place(0, i), k + step);
#pragma unroll
                    for (int j = 0; j < RUN * K_RUN; j++)
                        at[i + j % RUN][step + j % K_RUN] = run.at[j];
                }
            }
        }
    };
    using SideA = Side<OperandA, SHARE_M, WORKERS_M>;
    using SideB = Side<OperandB, SHARE_N, WORKERS_N>;
    static constexpr int RESULT_RUN = SideA::RUN;

    const Worker worker{threadIdx.x};
    Element sums[SHARE_N][SHARE_M] = {};

    bool has_work(int rows, int columns) const
    {
        return THREADS == GROUP * WORKERS_M * WORKERS_N ||
               threadIdx.x < GROUP * WORKERS_M * WORKERS_N;
    }

    // Whether step() can leave out some columns of this worker's share.
    static bool is_narrow(int)
    {
        return false;
    }

    template <bool> void step(const char *stage_a, const char *stage_b, int k)
    {
        const SideA a(stage_a, worker.matrix, worker.down, k);
        const SideB b(stage_b, worker.matrix, worker.across, k);
#pragma unroll
        for (int step = 0; step < STEP; step++) {
#pragma unroll
            for (int j = 0; j < SHARE_N; j++) {
#pragma unroll
                for (int i = 0; i < SHARE_M; i++)
                    multiply_add(sums[j][i], a.at[i][step], b.at[j][step]);
            }
        }
    }

    int first_row() const
    {
        return SideA::place(worker.down, 0);
    }

    int first_column() const
    {
        return SideB::place(worker.across, 0);
    }

    // Calls take(row, column, values) for each RESULT_RUN elements down a column, counting from
    // the thread's first.
    template <class Take> void results(Take take) const
    {
#pragma unroll
        for (int j = 0; j < SHARE_N; j++) {
#pragma unroll
            for (int i = 0; i < SHARE_M; i += RESULT_RUN)
                take(SideA::place(0, i), SideB::place(0, j), &sums[j][i]);
        }
    }
};
