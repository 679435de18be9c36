#include "driver/memory/mapping.h"

#include "driver/memory/allocation.h"
#include "driver/memory/host_fault.h"
#include "driver/memory/physical.h"
#include "driver/streams/stream.h"
#include "findings/failure.h"

#include <stdlib.h>

typedef struct {
    Physical *physical;
    size_t first, end; /* pages */
} Mapping;

/* Whole pages of one reservation. */
typedef struct {
    Allocation *reservation;
    size_t first, end;
} Pages;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* of every change to pages */

#define FOR_PAGES(page, range)                                                                     \
    for (Page *page = (range).reservation->pages + (range).first;                                  \
         (page) < (range).reservation->pages + (range).end; (page)++)

static size_t page_count(const Allocation *reservation)
{
    return reservation->size >> PAGE_SHIFT;
}

static Extent start_of(Pages range)
{
    return (Extent){range.reservation, range.first << PAGE_SHIFT};
}

static size_t bytes_in(Pages range)
{
    return (range.end - range.first) << PAGE_SHIFT;
}

/* An address that is asked for is only a hint, and is not taken. */
CUresult cuMemAddressReserve(CUdeviceptr *address, size_t size, size_t alignment, CUdeviceptr hint,
                             unsigned long long flags)
{
    TRY(check_ready());
    REQUIRE(address && size && !flags && !(alignment & (alignment - 1)));
    TRY(check_granularity("size", size));
    TRY(check_granularity("address", hint));
    watch_host_faults();
    Allocation *reservation = memory_reserve(
        &(Allocation){.size = size, .kind = MEMORY_RESERVED, .made_at = host_stack_here()},
        MAX(alignment, GRANULARITY));
    if (!reservation) {
        tell_of_shortage();
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    *address = reservation->address;
    return CUDA_SUCCESS;
}

static CUresult find_pages(CUdeviceptr address, size_t size, Pages *range)
{
    Allocation *reservation = memory_find(address);

    TRY(check_ready());
    REQUIRE(size);
    if (!reservation || !reservation->pages || !allocation_holds(reservation, address, size))
        return refuse_mapping(phrase("its range does not lie inside one that is reserved"),
                              "reserve all of it with cuMemAddressReserve first");
    TRY(check_granularity("address", address));
    TRY(check_granularity("size", size));
    size_t first = (address - reservation->address) >> PAGE_SHIFT;
    *range = (Pages){reservation, first, first + (size >> PAGE_SHIFT)};
    return CUDA_SUCCESS;
}

static size_t count_mapped(Pages range)
{
    size_t count = 0;

    FOR_PAGES(page, range)
    count += page->mapping != NULL;
    return count;
}

static bool cuts_a_mapping(Pages range)
{
    const Mapping *low = range.reservation->pages[range.first].mapping,
                  *high = range.reservation->pages[range.end - 1].mapping;

    return (low && low->first != range.first) || (high && high->end != range.end);
}

static bool have_same_rights(const Page *a, const Page *b)
{
    return a->readers == b->readers && a->writers == b->writers;
}

/* After the rights of these pages have changed. */
static void find_runs(Pages changed)
{
    Page *pages = changed.reservation->pages;
    size_t at = changed.first && pages[changed.first - 1].readers ? pages[changed.first - 1].first
                                                                  : changed.first;

    for (size_t end; at <= changed.end && at < page_count(changed.reservation); at = end) {
        for (end = at + 1; pages[at].readers && end < page_count(changed.reservation) &&
                           have_same_rights(&pages[at], &pages[end]);)
            end++;
        for (Page *page = pages + at; page < pages + end; page++) {
            page->first = page->readers ? at : 0;
            page->end = page->readers ? end : 0;
        }
    }
}

static CUresult map(Pages range, Physical *physical, const HostStack *at)
{
    const Segment *segment = physical->segment;

    if (count_mapped(range))
        return refuse_mapping(phrase("part of its range is mapped already"),
                              "unmap that first, or map at the next free offset");
    if (bytes_in(range) != segment->header->size)
        return CUDA_ERROR_NOT_SUPPORTED;
    Mapping *mapping = malloc(sizeof *mapping);
    if (!mapping || !memory_overlay(range.reservation, start_of(range).offset, bytes_in(range),
                                    segment->bytes)) {
        free(mapping);
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    *mapping = (Mapping){physical, range.first, range.end};
    FOR_PAGES(page, range)
    *page = (Page){.mapping = mapping, .mapped_at = at};
    ANNOUNCE(shared, start_of(range), bytes_in(range), segment->shadow, false);
    if (physical->mappings > 1)
        count_unchecked("mappings of memory that has another address too, between which no race "
                        "was looked for");
    return CUDA_SUCCESS;
}

CUresult cuMemMap(CUdeviceptr address, size_t size, size_t offset,
                  CUmemGenericAllocationHandle handle, unsigned long long flags)
{
    const HostStack *here = host_stack_here();
    Physical *physical;
    Pages range;

    REQUIRE(!flags);
    TRY(find_pages(address, size, &range));
    TRY(physical_hold(handle, &physical));
    CUresult result =
        offset ? CUDA_ERROR_NOT_SUPPORTED : WITH_LOCK(&lock, map(range, physical, here));
    if (result != CUDA_SUCCESS)
        physical_let_go(physical);
    return result;
}

static CUresult unmap(Pages range, const HostStack *at)
{
    if (cuts_a_mapping(range))
        return refuse_mapping(phrase("its range ends inside a mapping"),
                              "unmap each mapping whole, with the size that it was mapped with");
    FOR_PAGES(page, range)
    {
        Mapping *mapping = page->mapping;
        if (!mapping)
            continue;
        *page = (Page){.mapped_at = page->mapped_at, .unmapped_at = at};
        if (page + 1 == range.reservation->pages + mapping->end) {
            physical_let_go(mapping->physical);
            free(mapping);
        }
    }
    find_runs(range);
    memory_overlay(range.reservation, start_of(range).offset, bytes_in(range), NULL);
    ANNOUNCE(shared, start_of(range), bytes_in(range), NULL, false);
    return CUDA_SUCCESS;
}

/* Like a free, it waits for the cards that may use the memory. */
static void await_users(Pages range)
{
    uint64_t users = 0;
    Context *context;

    FOR_PAGES(page, range)
    users |= page->readers;
    if (context_current(&context) == CUDA_SUCCESS)
        streams_synchronize(context);
    for (int device = 0; device < machine.device_count; device++)
        if (users >> device & 1 && context_primary(device)->active)
            streams_synchronize(context_primary(device));
}

CUresult cuMemUnmap(CUdeviceptr address, size_t size)
{
    const HostStack *here = host_stack_here();
    Pages range;

    TRY(find_pages(address, size, &range));
    await_users(range);
    return WITH_LOCK(&lock, unmap(range, here));
}

static CUresult free_reservation(Pages range, const HostStack *at)
{
    if (range.first || range.end != page_count(range.reservation))
        return refuse_mapping(phrase("its range is only part of a reservation"),
                              "give the address and the size that were reserved");
    if (count_mapped(range))
        return refuse_mapping(phrase("memory is still mapped in its range"),
                              "call cuMemUnmap first");
    REQUIRE(memory_free(range.reservation, at));
    return CUDA_SUCCESS;
}

CUresult cuMemAddressFree(CUdeviceptr address, size_t size)
{
    const HostStack *here = host_stack_here();
    Pages range;

    TRY(find_pages(address, size, &range));
    return WITH_LOCK(&lock, free_reservation(range, here));
}

static CUresult check_user(const CUmemLocation *location)
{
    REQUIRE(location && location->type == CU_MEM_LOCATION_TYPE_DEVICE);
    return check_device(location->id, location);
}

static CUresult set_access(Pages range, const CUmemAccessDesc *grants, size_t count)
{
    if (count_mapped(range) != range.end - range.first || cuts_a_mapping(range))
        return refuse_mapping(phrase("its range is not made of whole mappings"),
                              "call cuMemMap first, and give the range that was mapped");
    for (const CUmemAccessDesc *grant = grants; grant < grants + count; grant++) {
        uint64_t device = UINT64_C(1) << grant->location.id;
        FOR_PAGES(page, range)
        {
            page->readers = (page->readers & ~device) | (grant->flags ? device : 0);
            page->writers = (page->writers & ~device) |
                            (grant->flags == CU_MEM_ACCESS_FLAGS_PROT_READWRITE ? device : 0);
        }
    }
    find_runs(range);
    return CUDA_SUCCESS;
}

CUresult cuMemSetAccess(CUdeviceptr address, size_t size, const CUmemAccessDesc *grants,
                        size_t count)
{
    Pages range;

    REQUIRE(grants && count);
    TRY(find_pages(address, size, &range));
    for (size_t i = 0; i < count; i++) {
        TRY(check_user(&grants[i].location));
        REQUIRE(grants[i].flags <= CU_MEM_ACCESS_FLAGS_PROT_READ ||
                grants[i].flags == CU_MEM_ACCESS_FLAGS_PROT_READWRITE);
    }
    return WITH_LOCK(&lock, set_access(range, grants, count));
}

static const Page *mapped_page(uint64_t address)
{
    const Allocation *reservation = allocation_at(address);
    const Page *page = reservation ? page_at(reservation, address) : NULL;

    return page && page->mapping ? page : NULL;
}

CUresult cuMemGetAccess(unsigned long long *flags, const CUmemLocation *location,
                        CUdeviceptr address)
{
    const Page *page = mapped_page(address);

    TRY(check_user(location));
    REQUIRE(flags && page);
    *flags = page->writers >> location->id & 1   ? CU_MEM_ACCESS_FLAGS_PROT_READWRITE
             : page->readers >> location->id & 1 ? CU_MEM_ACCESS_FLAGS_PROT_READ
                                                 : CU_MEM_ACCESS_FLAGS_PROT_NONE;
    return CUDA_SUCCESS;
}

static CUresult retain(CUmemGenericAllocationHandle *handle, uint64_t address)
{
    const Page *page = mapped_page(address);

    REQUIRE(handle && page);
    return physical_retain(((Mapping *)page->mapping)->physical, handle);
}

CUresult cuMemRetainAllocationHandle(CUmemGenericAllocationHandle *handle, void *address)
{
    TRY(check_ready());
    return WITH_LOCK(&lock, retain(handle, (uint64_t)address));
}

bool mapping_at(const Allocation *reservation, uint64_t address, Allocation *described,
                CUmemAllocationHandleType *handle_types)
{
    pthread_mutex_lock(&lock);
    const Page *page = page_at(reservation, address);
    const Mapping *mapping = page->mapping;
    if (mapping) {
        const SegmentHeader *header = mapping->physical->segment->header;
        *described = (Allocation){reservation->address + (mapping->first << PAGE_SHIFT),
                                  header->size, .kind = MEMORY_RESERVED,
                                  .device = mapping->physical->device, .serial = header->id};
        *handle_types = header->physical.requestedHandleTypes;
    }
    pthread_mutex_unlock(&lock);
    return mapping;
}
