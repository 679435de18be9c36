/* Catching the host as it touches memory that unfinished work uses. Large work protects only the
 * pages that it covers in full, since a system call on a neighbouring part of the buffer would fail
 * where it should fault. */
#include "check/streams/history.h"

#include <sys/mman.h>
#include <unistd.h>

typedef struct {
    uint64_t start, end;
} Pages;

bool record_has(const AccessRecord *record, uint64_t offset)
{
    return offset >= record->low && offset < record->high &&
           (!record->bits || record->bits[offset / 8] >> offset % 8 & 1);
}

static bool is_small(const AccessRecord *record)
{
    return record->high - record->low < 2 * (uint64_t)getpagesize();
}

bool guard_may_hinder(const AccessRecord *record, uint64_t low, uint64_t high)
{
    uint64_t spill = is_small(record) ? (uint64_t)getpagesize() : 0;

    return record->guarded && low < record->high + spill && record->low < high + spill;
}

static bool covers(const AccessRecord *record, uint64_t low, uint64_t high)
{
    if (is_small(record))
        return low < record->high && record->low < high;
    if (low < record->low || high > record->high)
        return false;
    for (uint64_t at = low; record->bits && at < high; at += at + 8 <= high ? 8 : 1)
        if (at + 8 <= high ? record->bits[at / 8] != UINT8_MAX : !record_has(record, at))
            return false;
    return true;
}

static int protection_of(const Allocation *allocation, const AccessRecord *records, uint64_t page,
                         uint64_t size)
{
    uint64_t low = MAX(page, allocation->address) - allocation->address;
    uint64_t high = MIN(page + size - allocation->address, allocation->size);
    int protection = PROT_READ | PROT_WRITE;

    for (const AccessRecord *record = records; record; record = record->next)
        if (record->guarded && covers(record, low, high))
            protection &= record->kind == ACCESS_LOAD ? PROT_READ : PROT_NONE;
    return protection;
}

/* A registered range shares its first and last pages with the program's other data. */
static Pages pages_of(const Allocation *allocation)
{
    uint64_t size = (uint64_t)getpagesize(), end = allocation->address + allocation->size;

    if (allocation->kind == MEMORY_REGISTERED)
        return (Pages){ROUND_UP(allocation->address, size), end / size * size};
    return (Pages){allocation->address / size * size, ROUND_UP(end, size)};
}

bool can_guard(const Allocation *allocation)
{
    if (allocation->kind == MEMORY_REGISTERED)
        return !allocation->keeps_protection;
    return host_can_use(allocation) && (uint64_t)allocation->data != allocation->address;
}

bool can_guard_at(const Allocation *allocation, uint64_t address)
{
    Pages pages = pages_of(allocation);

    return can_guard(allocation) && address >= pages.start && address < pages.end;
}

bool guard_pages(const Allocation *allocation, const AccessRecord *records, uint64_t low,
                 uint64_t high)
{
    Pages pages = pages_of(allocation);
    uint64_t size = (uint64_t)getpagesize(), end = MIN(allocation->address + high, pages.end);
    bool done = true;

    for (uint64_t start = MAX((allocation->address + low) / size * size, pages.start), next;
         start < end; start = next) {
        int protection = protection_of(allocation, records, start, size);
        for (next = start + size;
             next < end && protection_of(allocation, records, next, size) == protection;)
            next += size;
        done &= mprotect((void *)start, next - start, protection) == 0;
    }
    return done;
}
