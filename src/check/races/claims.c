#include "check/races/claims.h"

#include "check/races/record.h"

#include <stdlib.h>

enum { SEVERAL = WARP_SIZE };

Claims *claims_create(uint32_t bytes)
{
    return calloc(1, sizeof(Claims) + DIVIDE_UP(bytes, WORD_BYTES) * sizeof(Claim));
}

void claims_end_block(Claims *claims, const BlockOrder *order)
{
    claims->base += order->tick;
}

ALWAYS_INLINE bool claim(Claim *held, Claim wanted, Tick block_floor, Tick warp_floor)
{
    Claim old = *held;

    if (old.tick >= block_floor && old.warp != wanted.warp) {
        if (wanted.is_written || old.was_written)
            return false;
        wanted.warp = SEVERAL;
    } else if (old.tick >= block_floor) {
        bool is_recent = old.tick >= warp_floor;
        wanted.was_written |= old.was_written;
        wanted.is_written |= is_recent && old.is_written;
        if (is_recent && old.lane != wanted.lane) {
            if (wanted.is_written)
                return false;
            wanted.lane = SEVERAL;
        }
    }
    *held = wanted;
    return true;
}

bool claim_words(Claims *claims, const BlockOrder *order, const Claimant *claimant)
{
    Tick block_floor = claims->base + order->floor;
    Tick warp_floor = claims->base + order->warps[claimant->warp].floor;
    Claim wanted = {claims->base + claimant->tick, claimant->warp, 0, claimant->writes,
                    claimant->writes};

    for (uint32_t skip = 0; skip < claimant->bytes; skip += WORD_BYTES) {
        FOR_ACTIVE (l, claimant->active) {
            wanted.lane = l;
            if (!claim(&claims->of[(claimant->offsets[l] + skip) / WORD_BYTES], wanted, block_floor,
                       warp_floor))
                return false;
        }
    }
    return true;
}
