/* The memory of all the virtual cards. Safe to call from any thread.
 *
 * Device addresses lie in a range that the host cannot touch; their bytes lie in a second one.
 * Pages cost nothing until they are written. */
#pragma once

#include "events/kernel.h"

enum { GRANULE_SHIFT = 16 };

/* A range of addresses that holds one allocation between red zones, or a row of smaller spans. */
typedef struct Span {
    Allocation allocation;
    uint64_t start;
    unsigned shift;
    unsigned cell_shift;
    struct Span *cells;
    uint8_t *packed;              /* where it keeps the bytes of a tiny allocation */
    bool is_overlaid;             /* its bytes are shared ones */
    struct Span *next, *previous; /* among the live, or in quarantine */
} Span;

typedef struct {
    uint64_t start, size;
    Span **granules;
} MemoryMap;

extern MemoryMap memory_map;

/* Takes the size, kind and description from `request`. Null if there is no room. The bytes are
 * zero, and aligned to 512 (to 16 on the heap, and large ones to LARGE_ALIGNMENT). */
Allocation *memory_allocate(const Allocation *request);
/* Addresses with `pages`, none of them mapped. The size is a multiple of a page, and the alignment
 * is a power of two that is at least a page. */
Allocation *memory_reserve(const Allocation *request, uint64_t alignment);
/* Puts a shared mapping's pages, or for null fresh ones, behind part of a reservation or all of
 * some other device memory, whose `data` then moves. */
bool memory_overlay(Allocation *allocation, uint64_t offset, size_t size, void *shared);
/* Makes the host's own bytes, at `request->address`, usable by kernels. Null if any already are. */
Allocation *memory_register(const Allocation *request);
/* False if it has been freed already. */
bool memory_free(Allocation *allocation, const HostStack *freed_at);
/* Makes freed memory that the host cannot use usable for a while, as zeros. False if its addresses
 * have been given out again. Nobody is told of either. */
bool memory_revive(Allocation *allocation, uint64_t serial);
void memory_retire(Allocation *revived);

/* Visits the live allocations, oldest first. The visitor may free the one that it is given. */
void memory_each(void (*visit)(void *context, Allocation *allocation), void *context);
/* Sets the function that is told of each allocation just before it is freed. */
void memory_on_free(void (*release)(Allocation *allocation));
/* Gives pinned and managed memory a second mapping as its `data`, so that the host's view can be
 * protected while kernels use it. Call it before the first allocation. Freed memory is protected
 * too, or else the function is called. */
void memory_mirror_host_zone(void (*when_unprotected)(void));

Allocation *memory_find_registered(uint64_t address);
bool memory_has_registered(void);

/* Whether the address is in the range that memory_allocate() hands out. */
static inline bool memory_is_ours(uint64_t address)
{
    return address - memory_map.start < memory_map.size;
}

/* The allocation, live or freed, that an address lies in or near. Null if there is none. */
static inline Allocation *memory_find(uint64_t address)
{
    uint64_t offset = address - memory_map.start;

    if (UNLIKELY(offset >= memory_map.size))
        return memory_find_registered(address);
    Span *span = memory_map.granules[offset >> GRANULE_SHIFT];
    if (UNLIKELY(span && span->cells))
        span = &span->cells[(address - span->start) >> span->cell_shift];
    return span && span->allocation.serial ? &span->allocation : NULL;
}

static inline uint8_t *allocation_bytes(const Allocation *allocation, uint64_t address)
{
    return allocation->data + (address - allocation->address);
}
