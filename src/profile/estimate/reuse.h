/* How soon a block uses its global data again. It is followed in a few blocks of each launch.
 *
 * Here warps run one after another, and on a card side by side. So each warp has a clock of its
 * own, which ticks as it waits for memory, and the age of a sector is a difference of such times.
 */
#pragma once

#include "base/geometry.h"

#include <stdbool.h>

/* An age is counted under its number of bits. */
enum { AGE_CLASSES = 24 };
/* A warp's clock goes on by this much with each batch of loads, and by one with a store. */
enum { TICKS_A_BATCH = 8 };

/* Every member is a sum over one site's requests. */
typedef struct {
    uint64_t requests, wavefronts, lines, sectors;
    uint64_t irregular_requests; /* their lanes are far apart, and at uneven steps */
    uint64_t new_sectors;        /* to the block */
    /* Those that wait for a sector that is new, or that another warp has just asked for; and of
     * them, those for which its whole atom is. */
    uint64_t waiting_requests, far_requests;
    uint64_t ages[AGE_CLASSES]; /* of the other sectors */
} SiteReuse;

/* The same for the lines of all sites, since a cache makes room by lines. */
typedef struct {
    uint64_t warps, ticks, new_lines, ages[AGE_CLASSES];
} LineReuse;

/* Start from zero. */
typedef struct {
    struct CachedLine *lines;
    uint32_t capacity, count, request;
    uint32_t clocks[MAX_BLOCK_WARPS], latest;
    LineReuse reuse;
} ReuseTable;

typedef struct {
    uint32_t warp, ticks, wavefronts;
    bool is_even; /* its lanes are at even steps */
    uint64_t origin;
    const int32_t *sectors; /* from `origin` */
    unsigned count;
} Request;

void reuse_add(ReuseTable *table, SiteReuse *site, const Request *request);
/* Forgets the block, and frees what it took. */
void reuse_end_block(ReuseTable *table);

/* The age, in ticks, at which a cache of so many lines for each warp drops one. This is the model
 * of Hu and others, "Kinetic modeling of data eviction in cache", USENIX ATC 2016. */
double eviction_age(const LineReuse *reuse, double lines);
/* The share of the site's sectors that the block has had, and such a cache has dropped. */
double evicted_share(const SiteReuse *site, double age);
