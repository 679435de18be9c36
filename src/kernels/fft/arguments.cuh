/* What the host hands to each kernel of an FFT plan. This is both C and CUDA. */
#pragma once

/* What is done to a line. The inverse complex transform is COMPLEX with a negative sign. */
typedef enum { COMPLEX, FROM_REAL, TO_REAL, DCT_II, DCT_III } LineKind;

/* How a pass transforms its lines. Rader's algorithm turns a prime length into a convolution. A
 * pass in the middle of Bluestein's goes forward, multiplies and goes back. */
typedef enum { BY_STAGES, BY_RADER, CONVOLUTION } Method;

typedef struct {
    const void *in;
    void *out;
    const void *weights;  /* see kinds.cuh */
    const void *chirp;    /* Bluestein's */
    const void *response; /* of the convolution, Bluestein's or Rader's */
    const void *order;    /* Rader's: the powers of a generator */
    const void *twiddles; /* after the pass, unless it works them out */
    size_t in_bytes;      /* for asking ahead */
    double scale, sign;
    double first_cosine; /* a further factor on a DCT's constant term */
    unsigned lines;      /* along the dimension that a block takes its lines from */
} PassArguments;

#ifdef __CUDACC__
#define SHARED_RULE constexpr
#else
#define SHARED_RULE static inline
#endif

/* The twiddles of a line are products of this many low factors and about as many high ones. */
SHARED_RULE int low_twiddles(int points)
{
    int low = 1;

    while (low * low < points)
        low *= 2;
    return low;
}

/* The bytes after each line of a staged end. Short lines of whole sectors would share their banks.
 */
SHARED_RULE unsigned staged_padding(unsigned long line_bytes)
{
    return line_bytes % 32 == 0 && line_bytes > 32 && line_bytes <= 512 ? 16 : 0;
}
