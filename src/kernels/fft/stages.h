/* The ways in which a block can cut a pass's lines into stages. */
#pragma once

#include "kernels/fft/trip.h"

enum { MOST_WAYS = 20 };

typedef struct {
    struct {
        Method method;
        HeddleFftShape stages;
    } items[MOST_WAYS];
    int count;
} Ways;

/* Whether some method does this length, given the room. */
bool fft_block_can_do(size_t points);
/* Those with the fewest instructions, or for a quick search the first of each method. */
void fft_list_ways(const Tiling *tiling, bool is_quick, Ways *ways);
/* Gives the tiling one of the ways, with its rows and lines padded to spare the banks. */
void fft_take_way(Tiling *tiling, const Ways *ways, int which, bool is_quick);

/* The butterflies of one line, and the floating-point instructions of one. */
int stage_butterflies(const HeddleFftShape *stages, int stage);
double butterfly_instructions(int radix);
/* How many threads a stage has work for in a block. */
size_t stage_items(const Tiling *tiling, int stage);

static inline bool is_shared_stage(const HeddleFftShape *stages, int stage)
{
    return stages->shared_prime > 1 && stage + 1 == stages->stages;
}
