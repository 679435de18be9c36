/* Two accesses to a byte, one of them asynchronous. The later must know that the earlier is over;
 * and if it is in the async proxy, that a proxy fence has followed an ordinary write. */
#include "base/random.h"
#include "check/async/state.h"
#include "findings/failure.h"

#include <string.h>

/* Some lanes' access to one granule. */
typedef struct {
    AsyncSlot *slot;
    const Access *access;
    AsyncRecord record;
    const VectorClock *known;
    unsigned lane;   /* the first of the access's */
    bool is_proxied; /* it is in the async proxy */
} Visit;

/* A tile's granules mostly have the same records, so the answers are kept. */
static bool knows(AsyncSlot *slot, const VectorClock *known, ThreadKey key,
                  const AsyncRecord *record, Mask given)
{
    uint64_t clock = vclock_identity(known);
    Coverage *kept = &slot->coverages[(key + record->tick) * RANDOM_STEP >> (64 - COVERAGE_BITS)];

    if (kept->clock != clock || kept->key != key || kept->tick != record->tick)
        *kept = (Coverage){clock, key, record->tick, vclock_covers(known, key, record->tick)};
    return !(record->lanes & ~given & ~kept->lanes);
}

/* Whether a channel covers the threads of a record that has their key. */
static bool is_in_channel(const Visit *visit, ClockChannel channel, const AsyncRecord *record)
{
    return knows(visit->slot, visit->known,
                 in_channel(channel, record->thread / WARP_SIZE * WARP_SIZE), record, 0);
}

static bool happened_before(const Visit *visit, const AsyncRecord *earlier)
{
    const Access *access = visit->access;
    bool is_own_warp = earlier->key == visit->record.thread / WARP_SIZE * WARP_SIZE;
    Mask own = access->async ? access->async->issuers : lane_bit(visit->lane);

    return is_below_floor(visit->slot->order, access->warp, earlier->key, earlier->tick) ||
           knows(visit->slot, visit->known, earlier->key, earlier, is_own_warp ? own : 0);
}

static ClockChannel proxy_channel(const Visit *visit)
{
    return visit->access->space == SPACE_SHARED ? CHANNEL_SHARED_PROXY : CHANNEL_GLOBAL_PROXY;
}

static bool is_fenced(const Visit *visit, const AsyncRecord *write)
{
    return is_in_channel(visit, proxy_channel(visit), write);
}

/* One warp's wait frees its warpgroup's stage for the next bulk copy, as CUTLASS's pipelines take
 * it to. A thread's own store must wait for each warp. */
static bool is_freed_by_warpgroup(const Visit *visit, const AsyncRecord *read)
{
    return visit->is_proxied && is_in_channel(visit, CHANNEL_WARPGROUP, read);
}

static Mistake judge_ordinary(const Visit *visit, const AsyncRecord *earlier, bool writes)
{
    if (!writes)
        return happened_before(visit, earlier) ||
                       is_in_channel(visit, CHANNEL_PERFORMED, earlier) ||
                       is_freed_by_warpgroup(visit, earlier)
                   ? MISTAKE_NONE
                   : MISTAKE_UNORDERED;
    bool is_fenced_off = visit->is_proxied && is_fenced(visit, earlier);
    if (!happened_before(visit, earlier) &&
        !(is_fenced_off && is_in_channel(visit, CHANNEL_PERFORMED, earlier)))
        return MISTAKE_UNORDERED;
    return visit->is_proxied && !is_fenced_off ? MISTAKE_NO_PROXY_FENCE : MISTAKE_NONE;
}

static bool stores_the_same(const Visit *visit)
{
    const Access *access = visit->access;

    return access->async && access->stored &&
           memcmp(access->stored + (size_t)visit->lane * access->bytes,
                  access->data + access->offsets[visit->lane], access->bytes) == 0;
}

static Mistake judge(const Visit *visit, const AsyncRecord *earlier, AccessKind kind)
{
    ClockChannel channel = channel_of_record(earlier);

    /* The race checker has these pairs. */
    if (!visit->access->async && (channel == CHANNEL_PLAIN || channel == CHANNEL_COPIED))
        return MISTAKE_NONE;
    if (channel == CHANNEL_PLAIN)
        return judge_ordinary(visit, earlier, kind != ACCESS_LOAD);
    if (knows(visit->slot, visit->known, earlier->key, earlier, 0))
        return channel == CHANNEL_COPIED && visit->is_proxied && !is_fenced(visit, earlier)
                   ? MISTAKE_UNFENCED_COPY
                   : MISTAKE_NONE;
    if (channel == CHANNEL_MULTIPLIED && is_freed_by_warpgroup(visit, earlier))
        return MISTAKE_NONE;
    return kind == ACCESS_STORE && stores_the_same(visit) ? MISTAKE_NONE : MISTAKE_IN_FLIGHT;
}

static bool issuer_has_waited(const Visit *visit, const AsyncRecord *earlier)
{
    const BlockOrder *order = visit->slot->order;

    return channel_of_record(earlier) != CHANNEL_MBARRIERS &&
           key_block(earlier->thread) == key_block(order->block) &&
           knows(visit->slot, cohort_of(order, key_thread(earlier->thread))->knowledge.known,
                 earlier->key, earlier, 0);
}

/* A record of ordinary accesses may be of several lanes, of which some are in the clear. */
static ThreadKey culprit_of(const Visit *visit, const AsyncRecord *earlier, Mistake mistake)
{
    ClockChannel channel = mistake == MISTAKE_UNORDERED ? CHANNEL_PLAIN : proxy_channel(visit);

    if (channel_of_record(earlier) != CHANNEL_PLAIN)
        return earlier->thread;
    FOR_ACTIVE (l, earlier->lanes & ~vclock_covers(visit->known, in_channel(channel, earlier->key),
                                                   earlier->tick))
        if (channel != CHANNEL_PLAIN || earlier->key + l != visit->record.thread)
            return earlier->key + l;
    return earlier->thread;
}

static void add_hazard(const Visit *visit, const AsyncRecord *earlier, AccessKind kind,
                       Mistake mistake)
{
    const LaunchInfo *info = visit->slot->launch->info;
    const Access *access = visit->access;
    uint64_t block = key_block(visit->record.thread), other = key_block(earlier->thread);
    bool is_far = cluster_of(info, block) != cluster_of(info, other);

    add_mistake(
        visit->slot,
        (Occurrence){access->site, &info->kernel->sites[earlier->site],
                     cause_of((Hazard){
                         mistake, access->kind, kind, channel_of_record(earlier), block != other,
                         mistake == MISTAKE_IN_FLIGHT && issuer_has_waited(visit, earlier),
                         channel_of_record(earlier) == CHANNEL_MULTIPLIED &&
                             is_in_channel(visit, CHANNEL_WARPGROUP, earlier),
                         is_far && !visit->slot->launch->roles->leaves_cluster}),
                     .thread = key_thread(visit->record.thread),
                     .other_thread = key_thread(culprit_of(visit, earlier, mistake)),
                     .place = place_of(access, visit->lane)});
}

static void compare(const Visit *visit, const Granule *granule)
{
    AccessKind own = visit->access->kind;

    for (AccessKind kind = 0; kind < (AccessKind)ACCESS_KIND_COUNT; kind++) {
        if (!granule->of[kind] || (kind == own && own != ACCESS_STORE))
            continue;
        FOR_EACH (earlier, *granule->of[kind]) {
            Mistake mistake =
                earlier->bytes & visit->record.bytes ? judge(visit, earlier, kind) : MISTAKE_NONE;
            if (mistake)
                add_hazard(visit, earlier, kind, mistake);
        }
    }
}

/* If clusters cannot order each other, whatever conflicts with a third's conflicts with one of two.
 */
static bool has_two_witnesses(const Visit *visit, const AsyncRecords *list)
{
    const AsyncLaunch *launch = visit->slot->launch;

    if (!visit->access->allocation || launch->roles->leaves_cluster || !list || list->count < 2)
        return false;
    const AsyncRecord *first = list->items, *last = &list->items[list->count - 1];
    return !(visit->record.bytes & ~(first->bytes & last->bytes)) &&
           channel_of_record(first) == channel_of_record(&visit->record) &&
           channel_of_record(last) == channel_of_record(&visit->record) &&
           cluster_of(launch->info, key_block(first->thread)) !=
               cluster_of(launch->info, key_block(last->thread));
}

static void record(const Visit *visit, RecordTable *table, Granule *granule)
{
    AccessKind kind = visit->access->kind;

    for (unsigned other = 0; kind == ACCESS_STORE && other < ACCESS_KIND_COUNT; other++)
        forget_bytes(granule->of[other], visit->record.bytes);
    if (kind == ACCESS_STORE || !has_two_witnesses(visit, granule->of[kind]))
        add_record(table, &granule->of[kind], &visit->record,
                   kind == ACCESS_LOAD && !visit->access->async ? visit->slot->order->floor : 0);
}

/* What says that an asynchronous access is over. */
static void set_ending(Visit *visit)
{
    const AsyncOperation *operation = visit->access->async;
    AsyncRecord *record = &visit->record;

    record->tick = visit->slot->order->tick;
    if (operation->ends == ENDS_AT_MBARRIER) {
        const AsyncSlot *owner = visit->slot->peers[operation->mbarrier.owner];
        owner = owner ? owner : visit->slot;
        ThreadKey key = mbarrier_key(owner->order->block, operation->mbarrier.offset);
        record->key = key / WARP_SIZE * WARP_SIZE;
        record->lanes = lane_bit(key % WARP_SIZE);
        record->tick = owner->order->tick;
        return;
    }
    record->lanes = operation->issuers;
    record->key = in_channel(operation->ends == ENDS_WITH_PRODUCT_GROUP ? CHANNEL_MULTIPLIED
                             : visit->access->kind == ACCESS_LOAD       ? CHANNEL_BULK_READ
                                                                        : CHANNEL_BULK_WRITTEN,
                             record->key);
}

/* Takes the next lanes that lie in one granule and know the same. */
static Mask take_lanes(Visit *visit, Mask left, uint64_t base)
{
    const Access *access = visit->access;
    uint32_t thread = access_thread(access, visit->lane = first_lane(left));
    const Cohort *cohort = cohort_of(visit->slot->order, thread);
    uint64_t granule = (base + access->offsets[visit->lane]) / GRANULE_BYTES;
    Mask lanes = 0;

    visit->known = cohort->knowledge.known;
    visit->record.thread = visit->slot->order->block + thread;
    visit->record.bytes = 0;
    FOR_ACTIVE (l, access->async ? lane_bit(visit->lane) : left & cohort->lanes) {
        uint64_t at = base + access->offsets[l];
        if (at / GRANULE_BYTES != granule)
            break;
        lanes |= lane_bit(l);
        visit->record.bytes |= ((1U << MIN(access->bytes, GRANULE_BYTES)) - 1)
                               << at % GRANULE_BYTES;
    }
    if (!access->async)
        visit->record.lanes = lanes;
    return lanes;
}

static void visit_granules(Visit *visit, RecordTable *table)
{
    const Access *access = visit->access;
    const Allocation *allocation = access->allocation;
    uint64_t base = allocation ? allocation->address + access->base : 0;

    for (Mask left = access->active; left;) {
        left &= ~take_lanes(visit, left, base);
        for (uint32_t at = 0; at < access->bytes; at += GRANULE_BYTES) {
            Granule *granule = granule_at(table, allocation ? allocation->serial : 0,
                                          base + access->offsets[visit->lane] + at);
            if (!granule)
                return;
            compare(visit, granule);
            record(visit, table, granule);
        }
    }
}

static bool is_followed(const AsyncLaunch *launch, const Access *access)
{
    if (!is_target(&launch->written, access->allocation) && access->kind == ACCESS_LOAD)
        return false;
    if (is_target(&launch->copied, access->allocation))
        return true;
    if (access->async)
        count_unchecked("bulk copies in a buffer that the kernel's parameters did not lead to");
    return false;
}

void compare_and_record(AsyncSlot *slot, const Access *access, Tick tick)
{
    AsyncLaunch *launch = slot->launch;
    const PtxInsn *in = access->site->origin;
    Visit visit = {slot,
                   access,
                   {order_warp_key(slot->order, access->warp), tick, .site = access->site->index},
                   .is_proxied = access->async && in->qualifiers.proxy == PROXY_ASYNC};

    if (access->async)
        set_ending(&visit);
    else if (insn_category(in) == CATEGORY_ASYNC_COPY && access->kind == ACCESS_STORE)
        visit.record.key = in_channel(CHANNEL_COPIED, visit.record.key);
    if (access->space == SPACE_SHARED) {
        visit_granules(&visit, &slot->peers[access->owner]->shared);
    } else if (is_followed(launch, access)) {
        pthread_mutex_lock(&launch->lock);
        visit_granules(&visit, &launch->global);
        pthread_mutex_unlock(&launch->lock);
    }
}

static void add_if_in_flight(AsyncSlot *slot, const AsyncRecord *record, AccessKind kind,
                             const VectorClock *known)
{
    ClockChannel channel = channel_of_record(record);

    if (channel != CHANNEL_PLAIN && channel != CHANNEL_COPIED &&
        !knows(slot, known, record->key, record, 0))
        occurrences_add(
            &slot->found,
            &(Occurrence){&slot->launch->info->kernel->sites[record->site],
                          .cause = cause_of((Hazard){MISTAKE_LEFT_IN_FLIGHT, kind, kind, channel}),
                          .count = 1, .block = key_block(record->thread),
                          .thread = key_thread(record->thread)});
}

void find_operations_left(AsyncSlot *slot, const VectorClock *known)
{
    size_t cursor = 0;

    for (const GranulePage *page; (page = map_next(&slot->shared.pages, &cursor));)
        for (const Granule *granule = page->granules; granule < page->granules + PAGE_GRANULES;
             granule++)
            for (AccessKind kind = 0; kind < (AccessKind)ACCESS_KIND_COUNT; kind++)
                for (uint32_t i = 0; granule->of[kind] && i < granule->of[kind]->count; i++)
                    add_if_in_flight(slot, &granule->of[kind]->items[i], kind, known);
}
