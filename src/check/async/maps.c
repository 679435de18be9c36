/* A card reads tensor maps through a cache of their own. One in global memory must be released by
 * whoever writes it in the launch, and acquired by each block that uses it. */
#include "check/async/state.h"
#include "check/common/shadow.h"
#include "device/tensor_map.h"

#include <string.h>

static bool has_acquired(const AsyncSlot *slot, uint64_t address)
{
    for (size_t i = slot->acquired_maps.count; i-- > 0;)
        if (slot->acquired_maps.items[i] == address)
            return true;
    return false;
}

void note_map_acquired(AsyncSlot *slot, uint64_t address)
{
    if (has_acquired(slot, address))
        return;
    if (MAKE_ROOM(slot->acquired_maps))
        slot->acquired_maps.items[slot->acquired_maps.count++] = address;
    else
        checkers_lack_memory();
}

/* Whether an earlier launch used another map at this place, which the cache may still hold. */
static bool was_different(const LaunchInfo *launch, const Allocation *allocation, uint64_t address)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static Arena arena;
    static Map by_address;
    struct {
        TensorMap map;
        uint64_t changed_in;
    } *used;
    const uint8_t *bytes = allocation->data + (address - allocation->address);
    bool is_new, differs = false;

    pthread_mutex_lock(&lock);
    if ((used = map_obtain(&arena, &by_address, KEY_OF(address), sizeof *used, &is_new))) {
        if (!is_new && memcmp(used->map.bytes, bytes, TENSOR_MAP_BYTES) != 0)
            used->changed_in = launch->serial;
        memcpy(used->map.bytes, bytes, TENSOR_MAP_BYTES);
        differs = used->changed_in == launch->serial;
    }
    pthread_mutex_unlock(&lock);
    return differs;
}

static bool is_covered(const VectorClock *known, ClockChannel channel, const AsyncRecord *write)
{
    return !(write->lanes & ~vclock_covers(known, in_channel(channel, write->key), write->tick));
}

/* Returns whether the launch has written it. */
static bool check_writes(AsyncSlot *slot, const Sync *sync, const AsyncRecords *writes,
                         Occurrence use)
{
    const VectorClock *known = cohort_of(slot->order, use.thread)->knowledge.known;

    for (uint32_t i = 0; writes && i < writes->count; i++) {
        const AsyncRecord *write = &writes->items[i];
        if (channel_of_record(write) != CHANNEL_PLAIN ||
            (is_covered(known, CHANNEL_MAP_ACQUIRED, write) && has_acquired(slot, sync->address)))
            continue;
        use.other = &slot->launch->info->kernel->sites[write->site];
        use.cause = cause_of((Hazard){is_covered(known, CHANNEL_MAP_RELEASED, write)
                                          ? MISTAKE_MAP_NOT_ACQUIRED
                                          : MISTAKE_MAP_NOT_RELEASED});
        add_mistake(slot, use);
    }
    return writes && writes->count;
}

void check_map_use(AsyncSlot *slot, const Sync *sync)
{
    AsyncLaunch *launch = slot->launch;
    const Allocation *allocation = launch->info->allocation_near(sync->address);
    Occurrence use = {sync->site, .thread = sync->warp * WARP_SIZE + first_lane(sync->lanes)};
    bool is_written = false;

    if (!allocation || allocation->kind == MEMORY_CONSTANT)
        return;
    pthread_mutex_lock(&launch->lock);
    for (uint32_t at = 0; at < TENSOR_MAP_BYTES; at += GRANULE_BYTES) {
        const Granule *granule =
            granule_at(&launch->global, allocation->serial, sync->address + at);
        is_written |= granule && check_writes(slot, sync, granule->of[ACCESS_STORE], use);
    }
    pthread_mutex_unlock(&launch->lock);
    use.cause = cause_of((Hazard){was_different(launch->info, allocation, sync->address)
                                      ? MISTAKE_MAP_STALE
                                      : MISTAKE_MAP_UNFENCED});
    if (!is_written && !has_acquired(slot, sync->address))
        add_mistake(slot, use);
}
