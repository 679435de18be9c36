/* Accesses by evenly spaced lanes, a line at a time. Only what is plainly no race stays in rows. */
#include "check/races/races.h"

#include <string.h>

enum { LONGEST_ROW_STRIDE = LINE_BYTES / 4 };

#define FAR_ROWS_BYTES ((MOST_ROWS - NEAR_ROWS) * sizeof(Row))

static Row *row_at(Line *line, unsigned index)
{
    return index < NEAR_ROWS ? &line->near_rows[index] : &line->far_rows[index - NEAR_ROWS];
}

ALWAYS_INLINE int row_begin(const Row *row)
{
    return row->start + (int)first_lane(row->lanes) * row->stride;
}

ALWAYS_INLINE int row_end(const Row *row)
{
    return row->start + (int)last_lane(row->lanes) * row->stride + row->bytes;
}

ALWAYS_INLINE bool have_same_places(const Row *a, const Row *b)
{
    return a->start == b->start && a->stride == b->stride && a->bytes == b->bytes;
}

ALWAYS_INLINE bool may_overlap(const Row *a, const Row *b)
{
    if (row_end(a) <= row_begin(b) || row_end(b) <= row_begin(a))
        return false;
    if (a->stride != b->stride || !a->stride)
        return true;
    if (have_same_places(a, b))
        return a->lanes & b->lanes;
    /* They may be different fields of an array of structures. */
    int apart = ((b->start - a->start) % a->stride + a->stride) % a->stride;
    return apart < a->bytes || apart + b->bytes > a->stride;
}

ALWAYS_INLINE bool is_before(const Touch *touch, const Row *earlier, const Row *row)
{
    const BlockOrder *order = touch->slot->order;

    if (earlier->warp == row->warp && row->stride && have_same_places(earlier, row))
        return true;
    if (touch->does != TOUCH_FULLY)
        return false;
    if (is_below_floor(order, touch->access->warp, earlier->warp, earlier->tick))
        return true;
    FOR_COHORTS (cohort, &order->warps[touch->access->warp], row->lanes)
        if (earlier->lanes & ~vclock_covers(cohort->knowledge.known, earlier->warp, earlier->tick))
            return false;
    return true;
}

ALWAYS_INLINE Mask lanes_replaced(const Row *earlier, const Row *row)
{
    Mask run = row->lanes >> first_lane(row->lanes);

    if (earlier->writes != row->writes || earlier->is_peek != row->is_peek ||
        earlier->is_unchanged < row->is_unchanged)
        return 0;
    if (row->stride && have_same_places(earlier, row))
        return row->lanes;
    bool is_dense = row->stride <= row->bytes && !(run & (run + 1));
    return is_dense && row_begin(row) <= row_begin(earlier) && row_end(earlier) <= row_end(row)
               ? ALL_LANES
               : 0;
}

/* False if the line needs cells for it. */
ALWAYS_INLINE bool add_row(const Touch *touch, Line *line, const Row *row)
{
    unsigned kept = 0;
    Mask replaced[MOST_ROWS];

    for (unsigned i = 0; i < line->row_count; i++) {
        const Row *earlier = row_at(line, i);
        bool overlaps = may_overlap(earlier, row);
        bool is_ordered = overlaps && is_before(touch, earlier, row);
        if (overlaps && touch->does & TOUCH_COMPARES && (earlier->writes || row->writes) &&
            (!is_ordered || touch->role.is_cached))
            return false;
        replaced[i] = is_ordered ? lanes_replaced(earlier, row) : 0;
    }
    if (!(touch->does & TOUCH_RECORDS))
        return true;
    if (line->row_count == MOST_ROWS)
        return false;
    if (line->row_count == NEAR_ROWS && !line->far_rows && row_at(line, 0)->lanes & ~replaced[0] &&
        row_at(line, 1)->lanes & ~replaced[1] &&
        !(line->far_rows = pool_take(&touch->additions->pool, FAR_ROWS_BYTES)))
        return false;
    for (unsigned i = 0; i < line->row_count; i++)
        if ((row_at(line, i)->lanes &= ~replaced[i]) && kept++ != i)
            *row_at(line, kept - 1) = *row_at(line, i);
    *row_at(line, kept) = *row;
    line->row_count = kept + 1;
    return true;
}

static void expand_row(const Touch *touch, Line *line, const Row *row)
{
    Record record = {row->warp,
                     row->tick,
                     .number = row->number,
                     .strength = row->is_peek ? STRENGTH_PEEK : STRENGTH_WEAK,
                     .is_current = true,
                     .is_unchanged = row->is_unchanged};

    FOR_ACTIVE (l, row->stride ? row->lanes : lane_bit(first_lane(row->lanes))) {
        unsigned offset = row->start + l * row->stride;
        record.lanes = row->stride ? lane_bit(l) : row->lanes;
        record.bytes = word_bytes(offset, row->bytes);
        for (unsigned at = offset; at < offset + row->bytes; at += WORD_BYTES)
            record_in_cells(touch, line, at / WORD_BYTES, row->writes, record);
    }
}

void expand_line(const Touch *touch, Line *line)
{
    Row rows[MOST_ROWS];

    for (unsigned i = 0; i < line->row_count; i++)
        rows[i] = *row_at(line, i);
    if (line->far_rows)
        pool_return(&touch->additions->pool, line->far_rows, FAR_ROWS_BYTES);
    memset((void *)line->cells, 0, sizeof line->cells);
    line->flags = NULL;
    for (Side side = 0; side < SIDE_COUNT; side++)
        atomic_store_explicit(&line->saturated[side], 0, memory_order_relaxed);
    atomic_store_explicit(&line->has_cells, true, memory_order_release);
    for (unsigned i = 0; i < line->row_count; i++)
        expand_row(touch, line, &rows[i]);
}

static bool fits_rows(const Touch *touch)
{
    bool fits = touch->ranges->count && !is_strong(touch->record.strength) &&
                touch->record.tick <= UINT32_MAX && touch->record.number <= UINT16_MAX;

    for (unsigned i = 0; i < touch->ranges->count; i++) {
        uint32_t stride = touch->ranges->of[i].stride;
        fits &= stride <= LONGEST_ROW_STRIDE && (stride || touch->access->kind == ACCESS_LOAD);
    }
    return fits;
}

/* It is filled where it is to stay, since a copy would wait for its narrow stores. */
ALWAYS_INLINE void fill_row(Row *row, const Touch *touch, int start, int stride, Mask lanes,
                            bool is_unchanged)
{
    *row = (Row){.warp = touch->record.warp,
                 .tick = touch->record.tick,
                 .number = touch->record.number,
                 .writes = touch->access->kind != ACCESS_LOAD,
                 .lanes = lanes,
                 .start = (int16_t)start,
                 .stride = stride,
                 .bytes = touch->access->bytes,
                 .is_peek = touch->record.strength == STRENGTH_PEEK,
                 .is_unchanged = is_unchanged};
}

static bool touch_rows(const Touch *touch, LaneRange range, Mask left, bool is_unchanged)
{
    int stride = (int)range.stride;
    int64_t start = (int64_t)shadow_base(touch->access) + range.start;
    bool all_fit = true;

    for (Mask lanes; left; left &= ~lanes) {
        int64_t offset = start + (int64_t)first_lane(left) * stride;
        int in_line = (int)(start - offset / LINE_BYTES * LINE_BYTES);
        Line *line = line_at(touch->shadow, offset);
        Row row;
        lanes = in_line + (int)last_lane(left) * stride < LINE_BYTES
                    ? left
                    : left & (lane_bit(DIVIDE_UP(LINE_BYTES - in_line, stride)) - 1);
        if (!line->has_cells && !line->row_count && touch->does & TOUCH_RECORDS) {
            fill_row(&line->near_rows[line->row_count++], touch, in_line, stride, lanes,
                     is_unchanged);
            continue;
        }
        fill_row(&row, touch, in_line, stride, lanes, is_unchanged);
        if (line->has_cells || !add_row(touch, line, &row)) {
            touch_cells(touch, lanes);
            all_fit = false;
        }
    }
    return all_fit;
}

bool touch_shadow(const Touch *touch)
{
    if (!fits_rows(touch)) {
        touch_cells(touch, touch->lanes);
        return false;
    }
    bool all_fit = true;
    for (unsigned i = 0; i < touch->ranges->count; i++) {
        Mask lanes = touch->lanes & touch->ranges->lanes[i];
        Mask unchanged = touch->unchanged & touch->ranges->lanes[i];
        if (lanes & ~unchanged)
            all_fit &= touch_rows(touch, touch->ranges->of[i], lanes & ~unchanged, false);
        if (unchanged)
            all_fit &= touch_rows(touch, touch->ranges->of[i], unchanged, true);
    }
    return all_fit;
}
