/* The caller's matrix, checked and brought to the host in one form. */
#pragma once

#include "base/arena.h"
#include "heddle/linalg.h"
#include "kernels/core/gpu.h"

/* The conversion runs inside arena_try(), so that any step can abandon it. */
typedef struct {
    Arena arena;
    HeddleStatus status; /* why it was abandoned, unless for lack of host memory */
    CUstream stream;
} Conversion;

/* Abandons the conversion if the status is a failure. */
void conversion_require(Conversion *conversion, HeddleStatus status);

/* Indices start at 0. */
typedef struct {
    int rows, column_count, entries;
    size_t value_bytes;
    const int32_t *starts, *columns;
    const char *values;
} Csr;

static inline int csr_length(const Csr *csr, int row)
{
    return csr->starts[row + 1] - csr->starts[row];
}

Csr csr_from_csr(Conversion *conversion, const HeddleSparseInput *input);
Csr csr_from_coo(Conversion *conversion, const HeddleSparseInput *input);
