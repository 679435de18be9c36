/* A quick proof that accesses to shared memory do not race: each word has been only read, or only
 * updated atomically, or used within one warp with a barrier for all of it where that changes. */
#pragma once

#include "check/order/order.h"

typedef struct {
    uint32_t tick;
    uint8_t warp, lane; /* or SEVERAL */
    /* A bit for each AccessKind since the block's barrier, and since the warp's. */
    uint8_t kinds, recent_kinds;
} Claim;

/* For free(). Ticks go on rising from block to block, so they seldom need clearing. */
typedef struct {
    Tick base;
    size_t count;
    Claim of[]; /* by word */
} Claims;

typedef struct {
    const uint32_t *offsets;
    Mask active;
    uint32_t warp, bytes;
    Tick tick;
    AccessKind kind;
} Claimant;

/* Null if memory runs out. */
Claims *claims_create(uint32_t bytes);
void claims_end_block(Claims *claims, const BlockOrder *order);
/* False if it may race. The claims then say nothing until the block's next barrier. */
bool claim_words(Claims *claims, const BlockOrder *order, const Claimant *claimant);
