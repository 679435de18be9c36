#include "check/races/claims.h"

#include "check/races/record.h"

#include <stdlib.h>
#include <string.h>

enum { SEVERAL = WARP_SIZE };

Claims *claims_create(uint32_t bytes)
{
    size_t count = DIVIDE_UP(bytes, WORD_BYTES);
    Claims *claims = calloc(1, sizeof *claims + count * sizeof(Claim));

    if (claims)
        claims->count = count;
    return claims;
}

void claims_end_block(Claims *claims, const BlockOrder *order)
{
    if ((claims->base += order->tick) <= UINT32_MAX / 2)
        return;
    memset(claims->of, 0, claims->count * sizeof(Claim));
    claims->base = 0;
}

ALWAYS_INLINE bool commute(unsigned kinds)
{
    return kinds == 1 << ACCESS_LOAD || kinds == 1 << ACCESS_ATOMIC;
}

typedef struct {
    uint32_t tick, block_floor, warp_floor;
    unsigned warp, kind;
} Wanted;

/* A load before an atomic may be a peek, which only the records can judge. */
ALWAYS_INLINE bool claim(Claim *held, const Wanted *wanted, unsigned lane)
{
    unsigned kinds = wanted->kind, recent_kinds = wanted->kind, warp = wanted->warp;

    if (held->tick >= wanted->block_floor) {
        kinds |= held->kinds;
        if (wanted->kind == 1 << ACCESS_ATOMIC && kinds & 1 << ACCESS_LOAD)
            return false;
        if (held->warp != warp) {
            warp = SEVERAL;
            if (!commute(kinds))
                return false;
        } else if (held->tick >= wanted->warp_floor) {
            recent_kinds |= held->recent_kinds;
            lane = held->lane == lane ? lane : SEVERAL;
            if (lane == SEVERAL && !commute(recent_kinds))
                return false;
        }
    }
    *held = (Claim){wanted->tick, warp, lane, kinds, recent_kinds};
    return true;
}

bool claim_words(Claims *claims, const BlockOrder *order, const Claimant *claimant)
{
    const Wanted wanted = {claims->base + claimant->tick, claims->base + order->floor,
                           claims->base + order->warps[claimant->warp].floor, claimant->warp,
                           1U << claimant->kind};
    const uint32_t *offsets = claimant->offsets;
    unsigned words = DIVIDE_UP(claimant->bytes, WORD_BYTES);

    for (Claim *first = claims->of; first < claims->of + words; first++)
        FOR_ACTIVE (l, claimant->active)
            if (!claim(first + offsets[l] / WORD_BYTES, &wanted, l))
                return false;
    return claims->base + order->tick <= UINT32_MAX;
}
