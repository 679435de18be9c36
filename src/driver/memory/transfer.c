#include "driver/memory/transfer.h"

#include "vm/memory/allocator.h"

/* Null if the allocation has been freed. */
static uint8_t *bytes_at(uint64_t address, size_t size, Extent *extent)
{
    Allocation *allocation = memory_find(address);

    *extent = (Extent){0};
    if (allocation && allocation_holds(allocation, address, size)) {
        *extent = extent_at(allocation, address);
        if (allocation->kind == MEMORY_REGISTERED)
            ANNOUNCE(will_reach, *extent, size);
        return allocation_bytes(allocation, address);
    }
    return !allocation || allocation->kind == MEMORY_REGISTERED ? (uint8_t *)address : NULL;
}

void transfer_operand(const Origin *origin, uint64_t to, uint64_t from, size_t size,
                      OperandFlow *flow)
{
    Extent written, read;
    uint8_t *target = bytes_at(to, size, &written);
    const uint8_t *source = bytes_at(from, size, &read);

    if ((target || !to) && source && size) {
        ANNOUNCE(transferring,
                 &(Transfer){origin, written, read, size, source, size, TRANSFER_COPY, flow});
        if (target)
            memmove(target, source, size);
    }
    ANNOUNCE(host_left);
}

void transfer_in_place(const Origin *origin, uint64_t address, size_t size, OperandFlow *flow)
{
    Transfer transfer = {origin, .size = size, .kind = TRANSFER_COPY, .flow = flow};

    if (bytes_at(address, size, flow->is_result ? &transfer.to : &transfer.from))
        ANNOUNCE(transferring, &transfer);
    ANNOUNCE(host_left);
}

void transfer_copy(const Origin *origin, uint64_t to, uint64_t from, size_t size)
{
    transfer_operand(origin, to, from, size, NULL);
}

void transfer_fill(const Origin *origin, uint64_t to, uint32_t value, unsigned width, size_t count)
{
    Extent written;
    uint8_t *target = bytes_at(to, width * count, &written);

    if (!target)
        return;
    ANNOUNCE(transferring, &(Transfer){origin, written, .size = width * count,
                                       (const uint8_t *)&value, width, TRANSFER_FILL});
    if (width == 1)
        memset(target, (int)value, count);
    else
        for (size_t i = 0; i < count; i++)
            memcpy(target + i * width, &value, width);
    ANNOUNCE(host_left);
}

void transfer_foresee(const Origin *origin, uint64_t address, size_t size, AccessKind kind)
{
    Allocation *allocation = memory_find(address);

    if (allocation && host_can_use(allocation) && allocation_holds(allocation, address, size))
        ANNOUNCE(foreseen, origin, extent_at(allocation, address), size, kind, true);
}

void transfer_spoil(const Origin *origin, uint64_t address, size_t size)
{
    Allocation *allocation = memory_find(address);

    if (allocation && allocation_holds(allocation, address, size))
        ANNOUNCE(spoiled, origin, extent_at(allocation, address), size);
}
