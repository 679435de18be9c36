/* Happens-before inside a launch. Where it is coarse, it orders too much and never too little.
 *
 * A block's clock ticks at each synchronisation, and an access is stamped with its tick. Between
 * blocks, each fence takes a number, which a later signal from that warp carries. A warp that has
 * seen a number, its fence epoch, is ordered after what any fence up to that number published. */
#pragma once

#include "check/order/roles.h"

/* For each warp, the tick before which its accesses are known to have happened. */
typedef struct {
    uint32_t ticks[MAX_BLOCK_WARPS];
    uint32_t fence_epoch;
} Knowledge;

typedef struct Publications Publications;

/* Start from zero. Only launches that run on one thread publish anything. */
typedef struct {
    uint32_t fences;
    uint32_t *signals; /* the fence epoch that each address carries, by a hash */
    Publications **blocks;
    uint32_t block_count;
} GridOrder;

typedef struct {
    Knowledge known;
    Knowledge fenced; /* as of its last fence */
    bool has_fenced;
    Mask alive;
    const Site *collective;             /* its latest */
    uint32_t met[WARP_SIZE][WARP_SIZE]; /* what each lane knows of each other lane */
} WarpOrder;

enum { ORDER_BARRIERS = 16, ORDER_SIGNALS = 61 };

typedef struct {
    GridOrder *grid;
    const Roles *roles;
    uint32_t threads;
    uint32_t block; /* below the grid's `block_count` */
    uint32_t tick;  /* it runs on from block to block */
    uint32_t floor; /* every access before it is ordered before all that follow */
    uint32_t last_tick;
    bool has_signalled;
    Mask counted_barriers;
    Mask waiting[ORDER_BARRIERS];
    Knowledge barriers[ORDER_BARRIERS];
    Knowledge signals[ORDER_SIGNALS], phases[ORDER_SIGNALS];
    WarpOrder warps[];
} BlockOrder;

bool grid_order_open(GridOrder *grid, uint32_t block_count);
void grid_order_close(GridOrder *grid);

void order_begin_block(BlockOrder *order, uint32_t block);
void order_sync(BlockOrder *order, const Sync *sync);
/* For a strong access: before it reads, and after it writes. */
void order_acquire(BlockOrder *order, const Access *access);
void order_release(BlockOrder *order, const Access *access);

typedef struct {
    uint32_t block, thread, tick;
} Stamp;

/* Whether an earlier access happens before what this thread of the block does now. */
bool order_precedes(const BlockOrder *order, Stamp earlier, uint32_t thread);
