/* A trail leads from a value back to the memory that it was made from. Trails share their parts, so
 * they form a graph, in which each node comes after those that it names. */
#pragma once

#include "base/growth.h"

#include <stdint.h>

/* The index of a node. Zero is for a value that no memory went into. */
typedef uint32_t Trail;

/* All but a mix say where each byte of the value came from. */
typedef enum {
    TRAIL_GLOBAL,           /* `bytes` that `site` read at an address */
    TRAIL_UNWRITTEN_SHARED, /* likewise, at an offset */
    TRAIL_UNWRITTEN_LOCAL,
    TRAIL_PAIR,   /* `bytes` of the first, and then the second */
    TRAIL_CHOSEN, /* the first, at an address or by a condition that came from the second */
    TRAIL_MIX,    /* computed from up to three */
} TrailKind;

typedef struct {
    TrailKind kind : 8;
    uint8_t bytes;
    union {
        uint32_t site;
        Trail third;
    };
    union {
        uint64_t address;
        struct {
            Trail first, second;
        };
    };
} TrailNode;

/* The zero value is empty. Once it is full, its trails are not to be trusted. */
typedef struct {
    VECTOR(TrailNode) nodes;
    bool is_full;
} TrailGraph;

/* For all of a process's graphs, and what is kept beside them. */
enum { MOST_TRAIL_MEGABYTES = 2048 };

enum { WIDEST_VALUE = 8 };

/* One byte of a value. */
typedef struct {
    Trail trail;
    uint8_t offset;
} TrailByte;

/* Makes room for one more item within the limit, or else marks the graph as full. */
#define GROW_WITH(graph, vector)                                                                   \
    ((vector).count < (vector).capacity ||                                                         \
     grow_with(graph, (void *)&(vector).items, &(vector).capacity, sizeof *(vector).items))
#define FREE_GROWN(vector) free_grown((vector).items, (vector).capacity * sizeof *(vector).items)
bool grow_with(TrailGraph *graph, void *items, size_t *capacity, size_t size);
void free_grown(void *items, size_t bytes);

Trail trail_leaf(TrailGraph *graph, TrailKind kind, uint64_t address, unsigned bytes,
                 uint32_t site);
Trail trail_mix(TrailGraph *graph, Trail a, Trail b, Trail c);
Trail trail_chosen(TrailGraph *graph, Trail value, Trail chooser);
Trail trail_slice(TrailGraph *graph, Trail trail, unsigned offset, unsigned bytes);
Trail trail_of_bytes(TrailGraph *graph, const TrailByte *bytes, unsigned count);
/* The value of `width` bytes, with some of them replaced. */
Trail trail_splice(TrailGraph *graph, Trail whole, unsigned width, unsigned offset, unsigned bytes,
                   Trail part);

static inline void spread_trail(TrailByte *bytes, Trail trail, unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        bytes[i] = (TrailByte){trail, i};
}

/* Neighbouring bytes at the end of some trail. */
typedef struct {
    TrailKind kind;
    bool has_chosen; /* they only chose what was read or kept */
    uint32_t site;
    uint64_t address, size;
} Reading;

/* On the heap. */
typedef VECTOR(Reading) Readings;

/* Adds the ends of these trails. False if memory runs out. */
bool trails_follow(const TrailGraph *graph, const Trail *trails, size_t count, Readings *readings);
/* For each node, whether it leads to any of these global bytes. The caller frees it. */
bool *trails_leading_to(const TrailGraph *graph, uint64_t address, uint64_t size);
