/* A block's shared memory, whose accesses are all forgotten at each of its barriers.
 *
 * Between two barriers most of it is only read, so reads are put off until a store comes near. If
 * the kernel's accesses are irregular, all are put off for as long as claims show that they cannot
 * race. An asynchronous copy races with everything until it is waited for, and is a store from then
 * on. Where other blocks of a cluster may use it, nothing is forgotten or put off. */
#include "base/growth.h"
#include "check/common/shadow.h"
#include "check/races/claims.h"
#include "check/races/races.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_DEFERRED = 1 << 14 };

/* A bit for each 64th of the memory. */
typedef uint64_t Regions;

typedef struct {
    const Site *site;
    Tick tick;
    Regions regions;
    LaneRange range;
    Mask active, unchanged;
    uint8_t warp, bytes;
    bool is_range;
    AccessKind kind : 8;
    uint32_t offsets[WARP_SIZE]; /* unless it is a range */
} Deferred;

typedef struct {
    Deferred store;
    uint32_t groups[WARP_SIZE];
    Mask tracked;      /* the lanes that an mbarrier waits for */
    uint32_t mbarrier; /* which */
    bool has_completed;
} Copy;

typedef struct {
    const Site *site; /* null unless a copy is on its way to the word */
    uint32_t thread;
} Flight;

typedef struct SharedMemory {
    Shadow *shadow;
    Additions additions;
    uint32_t bytes;
    unsigned region_shift;
    Regions written, deferred, awaited;
    VECTOR(Deferred) log;
    Claims *claims;    /* null until rows have proved too coarse */
    bool is_irregular; /* they have, for an access that could have made a claim */
    bool is_claiming;  /* then nothing has been recorded since the barrier */
    size_t claimed;    /* the log's accesses from here on are reads that have made no claim yet */
    VECTOR(Copy) copies;
    Flight *flights; /* by word */
    uint32_t committed[MAX_BLOCK_THREADS];
} SharedMemory;

SharedMemory *shared_create(uint32_t bytes)
{
    SharedMemory *shared = calloc(1, sizeof *shared);

    if (!shared || !(shared->shadow = shadow_create(bytes))) {
        free(shared);
        return NULL;
    }
    shared->bytes = bytes;
    while (bytes > 64U << shared->region_shift)
        shared->region_shift++;
    return shared;
}

void shared_destroy(SharedMemory *shared)
{
    if (!shared)
        return;
    release_additions(&shared->additions);
    pool_release(&shared->additions.pool);
    shadow_free(shared->shadow);
    free(shared->log.items);
    free(shared->claims);
    free(shared->copies.items);
    free(shared->flights);
    free(shared);
}

/* Only the first block decides, so that each block is treated alike on any number of threads. */
void shared_begin(RaceSlot *slot)
{
    SharedMemory *shared = slot->shared;

    if (!shared->claims && slot->launch->is_irregular)
        shared->claims = claims_create(shared->bytes);
    shared->is_claiming = shared->claims && !slot->launch->shares_memory;
}

void shared_forget(RaceSlot *slot, bool block_ends)
{
    SharedMemory *shared = slot->shared;

    if (shared->is_irregular && !slot->order->block && !slot->launch->has_spread)
        slot->launch->is_irregular = true;
    if (shared->claims && block_ends)
        claims_end_block(shared->claims, slot->order);
    shared_begin(slot);
    shadow_empty(shared->shadow);
    release_additions(&shared->additions);
    shared->written = shared->deferred = shared->claimed = shared->log.count = 0;
    if (block_ends && shared->copies.count) {
        memset(shared->flights, 0, DIVIDE_UP(shared->bytes, WORD_BYTES) * sizeof(Flight));
        shared->awaited = shared->copies.count = 0;
    }
}

bool shared_has_copies(const SharedMemory *shared)
{
    return shared->copies.count;
}

VECTORISED static void find_extent(const Access *access, uint32_t *low, uint32_t *high)
{
    uint32_t least = UINT32_MAX, most = 0;

    FOR_LANES (l) {
        uint32_t absent = (access->active >> l & 1) - 1;
        least = MIN(least, access->offsets[l] | absent);
        most = MAX(most, access->offsets[l] & ~absent);
    }
    *low = least;
    *high = most;
}

static Regions regions_of(const SharedMemory *shared, const Access *access)
{
    uint32_t low = range_offset(access->range, first_lane(access->active));
    uint32_t high = range_offset(access->range, last_lane(access->active));

    if (!access->is_range)
        find_extent(access, &low, &high);
    return (UINT64_C(2) << ((high + access->bytes - 1) >> shared->region_shift)) -
           (UINT64_C(1) << (low >> shared->region_shift));
}

static void defer(Deferred *deferred, const Touch *touch, Regions regions)
{
    const Access *access = touch->access;

    deferred->site = access->site;
    deferred->tick = touch->record.tick;
    deferred->regions = regions;
    deferred->range = access->range;
    deferred->active = access->active;
    deferred->unchanged = touch->unchanged;
    deferred->kind = access->kind;
    deferred->warp = access->warp;
    deferred->bytes = access->bytes;
    deferred->is_range = access->is_range;
    if (!access->is_range)
        memcpy(deferred->offsets, access->offsets, sizeof deferred->offsets);
}

static uint32_t deferred_offset(const Deferred *deferred, unsigned lane)
{
    return deferred->is_range ? range_offset(deferred->range, lane) : deferred->offsets[lane];
}

static void record_deferred(RaceSlot *slot, const Deferred *deferred)
{
    Access access;

    access.site = deferred->site;
    access.warp = deferred->warp;
    access.kind = deferred->kind;
    access.space = SPACE_SHARED;
    access.bytes = deferred->bytes;
    access.active = deferred->active;
    access.is_range = deferred->is_range;
    access.range = deferred->range;
    access.allocation = NULL;
    access.owner = slot->order->rank;
    access.base = 0;
    access.stored = access.replaced = NULL;
    if (!deferred->is_range)
        memcpy(access.offsets, deferred->offsets, sizeof access.offsets);
    Ranges ranges;
    Touch touch;
    begin_touch(&touch, &ranges, slot, &access, deferred->tick);
    touch.shadow = slot->shared->shadow;
    touch.additions = &slot->shared->additions;
    touch.does = TOUCH_RECORDS;
    touch.unchanged = deferred->unchanged & deferred->active;
    slot->shared->is_irregular |= !touch_shadow(&touch);
}

/* Each lane's accesses to a word must be recorded in order, so none is left behind an earlier one.
 */
static void record_log(RaceSlot *slot)
{
    SharedMemory *shared = slot->shared;

    FOR_EACH (each, shared->log)
        record_deferred(slot, each);
    shared->deferred = shared->log.count = 0;
    shared->is_claiming = false;
}

static bool add_to_log(const Touch *touch, Regions regions)
{
    SharedMemory *shared = touch->slot->shared;

    if (shared->log.count == MOST_DEFERRED || !MAKE_ROOM(shared->log)) {
        record_log(touch->slot);
        return false;
    }
    defer(&shared->log.items[shared->log.count++], touch, regions);
    shared->deferred |= regions;
    return true;
}

/* They are in regions that nothing has written, so they succeed. */
static void claim_for_reads(RaceSlot *slot)
{
    SharedMemory *shared = slot->shared;
    uint32_t offsets[WARP_SIZE];

    for (; shared->claimed < shared->log.count; shared->claimed++) {
        const Deferred *read = &shared->log.items[shared->claimed];
        FOR_LANES (l)
            offsets[l] = range_offset(read->range, l);
        claim_words(shared->claims, slot->order,
                    &(Claimant){read->is_range ? offsets : read->offsets, read->active, read->warp,
                                read->bytes, read->tick});
    }
}

/* Whether it has no part in ordering threads. */
static bool can_claim(const Touch *touch)
{
    const RaceSlot *slot = touch->slot;

    if (touch->access->kind != ACCESS_ATOMIC)
        return !is_strong(touch->record.strength) && !touch->role.is_async;
    return !touch->role.observes && !touch->role.releases && !touch->role.on_mbarrier &&
           !(slot->launch->roles->releases && slot->order->has_clocks);
}

static bool try_claim(const Touch *touch, Regions regions)
{
    const Access *access = touch->access;
    SharedMemory *shared = touch->slot->shared;
    Claimant claimant = {access->offsets, access->active,     access->warp,
                         access->bytes,   touch->record.tick, access->kind};

    claim_for_reads(touch->slot);
    if (!can_claim(touch) || !claim_words(shared->claims, touch->slot->order, &claimant) ||
        !add_to_log(touch, regions))
        return false;
    shared->claimed++;
    shared->written |= access->kind == ACCESS_LOAD ? 0 : regions;
    return true;
}

static void compare_with_flights(const Touch *touch)
{
    const Access *access = touch->access;
    const RaceSlot *owner = touch->slot->peers[access->owner];
    const SharedMemory *shared = owner->shared;

    FOR_ACTIVE (l, access->active) {
        uint32_t offset = lane_offset(access, l);
        const Flight *flight = &shared->flights[offset / WORD_BYTES];
        const Flight *end = flight + DIVIDE_UP(access->bytes, WORD_BYTES);
        while (flight < end && !flight->site)
            flight++;
        touch->slot->is_eventful |= flight < end;
        if (flight == end || (access->stored &&
                              memcmp(access->stored + (size_t)l * access->bytes,
                                     replaced_bytes(access, l), access->bytes) == 0 &&
                              touch->role.is_async))
            continue;
        add_race(touch, &(Conflict){l, flight->site, owner->order->block + flight->thread, true,
                                    CAUSE_COPY_IN_FLIGHT});
    }
}

static void set_flights(SharedMemory *shared, const Deferred *store, const Site *site)
{
    FOR_ACTIVE (l, store->active)
        for (uint32_t at = 0; at < store->bytes; at += WORD_BYTES)
            shared->flights[(deferred_offset(store, l) + at) / WORD_BYTES] =
                (Flight){site, store->warp * WARP_SIZE + l};
}

static bool start_copy(const Touch *touch, Regions regions)
{
    SharedMemory *shared = touch->slot->shared;

    if (!shared->flights)
        shared->flights = calloc(DIVIDE_UP(shared->bytes, WORD_BYTES), sizeof(Flight));
    if (!shared->flights || !MAKE_ROOM(shared->copies)) {
        checkers_lack_memory();
        return false;
    }
    Copy *copy = &shared->copies.items[shared->copies.count++];
    defer(&copy->store, touch, regions);
    memcpy(copy->groups, &shared->committed[(size_t)touch->access->warp * WARP_SIZE],
           sizeof copy->groups);
    copy->tracked = 0;
    copy->has_completed = false;
    set_flights(shared, &copy->store, copy->store.site);
    shared->awaited |= regions;
    return true;
}

void shared_access(Touch *touch)
{
    SharedMemory *shared = touch->slot->peers[touch->access->owner]->shared;
    Regions regions = regions_of(shared, touch->access);
    bool reads = touch->access->kind == ACCESS_LOAD;

    if (regions & shared->awaited)
        compare_with_flights(touch);
    if (reads && !(regions & shared->written) && !is_strong(touch->record.strength) &&
        !touch->slot->launch->shares_memory && add_to_log(touch, regions))
        return;
    if (shared->is_claiming && try_claim(touch, regions))
        return;
    if (regions & shared->deferred || shared->is_claiming)
        record_log(touch->slot);
    touch->shadow = shared->shadow;
    touch->additions = &shared->additions;
    /* A copy's count of its bytes is over once the phase is, whatever its thread does. */
    if (!reads && insn_is_async(touch->access->site->origin) &&
        (touch->role.on_mbarrier || start_copy(touch, regions)))
        touch->does = TOUCH_COMPARES;
    else if (!reads)
        shared->written |= regions;
    if (shared->shadow->has_saturated)
        skip_saturated(touch);
    shared->is_irregular |= !touch_shadow(touch) && can_claim(touch);
}

/* It becomes a store by the threads that issued it; or, for an mbarrier, by one that has waited. */
static void land(RaceSlot *slot, const Copy *copy, Mask lanes, const Sync *sync)
{
    SharedMemory *shared = slot->shared;
    Deferred store = copy->store;

    store.active = lanes;
    store.tick = slot->order->tick;
    set_flights(shared, &store, NULL);
    if (store.regions & shared->deferred || shared->is_claiming)
        record_log(slot);
    shared->written |= store.regions;
    if (sync->kind == SYNC_COPIES_WAIT) {
        record_deferred(slot, &store);
        return;
    }
    store.warp = sync->warp;
    store.active = lane_bit(first_lane(sync->lanes));
    store.is_range = true;
    FOR_ACTIVE (l, lanes) {
        store.range = (LaneRange){(int64_t)deferred_offset(&copy->store, l) -
                                      (int64_t)first_lane(sync->lanes) * store.bytes,
                                  store.bytes};
        record_deferred(slot, &store);
    }
}

static Mask lanes_landed(const SharedMemory *shared, const Copy *copy, const Sync *sync)
{
    const uint32_t *committed = &shared->committed[(size_t)sync->warp * WARP_SIZE];
    Mask landed = 0;

    if (sync->kind == SYNC_MBARRIER_PASS)
        return copy->has_completed && copy->mbarrier == sync->id
                   ? copy->tracked & copy->store.active
                   : 0;
    FOR_ACTIVE (l, copy->store.warp == sync->warp ? copy->store.active & sync->lanes : 0)
        landed |= committed[l] - copy->groups[l] > sync->id ? lane_bit(l) : 0;
    return landed;
}

static void land_copies(RaceSlot *slot, const Sync *sync)
{
    SharedMemory *shared = slot->shared;
    size_t kept = 0;
    bool any = false;

    shared->awaited = 0;
    FOR_EACH (copy, shared->copies) {
        Mask landed = lanes_landed(shared, copy, sync);
        if (landed)
            land(slot, copy, landed, sync);
        any |= landed != 0;
        if (!(copy->store.active &= ~landed))
            continue;
        shared->awaited |= copy->store.regions;
        if (copy != &shared->copies.items[kept++])
            shared->copies.items[kept - 1] = *copy;
    }
    shared->copies.count = kept;
    if (any && sync->kind == SYNC_MBARRIER_PASS)
        order_land_in_phase(slot->order, sync);
}

/* A copy that two mbarriers wait for has landed when the first has seen it. */
static void track_copies(SharedMemory *shared, const Sync *sync)
{
    for (size_t i = 0, count = shared->copies.count; i < count; i++) {
        Copy *copy = &shared->copies.items[i];
        Mask lanes = copy->store.active & sync->lanes & ~copy->tracked;
        if (copy->store.warp != sync->warp || !lanes)
            continue;
        if (copy->tracked && (copy->mbarrier != sync->id || copy->has_completed)) {
            if (!MAKE_ROOM(shared->copies))
                continue;
            copy = &shared->copies.items[shared->copies.count++];
            *copy = shared->copies.items[i];
            copy->store.active &= ~copy->tracked;
            shared->copies.items[i].store.active &= copy->tracked;
            copy->tracked = copy->has_completed = 0;
        }
        copy->tracked |= lanes;
        copy->mbarrier = sync->id;
    }
}

void shared_sync(RaceSlot *slot, const Sync *sync)
{
    SharedMemory *shared = slot->shared;

    /* Another block may end one of this one's phases. */
    if (sync->kind == SYNC_MBARRIER_COMPLETE)
        shared = slot->peers[sync->owner]->shared;
    if (sync->kind == SYNC_COPIES_COMMIT)
        FOR_ACTIVE (l, sync->lanes)
            shared->committed[sync->warp * WARP_SIZE + l]++;
    if (!shared->copies.count)
        return;
    if (sync->kind == SYNC_COPIES_ARRIVE)
        track_copies(shared, sync);
    if (sync->kind == SYNC_COPIES_WAIT || sync->kind == SYNC_MBARRIER_PASS)
        land_copies(slot, sync);
    if (sync->kind == SYNC_MBARRIER_COMPLETE)
        FOR_EACH (copy, shared->copies)
            copy->has_completed |= copy->tracked && copy->mbarrier == sync->id;
}
