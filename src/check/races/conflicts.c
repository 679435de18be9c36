/* Comparing an access with the earlier ones in its cells. */
#include "base/clock.h"
#include "check/common/shadow.h"
#include "check/races/races.h"

#include <sched.h>

enum { STORE_PATIENCE_NS = 250 * NS_PER_MS };

/* What it takes to tell at once that a cell cannot race with this warp. */
typedef struct {
    Cell stamp;               /* of lane 0 */
    uint32_t first, span;     /* the launch's range of who */
    uint32_t own_block, self; /* the who of the block's first thread, and of the warp's */
    uint32_t floor;           /* the when of the block's floor */
} FastCheck;

static FastCheck fast_check_of(const Touch *touch)
{
    bool shared = touch->access->space == SPACE_SHARED;
    unsigned shift = touch->launch->tick_shift;
    uint32_t first = touch->cells->first_id << BLOCK_ID_SHIFT;
    uint32_t block = first + (shared ? 0 : touch->order->block << BLOCK_ID_SHIFT);
    uint32_t self = block + touch->access->warp * WARP_SIZE;

    return (FastCheck){(Cell)(self + touch->in_flight * IN_FLIGHT) << 32 | touch->tick << shift |
                           touch->role.number,
                       first,
                       touch->launch->cells.id_count << BLOCK_ID_SHIFT,
                       block,
                       self,
                       touch->order->floor << shift};
}

ALWAYS_INLINE bool is_live(Cell cell, FastCheck fast)
{
    return (uint32_t)(cell >> 32) - fast.first < fast.span;
}

ALWAYS_INLINE bool is_foreign(Cell cell, FastCheck fast)
{
    return is_live(cell, fast) & ((uint32_t)(cell >> 32) - fast.own_block >= 1 << BLOCK_ID_SHIFT);
}

ALWAYS_INLINE bool is_suspect(Cell cell, FastCheck fast, unsigned lane)
{
    uint32_t who = cell >> 32;
    bool settled = (who - fast.own_block < IN_FLIGHT) & ((uint32_t)cell < fast.floor);

    return is_live(cell, fast) & (who != fast.self + lane) & !settled;
}

ALWAYS_INLINE Cell stamp_of(FastCheck fast, unsigned lane)
{
    return fast.stamp + ((Cell)lane << 32);
}

/* Cells are shared between threads without locks. A lost stamp can only hide a race. */
ALWAYS_INLINE Cell peek(const Cell *cell)
{
    return __atomic_load_n(cell, __ATOMIC_RELAXED);
}

ALWAYS_INLINE void put(Cell *cell, Cell value)
{
    __atomic_store_n(cell, value, __ATOMIC_RELAXED);
}

ALWAYS_INLINE void use_plane(Cells *cells, Plane plane)
{
    if (UNLIKELY(!(cells->used >> plane & 1)))
        cells->used |= 1U << plane;
}

/* A reader in another block is kept for good: no barrier will ever order it. */
ALWAYS_INLINE void record_read(Cells *cells, size_t index, FastCheck fast, unsigned lane)
{
    Cell *latest = &cells->planes[PLANE_READ][index],
         *other = &cells->planes[PLANE_OTHER_READ][index];
    Cell displaced = peek(latest);

    if (is_suspect(displaced, fast, lane) && !is_foreign(peek(other), fast)) {
        use_plane(cells, PLANE_OTHER_READ);
        put(other, displaced);
    }
    put(latest, stamp_of(fast, lane));
}

ALWAYS_INLINE bool any_suspect(const Cell *row, FastCheck fast, Mask active)
{
    uint32_t any = 0;

    FOR_LANES (l)
        any |= is_suspect(row[l], fast, l) & active >> l;
    return any;
}

/* When each lane has the next cell, and nothing there is suspect. */
VECTORISED static bool record_row(Cells *cells, size_t first, unsigned checked, Plane plane,
                                  const FastCheck *seen, Mask active)
{
    FastCheck fast = *seen;
    Cell *row = cells->planes[plane] + first;

    FOR_ACTIVE (other, checked)
        if (any_suspect(cells->planes[other] + first, fast, active))
            return false;
    if (plane == PLANE_READ && any_suspect(row, fast, active)) {
        Cell *other = cells->planes[PLANE_OTHER_READ] + first;
        use_plane(cells, PLANE_OTHER_READ);
        FOR_LANES (l)
            if (is_suspect(row[l], fast, l) & !is_foreign(other[l], fast) & active >> l)
                other[l] = row[l];
    }
    FOR_LANES (l)
        if (active >> l & 1)
            row[l] = stamp_of(fast, l);
    return true;
}

/* An earlier access, read out of its cell. */
typedef struct {
    Stamp stamp;
    const Site *site;
    Plane plane;
    bool in_flight, by_several;
} Earlier;

static Cell several_bit(const Touch *touch)
{
    return (Cell)1 << (touch->launch->tick_shift - 1);
}

static Earlier earlier_in(const Touch *touch, Cell cell, Plane plane)
{
    uint32_t who = cell >> 32, block = (who >> BLOCK_ID_SHIFT) - touch->cells->first_id;

    return (Earlier){{touch->access->space == SPACE_SHARED ? touch->order->block : block,
                      who % MAX_BLOCK_THREADS, (uint32_t)cell >> touch->launch->tick_shift},
                     touch->launch->roles->memory_sites[cell & (several_bit(touch) - 1)],
                     plane,
                     who & IN_FLIGHT,
                     cell & several_bit(touch)};
}

static void add_race(const Touch *touch, unsigned lane, const Earlier *earlier, unsigned cause)
{
    const Access *access = touch->access;
    bool writes = access->kind != ACCESS_LOAD, earlier_reads = earlier->plane >= PLANE_READ;
    bool turned = earlier_reads || (writes && earlier->site > access->site);
    const Site *site = turned ? earlier->site : access->site,
               *other = turned ? access->site : earlier->site;
    Occurrence *known = occurrences_find(touch->races, site, other);
    bool same_block = earlier->stamp.block == touch->order->block;
    bool updates = writes && is_strong_in(touch->role, access->space);

    if (!same_block && !(earlier->plane == PLANE_UPDATE && !writes) && !(updates && earlier_reads))
        touch->launch->blocks_race = true;
    if (known) {
        known->count++;
        return;
    }
    uint64_t blocks[] = {touch->block, same_block ? touch->block : earlier->stamp.block};
    uint32_t threads[] = {access->warp * WARP_SIZE + lane, earlier->stamp.thread};
    cause |= (writes && !earlier_reads) * RACE_SITE_WRITES | earlier_reads * RACE_READ_CAME_FIRST |
             (updates || earlier->plane == PLANE_UPDATE) * RACE_WITH_UPDATE |
             (earlier->in_flight || touch->in_flight) * RACE_WITH_COPY;
    occurrences_add(touch->races,
                    &(Occurrence){site, other, cause, NULL, 1, blocks[turned], blocks[!turned],
                                  threads[turned], threads[!turned], place_of(access, lane)});
}

/* A block on another core stamps its cell just before it stores, so its value may be on the way. */
static bool value_arrives(const Touch *touch, const Earlier *earlier, const void *value,
                          const void *place, size_t size)
{
    const Site *site = touch->access->site;

    if (!touch->launch->has_spread || earlier->stamp.block == touch->order->block ||
        occurrences_find(touch->races, MAX(site, earlier->site), MIN(site, earlier->site)))
        return false;
    for (uint64_t until = clock_ns() + STORE_PATIENCE_NS; clock_ns() < until; sched_yield())
        if (memcmp(value, place, size) == 0)
            return true;
    return false;
}

static bool stores_same_value(const Touch *touch, unsigned lane, size_t part,
                              const Earlier *earlier)
{
    const Access *access = touch->access;
    unsigned other = earlier->stamp.thread % WARP_SIZE;
    size_t size = MIN(access->bytes, 1U << touch->cells->shift), skip = part * size;

    if (!access->stored)
        return false;
    const uint8_t *value = access->stored + (size_t)lane * access->bytes + skip;
    const uint8_t *place = access->data + access->offsets[lane] + skip;
    if (earlier->site == access->site && earlier->stamp.thread / WARP_SIZE == access->warp &&
        other < lane && access->active >> other & 1 &&
        access->offsets[other] == access->offsets[lane])
        place = access->stored + (size_t)other * access->bytes + skip;
    return memcmp(value, place, size) == 0 || value_arrives(touch, earlier, value, place, size);
}

static bool is_unordered(const Touch *touch, const Earlier *earlier, unsigned lane)
{
    return earlier->in_flight ||
           !order_precedes(touch->order, earlier->stamp, touch->access->warp * WARP_SIZE + lane);
}

/* Returns false if it repeats another thread's store, and so changes nothing that a reader sees. */
static bool compare_with_write(const Touch *touch, unsigned lane, size_t part, Cell cell)
{
    const Access *access = touch->access;
    Earlier earlier = earlier_in(touch, cell, PLANE_WRITE);
    bool in_own_warp = earlier.stamp.block == touch->order->block &&
                       earlier.stamp.thread / WARP_SIZE == access->warp;

    if (!is_unordered(touch, &earlier, lane) ||
        (access->kind == ACCESS_LOAD && earlier.by_several && in_own_warp && !earlier.in_flight))
        return true;
    if (stores_same_value(touch, lane, part, &earlier))
        return false;
    add_race(touch, lane, &earlier, 0);
    return true;
}

static void compare_with_update(const Touch *touch, unsigned lane, size_t part, Cell cell,
                                FastCheck fast)
{
    const Role *roles = touch->launch->roles->of;
    bool strong = is_strong_in(touch->role, touch->access->space);

    if (strong && !is_foreign(cell, fast))
        return;
    Earlier earlier = earlier_in(touch, cell, PLANE_UPDATE);
    if (strong && !touch->role.block_scope && !roles[earlier.site->index].block_scope)
        return;
    if (is_unordered(touch, &earlier, lane) && !stores_same_value(touch, lane, part, &earlier))
        add_race(touch, lane, &earlier, strong * RACE_OF_SCOPE);
}

static void compare_with_read(const Touch *touch, unsigned lane, Cell *place, FastCheck fast)
{
    Cell cell = peek(place);
    bool may_follow_peek = touch->access->kind == ACCESS_ATOMIC && !touch->role.adds;

    if (may_follow_peek && (uint32_t)(cell >> 32) - fast.self < WARP_SIZE &&
        (uint32_t)cell >= fast.floor)
        touch->launch->peeks[cell & (several_bit(touch) - 1)] = true;
    if (!is_suspect(cell, fast, lane))
        return;
    Earlier earlier = earlier_in(touch, cell, PLANE_READ);
    if (is_unordered(touch, &earlier, lane))
        add_race(touch, lane, &earlier, 0);
    else if (touch->access->kind == ACCESS_STORE)
        put(place, 0);
}

ALWAYS_INLINE void touch_cell(const Touch *touch, unsigned lane, size_t index, size_t part,
                              unsigned checked, Plane plane, FastCheck fast)
{
    Cell *const *planes = touch->cells->planes, cell;
    bool changes = true;

    if (checked & 1 << PLANE_WRITE &&
        is_suspect(cell = peek(&planes[PLANE_WRITE][index]), fast, lane))
        changes = compare_with_write(touch, lane, part, cell);
    if (checked & 1 << PLANE_UPDATE &&
        is_suspect(cell = peek(&planes[PLANE_UPDATE][index]), fast, lane)) {
        compare_with_update(touch, lane, part, cell, fast);
        /* Whoever has waited for a flag may go on to use it plainly, as when resetting it. */
        if (plane == PLANE_COUNT)
            put(&planes[PLANE_UPDATE][index], 0);
    }
    for (Plane reads = PLANE_READ; changes && reads < PLANE_COUNT; reads++)
        if (checked >> reads & 1 && is_live(peek(&planes[reads][index]), fast))
            compare_with_read(touch, lane, &planes[reads][index], fast);
    if (plane == PLANE_READ)
        record_read(touch->cells, index, fast, lane);
    else if (plane != PLANE_COUNT)
        put(&planes[plane][index], stamp_of(fast, lane) | (changes ? 0 : several_bit(touch)));
}

ALWAYS_INLINE void touch_lanes(const Touch *touch, unsigned checked, Plane plane, FastCheck fast)
{
    const Access *access = touch->access;
    unsigned shift = touch->cells->shift;
    size_t parts = MAX(access->bytes >> shift, 1);

    FOR_ACTIVE (l, access->active)
        for (size_t part = 0, index = (access->base + access->offsets[l]) >> shift; part < parts;
             part++)
            touch_cell(touch, l, index + part, part, checked, plane, fast);
}

/* A plane of PLANE_COUNT records nothing. */
static void compare_and_record(const Touch *touch, unsigned checked, Plane plane)
{
    const Access *access = touch->access;
    Cells *cells = touch->cells;
    FastCheck fast = fast_check_of(touch);

    if (plane != PLANE_COUNT)
        use_plane(cells, plane);
    checked &= cells->used;
    if (access->contiguous && access->bytes == 1U << cells->shift && plane != PLANE_COUNT &&
        access->kind != ACCESS_ATOMIC &&
        record_row(cells, (access->base + access->offsets[0]) >> cells->shift, checked, plane,
                   &fast, access->active))
        return;
    if (plane == PLANE_READ && !checked)
        touch_lanes(touch, 0, PLANE_READ, fast);
    else if (plane == PLANE_READ && checked == 1 << PLANE_WRITE)
        touch_lanes(touch, 1 << PLANE_WRITE, PLANE_READ, fast);
    else
        touch_lanes(touch, checked, plane, fast);
}

void touch_cells(const Touch *touch)
{
    const unsigned writes = 1 << PLANE_WRITE | 1 << PLANE_UPDATE;
    bool strong = is_strong_in(touch->role, touch->access->space);

    if (touch->access->kind == ACCESS_LOAD)
        compare_and_record(touch, writes, strong ? PLANE_COUNT : PLANE_READ);
    else
        compare_and_record(touch, (1 << PLANE_COUNT) - 1, strong ? PLANE_UPDATE : PLANE_WRITE);
}

void mark_cells(const Touch *touch, Plane plane)
{
    compare_and_record(touch, 0, plane);
}
