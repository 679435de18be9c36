#include "check/slabs/slabs.h"

#include "base/growth.h"
#include "check/common/shadow.h"
#include "findings/finding.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

typedef struct Slab {
    SlabBlock whole;
    Allocation *allocation;
    bool has_gaps; /* otherwise it only holds the blocks that were marked outside any slab */
    /* In order, and apart. A freed one stays until another takes its bytes. */
    VECTOR(SlabBlock) blocks;
    struct Slab *next; /* a slab comes before the one that it lies in */
} Slab;

_Atomic uint64_t latest_annotation;

static pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;
static Slab *slabs;

static Slab *slab_at(Slab *slab, uint64_t address)
{
    while (slab && (address < slab->whole.start || address >= slab->whole.end))
        slab = slab->next;
    return slab;
}

/* The first that ends after the address, or the count. */
static size_t block_index(const Slab *slab, uint64_t address)
{
    size_t low = 0, high = slab->blocks.count;

    while (low < high) {
        size_t middle = (low + high) / 2;
        if (slab->blocks.items[middle].end > address)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static SlabPlace place_in(const Slab *slab, uint64_t address)
{
    size_t index = block_index(slab, address);
    const SlabBlock *before = index ? &slab->blocks.items[index - 1] : NULL,
                    *after = index < slab->blocks.count ? &slab->blocks.items[index] : NULL;

    if (after && after->start <= address)
        return (SlabPlace){after->freed_at ? PLACE_IN_FREED_BLOCK : PLACE_IN_BLOCK, after->start,
                           after->end, *after};
    const SlabBlock *nearest = before && !before->freed_at ? before
                               : after && !after->freed_at ? after
                                                           : NULL;
    return (SlabPlace){slab->has_gaps ? PLACE_BETWEEN_BLOCKS : PLACE_UNMARKED,
                       before ? before->end : slab->whole.start,
                       after ? after->start : slab->whole.end, nearest ? *nearest : slab->whole,
                       !nearest};
}

SlabPlace slab_place(uint64_t address)
{
    SlabPlace place = {PLACE_UNMARKED, 0, UINT64_MAX};

    pthread_rwlock_rdlock(&lock);
    const Slab *slab = slab_at(slabs, address);
    if (slab) {
        place = place_in(slab, address);
        place.slab_start = slab->whole.start;
        place.slab_end = slab->whole.end;
    }
    for (const Slab *inner = slabs; inner != slab; inner = inner->next) {
        if (inner->whole.end <= address)
            place.start = MAX(place.start, inner->whole.end);
        else
            place.end = MIN(place.end, inner->whole.start);
    }
    pthread_rwlock_unlock(&lock);
    return place;
}

static Slab *open_slab(Allocation *allocation, uint64_t start, uint64_t size, bool has_gaps)
{
    Slab *slab = malloc(sizeof *slab), **link = &slabs;

    if (!slab) {
        checkers_lack_memory();
        return NULL;
    }
    while (!has_gaps && *link)
        link = &(*link)->next;
    *slab = (Slab){{start, start + size, host_stack_here()}, allocation, has_gaps, .next = *link};
    return *link = slab;
}

static void close_slab(Slab **link)
{
    Slab *slab = *link;

    *link = slab->next;
    free(slab->blocks.items);
    free(slab);
}

static void put_block(Slab *slab, SlabBlock block)
{
    size_t first = block_index(slab, block.start), end = first;

    while (end < slab->blocks.count && slab->blocks.items[end].start < block.end)
        end++;
    if (!MAKE_ROOM(slab->blocks)) {
        checkers_lack_memory();
        return;
    }
    memmove(slab->blocks.items + first + 1, slab->blocks.items + end,
            (slab->blocks.count - end) * sizeof block);
    slab->blocks.count += first + 1 - end;
    slab->blocks.items[first] = block;
}

/* Work that has yet to run may still want what it holds. */
static void end_block(const Annotation *annotation, SlabBlock *block)
{
    block->freed_at = host_stack_here();
    if (annotation->is_card_idle)
        ANNOUNCE(recycled, extent_at(annotation->allocation, block->start),
                 block->end - block->start);
}

static SlabBlock *block_from(uint64_t address, Slab **owner)
{
    SlabBlock *freed = NULL;

    for (Slab *slab = slab_at(slabs, address); slab; slab = slab_at(slab->next, address)) {
        size_t index = block_index(slab, address);
        if (index == slab->blocks.count || slab->blocks.items[index].start != address)
            continue;
        *owner = slab;
        if (!slab->blocks.items[index].freed_at)
            return &slab->blocks.items[index];
        freed = &slab->blocks.items[index];
    }
    return freed;
}

static void report_second_free(const SlabBlock *block)
{
    report_finding(&(Finding){
        .kind = KIND_BAD_FREE,
        .message = phrase("gives back a %s-byte block allocated at {allocation} a second time",
                          grouped(block->end - block->start).text),
        .hint = phrase("give each block back to its allocator once"),
        .locations = {{"call", .stack = host_stack_here()},
                      {"allocation", .stack = block->made_at},
                      {"free", .stack = block->freed_at}}});
}

static void change_block(const Annotation *annotation)
{
    Slab *slab = NULL;
    SlabBlock *block = block_from(annotation->address, &slab);

    if (!block)
        return;
    if (annotation->kind == BLOCK_RESIZES && annotation->size)
        put_block(slab, (SlabBlock){block->start, block->start + annotation->size, block->made_at});
    else if (block->freed_at)
        report_second_free(block);
    else
        end_block(annotation, block);
}

static void begin_block(const Annotation *annotation)
{
    Allocation *allocation = annotation->allocation;
    Slab *slab = slab_at(slabs, annotation->address);

    slab = slab ? slab : open_slab(allocation, allocation->address, allocation->size, false);
    if (slab && annotation->size)
        put_block(slab, (SlabBlock){annotation->address, annotation->address + annotation->size,
                                    host_stack_here()});
}

static void empty_slab(const Annotation *annotation)
{
    Slab **link = &slabs;

    while (*link && ((*link)->whole.start != annotation->address || !(*link)->has_gaps))
        link = &(*link)->next;
    if (*link && annotation->kind == SLAB_CLOSES) {
        close_slab(link);
        return;
    }
    for (size_t i = 0; *link && i < (*link)->blocks.count; i++)
        if (!(*link)->blocks.items[i].freed_at)
            end_block(annotation, &(*link)->blocks.items[i]);
}

void slabs_annotate(const Annotation *annotation)
{
    pthread_rwlock_wrlock(&lock);
    latest_annotation = annotation->number;
    if (annotation->kind == SLAB_OPENS)
        open_slab(annotation->allocation, annotation->address, annotation->size, true);
    else if (annotation->kind == SLAB_EMPTIES || annotation->kind == SLAB_CLOSES)
        empty_slab(annotation);
    else if (annotation->kind == BLOCK_BEGINS)
        begin_block(annotation);
    else if (annotation->kind != BLOCK_IS_WRITTEN)
        change_block(annotation);
    pthread_rwlock_unlock(&lock);
}

void slabs_forget(Allocation *allocation)
{
    if (!latest_annotation)
        return;
    pthread_rwlock_wrlock(&lock);
    for (Slab **link = &slabs; *link;) {
        if ((*link)->allocation == allocation)
            close_slab(link);
        else
            link = &(*link)->next;
    }
    pthread_rwlock_unlock(&lock);
}
