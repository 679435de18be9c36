#include "driver/memory/transfer.h"

#include "vm/memory/allocator.h"

/* Null if the allocation has been freed. */
static uint8_t *bytes_at(uint64_t address, size_t size, AccessKind kind, Extent *extent)
{
    Allocation *allocation = memory_find(address);

    *extent = (Extent){0};
    if (allocation && allocation_holds(allocation, address, size)) {
        *extent = (Extent){allocation, address - allocation->address};
        ANNOUNCE(will_transfer, *extent, size, kind);
        return allocation_bytes(allocation, address);
    }
    return !allocation || allocation->kind == MEMORY_REGISTERED ? (uint8_t *)address : NULL;
}

void transfer_copy(const Origin *origin, uint64_t to, uint64_t from, size_t size)
{
    Extent written, read;
    uint8_t *target = bytes_at(to, size, ACCESS_STORE, &written);
    const uint8_t *source = bytes_at(from, size, ACCESS_LOAD, &read);

    if (!target || !source || !size)
        return;
    memmove(target, source, size);
    ANNOUNCE(copied, origin, written, read, size);
}

void transfer_fill(const Origin *origin, uint64_t to, uint32_t value, unsigned width, size_t count)
{
    Extent written;
    uint8_t *target = bytes_at(to, width * count, ACCESS_STORE, &written);

    if (!target)
        return;
    if (width == 1)
        memset(target, (int)value, count);
    else
        for (size_t i = 0; i < count; i++)
            memcpy(target + i * width, &value, width);
    ANNOUNCE(filled, origin, written, width * count);
}
