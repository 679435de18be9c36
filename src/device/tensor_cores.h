/* How each generation's tensor cores add up products. */
#pragma once

#include "device/card.h"

/* Some products and the accumulator are aligned to the largest exponent among them, cut short and
 * added at once. */
typedef struct {
    unsigned products;
    unsigned kept_bits;   /* of each term, below that exponent */
    unsigned result_bits; /* of an f32 sum's fraction */
    bool is_by_halves;    /* the card has no such unit, and multiplies 8-bit floats as f16 */
} Summation;

/* `bits` is the width of a factor's elements. */
Summation tensor_summation(const Card *card, unsigned bits, bool is_warpgroup);
/* Whether that was compared with such a card, and not taken from what is published. */
bool tensor_summation_is_measured(const Card *card);
