/* A pass transforms lines of an array, each within one block. shape.cuh has the kernels' view. */
#pragma once

#include "base/macros.h"
#include "kernels/core/gpu.h"
#include "kernels/fft/arguments.cuh"

enum { MOST_FACTORS = 5, MOST_DIMENSIONS = 8 };

typedef enum {
    INPUT,
    OUTPUT,
    SPECTRUM, /* scratch: what a real inverse transform has done before its last axis */
    SPLIT,    /* scratch: between the passes of one long FFT */
    BUFFER_COUNT,
} Buffer;

/* One of the ways to step from line to line. Strides count elements. */
typedef struct {
    size_t count, in, out, phase;
    bool holds_batch; /* as its slowest part, so that fewer items only shorten it */
} Dimension;

/* What is done along one axis, in one pass or in several. */
typedef struct {
    LineKind kind;
    size_t real_bytes;
    size_t length, points, padded;
    double scale, sign, first_cosine;
    const void *weights, *chirp;
} Transform;

typedef struct {
    Transform whole;
    size_t factor, spacing, span, halved_factor;
    const void *response, *order, *twiddles;
    bool opens, closes, convolves;
    size_t in_step, out_step; /* between the points of this pass's lines */
    Dimension dimensions[MOST_DIMENSIONS];
    int dimension_count;
    Buffer from, to;
    /* The size of `to` if it is scratch, and whether fewer items would need as much. */
    size_t scratch_points;
    bool scratch_interleaves_batch;
} Pass;

static inline bool starts_real(LineKind kind)
{
    return kind == FROM_REAL || kind == DCT_II;
}

static inline bool is_cosine(LineKind kind)
{
    return kind == DCT_II || kind == DCT_III;
}

static inline bool is_halved(const Transform *whole)
{
    return whole->points != whole->length;
}

/* By Bluestein's algorithm. */
static inline bool is_chirped(const Transform *whole)
{
    return whole->padded != whole->points;
}

static inline bool is_odd_real(const Transform *whole)
{
    return whole->kind != COMPLEX && whole->points == whole->length;
}

/* How many of the FFT's outputs are needed. */
static inline size_t transform_outputs(const Transform *whole)
{
    return is_odd_real(whole) ? whole->length / 2 + 1 : whole->points;
}

/* Whether an output needs the FFT's points k and `points` - k, and whether those are in two lines.
 */
static inline bool needs_mirror(const Pass *pass)
{
    return pass->closes && starts_real(pass->whole.kind) && is_halved(&pass->whole);
}

static inline bool has_mirror_lines(const Pass *pass)
{
    return needs_mirror(pass) && pass->spacing > 1;
}

/* Whether the pass is the end of its transform at which kinds.cuh weighs the spectrum. */
static inline bool has_weights(const Pass *pass)
{
    const Transform *whole = &pass->whole;

    return (is_halved(whole) || is_cosine(whole->kind)) &&
           (starts_real(whole->kind) ? pass->closes : pass->opens);
}

/* The reals in an element of the array that the pass reads, or writes. */
static inline size_t pass_reals_in(const Pass *pass)
{
    return pass->opens && pass->whole.kind != COMPLEX && pass->whole.kind != TO_REAL ? 1 : 2;
}

static inline size_t pass_reals_out(const Pass *pass)
{
    return pass->closes && pass->whole.kind != COMPLEX && pass->whole.kind != FROM_REAL ? 1 : 2;
}

/* The elements that it reads or writes for one line: for the caller's arrays, for a whole one. */
static inline size_t pass_elements_in(const Pass *pass)
{
    size_t length = pass->whole.length;
    return !pass->opens ? pass->factor : pass->whole.kind == TO_REAL ? length / 2 + 1 : length;
}

static inline size_t pass_elements_out(const Pass *pass)
{
    size_t length = pass->whole.length;
    if (!pass->closes)
        return pass->opens && pass->halved_factor ? pass->factor / 2 + 1 : pass->factor;
    return pass->whole.kind == FROM_REAL ? length / 2 + 1 : length;
}

/* Counts pairs of mirror lines in place of lines. split.c makes their phase one dimension. */
static inline Pass pass_in_pairs(Pass pass)
{
    for (int i = 0; has_mirror_lines(&pass) && i < pass.dimension_count; i++)
        if (pass.dimensions[i].phase)
            pass.dimensions[i].count = DIVIDE_UP(pass.dimensions[i].count, 2);
    return pass;
}

static inline size_t largest_prime_factor(size_t number)
{
    for (size_t factor = 2; factor * factor <= number; factor++)
        while (number % factor == 0 && number > factor)
            number /= factor;
    return number;
}
