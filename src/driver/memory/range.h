/* Checking the memory that a copy or a fill is to touch. What is wrong is a `bad-copy`. */
#pragma once

#include "driver/memory/copy.h"

typedef struct {
    uint64_t width, height, depth; /* the width is in bytes; none is zero */
} Box;

/* One side of a copy, or the target of a fill. */
typedef struct {
    bool is_written;
    bool must_be_on_device;
    Rows rows;
} Range;

/* a + b * c, or the largest number if that is more. */
static inline uint64_t step_by(uint64_t a, uint64_t b, uint64_t c)
{
    unsigned __int128 sum = a + (unsigned __int128)b * c;
    return sum > UINT64_MAX ? UINT64_MAX : (uint64_t)sum;
}

CUresult check_range(const Range *range, Box box);
/* The cause follows the call's name. Returns "invalid value". */
CUresult refuse_copy(const Allocation *allocation, Phrase cause, Phrase fix);
