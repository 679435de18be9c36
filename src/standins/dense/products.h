/* The general product, with as much of a card's rounding as shows in its results. */
#pragma once

#include "standins/dense/call.h"

typedef struct {
    Type a, b, c, scalar;
    Arithmetic arithmetic;
} Types;

typedef enum { TF32_NEVER, TF32_IF_ASKED, TF32_BY_DEFAULT } Tf32Use;

/* Whether the card has it, and the user has not turned it off. */
bool may_use_tf32(void);
/* Fills in the last two types. False for a mixture that cuBLAS does not have. */
bool choose_types(Types *types, cublasComputeType_t compute, Tf32Use tf32);

/* Gives the operands the precision that a card would sum in. */
Call as_product(Call call);
/* c = alpha op(a) op(b) + beta c */
void multiply(Job *job);
