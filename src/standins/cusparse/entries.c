#include "standins/cusparse/entries.h"

#include <stdlib.h>
#include <string.h>

static const char INDEX_FIX[] = "check the indices against the matrix's size and its index base";
static const char OFFSET_FIX[] = "offsets start at the index base, never fall, and end at the "
                                 "number of entries plus the base";

const char *outer_name(Run *run, const Sparse *matrix)
{
    static const char *const names[] = {[FORMAT_VECTOR] = "",
                                        [CUSPARSE_FORMAT_CSR] = "row offsets",
                                        [CUSPARSE_FORMAT_CSC] = "column offsets",
                                        [CUSPARSE_FORMAT_COO] = "row indices",
                                        [CUSPARSE_FORMAT_SLICED_ELLPACK] = "slice offsets"};

    return arena_format(&run->arena, "the %s of %s", names[matrix->format], matrix->name);
}

const char *inner_name(Run *run, const Sparse *matrix)
{
    return arena_format(&run->arena, "the %sindices of %s",
                        matrix->format == FORMAT_VECTOR         ? ""
                        : matrix->format == CUSPARSE_FORMAT_CSC ? "row "
                                                                : "column ",
                        matrix->name);
}

static bool has_offsets(const Sparse *matrix)
{
    return matrix->format != CUSPARSE_FORMAT_COO && matrix->format != FORMAT_VECTOR;
}

static inline int64_t offset_at(Walk *walk, int64_t line, int64_t least)
{
    int64_t base = walk->matrix->base;
    Bounds bounds = {least + base, value_count(walk->matrix) + base, "it must be from", OFFSET_FIX};

    return index_at(walk->run, &walk->outer, line, &bounds) - base;
}

Walk *walk_start(Run *run, const Sparse *matrix, Op op, int item)
{
    Walk *walk = NEW(&run->arena, Walk);
    Type outer = index_type(matrix->outer_type), inner = index_type(matrix->inner_type);
    int64_t at = matrix->batch_size > 1 ? item : 0;

    *walk = (Walk){run, matrix, op, .line = -1, .end = value_count(matrix)};
    walk->rows = (Bounds){
        matrix->base, matrix->base + matrix->rows - 1,
        matrix->format == FORMAT_VECTOR ? "the vector's elements are" : "the rows are", INDEX_FIX};
    walk->columns =
        (Bounds){matrix->base, matrix->base + matrix->columns - 1, "the columns are", INDEX_FIX};
    if (!matrix->nnz) {
        walk->line = outer_count(matrix), walk->end = 0;
        return walk;
    }
    walk->outer =
        read_array(run, outer_name(run, matrix), outer,
                   element(matrix->outer, outer, at * matrix->outer_stride), outer_count(matrix));
    walk->inner =
        read_array(run, inner_name(run, matrix), inner,
                   element(matrix->inner, inner, at * matrix->inner_stride), value_count(matrix));
    if (has_offsets(matrix))
        walk->position = walk->end = offset_at(walk, 0, 0);
    return walk;
}

static bool reach_entry(Walk *walk)
{
    while (walk->position == walk->end) {
        if (!has_offsets(walk->matrix) || walk->line + 2 >= outer_count(walk->matrix))
            return false;
        walk->start = walk->end;
        walk->end = offset_at(walk, ++walk->line + 1, walk->start);
    }
    return true;
}

static inline int64_t coordinate(const Walk *walk, const Array *array, bool is_row)
{
    return index_at(walk->run, array, walk->position, is_row ? &walk->rows : &walk->columns) -
           walk->matrix->base;
}

/* False for the padding of sliced ELL. */
static bool find_entry(Walk *walk, int64_t *row, int64_t *column)
{
    const Sparse *matrix = walk->matrix;

    if (matrix->format == CUSPARSE_FORMAT_CSC || matrix->format == FORMAT_VECTOR) {
        *column = MAX(walk->line, 0);
        *row = coordinate(walk, &walk->inner, true);
        return true;
    }
    *row =
        matrix->format == CUSPARSE_FORMAT_COO ? coordinate(walk, &walk->outer, true) : walk->line;
    if (matrix->format == CUSPARSE_FORMAT_SLICED_ELLPACK) {
        *row = *row * matrix->slice_size + (walk->position - walk->start) % matrix->slice_size;
        Bounds any = {INT64_MIN, INT64_MAX};
        if (*row >= matrix->rows || index_at(walk->run, &walk->inner, walk->position, &any) == -1)
            return false;
    }
    *column = coordinate(walk, &walk->inner, false);
    return true;
}

bool walk_on(Walk *walk)
{
    int count = 0;

    for (int64_t row, column; count < WALK_CHUNK && reach_entry(walk); walk->position++)
        if (find_entry(walk, &row, &column))
            walk->entries[count++] = walk->op ? (Entry){column, row, walk->position}
                                              : (Entry){row, column, walk->position};
    walk->count = count;
    return count;
}

Rows read_rows(Run *run, const Sparse *matrix, Op op)
{
    Rows rows = {ROWS_UNDER(op, *matrix)};
    /* Two places on, so that filling a row leaves its end where the next one's start belongs. */
    int64_t *starts = rows.starts = NEW_ARRAY(&run->arena, int64_t, (size_t)rows.count + 2);

    FOR_ENTRIES (entry, run, matrix, op, 0)
        starts[entry->row + 2]++;
    for (int64_t row = 0; row < rows.count; row++)
        starts[row + 2] += starts[row + 1];
    int64_t total = starts[rows.count + 1];
    rows.columns = NEW_ARRAY(&run->arena, int64_t, total);
    rows.positions = NEW_ARRAY(&run->arena, int64_t, total);
    FOR_ENTRIES (entry, run, matrix, op, 0) {
        /* Work that races with this may have changed the indices. */
        int64_t at = starts[entry->row + 1]++;
        if (at >= total)
            run_fail(run, CUDA_ERROR_ILLEGAL_ADDRESS);
        rows.columns[at] = entry->column, rows.positions[at] = entry->position;
    }
    return rows;
}

static int by_column(const void *left, const void *right)
{
    const Entry *a = left, *b = right;
    int64_t order = a->column != b->column ? a->column - b->column : a->position - b->position;

    return (order > 0) - (order < 0);
}

void sort_rows(Run *run, Rows *rows)
{
    Entry *entries = NEW_ARRAY(&run->arena, Entry, rows->starts[rows->count]);

    for (int64_t row = 0; row < rows->count; row++) {
        FOR_ROW (at, *rows, row)
            entries[at] = (Entry){row, rows->columns[at], rows->positions[at]};
        qsort(entries + rows->starts[row], rows->starts[row + 1] - rows->starts[row],
              sizeof *entries, by_column);
        FOR_ROW (at, *rows, row)
            rows->columns[at] = entries[at].column, rows->positions[at] = entries[at].position;
    }
}

void write_outer(Run *run, const Sparse *matrix, const Rows *rows)
{
    int64_t *outer = rows->starts, count = rows->count + 1;

    if (matrix->format == CUSPARSE_FORMAT_COO) {
        outer = NEW_ARRAY(&run->arena, int64_t, count = rows->starts[rows->count]);
        for (int64_t row = 0; row < rows->count; row++)
            FOR_ROW (at, *rows, row)
                outer[at] = row;
    }
    write_indices(run, outer_name(run, matrix), index_type(matrix->outer_type), matrix->outer,
                  count, outer, matrix->base);
}

void write_inner(Run *run, const Sparse *matrix, const Rows *rows)
{
    write_indices(run, inner_name(run, matrix), index_type(matrix->inner_type), matrix->inner,
                  rows->starts[rows->count], rows->columns, matrix->base);
}
