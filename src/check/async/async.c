#include "check/async/state.h"
#include "check/checkers.h"

#include <stdlib.h>
#include <string.h>

static bool follows_accesses(const Roles *roles)
{
    return roles->has_async && is_checked(KIND_ASYNC_RACE);
}

bool async_is_needed(const LaunchInfo *info, const Roles *roles)
{
    return follows_accesses(roles) || (info->cluster_size > 1 && info->kernel->reaches_peers);
}

AsyncLaunch *async_begin_launch(const LaunchInfo *info, const Roles *roles)
{
    AsyncLaunch *launch = malloc(sizeof *launch);

    if (!launch)
        return NULL;
    *launch =
        (AsyncLaunch){info, roles, follows_accesses(roles), .lock = PTHREAD_MUTEX_INITIALIZER};
    find_targets(info, TARGETS_OF_STORES, &launch->written);
    find_targets(info, TARGETS_OF_BULK_COPIES, &launch->copied);
    return launch;
}

static size_t peer_access_count(const AsyncLaunch *launch)
{
    return launch->info->cluster_size > 1 ? launch->info->cluster_size * volume(launch->info->block)
                                          : 0;
}

AsyncSlot *async_open_slot(AsyncLaunch *launch, BlockOrder *order)
{
    AsyncSlot *slot = malloc(sizeof *slot + peer_access_count(launch) * sizeof(PeerAccess));

    if (slot)
        *slot = (AsyncSlot){launch, order, {slot}, .peer_accesses = (PeerAccess *)(slot + 1)};
    return slot;
}

void async_meet_peer(AsyncSlot *slot, AsyncSlot *peer, unsigned rank)
{
    slot->peers[rank] = peer;
}

void async_begin_block(AsyncSlot *slot)
{
    memset(slot->peer_accesses, 0, peer_access_count(slot->launch) * sizeof(PeerAccess));
    slot->byte_counts.count = slot->acquired_maps.count = 0;
    forget_commits(slot);
    empty_table(&slot->shared);
}

void async_access(AsyncSlot *slot, const Access *access, Tick tick)
{
    Role role = slot->launch->roles->of[access->site->index];
    bool is_on_mbarrier =
        !access->async && (role.on_mbarrier || access->site->origin->op == OP_mbarrier_init ||
                           (role.is_async && access->kind == ACCESS_ATOMIC));

    if (access->space == SPACE_SHARED && access->owner != slot->order->rank && !role.is_async)
        note_peer_access(slot, access, tick);
    if (slot->launch->follows_accesses && !is_on_mbarrier)
        compare_and_record(slot, access, tick);
}

void async_sync(AsyncSlot *slot, const Sync *sync)
{
    if (!slot->launch->follows_accesses)
        return;
    if (sync->kind == SYNC_TENSOR_MAP_USED)
        check_map_use(slot, sync);
    else if (sync->kind == SYNC_MBARRIER_BYTES || sync->kind == SYNC_MBARRIER_ARRIVE)
        count_bytes(slot, sync);
    else
        follow_completion(slot, sync);
}

void async_end_block(AsyncSlot *slot)
{
    VectorClock *known = order_all_known(slot->order);

    find_operations_left(slot, known);
    find_bytes_left(slot);
    if (slot->launch->info->cluster_size > 1)
        find_late_peers(slot, known);
    vclock_clear(&known);
}

void async_close_slot(AsyncSlot *slot)
{
    occurrences_merge(&slot->launch->found, &slot->found);
    release_table(&slot->shared);
    for (unsigned queue = 0; queue < QUEUE_COUNT; queue++)
        free(slot->commits[queue]);
    free(slot->byte_counts.items);
    free(slot->acquired_maps.items);
    free(slot);
}

void async_end_launch(AsyncLaunch *launch)
{
    report_mistakes(launch->info, &launch->found);
    release_table(&launch->global);
    free(launch);
}
