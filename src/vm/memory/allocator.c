#include "vm/memory/allocator.h"

#include "base/address_space.h"
#include "base/protection.h"
#include "vm/memory/registered.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>

enum {
    KIB = 1024,
    MIB = 1024 * KIB,
    LARGEST_ZONE_SHIFT = 39,
    SMALLEST_ZONE_SHIFT = 26,
    RED_ZONE = 16 * KIB,
    HEAP_RED_ZONE = 16,
    ALIGNMENT = 512,
    QUARANTINE_SPANS = 4096,
    QUARANTINE_SHIFT = 32,
};

typedef struct {
    Span *oldest, *newest;
    size_t count;
} Queue;

typedef struct {
    uint64_t start, next, opened, end;
    int64_t data_offset;
    bool mirrored; /* its bytes are at their addresses too */
    Queue quarantine[LARGEST_ZONE_SHIFT + 1];
    Span *slab[GRANULE_SHIFT];
    size_t slab_used[GRANULE_SHIFT];
    uint64_t next_packed; /* a multiple of the granule when there is none */
} Zone;

MemoryMap memory_map;

static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static Zone device_zone, host_zone;
static Queue live;
static uint64_t serial;
static void (*on_free)(Allocation *);
static void (*on_unprotected)(void);
static Queue unregistered; /* kept, since a faulty kernel may still look at one */

static void *reserve(uint64_t size, int protection)
{
    void *start = mmap(NULL, size, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

    if (start == MAP_FAILED)
        return NULL;
    madvise(start, size, MADV_DONTDUMP);
    return start;
}

/* In order: device addresses, the host's zone, and the bytes behind each of those.
 * Pages are opened as they are handed out, for hosts that refuse to overcommit. */
static bool reserve_zones(void)
{
    for (int shift = LARGEST_ZONE_SHIFT; !memory_map.size && shift >= SMALLEST_ZONE_SHIFT;
         shift--) {
        uint64_t zone = UINT64_C(1) << shift, slack = UINT64_C(2) * MIB;
        /* The checkers and the program need the other half. */
        if (shift > SMALLEST_ZONE_SHIFT && 4 * zone > address_space_limit() / 2)
            continue;
        uint64_t table_bytes = (2 * zone >> GRANULE_SHIFT) * sizeof(Span *);
        Span **table = reserve(table_bytes, PROT_READ | PROT_WRITE);
        uint8_t *range = table ? reserve(4 * zone + slack, PROT_NONE) : NULL;
        if (!range) {
            if (table)
                munmap((void *)table, table_bytes);
            continue;
        }
        uint64_t start = ROUND_UP((uint64_t)range, slack);
        device_zone =
            (Zone){start, start, start, .end = start + zone, .data_offset = (int64_t)(2 * zone)};
        host_zone = (Zone){start + zone,
                           start + zone,
                           start + zone,
                           .end = start + 2 * zone,
                           .data_offset = host_zone.mirrored ? (int64_t)(2 * zone) : 0,
                           .mirrored = host_zone.mirrored};
        memory_map = (MemoryMap){start, 2 * zone, table};
    }
    return memory_map.size;
}

static void enqueue(Queue *queue, Span *span)
{
    span->next = NULL;
    span->previous = queue->newest;
    *(queue->newest ? &queue->newest->next : &queue->oldest) = span;
    queue->newest = span;
    queue->count++;
}

static Span *dequeue(Queue *queue, Span *span)
{
    *(span->previous ? &span->previous->next : &queue->oldest) = span->next;
    *(span->next ? &span->next->previous : &queue->newest) = span->previous;
    queue->count--;
    return span;
}

static bool open_pages(const Zone *zone, uint64_t start, uint64_t size)
{
    void *data = (void *)(start + zone->data_offset);
    int sharing = MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED;

    if (!zone->mirrored)
        return mprotect(data, size, PROT_READ | PROT_WRITE) == 0;
    return mmap(data, size, PROT_READ | PROT_WRITE, sharing, -1, 0) != MAP_FAILED &&
           map_again((void *)start, size, data);
}

/* In steps that double, since each may cost the process two mappings. */
static bool open_up_to(Zone *zone, uint64_t end)
{
    uint64_t doubled = MIN(2 * zone->opened - zone->start, zone->end);

    if (end <= zone->opened)
        return true;
    if (doubled > end && open_pages(zone, zone->opened, doubled - zone->opened))
        end = doubled;
    else if (!open_pages(zone, zone->opened, end - zone->opened))
        return false;
    zone->opened = end;
    return true;
}

/* Zero if there is no room. */
static uint64_t take_addresses(Zone *zone, uint64_t size)
{
    if (size > zone->end - zone->next || !open_up_to(zone, zone->next + size))
        return 0;
    zone->next += size;
    return zone->next - size;
}

static Span *new_span(Zone *zone, unsigned shift)
{
    uint64_t size = UINT64_C(1) << shift;
    Span *span = malloc(sizeof *span);
    uint64_t start = span ? take_addresses(zone, size) : 0;

    if (!start) {
        free(span);
        return NULL;
    }
    *span = (Span){.start = start, .shift = shift};
    for (uint64_t at = 0; at < size >> GRANULE_SHIFT; at++)
        memory_map.granules[((span->start - memory_map.start) >> GRANULE_SHIFT) + at] = span;
    return span;
}

static Span *new_cell(Zone *zone, unsigned shift)
{
    size_t per_slab = (size_t)1 << (GRANULE_SHIFT - shift);

    if (!zone->slab[shift] || zone->slab_used[shift] == per_slab) {
        Span *cells = calloc(per_slab, sizeof *cells);
        Span *slab = cells ? new_span(zone, GRANULE_SHIFT) : NULL;
        if (!slab) {
            free(cells);
            return NULL;
        }
        slab->cell_shift = shift;
        slab->cells = cells;
        zone->slab[shift] = slab;
        zone->slab_used[shift] = 0;
    }
    size_t index = zone->slab_used[shift]++;
    Span *cell = &zone->slab[shift]->cells[index];
    *cell = (Span){.start = zone->slab[shift]->start + (index << shift), .shift = shift};
    return cell;
}

/* Where the host has a view of its own, it loses it while the span is free. Half of the edges are
 * left for the pages that work is using. */
static void deny_to_host(const Zone *zone, const Span *span, int denied)
{
    if (zone->mirrored && !deny_pages(span->start, span->start + (UINT64_C(1) << span->shift),
                                      denied, MOST_PROTECTION_EDGES / 2))
        on_unprotected();
}

/* A freed span waits as long as it can, so that a late use of it is recognised. */
static Span *take_span(Zone *zone, unsigned shift)
{
    Queue *freed = &zone->quarantine[shift];
    size_t patience = MIN((UINT64_C(1) << QUARANTINE_SHIFT >> shift) + 1, QUARANTINE_SPANS);
    Span *span = freed->count > patience ? NULL
                 : shift < GRANULE_SHIFT ? new_cell(zone, shift)
                                         : new_span(zone, shift);

    if (span || !freed->count)
        return span;
    deny_to_host(zone, freed->oldest, 0);
    return dequeue(freed, freed->oldest);
}

static Allocation *occupy(Span *span, const Allocation *request)
{
    free(span->allocation.pages);
    span->allocation = *request;
    span->allocation.usable = request->size;
    span->allocation.serial = ++serial;
    enqueue(&live, span);
    return &span->allocation;
}

/* A tiny buffer that the host never sees need not cost a page. */
static uint8_t *packed_bytes(Zone *zone, Span *span)
{
    if (!span->packed && zone->next_packed % (1 << GRANULE_SHIFT) == 0) {
        uint64_t slab = take_addresses(zone, 1 << GRANULE_SHIFT);
        if (!slab)
            return NULL;
        zone->next_packed = slab + zone->data_offset;
    }
    if (!span->packed) {
        span->packed = (uint8_t *)zone->next_packed;
        zone->next_packed += ALIGNMENT;
    }
    return span->packed;
}

static Allocation *allocate(Allocation request)
{
    Zone *zone = host_can_use(&request) ? &host_zone : &device_zone;
    bool on_heap = request.kind == MEMORY_HEAP;
    bool is_large = !on_heap && request.size > LARGE_ALIGNMENT / 2;
    /* Varying the start keeps equal buffers from fighting over the same sets of the CPU's cache. */
    uint64_t skew = serial % 8 * ALIGNMENT;
    uint64_t before = on_heap ? HEAP_RED_ZONE : is_large ? LARGE_ALIGNMENT : RED_ZONE + skew;
    uint64_t after = (on_heap ? HEAP_RED_ZONE : RED_ZONE) + request.size / 4;
    unsigned shift = 64 - __builtin_clzll(before + request.size + after - 1);
    Span *span = shift <= LARGEST_ZONE_SHIFT ? take_span(zone, shift) : NULL;

    if (!span)
        return NULL;
    request.span_start = span->start;
    request.span_end = span->start + (UINT64_C(1) << shift);
    request.address = (span->start + before) & (is_large ? -(uint64_t)LARGE_ALIGNMENT : UINT64_MAX);
    request.data = zone == &device_zone && !on_heap && request.size <= ALIGNMENT
                       ? packed_bytes(zone, span)
                       : NULL;
    if (!request.data)
        request.data = (uint8_t *)(request.address + zone->data_offset +
                                   (is_large && zone == &device_zone ? skew : 0));
    /* Huge pages halve the time to fill a buffer, but would make a sparse giant one dear. */
    if (request.size >= UINT64_C(4) * MIB && request.size <= UINT64_C(256) * MIB)
        madvise((void *)(span->start + zone->data_offset), UINT64_C(1) << shift, MADV_HUGEPAGE);
    return occupy(span, &request);
}

Allocation *memory_allocate(const Allocation *request)
{
    if (request->size == 0 || request->size >> LARGEST_ZONE_SHIFT)
        return NULL;
    pthread_mutex_lock(&lock);
    Allocation *allocation = reserve_zones() ? allocate(*request) : NULL;
    pthread_mutex_unlock(&lock);
    return allocation;
}

static Allocation *reserve_pages(Allocation request, uint64_t alignment)
{
    unsigned shift = 64 - __builtin_clzll(2 * alignment + request.size + RED_ZONE - 1);

    request.pages = calloc(request.size >> PAGE_SHIFT, sizeof(Page));
    Span *span =
        request.pages && shift <= LARGEST_ZONE_SHIFT ? take_span(&device_zone, shift) : NULL;
    if (!span) {
        free(request.pages);
        return NULL;
    }
    request.span_start = span->start;
    request.span_end = span->start + (UINT64_C(1) << shift);
    request.address = ROUND_UP(span->start + RED_ZONE, alignment);
    request.data = (uint8_t *)(request.address + device_zone.data_offset);
    return occupy(span, &request);
}

Allocation *memory_reserve(const Allocation *request, uint64_t alignment)
{
    if ((request->size | alignment) >> LARGEST_ZONE_SHIFT)
        return NULL;
    return WITH_LOCK(&lock, reserve_zones() ? reserve_pages(*request, alignment) : NULL);
}

bool memory_overlay(Allocation *allocation, uint64_t offset, size_t size, void *shared)
{
    Span *span = (Span *)allocation;
    uint8_t *start =
        allocation->pages ? allocation->data : (uint8_t *)(span->start + device_zone.data_offset);

    if (!map_again(start + offset, size, shared))
        return false;
    if (allocation->data == span->packed)
        memset(span->packed, 0, ALIGNMENT);
    allocation->data = start;
    return span->is_overlaid = true;
}

static Allocation *add_registered(Allocation request)
{
    Span *span =
        unregistered.count ? dequeue(&unregistered, unregistered.oldest) : calloc(1, sizeof *span);

    if (!span)
        return NULL;
    request.data = (uint8_t *)request.address;
    request.span_start = request.address;
    request.span_end = request.address + request.size;
    if (registered_add(occupy(span, &request)))
        return &span->allocation;
    span->allocation.usable = 0;
    enqueue(&unregistered, dequeue(&live, span));
    return NULL;
}

Allocation *memory_register(const Allocation *request)
{
    pthread_mutex_lock(&lock);
    Allocation *allocation = memory_find(request->address) ? NULL : add_registered(*request);
    pthread_mutex_unlock(&lock);
    return allocation;
}

static void retire(Span *span)
{
    Zone *zone = host_can_use(&span->allocation) ? &host_zone : &device_zone;
    void *bytes = (void *)(span->start + zone->data_offset);

    if (span->allocation.kind == MEMORY_REGISTERED) {
        registered_remove(&span->allocation);
        enqueue(&unregistered, span);
        return;
    }
    if (span->is_overlaid)
        span->is_overlaid = !map_again(bytes, (size_t)1 << span->shift, NULL);
    else if (span->allocation.data == span->packed)
        memset(span->packed, 0, ALIGNMENT);
    else if (span->shift < GRANULE_SHIFT)
        memset(bytes, 0, (size_t)1 << span->shift);
    else
        madvise(bytes, (size_t)1 << span->shift, zone->mirrored ? MADV_REMOVE : MADV_DONTNEED);
    deny_to_host(zone, span, PROT_READ | PROT_WRITE);
    enqueue(&zone->quarantine[span->shift], span);
}

bool memory_free(Allocation *allocation, const HostStack *freed_at)
{
    pthread_mutex_lock(&lock);
    bool was_live = allocation->usable;
    if (was_live) {
        if (on_free)
            on_free(allocation);
        allocation->usable = 0;
        allocation->freed_at = freed_at;
        retire(dequeue(&live, (Span *)allocation));
    }
    pthread_mutex_unlock(&lock);
    return was_live;
}

bool memory_revive(Allocation *allocation, uint64_t serial_then)
{
    Span *span = (Span *)allocation;

    pthread_mutex_lock(&lock);
    bool is_there = allocation->serial == serial_then && !allocation->usable;
    if (is_there) {
        dequeue(&device_zone.quarantine[span->shift], span);
        allocation->usable = allocation->size;
    }
    pthread_mutex_unlock(&lock);
    return is_there;
}

void memory_retire(Allocation *revived)
{
    pthread_mutex_lock(&lock);
    revived->usable = 0;
    retire((Span *)revived);
    pthread_mutex_unlock(&lock);
}

void memory_each(void (*visit)(void *context, Allocation *allocation), void *context)
{
    pthread_mutex_lock(&lock);
    for (Span *span = live.oldest, *next; span; span = next) {
        next = span->next;
        visit(context, &span->allocation);
    }
    pthread_mutex_unlock(&lock);
}

void memory_mirror_host_zone(void (*when_unprotected)(void))
{
    on_unprotected = when_unprotected;
    host_zone.mirrored = true;
}

void memory_on_free(void (*release)(Allocation *allocation))
{
    on_free = release;
}
