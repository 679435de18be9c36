/* The race checker's shadow memory. A line stands for 128 bytes. It starts as a few rows, each an
 * access by evenly spaced lanes; once those will not do, it has cells for each of its words. */
#pragma once

#include "check/common/ranges.h"
#include "check/races/record.h"

#include <stdatomic.h>

enum { LINE_BYTES = 128, LINE_WORDS = LINE_BYTES / WORD_BYTES, NEAR_ROWS = 2, MOST_ROWS = 12 };

/* Only weak accesses are rows. */
typedef struct {
    ThreadKey warp;
    uint32_t tick;
    Mask lanes; /* those in this line */
    uint16_t number;
    int16_t start;  /* where lane 0 would be, from the start of the line */
    uint8_t stride; /* at least `bytes`, or zero for reads of one place */
    uint8_t bytes;
    bool writes;
    bool is_peek : 1, is_unchanged : 1;
} Row;

/* A word's reads are in two cells, and so are its writes. */
typedef enum { SIDE_READS, SIDE_WRITES, SIDE_COUNT } Side;

typedef struct {
    _Alignas(64) _Atomic bool is_locked;
    _Atomic bool has_cells;
    uint8_t row_count;
    _Atomic uint32_t generation; /* it is empty unless this is its shadow's */
    union {
        struct {
            Row *far_rows;
            Row near_rows[NEAR_ROWS];
        };
        struct {
            Cell *cells[SIDE_COUNT][2]; /* each for all the words; null while they are all empty */
            struct Flag *flags;
            /* Words at which one more weak read, or atomic, could neither race nor add anything.
             * They are read without the lock. */
            _Atomic Mask saturated[SIDE_COUNT];
        };
    };
} Line;

_Static_assert(sizeof(Line) == 64, "a line's shadow is one of the host's cache lines");

/* The lines of an allocation, for one launch; or those of a block's shared memory. */
typedef struct Shadow {
    _Atomic uint64_t user; /* the serial of the launch that has it, or zero */
    uint32_t generation;
    _Atomic bool has_saturated;
    size_t line_count;
    struct Shadow *_Atomic spare; /* for another launch that runs at the same time */
    struct Shadow *next_in_use;
    Line lines[];
} Shadow;

/* For shadow_free(). Null if memory runs out. */
Shadow *shadow_create(uint64_t bytes);
void shadow_empty(Shadow *shadow);

/* A launch's shadows. Any thread may ask. Null if memory runs out. */
Shadow *shadow_borrow(Allocation *allocation, uint64_t launch, Shadow *_Atomic *in_use);
void shadows_give_back(Shadow *in_use);
void shadows_release(Allocation *allocation);

/* The lines that one access holds against other threads. */
typedef struct {
    unsigned count;
    Line *lines[WARP_SIZE];
} HeldLines;

/* For a scattered access, so that its cache misses overlap. */
void lines_prefetch(const Shadow *shadow, const Access *access);
void lines_lock(HeldLines *held, Shadow *shadow, const Access *access, const Ranges *ranges,
                Mask lanes);
void lines_unlock(HeldLines *held);

/* By its first two lanes: whether each is likely to have a line of its own. */
static inline bool is_scattered(const Access *access)
{
    Mask others = access->active & (access->active - 1);

    return others &&
           (access->offsets[first_lane(others)] ^ access->offsets[first_lane(access->active)]) >=
               2 * LINE_BYTES &&
           !access->contiguous;
}

/* Where an access's offsets count from. Lines are aligned as the card's cache lines are. */
static inline uint64_t shadow_base(const Access *access)
{
    return access->base + (access->allocation ? access->allocation->address % LINE_BYTES : 0);
}

static inline Line *line_at(Shadow *shadow, uint64_t offset)
{
    Line *line = &shadow->lines[offset / LINE_BYTES];

    if (line->generation != shadow->generation) {
        atomic_store_explicit(&line->has_cells, false, memory_order_relaxed);
        line->row_count = 0;
        line->far_rows = NULL;
        atomic_store_explicit(&line->generation, shadow->generation, memory_order_release);
    }
    return line;
}
