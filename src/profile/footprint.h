/* The different sectors that a launch touches: what must cross the memory bus, however well the
 * caches work. */
#pragma once

#include "profile/counts.h"

#include <pthread.h>

typedef struct FootprintChunk FootprintChunk;

/* Shared by a launch's slots. */
typedef struct {
    pthread_mutex_t lock;
    Arena arena;
    Map chunks;
} Footprint;

/* A prime, since large buffers lie a power of two apart. */
enum { RECENT_SETS = 61 };

/* A slot's own way into it. Start from zero, and set the footprint. */
typedef struct {
    Footprint *footprint;
    FootprintChunk *recent[ACCESS_KINDS][RECENT_SETS][2];
} FootprintView;

/* The sectors are numbered from `origin`. Returns how many of them no such access had touched. */
unsigned footprint_add(FootprintView *view, AccessKind kind, uint64_t origin,
                       const int32_t *sectors, unsigned count);
/* The same for the sectors from the first to the one before the end. */
uint64_t footprint_add_run(FootprintView *view, AccessKind kind, uint64_t first, uint64_t end);
