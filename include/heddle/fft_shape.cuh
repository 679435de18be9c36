/* How a block FFT is cut into stages and laid out in shared memory.
 *
 * This is a part of <heddle/fft.cuh>. It is also C, so that a host which compiles kernels at run
 * time can work out their shared memory by the same rules. */
#pragma once

#ifdef __CUDACC__
#define HEDDLE_SHAPE_RULE __host__ __device__ constexpr
#else
#define HEDDLE_SHAPE_RULE static inline
#endif

enum {
    /* One thread does a whole butterfly of a prime radix up to this. */
    HEDDLE_FFT_LARGEST_PRIME = 31,
    /* A length may have one larger prime factor, whose butterflies several threads share. */
    HEDDLE_FFT_LARGEST_SHARED_PRIME = 127,
    HEDDLE_FFT_MOST_STAGES = 12
};

/* A first or last stage of radix 1 only moves points. It keeps the loads or the stores coalesced
 * where one butterfly is a whole line. */
typedef struct {
    int points;
    int stages; /* 0: a block cannot do this length. */
    int radix[HEDDLE_FFT_MOST_STAGES];
    int shared_prime; /* the radix of the last stage, if several threads share it, or 1 */
    /* In shared memory a line has a row for each output of a first butterfly. For real points,
     * whose spectrum is symmetric, the rows past the middle can be left out. */
    int rows;
    int row_pitch, line_pitch; /* in points */
} HeddleFftShape;

/* Deals the prime factors out to the stages from `first` on, each to the smallest radix so far. */
HEDDLE_SHAPE_RULE int heddle_fft_deal(HeddleFftShape *shape, int first, int points, int widest)
{
    for (int stage = first; stage < shape->stages; stage++)
        shape->radix[stage] = 1;
    for (int prime = HEDDLE_FFT_LARGEST_PRIME; prime > 1; prime--) {
        int composite = 0;
        for (int factor = 2; factor * factor <= prime; factor++)
            composite |= prime % factor == 0;
        for (; !composite && points % prime == 0; points /= prime) {
            int smallest = first;
            for (int stage = first; stage < shape->stages; stage++)
                smallest = shape->radix[stage] < shape->radix[smallest] ? stage : smallest;
            if (shape->radix[smallest] > 1 && shape->radix[smallest] * prime > widest)
                return 0;
            shape->radix[smallest] *= prime;
        }
    }
    return points == 1;
}

/* The fewest stages whose radices are primes or at most `widest`. */
HEDDLE_SHAPE_RULE HeddleFftShape heddle_fft_fewest_stages(int points, int widest)
{
    HeddleFftShape shape = {points, 1, {0}, 1, 0, 0, 0};

    if (heddle_fft_deal(&shape, 0, points, widest))
        return shape;
    for (shape.stages = 2; shape.stages <= HEDDLE_FFT_MOST_STAGES - 2; shape.stages++) {
        /* Sixteen rows put the lanes of every later stage in different banks. */
        shape.radix[0] = 16;
        if (widest >= 16 && points >= 128 && points % 16 == 0 &&
            heddle_fft_deal(&shape, 1, points / 16, widest))
            return shape;
        if (heddle_fft_deal(&shape, 0, points, widest))
            return shape;
    }
    shape.stages = 0;
    return shape;
}

/* What is left of a length without the prime factors that one thread can do. */
HEDDLE_SHAPE_RULE int heddle_fft_rough_part(int points)
{
    for (int factor = 2; factor <= HEDDLE_FFT_LARGEST_PRIME; factor++)
        while (points % factor == 0)
            points /= factor;
    return points;
}

HEDDLE_SHAPE_RULE HeddleFftShape heddle_fft_stages(int points, int widest)
{
    const int rough = heddle_fft_rough_part(points);
    HeddleFftShape shape = heddle_fft_fewest_stages(points / rough, widest);

    shape.points = points;
    shape.shared_prime = rough;
    if (rough > HEDDLE_FFT_LARGEST_SHARED_PRIME) {
        shape.stages = 0;
    } else if (rough > 1 && shape.stages > 0) {
        shape.radix[shape.stages++] = rough;
    } else if (shape.stages == 1) {
        shape.stages = 3;
        shape.radix[0] = shape.radix[2] = 1;
        shape.radix[1] = points;
    }
    shape.rows = shape.radix[0];
    return shape;
}

/* How many threads share a butterfly. Each makes up to 128 bytes of its outputs. */
HEDDLE_SHAPE_RULE int heddle_fft_sharers(int prime, int point_bytes)
{
    return ((prime - 1) * point_bytes + 127) / 128;
}

/* How many threads the stage of the largest radix has work for in one line. */
HEDDLE_SHAPE_RULE int heddle_fft_line_threads(HeddleFftShape shape, int point_bytes)
{
    int largest = 1;

    for (int stage = 0; stage < shape.stages; stage++)
        largest = shape.radix[stage] > largest ? shape.radix[stage] : largest;
    return shape.points / largest *
           (shape.shared_prime > 1 ? heddle_fft_sharers(largest, point_bytes) : 1);
}

/* `abreast` is how many lines neighbouring threads work on: 1 if they stay along one line. */
HEDDLE_SHAPE_RULE HeddleFftShape heddle_fft_padded(HeddleFftShape shape, int abreast,
                                                   int point_bytes)
{
    if (shape.stages == 0)
        return shape;

    const int row = shape.points / shape.radix[0];
    const int banks = 128 / point_bytes;
    const int lanes_in_line = abreast > 1 ? (banks + abreast - 1) / abreast : row;
    shape.row_pitch = row | 1;
    shape.line_pitch = shape.rows * shape.row_pitch;
    while (shape.radix[0] > 1 && lanes_in_line < banks && shape.line_pitch % banks != lanes_in_line)
        shape.line_pitch++;
    return shape;
}
