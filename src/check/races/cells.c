/* Accesses a word at a time. */
#include "check/races/races.h"

#include <string.h>

static size_t list_bytes(size_t capacity)
{
    return sizeof(RecordList) + capacity * sizeof(Record);
}

static Cell cell_at(const Line *line, Side side, unsigned which, unsigned word)
{
    return line->cells[side][which] ? line->cells[side][which][word] : 0;
}

ALWAYS_INLINE void put_cell(Pool *pool, Line *line, Side side, unsigned which, unsigned word,
                            Cell cell)
{
    Cell **cells = &line->cells[side][which];

    if (UNLIKELY(!*cells && cell) && (*cells = pool_take(pool, LINE_WORDS * sizeof cell)))
        memset(*cells, 0, LINE_WORDS * sizeof cell);
    if (*cells)
        (*cells)[word] = cell;
}

static void open_records(Records *records, CellLayout layout, const Line *line, Side side,
                         unsigned word)
{
    Cell first = cell_at(line, side, 0, word), second = cell_at(line, side, 1, word);

    records->list = cell_is_list(first) ? (RecordList *)first : NULL;
    records->items = records->list ? records->list->items : records->near;
    records->count = records->list ? records->list->count : 0;
    if (first && !records->list)
        records->near[records->count++] = record_in(layout, first);
    if (second)
        records->near[records->count++] = record_in(layout, second);
}

bool records_grow(Records *records, Pool *pool)
{
    size_t bytes = 64;

    while (bytes < list_bytes(records->count + records->count / 2 + 1))
        bytes *= 2;
    RecordList *list = pool_take(pool, bytes);
    if (!list)
        return false;
    *list = (RecordList){.capacity = (bytes - sizeof *list) / sizeof(Record)};
    for (size_t i = 0; i < records->count; i++) {
        list->items[i] = records->items[i];
        list->strengths |= 1U << records->items[i].strength;
    }
    if (records->list)
        pool_return(pool, records->list, list_bytes(records->list->capacity));
    records->list = list;
    records->items = list->items;
    return true;
}

bool records_append(Records *records, const Record *record, Pool *pool)
{
    size_t capacity = records->list ? records->list->capacity : COUNT_OF(records->near);

    if (records->count == capacity && !records_grow(records, pool))
        return false;
    records->items[records->count++] = *record;
    if (records->list) {
        records->list->strengths |= 1U << record->strength;
        records->list->covered_by = 0;
    }
    return true;
}

static void close_records(Visit *visit, Side side)
{
    CellLayout layout = visit->touch->slot->launch->layout;
    Pool *pool = &visit->touch->additions->pool;
    Records *records = &visit->sides[side];
    Cell cells[2] = {0};
    bool fits = records->count <= COUNT_OF(cells);

    for (size_t i = 0; fits && i < records->count; i++)
        fits = (cells[i] = cell_of(layout, &records->items[i]));
    if (fits && records->list)
        pool_return(pool, records->list, list_bytes(records->list->capacity));
    if (!fits && (records->list || records_grow(records, pool))) {
        records->list->count = records->count;
        cells[0] = (Cell)records->list;
        cells[1] = 0;
    }
    put_cell(pool, visit->line, side, 0, visit->word, cells[0]);
    put_cell(pool, visit->line, side, 1, visit->word, cells[1]);
}

bool line_was_touched(const Visit *visit, Tick before)
{
    Records records;

    for (unsigned i = 0; i < LINE_WORDS * SIDE_COUNT; i++) {
        open_records(&records, visit->touch->slot->launch->layout, visit->line, i / LINE_WORDS,
                     i % LINE_WORDS);
        FOR_EACH (record, records)
            if (key_block(record->warp) == key_block(visit->record.warp) && record->tick < before &&
                !is_strong(record->strength))
                return true;
    }
    return false;
}

ALWAYS_INLINE void unsaturate(Line *line, unsigned word)
{
    for (Side side = 0; side < SIDE_COUNT; side++)
        if (UNLIKELY(line->saturated[side] >> word & 1))
            line->saturated[side] &= ~lane_bit(word);
}

static void pay_visit(Visit *visit, unsigned does)
{
    CellLayout layout = visit->touch->slot->launch->layout;

    for (Side side = 0; side < SIDE_COUNT; side++)
        open_records(&visit->sides[side], layout, visit->line, side, visit->word);
    unsaturate(visit->line, visit->word);
    visit->is_in_order = does & TOUCH_COMPARES;
    visit->is_observed = visit->is_in_order && follows_observer(visit);
    if (does & TOUCH_COMPARES)
        compare_with_records(visit);
    if (!(does & TOUCH_RECORDS))
        return;
    if (visit->changes)
        outdate_records(visit);
    retain_record(visit);
    close_records(visit, visit->side);
    if (visit->changes)
        close_records(visit, SIDE_READS);
}

/* What it takes to tell from a cell's bits alone that there is nothing to look into. */
typedef struct {
    Side side;
    Cell stamp;                     /* of the warp's first lane, with no bytes; zero if none fits */
    Cell thread_bits, block_bits;   /* masks */
    Cell floor;                     /* the block's cells below it are ordered */
    Cell warp_floor;                /* and the warp's below this */
    Cell apart;                     /* threads that differ in these bits are never ordered singly */
    unsigned rivals[SIDE_COUNT];    /* see rivals_of() */
    unsigned unsettled[SIDE_COUNT]; /* strengths that matter even when they are ordered */
    bool awaits;
    bool may_skip; /* it need not be recorded where two others stand for it */
} Shortcut;

static Shortcut shortcut_for(const Touch *touch, Record record, Side side, unsigned does)
{
    static const unsigned finest[] = {[REACH_THREAD] = CELL_THREAD_SHIFT,
                                      [REACH_WARP] = CELL_THREAD_SHIFT + WARP_BITS,
                                      [REACH_BLOCK] = CELL_BLOCK_SHIFT};
    const RaceLaunch *launch = touch->slot->launch;
    CellLayout layout = launch->layout;
    PtxSpace space = touch->access->space;
    bool compares = does & TOUCH_COMPARES, is_atomic = touch->access->kind == ACCESS_ATOMIC;
    Shortcut shortcut = {.side = side,
                         .thread_bits = cell_thread_bits(layout),
                         .block_bits = cell_block_bits(layout),
                         .may_skip = does == TOUCH_FULLY && (side == SIDE_READS || is_atomic)};

    record.lanes = 1;
    record.bytes = 0;
    if (does & TOUCH_RECORDS)
        shortcut.stamp = cell_of(layout, &record);
    if (launch->roles->reach < REACH_GRID)
        shortcut.apart = shortcut.thread_bits >> finest[launch->roles->reach]
                                                     << finest[launch->roles->reach];
    shortcut.may_skip |= side == SIDE_READS && space == SPACE_SHARED;
    if (!compares)
        return shortcut;
    shortcut.awaits = touch->role.awaits;
    shortcut.floor = touch->slot->order->floor << layout.tick_shift;
    shortcut.warp_floor = touch->slot->order->warps[touch->access->warp].floor << layout.tick_shift;
    for (Side other = 0; other < SIDE_COUNT; other++)
        shortcut.rivals[other] = rivals_of(record.strength, side, other, space);
    shortcut.unsettled[SIDE_READS] = is_atomic << STRENGTH_PEEK;
    shortcut.unsettled[SIDE_WRITES] = touch->role.is_cached ? ~0U : 0;
    return shortcut;
}

ALWAYS_INLINE bool is_settled(const Shortcut *shortcut, Cell cell, Cell mine)
{
    Cell apart = (cell ^ mine) & shortcut->thread_bits;

    return (!apart & !(mine & CELL_WHOLE_WARP)) |
           (!(apart >> CELL_BLOCK_SHIFT) & (cell < shortcut->floor)) |
           (!(apart >> (CELL_THREAD_SHIFT + WARP_BITS)) & (cell < shortcut->warp_floor));
}

ALWAYS_INLINE bool is_harmless(const Shortcut *shortcut, Side side, Cell cell, Cell mine)
{
    unsigned strength = (cell & CELL_STRENGTH) >> CELL_STRENGTH_SHIFT;

    if (!(cell & mine & WHOLE_WORD))
        return !cell_is_list(cell);
    return !(shortcut->rivals[side] >> strength & 1) ||
           (is_settled(shortcut, cell, mine) && !(shortcut->unsettled[side] >> strength & 1));
}

ALWAYS_INLINE bool is_alike(Cell cell, Cell mine)
{
    return !((cell ^ mine) & (WHOLE_WORD | CELL_STRENGTH | CELL_UNCHANGED));
}

/* Whatever races with the access races with one of these two. */
ALWAYS_INLINE bool stand_for(const Shortcut *shortcut, Cell first, Cell second, Cell mine)
{
    Cell between = (first ^ second) & shortcut->apart;

    if (!is_alike(first, mine) || !is_alike(second, mine) || !between)
        return false;
    /* Two of one warp would have the fix be __syncwarp(), where a third needs more. */
    return between & shortcut->block_bits ||
           (!((first ^ mine) & shortcut->block_bits) && MIN(first, second) >= shortcut->floor &&
            (between >> (CELL_THREAD_SHIFT + WARP_BITS) ||
             !(((first ^ mine) & shortcut->thread_bits) >> (CELL_THREAD_SHIFT + WARP_BITS))));
}

ALWAYS_INLINE void outdate_cells(Line *line, unsigned word, Cell mine)
{
    for (Side side = 0; side < SIDE_COUNT; side++)
        for (unsigned which = 0; which < 2; which++)
            if (cell_at(line, side, which, word) & mine & WHOLE_WORD)
                line->cells[side][which][word] &= ~(Cell)CELL_CURRENT;
}

static bool can_saturate(const Touch *touch)
{
    return touch->access->bytes >= WORD_BYTES && !touch->role.awaits &&
           !touch->slot->launch->roles->releases &&
           (touch->access->kind == ACCESS_LOAD ? touch->record.strength == STRENGTH_WEAK
                                               : touch->access->kind == ACCESS_ATOMIC &&
                                                     touch->record.strength == STRENGTH_DEVICE);
}

/* Two that stand for others only until their block's next barrier will do in its shared memory. */
static void saturate(const Touch *touch, Line *line, unsigned word, Side side)
{
    Cell apart = (line->cells[side][0][word] ^ line->cells[side][1][word]) &
                 cell_thread_bits(touch->slot->launch->layout);
    unsigned finest =
        touch->access->space == SPACE_SHARED ? CELL_THREAD_SHIFT + WARP_BITS : CELL_BLOCK_SHIFT;

    if (!(apart >> finest) || cell_at(line, !side, 0, word) || !can_saturate(touch))
        return;
    line->saturated[side] |= lane_bit(word);
    if (!touch->shadow->has_saturated)
        touch->shadow->has_saturated = true;
}

void skip_saturated(Touch *touch)
{
    const Access *access = touch->access;
    const Shadow *shadow = touch->shadow;
    Side side = access->kind == ACCESS_LOAD ? SIDE_READS : SIDE_WRITES;
    Mask words = lane_bit(access->bytes / WORD_BYTES) - 1, skipped = 0;
    uint64_t base = shadow_base(access);

    FOR_ACTIVE (l, can_saturate(touch) ? access->active : 0) {
        uint64_t offset = base + lane_offset(access, l);
        const Line *line = &shadow->lines[offset / LINE_BYTES];
        if (line->generation == shadow->generation && line->has_cells)
            skipped |= (Mask) !(~line->saturated[side] >> offset % LINE_BYTES / WORD_BYTES & words)
                       << l;
    }
    touch->lanes &= ~skipped;
}

ALWAYS_INLINE bool take_shortcut(const Shortcut *shortcut, const Touch *touch, Line *line,
                                 unsigned word, Cell mine, Side side)
{
    for (Side other = side == SIDE_WRITES ? SIDE_READS : SIDE_WRITES; other < SIDE_COUNT; other++)
        for (unsigned which = 0; which < 2; which++)
            if (line->cells[other][which] &&
                !is_harmless(shortcut, other, line->cells[other][which][word], mine))
                return false;
    Cell first = cell_at(line, side, 0, word), second = cell_at(line, side, 1, word);
    if (shortcut->awaits && (side == SIDE_READS ? line->cells[SIDE_WRITES][0] != NULL
                                                : second || mine & CELL_WHOLE_WARP ||
                                                      (first && !is_alike(first, mine))))
        return false;
    int place = !first || (side == SIDE_WRITES && shortcut->awaits) ||
                        (is_alike(first, mine) && is_settled(shortcut, first, mine))
                    ? 0
                : !second || (is_alike(second, mine) && is_settled(shortcut, second, mine)) ? 1
                                                                                            : -1;
    if (cell_is_list(first) ||
        (place < 0 && !(shortcut->may_skip && stand_for(shortcut, first, second, mine))))
        return false;
    if (side == SIDE_WRITES && !(mine & CELL_UNCHANGED))
        outdate_cells(line, word, mine);
    if (place < 0) {
        saturate(touch, line, word, side);
        return true;
    }
    unsaturate(line, word);
    put_cell(&touch->additions->pool, line, side, place, word, mine);
    return true;
}

static Cell lanes_cell(const Shortcut *shortcut, Mask lanes)
{
    if (!shortcut->stamp || (lanes & (lanes - 1) && lanes != ALL_LANES))
        return 0;
    return shortcut->stamp +
           (lanes == ALL_LANES ? CELL_WHOLE_WARP : (Cell)first_lane(lanes) << CELL_THREAD_SHIFT);
}

void record_in_cells(const Touch *touch, Line *line, unsigned word, Side side, Record record)
{
    Cell cell = cell_of(touch->slot->launch->layout, &record);
    Visit visit;

    if (cell && !cell_at(line, side, 0, word) &&
        (side == SIDE_READS || !cell_at(line, SIDE_READS, 0, word))) {
        put_cell(&touch->additions->pool, line, side, 0, word, cell);
        return;
    }
    visit.touch = touch;
    visit.record = record;
    visit.side = side;
    visit.line = line;
    visit.word = word;
    visit.changes = side == SIDE_WRITES && !record.is_unchanged;
    pay_visit(&visit, TOUCH_RECORDS);
}

static const uint8_t *value_of(const Access *access, unsigned lane)
{
    return access->stored + (size_t)lane * access->bytes;
}

/* The lanes of an instruction store in turn, so what is there may be an earlier lane's. */
static bool changes_word(const Touch *touch, unsigned lane, uint32_t skip)
{
    const Access *access = touch->access;

    if (!access->stored || touch->role.is_async)
        return true;
    const uint8_t *there = replaced_bytes(access, lane);
    FOR_ACTIVE (l, access->is_range && access->range.stride ? 0
                                                            : access->active & (lane_bit(lane) - 1))
        if (lane_offset(access, l) == lane_offset(access, lane))
            there = value_of(access, l);
    return memcmp(value_of(access, lane) + skip, there + skip, MIN(access->bytes, WORD_BYTES)) != 0;
}

static void visit_word(const Touch *touch, Line *line, uint64_t offset, uint32_t skip, Mask lanes)
{
    Visit visit;

    visit.touch = touch;
    visit.record = touch->record;
    visit.record.lanes = lanes;
    visit.record.bytes = word_bytes(offset, touch->access->bytes);
    visit.side = touch->access->kind == ACCESS_LOAD ? SIDE_READS : SIDE_WRITES;
    visit.line = line;
    visit.word = (offset + skip) % LINE_BYTES / WORD_BYTES;
    visit.changes = visit.side == SIDE_WRITES && changes_word(touch, first_lane(lanes), skip);
    visit.record.is_unchanged = touch->unchanged & lanes && !visit.changes;
    pay_visit(&visit, touch->does);
}

/* The next lanes that do the same to one place. */
ALWAYS_INLINE Mask next_run(const Access *access, Mask left)
{
    unsigned first = first_lane(left);
    Mask rest = left & (left - 1);

    while (rest && lane_offset(access, first_lane(rest)) == lane_offset(access, first) &&
           (access->kind != ACCESS_STORE ||
            (access->stored && memcmp(value_of(access, first), value_of(access, first_lane(rest)),
                                      access->bytes) == 0)))
        rest &= rest - 1;
    return left & ~rest;
}

ALWAYS_INLINE void touch_side(const Touch *touch, Mask left, Side side)
{
    const Access *access = touch->access;
    const Shortcut shortcut = shortcut_for(touch, touch->record, side, touch->does);
    bool passes_clocks = touch->slot->launch->roles->releases && touch->does == TOUCH_FULLY &&
                         !touch->role.on_mbarrier;
    bool may_release = is_strong(touch->record.strength) &&
                       (touch->role.releases || touch->slot->order->has_clocks);
    uint64_t base = shadow_base(access);

    for (Mask lanes; left; left &= ~lanes) {
        lanes = next_run(access, left);
        if (side == SIDE_WRITES && access->kind == ACCESS_STORE && lanes & (lanes - 1))
            touch->slot->is_eventful = true;
        uint64_t offset = base + lane_offset(access, first_lane(lanes));
        Line *line = line_at(touch->shadow, offset);
        Cell mine = lanes_cell(&shortcut, lanes);
        Cell details =
            word_bytes(offset, access->bytes) | (touch->unchanged & lanes ? CELL_UNCHANGED : 0);
        if (!line->has_cells)
            expand_line(touch, line);
        for (uint32_t skip = 0; skip < access->bytes; skip += WORD_BYTES)
            if (!mine ||
                !take_shortcut(&shortcut, touch, line, (offset + skip) % LINE_BYTES / WORD_BYTES,
                               mine | details, side))
                visit_word(touch, line, offset, skip, lanes);
        if (passes_clocks && (line->flags || may_release))
            pass_clocks(touch, line, lanes);
    }
}

void cells_prefetch(const Touch *touch)
{
    const Access *access = touch->access;
    uint64_t base = shadow_base(access);

    FOR_ACTIVE (l, touch->lanes) {
        uint64_t offset = base + access->offsets[l];
        const Line *line = &touch->shadow->lines[offset / LINE_BYTES];
        __builtin_prefetch(access->data + access->offsets[l]);
        for (unsigned i = 0; i < 2 * SIDE_COUNT && line->has_cells; i++)
            if (line->cells[i / 2][i % 2])
                __builtin_prefetch(line->cells[i / 2][i % 2] + offset % LINE_BYTES / WORD_BYTES, 1);
    }
}

void touch_cells(const Touch *touch, Mask lanes)
{
    if (touch->access->kind == ACCESS_LOAD)
        touch_side(touch, lanes, SIDE_READS);
    else
        touch_side(touch, lanes, SIDE_WRITES);
}
