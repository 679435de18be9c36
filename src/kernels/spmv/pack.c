#include "kernels/spmv/pack.h"

#include "kernels/spmv/panels.h"

enum {
    SORT_WINDOW = 4096, /* rows move no further than this, so that their parts of x stay cached */
    SEGMENT_LENGTH = 1024,
    ARRAY_ALIGNMENT = 256,
};

/* Padding, as a share of the entries: what plain ELL may have, and what is worth sorting away. */
#define ELL_PADDING 0.005
#define SORTING_PADDING 0.1

typedef struct {
    Conversion *conversion;
    const Csr *csr;
    int long_from; /* rows of this length and more are long */

    Slices short_rows;
    bool is_reordered;
    Panels panels;
    VECTOR(SparseSegment) segments;
    int long_entries;
    char *long_values;
    int32_t *long_columns;
} Packer;

static int longest_row(const Csr *csr)
{
    int longest = 0;

    for (int row = 0; row < csr->rows; row++)
        longest = MAX(longest, csr_length(csr, row));
    return longest;
}

/* One thread walks a short row, which must not take long beside the whole product, nor be far
 * longer than the rows that share its slice. */
static int shortest_long_row(const Csr *csr)
{
    int by_time = csr->entries >> 17, by_mean = csr->entries / MAX(csr->rows, 1);

    return MAX(SLICE_ROWS, MIN(by_time, 4 * MIN(by_mean, 64))) + 1;
}

static HeddleSparseFormat choose_format(const Csr *csr, int longest)
{
    if (longest >= shortest_long_row(csr))
        return HEDDLE_SPARSE_HYBRID;
    if ((double)longest * csr->rows <= (1 + ELL_PADDING) * csr->entries)
        return HEDDLE_SPARSE_ELL;
    return HEDDLE_SPARSE_SLICED_ELL;
}

/* Its partial sums follow those of the panels. */
static void add_long_row(Packer *packer, int row)
{
    Arena *arena = &packer->conversion->arena;
    Panels *panels = &packer->panels;
    int length = csr_length(packer->csr, row), count = (length - 1) / SEGMENT_LENGTH + 1;

    if (count > 1)
        PUSH(arena, panels->split_rows, (SparseSplitRow){row, panels->partial_count, count});
    for (int i = 0; i < count; i++)
        PUSH(arena, packer->segments,
             (SparseSegment){packer->long_entries + i * SEGMENT_LENGTH,
                             MIN(length - i * SEGMENT_LENGTH, SEGMENT_LENGTH), row,
                             count > 1 ? panels->partial_count++ : NO_PARTIAL});
    packer->long_entries += length;
}

static void divide_rows(Packer *packer)
{
    const Csr *csr = packer->csr;
    Slices *short_rows = &packer->short_rows;

    short_rows->rows = NEW_ARRAY(&packer->conversion->arena, int32_t, csr->rows);
    for (int row = 0; row < csr->rows; row++) {
        if (!packer->long_from || csr_length(csr, row) < packer->long_from)
            short_rows->rows[short_rows->row_count++] = row;
        else if (!packer->panels.takes[row])
            add_long_row(packer, row);
    }
    packer->is_reordered = short_rows->row_count < csr->rows;
    slices_measure(packer->conversion, short_rows);
}

static void sort_if_ragged(Packer *packer)
{
    Slices *slices = &packer->short_rows;
    double entries = packer->csr->entries - packer->long_entries - packer->panels.entries;

    if ((double)slices->value_lines * SLICE_ROWS <= (1 + SORTING_PADDING) * entries)
        return;
    for (size_t first = 0; first < (size_t)slices->row_count; first += SORT_WINDOW)
        slices_sort(slices, first, MIN(slices->row_count - first, SORT_WINDOW));
    packer->is_reordered = true;
    slices_measure(packer->conversion, slices);
}

static void fill_segments(Packer *packer)
{
    const Csr *csr = packer->csr;
    Arena *arena = &packer->conversion->arena;
    int row = -1;

    packer->long_values = arena_allocate(arena, packer->long_entries, csr->value_bytes);
    packer->long_columns = NEW_ARRAY(arena, int32_t, packer->long_entries);
    FOR_EACH (segment, packer->segments) {
        if (segment->row == row)
            continue;
        row = segment->row;
        memcpy(packer->long_values + segment->start * csr->value_bytes,
               csr->values + csr->starts[row] * csr->value_bytes,
               csr_length(csr, row) * csr->value_bytes);
        memcpy(packer->long_columns + segment->start, csr->columns + csr->starts[row],
               csr_length(csr, row) * sizeof(int32_t));
    }
}

/* Arrays that follow each other in one allocation. While it has no memory, this only counts. */
typedef struct {
    Conversion *conversion;
    char *memory;
    size_t bytes;
} Upload;

/* Null for an empty array. */
static const void *upload(Upload *to, const void *items, size_t count, size_t size)
{
    char *target = to->memory && count ? to->memory + to->bytes : NULL;

    if (target)
        conversion_require(to->conversion,
                           heddle_upload(target, items, count * size, to->conversion->stream));
    to->bytes += ROUND_UP(count * size, ARRAY_ALIGNMENT);
    return target;
}

static SparseSlices upload_slices(Upload *to, const Slices *from, size_t value_bytes,
                                  bool with_rows)
{
    SparseSlices slices = {.row_count = from->row_count, .count = (int)from->slice_count};

    slices.slices = upload(to, from->slices, from->slice_count, sizeof(SparseSlice));
    slices.rows = upload(to, from->rows, with_rows ? from->row_count : 0, sizeof(int32_t));
    slices.values = upload(to, from->values, from->value_lines * SLICE_ROWS, value_bytes);
    slices.columns = upload(to, from->columns, from->column_lines * SLICE_ROWS, sizeof(uint16_t));
    return slices;
}

static SparseLayout upload_layout(Upload *to, const Packer *packer)
{
    const Panels *panels = &packer->panels;
    size_t value_bytes = packer->csr->value_bytes;
    SparseLayout layout = {.segment_count = (int)packer->segments.count,
                           .panel_count = (int)panels->blocks.count,
                           .panel_width = panels->width,
                           .split_count = (int)panels->split_rows.count,
                           .partial_count = panels->partial_count};

    layout.short_rows = upload_slices(to, &packer->short_rows, value_bytes, packer->is_reordered);
    layout.pieces = upload_slices(to, &panels->slices, value_bytes, true);
    layout.panels = upload(to, panels->blocks.items, layout.panel_count, sizeof(SparsePanel));
    layout.segments =
        upload(to, packer->segments.items, layout.segment_count, sizeof(SparseSegment));
    layout.split_rows =
        upload(to, panels->split_rows.items, layout.split_count, sizeof(SparseSplitRow));
    layout.long_values = upload(to, packer->long_values, packer->long_entries, value_bytes);
    layout.long_columns = upload(to, packer->long_columns, packer->long_entries, sizeof(int32_t));
    return layout;
}

void pack(Conversion *conversion, const Gpu *gpu, const Csr *csr, HeddleSparseFormat format,
          Packed *packed)
{
    int longest = longest_row(csr);

    if (format == HEDDLE_SPARSE_AUTO)
        format = choose_format(csr, longest);
    Packer packer = {conversion, csr,
                     .long_from = format == HEDDLE_SPARSE_HYBRID ? shortest_long_row(csr) : 0,
                     .short_rows = {csr, .least_width = format == HEDDLE_SPARSE_ELL ? longest : 0}};
    if (packer.long_from)
        panels_make(conversion, gpu, csr, packer.long_from, &packer.panels);
    divide_rows(&packer);
    if (format != HEDDLE_SPARSE_ELL)
        sort_if_ragged(&packer);

    /* The card refuses a matrix that is too large before the host has had to hold it. */
    Upload counted = {conversion};
    size_t lines = packer.short_rows.value_lines + packer.panels.slices.value_lines;
    upload_layout(&counted, &packer);
    packed->info = (HeddleSparseInfo){format, (int64_t)lines * SLICE_ROWS + packer.long_entries,
                                      counted.bytes};
    if (packer.short_rows.column_lines > UINT32_MAX)
        conversion_require(conversion, REFUSE(HEDDLE_ERROR_MEMORY,
                                              "with its padding, the matrix would be larger "
                                              "than any GPU; use HEDDLE_SPARSE_AUTO"));
    conversion_require(conversion, heddle_allocate(&packed->memory, counted.bytes));
    slices_fill(conversion, &packer.short_rows);
    fill_segments(&packer);
    packed->layout = upload_layout(&(Upload){conversion, packed->memory}, &packer);
}
