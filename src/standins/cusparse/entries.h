/* The entries of a sparse matrix in any format, with every index checked. */
#pragma once

#include "standins/cusparse/arrays.h"

/* From zero, in op(matrix). `position` is that of its value. */
typedef struct {
    int64_t row, column, position;
} Entry;

enum { WALK_CHUNK = 256 };

typedef struct {
    Run *run;
    const Sparse *matrix;
    Op op;
    Array outer, inner;
    Bounds rows, columns;
    int64_t line, start, position, end; /* the row, column or slice that it is in */
    Entry entries[WALK_CHUNK];
    int count;
} Walk;

Walk *walk_start(Run *run, const Sparse *matrix, Op op, int item);
/* Gives the walk its next entries, unless there are none. */
bool walk_on(Walk *walk);

#define FOR_ENTRIES(entry, ...)                                                                    \
    for (Walk *walk_ = walk_start(__VA_ARGS__); walk_on(walk_);)                                   \
        for (const Entry *(entry) = walk_->entries; (entry) < walk_->entries + walk_->count;       \
             (entry)++)

/* Such as "the column indices of matA". */
const char *outer_name(Run *run, const Sparse *matrix);
const char *inner_name(Run *run, const Sparse *matrix);
/* The arguments that name a matrix's values to the functions of arrays.h. */
#define VALUES_OF(run, matrix, item)                                                               \
    arena_format(&(run)->arena, "the values of %s", (matrix)->name), (matrix)->type,               \
        element((matrix)->values, (matrix)->type,                                                  \
                (matrix)->batch_size > 1 ? (item) * (matrix)->inner_stride : 0),                   \
        value_count(matrix)

/* The pattern of op(matrix) row by row. A row's entries keep their order. */
typedef struct {
    int64_t count;
    int64_t *starts; /* one more than there are rows */
    int64_t *columns, *positions;
} Rows;

Rows read_rows(Run *run, const Sparse *matrix, Op op);
/* Each row's entries go by column. */
void sort_rows(Run *run, Rows *rows);
/* To a CSR or a COO matrix; or, with its columns as the rows, a CSC one. */
void write_outer(Run *run, const Sparse *matrix, const Rows *rows);
void write_inner(Run *run, const Sparse *matrix, const Rows *rows);

#define FOR_ROW(at, rows, row)                                                                     \
    for (int64_t at = (rows).starts[row]; (at) < (rows).starts[(row) + 1]; (at)++)
