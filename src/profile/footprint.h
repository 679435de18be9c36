/* The different sectors that a launch touches: what must cross the memory bus, however well the
 * caches work. */
#pragma once

#include "device/traffic.h"
#include "profile/counts.h"

#include <pthread.h>

typedef struct FootprintChunk FootprintChunk;

enum { FOOTPRINT_BUCKETS = 509 };

/* Shared by a launch's slots. It has no arena, which would cost a small launch more than all else.
 */
typedef struct {
    pthread_mutex_t lock;
    FootprintChunk *newest, *buckets[FOOTPRINT_BUCKETS];
} Footprint;

/* A prime, since large buffers lie a power of two apart. */
enum { RECENT_SETS = 251 };

/* A slot's own way into it. Start from zero, and set the footprint. */
typedef struct {
    Footprint *footprint;
    uint64_t era; /* one bit: which of 64 parts of the launch is under way */
    FootprintChunk *recent[ACCESS_ATOMIC + 1][RECENT_SETS][2];
} FootprintView;

void footprint_release(Footprint *footprint);

/* The sectors are numbered from `origin`. Returns how many of them no such access had touched. */
unsigned footprint_add(FootprintView *view, AccessKind kind, uint64_t origin,
                       const int32_t *sectors, unsigned count);
/* The same for the sectors from the first to the one before the end. */
uint64_t footprint_add_run(FootprintView *view, AccessKind kind, uint64_t first, uint64_t end);

/* Memory is read in atoms of two sectors. */
enum { ATOM_BYTES = 2 * SECTOR_BYTES };

typedef struct {
    double sectors, atoms, lines;
    double atoms_in_eras; /* each counts once for every era in which it, or one near it, is used */
    double atoms_again;   /* and here for each time that it is used after a pause */
} Spread;

/* What accesses of one kind have touched between two addresses. A pause is of more than so many
 * eras. No slot may still be adding. */
Spread footprint_spread(const Footprint *footprint, AccessKind kind, uint64_t from, uint64_t to,
                        unsigned pause);
