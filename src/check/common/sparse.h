/* An array that costs memory only near the items in use. Any thread may ask for an item. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { SPARSE_LEAF_ITEMS = 128 };

typedef struct {
    size_t count, item_bytes;
    char *_Atomic *leaves;
} SparseArray;

/* Where memory runs out, these two say that the checks are incomplete, and give false or null. */
bool sparse_open(SparseArray *array, size_t count, size_t item_bytes);
/* Items start as zeros. */
void *sparse_obtain(const SparseArray *array, size_t index);
void sparse_close(SparseArray *array);

/* Null if neither it nor any item near it has been obtained. */
static inline void *sparse_find(const SparseArray *array, size_t index)
{
    char *leaf = array->leaves[index / SPARSE_LEAF_ITEMS];
    return leaf ? leaf + index % SPARSE_LEAF_ITEMS * array->item_bytes : NULL;
}

/* The first index from this one that can be found, or else the count. */
size_t sparse_next(const SparseArray *array, size_t index);
