/* Comparing an access with the records of a word. */
#include "check/races/races.h"

/* In a longer list, one error is enough. */
enum { MOST_COMPARED_AFTER_ERROR = 16 };

unsigned rivals_of(Strength strength, Side side, Side other, PtxSpace space)
{
    unsigned rivals = 1 << STRENGTH_WEAK | 1 << STRENGTH_PEEK;

    if (side == SIDE_READS && other == SIDE_READS)
        return 0;
    if (!is_strong(strength) || (strength == STRENGTH_BLOCK && space != SPACE_SHARED))
        return (1 << STRENGTH_COUNT) - 1;
    /* The model allows these, but they are data that nothing orders, and no flag. */
    if (strength == STRENGTH_VOLATILE)
        rivals |= 1 << STRENGTH_VOLATILE;
    return space == SPACE_SHARED ? rivals : rivals | 1 << STRENGTH_BLOCK;
}

static const WarpOrder *warp_of(const Visit *visit)
{
    return &visit->touch->slot->order->warps[visit->touch->access->warp];
}

static bool is_settled(const Visit *visit, const Record *earlier)
{
    return is_below_floor(visit->touch->slot->order, visit->touch->access->warp, earlier->warp,
                          earlier->tick);
}

Mask lanes_before(const Visit *visit, const Record *earlier)
{
    Mask before = earlier->warp == visit->record.warp ? visit->record.lanes : 0;

    if (!visit->is_in_order)
        return before;
    if (is_settled(visit, earlier))
        return ALL_LANES;
    FOR_COHORTS (cohort, warp_of(visit), visit->record.lanes)
        before |= vclock_covers(cohort->knowledge.known, earlier->warp, earlier->tick);
    return before;
}

/* Whether each of the visit's lanes is after one of the record's. */
static bool follows_one_of(const Visit *visit, const Record *earlier)
{
    Mask others = visit->record.lanes & ~(earlier->warp == visit->record.warp ? earlier->lanes : 0);

    FOR_COHORTS (cohort, warp_of(visit), is_settled(visit, earlier) ? 0 : others)
        if (!(earlier->lanes &
              vclock_covers(cohort->knowledge.known, earlier->warp, earlier->tick)))
            return false;
    return true;
}

static bool has_strong(const Records *records)
{
    if (records->list)
        return records->list->strengths >> STRENGTH_VOLATILE;
    FOR_EACH (record, *records)
        if (is_strong(record->strength))
            return true;
    return false;
}

/* A write is before a read that observes it, and so before all that follows the read. */
bool follows_observer(const Visit *visit)
{
    const Records *reads = &visit->sides[SIDE_READS];

    if (visit->record.strength > STRENGTH_VOLATILE || !has_strong(reads) ||
        !has_strong(&visit->sides[SIDE_WRITES]))
        return false;
    for (size_t i = reads->count; i-- > (reads->list ? reads->list->outdated : 0);) {
        const Record *read = &reads->items[i];
        if (read->is_current && !(visit->record.bytes & ~read->bytes) &&
            role_of_record(visit->touch->slot->launch, read).awaits && follows_one_of(visit, read))
            return true;
    }
    return false;
}

typedef struct {
    unsigned lane, earlier_lane;
    const Knowledge *knowledge; /* the lane's, if it has observed a release of the earlier access */
} Pair;

static Mask lanes_observed(const Knowledge *knowledge, const Record *earlier)
{
    Mask lanes = 0;

    for (unsigned scope = 0; scope < SCOPE_COUNT; scope++)
        lanes |= vclock_covers(knowledge->observed[scope], earlier->warp, earlier->tick);
    return lanes;
}

static bool pick_pair(Mask lanes, Mask earlier_lanes, bool is_one_warp, Pair *pair)
{
    FOR_ACTIVE (l, earlier_lanes ? lanes : 0) {
        Mask others = is_one_warp ? earlier_lanes & ~lane_bit(l) : earlier_lanes;
        if (others) {
            *pair = (Pair){l, first_lane(others)};
            return true;
        }
    }
    return false;
}

/* It prefers a pair that even an acquire would not order. */
static bool find_unordered(const Visit *visit, const Record *earlier, Pair *pair)
{
    bool is_one_warp = earlier->warp == visit->record.warp, found = false;

    FOR_COHORTS (cohort, warp_of(visit), is_settled(visit, earlier) ? 0 : visit->record.lanes) {
        const Knowledge *knowledge = &cohort->knowledge;
        Mask lanes = cohort->lanes & visit->record.lanes;
        Mask open = earlier->lanes & ~vclock_covers(knowledge->known, earlier->warp, earlier->tick);
        if (open && pick_pair(lanes, open & ~lanes_observed(knowledge, earlier), is_one_warp, pair))
            return true;
        if (!found && (found = pick_pair(lanes, open, is_one_warp, pair)))
            pair->knowledge = knowledge;
    }
    return found;
}

static bool is_store(const Visit *visit, const Record *write)
{
    const Site *site = visit->touch->slot->launch->roles->memory_sites[write->number];
    return insn_category(site->origin) != CATEGORY_ATOMIC;
}

/* The latest store that put there what the visit's bytes hold now. */
static const Record *current_store(const Visit *visit, bool is_followed)
{
    const Records *writes = &visit->sides[SIDE_WRITES];

    for (size_t i = writes->count; i-- > (writes->list ? writes->list->outdated : 0);) {
        const Record *write = &writes->items[i];
        if (write->is_current && !write->is_unchanged && !(visit->record.bytes & ~write->bytes) &&
            is_store(visit, write) && (!is_followed || follows_one_of(visit, write)))
            return write;
    }
    return NULL;
}

/* Threads may store one value to one place, as when any of them raises a flag. */
static bool only_repeats(const Visit *visit, const Record *earlier, Side side)
{
    Pair pair;

    if (!earlier->is_current || visit->changes)
        return false;
    if (side == SIDE_WRITES)
        return is_store(visit, earlier) &&
               (visit->side == SIDE_WRITES || current_store(visit, true));
    const Record *first = current_store(visit, false);
    return first && find_unordered(visit, first, &pair);
}

static Excuse excuse_for(const Visit *visit, const Record *earlier, Side side)
{
    const Record *read = side == SIDE_READS ? earlier : &visit->record;
    const Record *write = side == SIDE_READS ? &visit->record : earlier;

    if (side == visit->side)
        return EXCUSE_NONE;
    if (side == SIDE_WRITES ? write->is_unchanged
                            : !visit->changes && read->is_current &&
                                  (write->is_unchanged || current_store(visit, false)))
        return EXCUSE_UNCHANGED;
    return read->strength == STRENGTH_PEEK && is_strong(write->strength) ? EXCUSE_GUARD
                                                                         : EXCUSE_NONE;
}

/* A card gives a stale value when the block's own cache has the line. */
static bool may_be_stale(const Visit *visit, const Record *earlier, const Pair *pair)
{
    return visit->side == SIDE_READS && !is_strong(visit->record.strength) &&
           key_block(earlier->warp) != key_block(visit->record.warp) &&
           line_was_touched(visit, pair->knowledge->observed_at);
}

static bool is_in_channel(const Visit *visit, ClockChannel channel, const Record *earlier)
{
    FOR_COHORTS (cohort, warp_of(visit), visit->record.lanes)
        if (earlier->lanes & ~vclock_covers(cohort->knowledge.known,
                                            in_channel(channel, earlier->warp), earlier->tick))
            return false;
    return true;
}

/* An arrival that releases nothing still comes after a read; and after an mbarrier's start, if the
 * fence for those comes between. */
static bool is_weakly_ordered(const Visit *visit, const Record *earlier, Side side,
                              const Site *site)
{
    return side == SIDE_READS ? is_in_channel(visit, CHANNEL_PERFORMED, earlier)
                              : site->origin->op == OP_mbarrier_init &&
                                    is_in_channel(visit, CHANNEL_INIT_FENCED, earlier) &&
                                    is_in_channel(visit, CHANNEL_PERFORMED, earlier);
}

/* Triton may load a tensor again for each layout that it needs. */
static bool are_one_load(const RaceLaunch *launch, const Record *a, const Record *b)
{
    const SourceLine *first = launch->roles->memory_sites[a->number]->origin->location;
    const SourceLine *second = launch->roles->memory_sites[b->number]->origin->location;

    return a->number == b->number ||
           (first && second && first->file == second->file && first->line == second->line &&
            first->column == second->column);
}

/* Triton has several lanes load one element, for one tl.load, and one of them store to it. */
static bool is_own_replica(const Visit *visit, const Record *earlier, Side side)
{
    Mask writers = visit->record.lanes;

    if (side != SIDE_READS || !visit->touch->slot->launch->info->kernel->function->is_tritons ||
        earlier->warp != visit->record.warp)
        return false;
    FOR_EACH (read, visit->sides[SIDE_READS])
        if (read->warp == earlier->warp &&
            are_one_load(visit->touch->slot->launch, read, earlier) && read->bytes & earlier->bytes)
            writers &= ~read->lanes;
    return !writers;
}

/* Returns whether it is an error. */
static bool compare(const Visit *visit, const Record *earlier, Side side)
{
    Strength strength = visit->record.strength;
    bool are_strong = is_strong(strength) && is_strong(earlier->strength);
    bool is_narrow =
        are_strong && (strength == STRENGTH_BLOCK || earlier->strength == STRENGTH_BLOCK);
    Pair pair = {first_lane(visit->record.lanes), first_lane(earlier->lanes)};
    Conflict conflict = {.site = visit->touch->slot->launch->roles->memory_sites[earlier->number],
                         .writes = side == SIDE_WRITES};

    if ((is_narrow && share_scope(visit->touch->slot->launch, earlier, &visit->record)) ||
        is_own_replica(visit, earlier, side))
        return false;
    if ((visit->is_observed && side == SIDE_WRITES && is_observable(visit, earlier)) ||
        !find_unordered(visit, earlier, &pair)) {
        visit->touch->slot->is_eventful |= visit->is_observed;
        if (!visit->touch->role.is_cached || earlier->is_unchanged)
            return false;
        conflict.cause = CAUSE_STALE_CACHE;
    } else if (only_repeats(visit, earlier, side) ||
               is_weakly_ordered(visit, earlier, side, conflict.site)) {
        visit->touch->slot->is_eventful = true;
        return false;
    } else if (!is_narrow && is_in_channel(visit, CHANNEL_PERFORMED, earlier)) {
        conflict.cause = CAUSE_WEAK_ARRIVAL;
    } else if (is_narrow) {
        conflict.cause = CAUSE_NARROW_ATOMIC;
    } else if (!pair.knowledge) {
        conflict.excuse = excuse_for(visit, earlier, side);
    } else if (are_strong && (visit->side == SIDE_READS || side == SIDE_READS)) {
        return false; /* a volatile load looks past the cache */
    } else {
        conflict.cause = CAUSE_NO_ACQUIRE;
        conflict.excuse = excuse_for(visit, earlier, side);
        if (!conflict.excuse && !may_be_stale(visit, earlier, &pair))
            conflict.excuse = EXCUSE_UNCACHED;
    }
    conflict.lane = pair.lane;
    conflict.thread = earlier->warp + pair.earlier_lane;
    add_race(visit->touch, &conflict);
    return !conflict.excuse;
}

/* After a grid's barrier, each warp reads a total that every block has added to. */
static bool is_all_known(const Visit *visit, const Records *records)
{
    const WarpOrder *warp = warp_of(visit);
    const VectorClock *known = warp->cohorts[0].knowledge.known;

    if (!known || warp->cohort_count > 1 || visit->touch->role.is_cached)
        return false;
    if (records->list->covered_by == vclock_identity(known))
        return true;
    FOR_EACH (record, *records)
        if (record->lanes & ~vclock_covers(known, record->warp, record->tick))
            return false;
    records->list->covered_by = vclock_identity(known);
    return true;
}

static void note_sequel(const Visit *visit, const Record *peek)
{
    _Atomic uint8_t *sequels = &visit->touch->slot->launch->sequels[peek->number];
    uint8_t sequel =
        SEQUEL_ATOMIC | (insn_has(visit->touch->access->site->origin, MOD_CAS) ? SEQUEL_SWAP : 0);

    if (peek->warp == visit->record.warp && sequel & ~*sequels)
        *sequels |= sequel;
}

static void compare_with_side(const Visit *visit, Side side)
{
    const Access *access = visit->touch->access;
    const Records *records = &visit->sides[side];
    unsigned rivals = rivals_of(visit->record.strength, visit->side, side, access->space);
    bool has_error = false;

    if (records->list && (!(records->list->strengths & rivals) || is_all_known(visit, records)))
        return;
    for (size_t i = 0; i < records->count && !(has_error && i > MOST_COMPARED_AFTER_ERROR); i++) {
        const Record *earlier = &records->items[i];
        if (!(earlier->bytes & visit->record.bytes) || !(rivals >> earlier->strength & 1))
            continue;
        if (earlier->strength == STRENGTH_PEEK && access->kind == ACCESS_ATOMIC)
            note_sequel(visit, earlier);
        has_error |= compare(visit, earlier, side);
    }
}

void compare_with_records(const Visit *visit)
{
    compare_with_side(visit, SIDE_WRITES);
    if (visit->side == SIDE_WRITES)
        compare_with_side(visit, SIDE_READS);
}
