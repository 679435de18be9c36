/* What copies, fills, signals, routines and stream-ordered allocations touch. */
#include "base/map.h"
#include "check/common/shadow.h"
#include "check/streams/streams.h"

#include <string.h>

static bool repeats(const Transfer *transfer, size_t chunk, ByteSet bytes)
{
    const Allocation *allocation = transfer->to.allocation;
    uint64_t offset = offset_of(allocation, chunk, bytes.low);

    for (uint64_t at = offset; at < offset + bytes.high - bytes.low; at++)
        if (allocation->data[at] != transfer->source[(at - transfer->to.offset) % transfer->period])
            return false;
    return true;
}

static void add_side(Entry *entry, const Transfer *transfer, Extent extent, unsigned manner)
{
    History *history = extent.allocation ? history_of(extent.allocation) : NULL;

    if (!history)
        return;
    FOR_CHUNKS (chunk, extent, transfer->size) {
        Piece piece = {.work = entry->work,
                       .manner = manner,
                       .bytes = bytes_in_chunk(extent, transfer->size, chunk)};
        if (manner == MANNER_WRITES && transfer->source &&
            history_has_unordered_write(history, chunk, &piece) &&
            repeats(transfer, chunk, piece.bytes))
            piece.manner |= MANNER_REPEATS;
        history_find_signals(history, chunk, &piece);
        history_add(entry, history, chunk, &piece);
    }
    if (!(manner & MANNER_SYSTEM))
        guard(entry->work, stretch_of(history, extent.offset, transfer->size));
}

static bool begin_entry(Entry *entry, const Origin *origin)
{
    streams_checker_lock();
    *entry = (Entry){origin->clock ? work_of(origin) : NULL};
    if (entry->work && !entry->work->ended)
        entry->work->began = entry->work->ended = stream_time();
    if (!entry->work)
        streams_checker_unlock();
    return entry->work;
}

static void end_entry(Entry *entry)
{
    entry_end(entry);
    streams_checker_unlock();
}

static void transferring(const Transfer *transfer)
{
    const unsigned signal = MANNER_STRONG | MANNER_SYSTEM;
    Entry entry;

    if ((!transfer->to.allocation && !transfer->from.allocation) ||
        !begin_entry(&entry, transfer->origin))
        return;
    WorkRecord *work = entry.work;
    /* A flag is lowered with zeros, and raised with anything else. */
    work->can_signal = transfer->kind != TRANSFER_FILL || transfer->source[0];
    work->is_wait = transfer->kind == TRANSFER_WAIT;
    if (transfer->kind == TRANSFER_WAIT && host_can_use(transfer->from.allocation))
        add_edge(work, all_awaited(), false);
    if (transfer->kind == TRANSFER_SIGNAL && host_can_use(transfer->to.allocation))
        signal_host(work->origin.clock);
    add_side(&entry, transfer, transfer->from,
             work->is_wait ? signal | MANNER_AWAITS | MANNER_LATE : 0);
    add_side(&entry, transfer, transfer->to,
             MANNER_WRITES | (transfer->kind == TRANSFER_SIGNAL ? signal : 0));
    end_entry(&entry);
}

static void foreseen(const Origin *origin, Extent extent, uint64_t size, AccessKind kind,
                     bool is_certain)
{
    streams_checker_lock();
    History *history = can_guard(extent.allocation) ? history_of(extent.allocation) : NULL;
    WorkRecord *work = history ? work_of(origin) : NULL;
    if (work && !is_certain) {
        guard_foreseen(work, history);
    } else if (work) {
        FOR_CHUNKS (chunk, extent, size)
            history_keep(history, chunk,
                         &(Piece){NULL, work, .manner = kind == ACCESS_LOAD ? 0 : MANNER_WRITES,
                                  .bytes = bytes_in_chunk(extent, size, chunk)});
        guard(work, stretch_of(history, extent.offset, size));
    }
    work_release(&work);
    streams_checker_unlock();
}

static void change_life(const Origin *origin, Allocation *allocation,
                        void (*change)(Entry *, History *))
{
    Entry entry;

    if (!begin_entry(&entry, origin))
        return;
    History *history = history_of(allocation);
    if (history)
        change(&entry, history);
    end_entry(&entry);
}

static void allocated_in_order(const Origin *origin, Allocation *allocation)
{
    change_life(origin, allocation, history_allocate);
}

static void freed_in_order(const Origin *origin, Allocation *allocation)
{
    change_life(origin, allocation, history_free);
}

static void resource_used(const Origin *origin, uint64_t id, const char *what, const char *fix)
{
    static Arena arena;
    static Map users; /* by id: the latest */
    Entry entry;

    if (!begin_entry(&entry, origin))
        return;
    WorkRecord **user =
        (WorkRecord **)map_obtain(&arena, &users, KEY_OF(id), sizeof(WorkRecord *), NULL);
    if (!user) {
        checkers_lack_memory();
    } else {
        if (*user && !is_before(*user, entry.work, false))
            report_shared_resource(entry.work, *user, what, fix);
        work_release(user);
        *user = work_retain(entry.work);
    }
    end_entry(&entry);
}

const HostObserver transfer_observer = {
    .guards_host_pages = true,
    .foreseen = foreseen,
    .will_reach = on_will_reach,
    .transferring = transferring,
    .resource_used = resource_used,
    .allocated_in_order = allocated_in_order,
    .freed_in_order = freed_in_order,
    .host_reached = on_host_reached,
    .host_thread_ended = on_host_thread_ended,
    .host_function_ended = on_host_function_ended,
    .will_free = history_release,
    .lifts_guard = on_host_fault,
    .host_used = on_host_used,
    .host_left = on_host_left,
};
