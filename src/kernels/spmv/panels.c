#include "kernels/spmv/panels.h"

enum {
    /* More would leave too little L1 cache for the rows that run beside the panels. */
    PANEL_BYTES = 160 << 10,
    SMALL_PANEL_BYTES = 64 << 10,
    SECTOR_BYTES = 32,
    /* A piece costs a partial sum, which is written and read again. */
    SHORTEST_MEAN_PIECE = 3,
    LONGEST_PIECE = 112,
    /* A row with more than this share of the columns uses its sectors of x well enough. */
    DENSE_SHARE = 8,
    /* Fewer would not repay another launch. */
    FEWEST_ENTRIES = 1 << 20,
};

typedef struct {
    Arena *arena;
    const Csr *csr;
    Panels *panels;
    int count;
    int *starts; /* where each panel's entries start among those taken */
} Cutter;

/* `seen` holds, for each panel, one more than the last row that had an entry in it. */
static bool is_worth_cutting(const Cutter *cutter, int row, int *seen)
{
    const Csr *csr = cutter->csr;
    int length = csr_length(csr, row), per_sector = SECTOR_BYTES / (int)csr->value_bytes;
    int pieces = 0, sectors = 0, last_sector = -1;

    for (int at = csr->starts[row]; at < csr->starts[row + 1]; at++) {
        int panel = csr->columns[at] / cutter->panels->width,
            sector = csr->columns[at] / per_sector;
        pieces += seen[panel] != row + 1;
        seen[panel] = row + 1;
        sectors += sector != last_sector;
        last_sector = sector;
    }
    return length / SHORTEST_MEAN_PIECE >= pieces && sectors > length / 2 &&
           length <= csr->column_count / DENSE_SHARE;
}

static void choose_rows(Cutter *cutter, int shortest)
{
    const Csr *csr = cutter->csr;
    Panels *panels = cutter->panels;
    int *seen = NEW_ARRAY(cutter->arena, int, cutter->count);

    for (int row = 0; row < csr->rows; row++) {
        if (csr_length(csr, row) < shortest || !is_worth_cutting(cutter, row, seen))
            continue;
        panels->takes[row] = true;
        panels->entries += csr_length(csr, row);
        for (int at = csr->starts[row]; at < csr->starts[row + 1]; at++)
            cutter->starts[csr->columns[at] / panels->width + 1]++;
    }
    for (int panel = 0; panel < cutter->count; panel++)
        cutter->starts[panel + 1] += cutter->starts[panel];
}

/* Sorts the entries by panel, and returns the row of each. */
static int32_t *sort_entries(const Cutter *cutter)
{
    const Csr *csr = cutter->csr;
    Panels *panels = cutter->panels;
    int *filled = NEW_ARRAY(cutter->arena, int, cutter->count);
    int32_t *rows = NEW_ARRAY(cutter->arena, int32_t, panels->entries);
    int32_t *columns = NEW_ARRAY(cutter->arena, int32_t, panels->entries);
    char *values = arena_allocate(cutter->arena, panels->entries, csr->value_bytes);

    for (int row = 0; row < csr->rows; row++) {
        for (int at = csr->starts[row]; panels->takes[row] && at < csr->starts[row + 1]; at++) {
            int panel = csr->columns[at] / panels->width;
            size_t place = cutter->starts[panel] + filled[panel]++;
            rows[place] = row;
            columns[place] = csr->columns[at];
            memcpy(values + place * csr->value_bytes, csr->values + at * csr->value_bytes,
                   csr->value_bytes);
        }
    }
    panels->pieces = (Csr){.entries = panels->entries,
                           .value_bytes = csr->value_bytes,
                           .columns = columns,
                           .values = values};
    return rows;
}

/* A panel has one block, unless it holds much more than a multiprocessor's share. */
static void add_blocks(const Cutter *cutter, int panel, int first_piece, int end_piece, int share)
{
    int entries = cutter->starts[panel + 1] - cutter->starts[panel];
    int blocks = entries ? MAX((entries + share / 2) / share, 1) : 0;
    int first_column = panel * cutter->panels->width;

    for (int block = 0; block < blocks; block++)
        PUSH(cutter->arena, cutter->panels->blocks,
             (SparsePanel){first_column,
                           MIN(cutter->panels->width, cutter->csr->column_count - first_column),
                           first_piece / SLICE_ROWS + block, end_piece / SLICE_ROWS, blocks});
}

/* Each panel is padded to whole slices with empty pieces. Returns the row of each piece. */
static int32_t *cut_pieces(const Cutter *cutter, const int32_t *rows, int share)
{
    VECTOR(int32_t) starts = {0}, owners = {0};
    Panels *panels = cutter->panels;

    for (int panel = 0; panel < cutter->count; panel++) {
        int first_piece = (int)starts.count, at = cutter->starts[panel],
            end = cutter->starts[panel + 1];
        while (at < end || starts.count % SLICE_ROWS) {
            int start = at;
            PUSH(cutter->arena, starts, start);
            PUSH(cutter->arena, owners, at < end ? rows[at] : NO_PARTIAL);
            while (at < end && rows[at] == rows[start] && at - start < LONGEST_PIECE)
                at++;
        }
        add_blocks(cutter, panel, first_piece, (int)starts.count, share);
    }
    panels->pieces.rows = (int)starts.count;
    PUSH(cutter->arena, starts, panels->entries);
    panels->pieces.starts = starts.items;
    return owners.items;
}

/* Replaces each piece's row with its partial sum. Those of a row lie side by side. */
static void number_partials(const Cutter *cutter, int32_t *owners)
{
    Panels *panels = cutter->panels;
    int *next = NEW_ARRAY(cutter->arena, int, cutter->csr->rows);

    for (int piece = 0; piece < panels->pieces.rows; piece++)
        if (owners[piece] != NO_PARTIAL)
            next[owners[piece]]++;
    for (int row = 0; row < cutter->csr->rows; row++) {
        int count = next[row];
        if (count > 0)
            PUSH(cutter->arena, panels->split_rows,
                 (SparseSplitRow){row, panels->partial_count, count});
        next[row] = panels->partial_count;
        panels->partial_count += count;
    }
    for (int piece = 0; piece < panels->pieces.rows; piece++)
        if (owners[piece] != NO_PARTIAL)
            owners[piece] = next[owners[piece]]++;
}

static void make_slices(Conversion *conversion, Panels *panels, const int32_t *partials)
{
    Slices *slices = &panels->slices;

    *slices = (Slices){&panels->pieces, NEW_ARRAY(&conversion->arena, int32_t, panels->pieces.rows),
                       panels->pieces.rows};
    for (int piece = 0; piece < slices->row_count; piece++)
        slices->rows[piece] = piece;
    FOR_EACH (block, panels->blocks)
        if (block == panels->blocks.items || block[-1].first_column != block->first_column)
            slices_sort(slices, (size_t)block->first_slice * SLICE_ROWS,
                        (size_t)(block->end_slice - block->first_slice) * SLICE_ROWS);
    slices_measure(conversion, slices);
    slices_fill(conversion, slices);
    for (int place = 0; place < slices->row_count; place++)
        slices->rows[place] = partials[slices->rows[place]];
}

void panels_make(Conversion *conversion, const Gpu *gpu, const Csr *csr, int shortest,
                 Panels *panels)
{
    int bytes = gpu->shared_per_block >= PANEL_BYTES ? PANEL_BYTES : SMALL_PANEL_BYTES;
    int width = bytes / (int)csr->value_bytes, count = csr->column_count / width + 1;
    Cutter cutter = {&conversion->arena, csr, panels, count,
                     NEW_ARRAY(&conversion->arena, int, count + 1)};

    *panels = (Panels){width, NEW_ARRAY(cutter.arena, bool, csr->rows)};
    /* The L1 cache holds a short x by itself. */
    if (count > 2 && csr->entries >= FEWEST_ENTRIES)
        choose_rows(&cutter, shortest);
    if (panels->entries < MAX(FEWEST_ENTRIES, csr->column_count)) {
        memset(panels->takes, 0, csr->rows);
        panels->entries = 0;
        return;
    }
    int32_t *owners = cut_pieces(&cutter, sort_entries(&cutter),
                                 MAX(panels->entries / gpu->multiprocessors, width / 2));
    number_partials(&cutter, owners);
    make_slices(conversion, panels, owners);
}
