/* Records what copies, fills and stream-ordered allocations touch, and what the host waits for. */
#include "check/streams/history.h"

static void record(const Origin *origin, Extent extent, uint64_t size, AccessKind kind,
                   const char *deed)
{
    if (size && extent.allocation)
        history_add(extent.allocation, origin,
                    (AccessRecord){kind, extent.offset, extent.offset + size, .deed = deed});
}

static void will_transfer(Extent extent, uint64_t size, AccessKind kind)
{
    if (extent.allocation->kind == MEMORY_REGISTERED)
        history_make_way(extent.allocation, extent.offset, extent.offset + size, kind);
}

static void copied(const Origin *origin, Extent to, Extent from, uint64_t size)
{
    record(origin, from, size, ACCESS_LOAD, NULL);
    record(origin, to, size, ACCESS_STORE, NULL);
}

static void filled(const Origin *origin, Extent to, uint64_t size)
{
    record(origin, to, size, ACCESS_STORE, NULL);
}

static void allocated_in_order(const Origin *origin, Allocation *allocation)
{
    record(origin, (Extent){allocation}, allocation->size, ACCESS_STORE, "allocates");
}

static void freed_in_order(const Origin *origin, Allocation *allocation)
{
    record(origin, (Extent){allocation}, allocation->size, ACCESS_STORE, "frees");
}

static bool lifts_guard(Allocation *allocation, uint64_t address, const HostStack *at)
{
    return allocation->usable && can_guard_at(allocation, address) &&
           history_blame_host(allocation, address - allocation->address, at);
}

const HostObserver transfer_observer = {
    .guards_host_pages = true,
    .will_transfer = will_transfer,
    .copied = copied,
    .filled = filled,
    .allocated_in_order = allocated_in_order,
    .freed_in_order = freed_in_order,
    .streams_exist = history_expect_streams,
    .host_reached = history_forget,
    .will_free = history_release,
    .lifts_guard = lifts_guard,
};
