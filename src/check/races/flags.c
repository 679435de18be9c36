/* The clocks that strong writes leave in memory for strong reads to find. An atomic adds to what is
 * there, and a store replaces it. */
#include "check/common/shadow.h"
#include "check/races/races.h"

typedef struct Flag {
    struct Flag *next_in_line, *next_added;
    VectorClock *clock; /* in global memory, what has been released to the grid */
    uint64_t stores;    /* how many have replaced it */
    ThreadKey releaser; /* one more than the thread whose own later stores leave it be, or zero */
    uint8_t start, size;
} Flag;

typedef struct {
    VectorClock *clock;
    uint64_t stores; /* the flag's, when it was released */
} BlockFlag;

/* Some lanes' access to one place in a line. */
typedef struct {
    const Touch *touch;
    Line *line;
    unsigned start;
} Place;

static bool overlaps(const Place *place, const Flag *flag)
{
    return flag->start < place->start + place->touch->access->bytes &&
           place->start < flag->start + flag->size;
}

static bool is_shared(const Place *place)
{
    return place->touch->access->space == SPACE_SHARED;
}

static bool has_narrow_flags(const Place *place)
{
    return !is_shared(place) && place->touch->slot->launch->roles->has_block_scope;
}

/* Another block's shared memory is within the cluster, and no nearer. */
static unsigned shared_scope(const Place *place)
{
    return place->touch->access->owner == place->touch->slot->order->rank ? IN_BLOCK : IN_CLUSTER;
}

static RaceSlot *keeper_of(RaceSlot *slot, unsigned scope)
{
    return scope == IN_BLOCK ? slot : slot->peers[0];
}

/* The scopes below the grid's that an access takes part in. */
static unsigned narrow_scope_count(const Place *place)
{
    const Touch *touch = place->touch;

    return !has_narrow_flags(place) ? 0
           : touch->slot->launch->info->cluster_size > 1 && widest_scope(touch->role) > IN_BLOCK
               ? IN_GRID
               : 1;
}

static void observe(const Place *place, Mask lanes)
{
    const Touch *touch = place->touch;
    RaceSlot *slot = touch->slot;
    uint32_t warp = touch->access->warp;

    for (const Flag *flag = place->line->flags; flag; flag = flag->next_in_line) {
        if (!overlaps(place, flag))
            continue;
        if (is_shared(place) || touch->role.scope == REACH_GRID)
            order_observe(slot->order, warp, lanes, touch->role,
                          is_shared(place) ? shared_scope(place) : IN_GRID, flag->clock);
        for (unsigned scope = 0; scope < narrow_scope_count(place); scope++) {
            const BlockFlag *own =
                map_get(&keeper_of(slot, scope)->narrow_flags[scope], KEY_OF(flag));
            if (own && own->stores == flag->stores)
                order_observe(slot->order, warp, lanes, touch->role, scope, own->clock);
        }
    }
}

static Flag *flag_at(const Place *place, bool creates)
{
    Additions *additions = place->touch->additions;
    Flag *flag = place->line->flags;

    while (flag && (flag->start != place->start || flag->size != place->touch->access->bytes))
        flag = flag->next_in_line;
    if (flag || !creates || !(flag = pool_take(&additions->pool, sizeof *flag)))
        return flag;
    *flag = (Flag){place->line->flags, additions->flags, .start = place->start,
                   .size = place->touch->access->bytes};
    return place->line->flags = additions->flags = flag;
}

static void release_within(const Place *place, const Flag *flag, Mask lanes, unsigned scope)
{
    RaceSlot *slot = place->touch->slot;
    RaceSlot *keeper = keeper_of(slot, scope);
    BlockFlag *own =
        map_obtain(&keeper->arena, &keeper->narrow_flags[scope], KEY_OF(flag), sizeof *own, NULL);

    if (!own) {
        checkers_lack_memory();
        return;
    }
    if (own->stores != flag->stores)
        vclock_clear(&own->clock);
    own->stores = flag->stores;
    order_release(slot->order, place->touch->access->warp, lanes, place->touch->role, scope,
                  &own->clock);
}

static void release(const Place *place, Mask lanes)
{
    const Touch *touch = place->touch;
    Flag *flag = flag_at(place, true);

    if (flag && touch->role.releases)
        flag->releaser = touch->record.warp + last_lane(lanes) + 1;
    if (flag && (is_shared(place) || touch->role.scope == REACH_GRID))
        order_release(touch->slot->order, touch->access->warp, lanes, touch->role,
                      is_shared(place) ? shared_scope(place) : IN_GRID, &flag->clock);
    for (unsigned scope = 0; flag && scope < narrow_scope_count(place); scope++)
        release_within(place, flag, lanes, scope);
}

static void overwrite(const Place *place, unsigned lane)
{
    bool is_strong_store = is_strong(place->touch->record.strength);

    for (Flag *flag = place->line->flags; flag; flag = flag->next_in_line) {
        if (!overlaps(place, flag) ||
            (is_strong_store && flag->releaser == place->touch->record.warp + lane + 1))
            continue;
        vclock_clear(&flag->clock);
        flag->releaser = 0;
        flag->stores++;
    }
}

static Mask releasing_lanes(const Touch *touch, Mask lanes)
{
    Mask releasing = touch->role.releases ? lanes : 0;

    FOR_COHORTS (cohort, &touch->slot->order->warps[touch->access->warp], lanes)
        if (cohort->fenced_at[IN_BLOCK] || cohort->knowledge.fenced[IN_BLOCK])
            releasing |= cohort->lanes & lanes;
    return releasing;
}

/* The lanes of an atomic take turns, and each reads what those before it wrote. */
static void update(const Place *place, Mask lanes)
{
    Mask releasing = releasing_lanes(place->touch, lanes);

    if (!place->touch->role.observes) {
        if (releasing)
            release(place, releasing);
        return;
    }
    FOR_ACTIVE (l, releasing) {
        Mask so_far = lanes & lowest_lanes(l + 1);
        observe(place, so_far);
        release(place, lane_bit(l));
        lanes &= ~so_far;
    }
    if (lanes)
        observe(place, lanes);
}

void pass_clocks(const Touch *touch, Line *line, Mask lanes)
{
    const Access *access = touch->access;
    Place place = {touch, line,
                   (shadow_base(access) + lane_offset(access, first_lane(lanes))) % LINE_BYTES};

    if (access->kind == ACCESS_ATOMIC) {
        update(&place, lanes);
    } else if (access->kind == ACCESS_STORE) {
        Mask last = lane_bit(last_lane(lanes));
        overwrite(&place, last_lane(lanes));
        if (is_strong(touch->record.strength) && releasing_lanes(touch, last))
            release(&place, last);
    } else if (touch->role.observes) {
        observe(&place, lanes);
    }
}

void forget_narrow_flags(RaceSlot *slot)
{
    for (unsigned scope = 0; scope < IN_GRID; scope++) {
        size_t cursor = 0;
        for (BlockFlag *flag; (flag = map_next(&slot->narrow_flags[scope], &cursor));)
            vclock_clear(&flag->clock);
        slot->narrow_flags[scope] = (Map){0};
    }
    arena_release(&slot->arena);
}

void release_additions(Additions *additions)
{
    for (Flag *flag = additions->flags; flag; flag = flag->next_added)
        vclock_clear(&flag->clock);
    additions->flags = NULL;
    pool_empty(&additions->pool);
}
