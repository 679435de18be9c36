#include "check/common/sparse.h"

#include "base/macros.h"
#include "check/common/shadow.h"

#include <stdatomic.h>
#include <stdlib.h>

bool sparse_open(SparseArray *array, size_t count, size_t item_bytes)
{
    *array = (SparseArray){count, item_bytes,
                           calloc(count / SPARSE_LEAF_ITEMS + 1, sizeof *array->leaves)};
    if (!array->leaves)
        checkers_lack_memory();
    return array->leaves;
}

void *sparse_obtain(const SparseArray *array, size_t index)
{
    void *item = sparse_find(array, index);
    char *none = NULL;

    if (item)
        return item;
    char *leaf = calloc(MIN(array->count, SPARSE_LEAF_ITEMS), array->item_bytes);
    if (!leaf)
        checkers_lack_memory();
    else if (!atomic_compare_exchange_strong(&array->leaves[index / SPARSE_LEAF_ITEMS], &none,
                                             leaf))
        free(leaf);
    return sparse_find(array, index);
}

void sparse_close(SparseArray *array)
{
    for (size_t i = 0; array->leaves && i <= array->count / SPARSE_LEAF_ITEMS; i++)
        free(array->leaves[i]);
    free((void *)array->leaves);
    *array = (SparseArray){0};
}

size_t sparse_next(const SparseArray *array, size_t index)
{
    while (index < array->count && !array->leaves[index / SPARSE_LEAF_ITEMS])
        index = ROUND_UP(index + 1, SPARSE_LEAF_ITEMS);
    return MIN(index, array->count);
}
