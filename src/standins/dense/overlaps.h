/* Finds the operands of one call that share memory which it writes. They are compared by the
 * elements that are used, so the blocks of one matrix may interleave. */
#pragma once

#include "base/growth.h"
#include "standins/dense/call.h"

typedef struct {
    uint64_t start, end;
    int64_t item;
    const Operand *operand;
} Stretch;

/* The zero value is empty. */
typedef VECTOR(Stretch) Stretches;

/* False if memory runs out. */
bool stretches_add(Stretches *stretches, Stretch stretch);
/* Reports the first overlap, and empties the list. */
void stretches_judge(Stretches *stretches, const Routine *routine, const Call *call);
