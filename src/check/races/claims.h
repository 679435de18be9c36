/* A quick proof that weak accesses to shared memory do not race: each word has been only read, or
 * used by one lane at a time with a barrier for its whole warp between one lane and the next. */
#pragma once

#include "check/order/order.h"

typedef struct {
    uint64_t tick : 48;
    uint64_t warp : 6, lane : 6; /* or SEVERAL */
    uint64_t was_written : 1;    /* since the block's barrier */
    uint64_t is_written : 1;     /* since the warp's */
} Claim;

/* For free(). Ticks go on rising from block to block, so nothing need be cleared. */
typedef struct {
    Tick base;
    Claim of[]; /* by word */
} Claims;

typedef struct {
    const uint32_t *offsets;
    Mask active;
    uint32_t warp, bytes;
    Tick tick;
    bool writes;
} Claimant;

/* Null if memory runs out. */
Claims *claims_create(uint32_t bytes);
void claims_end_block(Claims *claims, const BlockOrder *order);
/* False if it may race. The claims then say nothing until the block's next barrier. */
bool claim_words(Claims *claims, const BlockOrder *order, const Claimant *claimant);
