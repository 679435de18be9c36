/* The bytes of one allocation that a launch uses in one manner. Any thread may add to them. */
#pragma once

#include "check/common/sparse.h"
#include "check/streams/byte_set.h"
#include "events/kernel.h"

/* Those of one chunk. */
typedef struct {
    _Atomic uint64_t *_Atomic bits; /* null until some are marked, but not all at once */
    _Atomic uint32_t after_site;    /* the first in the code, plus one; zero if it has no marks */
    _Atomic bool is_whole;
} Marks;

typedef struct {
    uint64_t serial, manner;
} FootprintKey;

typedef struct {
    FootprintKey key;
    Allocation *allocation;
    SparseArray chunks;        /* of marks */
    _Atomic size_t first, end; /* the chunks that have marks lie between these */
} Footprint;

enum { DRAFTS = 512, WAITING_RUNS = 8 };

/* Marks in one chunk that only their slot knows of so far. */
typedef struct {
    Footprint *footprint;
    size_t chunk;
    uint32_t site;
    uint64_t words; /* a bit for each that has any */
    uint64_t bits[CHUNK_WORDS];
} Draft;

typedef struct {
    Footprint *footprint;
    uint32_t site;
    uint64_t from, to;
} Run;

/* What a block slot keeps, so that it seldom touches the footprints. It starts as zeros. */
typedef struct {
    Draft *drafts[DRAFTS];
    Run waiting[WAITING_RUNS]; /* to be joined by more */
} Marker;

/* Offsets count from the start of the first chunk. */
void mark_run(Marker *marker, Footprint *footprint, uint32_t site, uint64_t from, uint64_t to);
/* `base` is where the access's own offsets count from. */
void mark_lanes(Marker *marker, Footprint *footprint, uint64_t base, const Access *access,
                Mask lanes);
/* Gives the footprints all that it has kept. */
void marker_finish(Marker *marker);

/* Null if it has none. */
const Marks *marks_of(const Footprint *footprint, size_t chunk);
/* The bits, if it needs any, are still the footprint's. */
ByteSet marked_bytes(const Marks *marks);
size_t next_marked(const Footprint *footprint, size_t chunk);
void footprint_close(Footprint *footprint);

#define FOR_MARKED(chunk, footprint)                                                               \
    for (size_t chunk = next_marked(footprint, (footprint)->first); (chunk) < (footprint)->end;    \
         (chunk) = next_marked(footprint, (chunk) + 1))
