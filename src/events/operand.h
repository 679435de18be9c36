#pragma once

#include <stdbool.h>
#include <stdint.h>

/* What a library's routine reads or writes: the bytes from an operand's first element to its last.
 */
typedef struct {
    const char *name;
    const char *layout; /* such as "64 x 32 with a leading dimension of 128" */
    uint64_t address, size;
    unsigned element_size;
    bool is_written;
} OperandRange;

/* Carries undefined values through a routine. Fetching an operand sets the flags of its undefined
 * elements, and the mark if there is none yet. Storing a result reads both. */
typedef struct {
    const char *name;
    bool is_result;
    unsigned element_size;
    bool *undefined; /* null if only the mark is wanted */
    uint32_t mark;   /* where such a value came from; zero until there is one */
    /* The rest are for a framework's operator. Programs apply those to whole tensors, padding and
     * all, so its results are judged only where they are used. */
    bool is_operators;
    bool is_testable; /* all that were fetched are NaNs or infinities, and not unknown */
    bool is_moved;    /* the results are copies */
} OperandFlow;
