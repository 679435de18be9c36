/* What the values that a function loads go on to do. */
#pragma once

#include "ptx/ir.h"

typedef enum {
    USE_BRANCH = 1,
    USE_LOOP = 2,      /* it decides whether a loop goes on */
    USE_COMPARAND = 4, /* of a compare-and-swap */
    USE_DATA = 8,      /* it is stored, or is an address */
    USE_ANY = 15,
} Use;

/* The set of uses of each register, for free(). Null if memory runs out. */
uint32_t *find_uses(const PtxFunction *function);
/* These two serve any such array of sets. The first returns whether the set has grown. */
bool mark_use(uint32_t *uses, const PtxOperand *operand, unsigned use);
unsigned result_uses(const PtxInsn *in, const uint32_t *uses);

/* Whether two loads or stores spell the same address. */
bool have_same_address(const PtxInsn *a, const PtxInsn *b);
