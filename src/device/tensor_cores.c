#include "device/tensor_cores.h"

enum { HOPPER = 9, F32_FRACTION_BITS = 23, FP8_BITS = 13 };

/* For other generations than Hopper's, the figures are MMA-Sim's (arXiv 2511.10909). */
Summation tensor_summation(const Card *card, unsigned bits, bool is_warpgroup)
{
    Summation of_halves = card->major < HOPPER ? (Summation){8, 24, F32_FRACTION_BITS}
                                               : (Summation){16, 25, F32_FRACTION_BITS};
    Summation summation = of_halves;

    summation.products = of_halves.products * 16 / bits;
    if (bits == 8 && card->major == HOPPER && !is_warpgroup)
        return (Summation){of_halves.products, of_halves.kept_bits, F32_FRACTION_BITS, true};
    if (bits == 8 && card->major <= HOPPER)
        summation.kept_bits = summation.result_bits = FP8_BITS;
    return summation;
}

bool tensor_summation_is_measured(const Card *card)
{
    return card->major == HOPPER;
}
