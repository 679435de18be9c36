/* Keeps the trail of every value in a block's registers, and in its shared and local memory. */
#pragma once

#include "debug/trails/graph.h"
#include "events/kernel.h"
#include "ptx/warpgroup.h"

/* A site here is the latest that has a line of the user's, so that it is fit to be shown. */
typedef struct {
    uint32_t site;
    uint16_t thread;
    uint8_t rank;
    bool has_written;
} Writer;

typedef struct {
    TrailByte value;
    Writer writer;
} TracedByte;

typedef struct {
    uint64_t address;
    uint32_t size;
    Trail trail;
    Writer writer;
} GlobalStore;

/* A cluster's blocks have one between them. */
typedef struct {
    TrailGraph graph;
    uint64_t low, high; /* the addresses whose stores are listed */
    VECTOR(GlobalStore) stores;
} ClusterTrails;

typedef struct {
    Mask lanes; /* that have a trail */
    Trail of[WARP_SIZE];
} RegisterTrails;

typedef struct {
    RegisterTrails *registers;
    const Site *shown_site;
    RegisterTrails choosers; /* of the addresses of the instruction under way */
    /* Lanes may come to a shuffle, a vote or a barrier from different places. */
    const Site *collectives[WARP_SIZE];
    uint8_t shuffled_from[WARP_SIZE];
    Mask voters; /* at a barrier */
} WarpTrails;

enum { WIDEST_ACCESS = 32 };

typedef struct Tracer {
    const LaunchInfo *launch;
    const uint32_t *register_numbers;
    ClusterTrails own, *cluster;
    struct Tracer *peers[MAX_CLUSTER_BLOCKS];
    unsigned rank;
    Arena arena;
    Map pages;
    uint64_t latest_key;
    TracedByte *latest_page;
    /* What the copy under way has read. */
    TrailByte copied[WARP_SIZE][WIDEST_ACCESS];
    uint8_t bytes_copied[WARP_SIZE];
    /* The `wgmma` under way, and what has been read of each row of A and each column of B. */
    const Site *product;
    uint32_t product_warp;
    Trail product_lines[2][MOST_PANELS * PANEL_COLUMNS];
    Trail votes;
    WarpTrails warps[];
} Tracer;

/* tracer.c */

/* Null if memory runs out. It lists the stores to these addresses. */
Tracer *tracer_create(const LaunchInfo *launch, uint64_t low, uint64_t high);
void tracer_destroy(Tracer *tracer);
void tracer_begin_block(Tracer *tracer);
void tracer_step(Tracer *tracer, const Trace *step, const Site *shown_site);

static inline RegisterTrails *register_trails(const Tracer *tracer, uint32_t warp, Ref ref)
{
    /* Constants share the first entry, which stays empty. */
    return &tracer->warps[warp]
                .registers[ref && !(ref & 1) ? tracer->register_numbers[ref / sizeof(Mask)] : 0];
}

static inline Trail lane_trail(const RegisterTrails *trails, unsigned lane)
{
    return trails->lanes >> lane & 1 ? trails->of[lane] : 0;
}

static inline void put_trail(RegisterTrails *trails, unsigned lane, Trail trail)
{
    trails->lanes = (trails->lanes & ~lane_bit(lane)) | (trail ? lane_bit(lane) : 0);
    trails->of[lane] = trail;
}

static inline Trail trail_in(const Tracer *tracer, uint32_t warp, Ref ref, unsigned lane)
{
    return lane_trail(register_trails(tracer, warp, ref), lane);
}

static inline void set_trail(Tracer *tracer, uint32_t warp, Ref ref, unsigned lane, Trail trail)
{
    if (ref)
        put_trail(register_trails(tracer, warp, ref), lane, trail);
}

/* lanewise.c */

void trace_lanewise(Tracer *tracer, const Trace *step, Mask lanes);

/* memory.c */

void tracer_access(Tracer *tracer, const Access *access);
/* The offset is as an Access gives it. It is not written, if nothing is known of it. */
TracedByte traced_byte(Tracer *tracer, PtxSpace space, uint32_t warp, uint64_t offset);

/* collectives.c */

void begin_collective(Tracer *tracer, const Trace *step);
void tracer_sync(Tracer *tracer, const Sync *sync);
/* For a piece of an operand of `wgmma`, numbered as an Access's `part` is. */
void trace_product_piece(Tracer *tracer, unsigned part, const TrailByte *bytes);
void tracer_end_step(Tracer *tracer);
