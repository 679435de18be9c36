/* How many registers the compiler is likely to want. */
#include "kernels/fft/model/cost.h"
#include "kernels/fft/model/load.h"
#include "kernels/fft/stages.h"
#include "kernels/fft/tuning.h"

enum { FEWEST = 32, FOR_ADDRESSES = 16, FOR_CONVOLVING = 16, SHARED_STAGE = 54, SHARED_PART = 34 };

static size_t rounds_of(const Tiling *tiling, int stage, size_t threads)
{
    return DIVIDE_UP(stage_items(tiling, stage), threads);
}

size_t first_stage_points(const Tiling *tiling, size_t threads)
{
    return rounds_of(tiling, 0, threads) * tiling->stages.radix[0];
}

static size_t for_butterflies(const Tiling *tiling, size_t radix, size_t held_points)
{
    bool is_prime = radix > 5 && largest_prime_factor(radix) == radix;
    size_t temporaries = is_prime ? radix * 3 / 4 : MIN(radix / 2, 8);

    return FOR_ADDRESSES +
           tiling->pass.whole.real_bytes / 2 * (MAX(radix, held_points) + temporaries);
}

static size_t for_untangling(const Tiling *tiling, size_t threads)
{
    const Pass *pass = &tiling->pass;
    size_t pairs = has_mirror_lines(pass) ? pass->factor : DIVIDE_UP(pass->whole.points, 2);
    size_t turns = DIVIDE_UP(pairs, MAX(threads / tiling->lines, 1));

    return for_butterflies(tiling, 4, 2 * turns * DIVIDE_UP(tiling->lines, threads));
}

/* A thread holds all its points of a stage across a barrier where shared memory changes hands. */
static size_t for_pass(const Tiling *tiling, size_t threads, bool from_shared, bool to_shared)
{
    const HeddleFftShape *shape = &tiling->stages;
    bool untangles = needs_mirror(&tiling->pass),
         holds_last = to_shared || untangles || shape->stages == 1;
    size_t most = untangles && to_shared && shape->stages > 1 ? for_untangling(tiling, threads) : 0;

    for (int stage = 0; stage < shape->stages; stage++) {
        size_t radix = shape->radix[stage], rounds = rounds_of(tiling, stage, threads);
        bool holds =
            (stage == storing_stage(tiling) && holds_last) ||
            (stage == 0 &&
             (from_shared || rounds * radix * 2 * tiling->pass.whole.real_bytes <= HELD_BYTES));
        size_t wanted = is_shared_stage(shape, stage)
                            ? SHARED_STAGE + SHARED_PART * (holds ? rounds : 1)
                            : for_butterflies(tiling, radix, holds ? rounds * radix : 0);
        most = MAX(most, wanted + (tiling->method == BY_STAGES ? 0 : FOR_CONVOLVING));
    }
    return most;
}

size_t fft_registers_wanted(const Trip *trip)
{
    size_t most = FEWEST;

    for (int i = 0; i < trip->pass_count; i++) {
        const Tiling *tiling = &trip->tilings[i];
        size_t wanted = for_pass(tiling, trip->threads, i > 0 || tiling->staged_in,
                                 i + 1 < trip->pass_count || tiling->staged_out);
        most = MAX(most, wanted);
    }
    return most;
}
