/* The pages of a range of addresses that the program has reserved, and maps memory into itself. */
#pragma once

#include "base/host_stack.h"

#include <stdbool.h>
#include <stdint.h>

enum { PAGE_SHIFT = 21 };

typedef struct {
    uint64_t readers, writers; /* a bit for each device */
    uint32_t first, end;       /* of the pages around it that have the same; zeros if none reads */
    void *mapping;             /* the driver's; null for none */
    const HostStack *mapped_at, *unmapped_at;
} Page;

/* Offsets in an allocation, from `low` and before `high`. */
typedef struct {
    uint64_t low, high;
} Part;

static inline bool page_allows(const Page *page, uint64_t devices, bool writes)
{
    return (writes ? page->writers : page->readers) & devices;
}

/* What has the same rights as the byte at this offset, or at least its own page. */
static inline Part run_around(const Page *pages, uint64_t offset)
{
    const Page *page = &pages[offset >> PAGE_SHIFT];
    uint64_t own = offset >> PAGE_SHIFT, first = page->first, end = page->end;

    return first <= own && own < end ? (Part){first << PAGE_SHIFT, end << PAGE_SHIFT}
                                     : (Part){own << PAGE_SHIFT, (own + 1) << PAGE_SHIFT};
}

/* The first offset of the part that none of these devices may use; or else its end. */
static inline uint64_t first_denied(const Page *pages, Part part, uint64_t devices, bool writes)
{
    while (pages && part.low < part.high &&
           page_allows(&pages[part.low >> PAGE_SHIFT], devices, writes))
        part.low = run_around(pages, part.low).high;
    return pages && part.low < part.high ? part.low : part.high;
}
