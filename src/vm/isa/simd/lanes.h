/* Working on 32 lanes at once. Handlers are plain loops that the compiler vectorises; only the
 * steps between lanes and masks need the host's own instructions. */
#pragma once

#include "vm/isa/selector.h"
#include "vm/warp.h"

#ifdef __SSE2__
#include <immintrin.h>
#endif

#define JOIN_(a, b) a##_##b
#define JOIN(a, b) JOIN_(a, b)
/* These files are compiled several times, so a name that others use carries the vector width. */
#define VARIANT(name) JOIN(name, VECTORS)
#define SELECTOR(family) Handler *VARIANT(select_##family)(Decoding * d)

#define OP(name, spelling, types, operands, category, family) SELECTOR(family);
#include "ptx/ops.def"
#undef OP

/* The handler, or one that runs it and then announces any odd values. */
Handler *VARIANT(watch_values)(Decoding *d, Handler *handler);

/* As load_part() and store_part() do, for lanes at these offsets from one generic address. */
void VARIANT(load_near)(Warp *w, const Insn *in, uint64_t address,
                        const uint32_t offsets[WARP_SIZE], Mask lanes, uint32_t bytes,
                        unsigned part, void *values);
void VARIANT(store_near)(Warp *w, const Insn *in, uint64_t address,
                         const uint32_t offsets[WARP_SIZE], Mask lanes, uint32_t bytes,
                         unsigned part, const void *values);

/* The lanes whose flag is all ones. A flag is that or zero. */
ALWAYS_INLINE Mask mask_of(const int32_t flags[WARP_SIZE])
{
    Mask mask = 0;

#if defined __AVX512DQ__
    for (int l = 0; l < WARP_SIZE; l += 16)
        mask |= (Mask)_mm512_movepi32_mask(_mm512_loadu_si512(flags + l)) << l;
#elif defined __AVX2__
    for (int l = 0; l < WARP_SIZE; l += 8)
        mask |= (Mask)_mm256_movemask_ps(_mm256_loadu_ps((const float *)flags + l)) << l;
#elif defined __SSE2__
    for (int l = 0; l < WARP_SIZE; l += 4)
        mask |= (Mask)_mm_movemask_ps(_mm_loadu_ps((const float *)flags + l)) << l;
#else
    FOR_LANES (l)
        mask |= (Mask)flags[l] & lane_bit(l);
#endif
    return mask;
}

/* The lanes `l` for which a condition holds. */
#define LANES_WHERE(condition)                                                                     \
    ({                                                                                             \
        int32_t flags_[WARP_SIZE];                                                                 \
        FOR_LANES (l)                                                                              \
            flags_[l] = -(int32_t)(condition);                                                     \
        mask_of(flags_);                                                                           \
    })

#if defined __AVX2__ && !defined __AVX512F__
ALWAYS_INLINE __m256i spread32(Mask mask)
{
    return _mm256_sllv_epi32(_mm256_set1_epi32((int)mask),
                             _mm256_setr_epi32(31, 30, 29, 28, 27, 26, 25, 24));
}

ALWAYS_INLINE __m256i spread64(Mask mask)
{
    return _mm256_sllv_epi64(_mm256_set1_epi64x(mask), _mm256_setr_epi64x(63, 62, 61, 60));
}
#endif

/* Copies the active lanes, of `size` bytes each, and neither reads nor writes the others. */
ALWAYS_INLINE void copy_active(void *to, const void *from, size_t size, Mask active)
{
    uint8_t *out = to;
    const uint8_t *in = from;

#if defined __AVX512F__
    if (size == 4 || size == 8) {
        for (size_t at = 0; at < size * WARP_SIZE; at += 64, active >>= 64 / size) {
            if (size == 4)
                _mm512_mask_storeu_epi32(out + at, active,
                                         _mm512_maskz_loadu_epi32(active, in + at));
            else
                _mm512_mask_storeu_epi64(out + at, active,
                                         _mm512_maskz_loadu_epi64(active, in + at));
        }
        return;
    }
#elif defined __AVX2__
    if (size == 4 || size == 8) {
        for (size_t at = 0; at < size * WARP_SIZE; at += 32, active >>= 32 / size) {
            /* A masked store is dear on AMD's processors, even with an empty mask. */
            if (!(active & (lane_bit(32 / size) - 1)))
                continue;
            __m256i mask = size == 4 ? spread32(active) : spread64(active);
            mask = size == 4 ? mask : _mm256_shuffle_epi32(mask, _MM_SHUFFLE(3, 3, 1, 1));
            _mm256_maskstore_epi32((int *)(out + at), mask,
                                   _mm256_maskload_epi32((const int *)(in + at), mask));
        }
        return;
    }
#endif
    FOR_ACTIVE (l, active)
        memcpy(out + l * size, in + l * size, size);
}

/* Writes the active lanes of a register, or of lanes like it, from 32 computed values. */
ALWAYS_INLINE void blend(void *to, const void *from, size_t size, Mask active)
{
    uint8_t *out = to;
    const uint8_t *in = from;

#if defined __AVX512F__
    for (size_t at = 0; at < size * WARP_SIZE; at += 64, active >>= 64 / size) {
        __m512i old = _mm512_loadu_si512(out + at), new = _mm512_loadu_si512(in + at);
        _mm512_storeu_si512(out + at, size == 4 ? _mm512_mask_mov_epi32(old, active, new)
                                                : _mm512_mask_mov_epi64(old, active, new));
    }
#elif defined __AVX2__
    for (size_t at = 0; at < size * WARP_SIZE; at += 32, active >>= 32 / size) {
        __m256 old = _mm256_loadu_ps((float *)(out + at)),
               new = _mm256_loadu_ps((const float *)(in + at));
        __m256i mask = size == 4 ? spread32(active)
                                 : _mm256_shuffle_epi32(spread64(active), _MM_SHUFFLE(3, 3, 1, 1));
        _mm256_storeu_ps((float *)(out + at),
                         _mm256_blendv_ps(old, new, _mm256_castsi256_ps(mask)));
    }
#else
    copy_active(out, in, size, active);
#endif
}

ALWAYS_INLINE void copy_all(void *to, const void *from, size_t size)
{
#if defined __AVX512F__
    for (size_t at = 0; at < size * WARP_SIZE; at += 64)
        _mm512_storeu_si512((uint8_t *)to + at, _mm512_loadu_si512((const uint8_t *)from + at));
#elif defined __AVX2__
    /* GCC makes a loop a memcpy of 16-byte moves, which stall the wider loads that come next. */
#pragma GCC unroll 16
    for (size_t at = 0; at < size * WARP_SIZE; at += 32)
        _mm256_storeu_si256((void *)((uint8_t *)to + at),
                            _mm256_loadu_si256((const void *)((const uint8_t *)from + at)));
#else
    memmove(to, from, size * WARP_SIZE);
#endif
}

/* Of eight rows of eight halfwords. */
ALWAYS_INLINE void transpose_square(void *restrict to, const void *restrict from)
{
#ifdef __AVX512BW__
    __m512i low = _mm512_loadu_si512(from), high = _mm512_loadu_si512((const uint8_t *)from + 64);
    __m512i order = _mm512_set_epi16(59, 51, 43, 35, 27, 19, 11, 3, 58, 50, 42, 34, 26, 18, 10, 2,
                                     57, 49, 41, 33, 25, 17, 9, 1, 56, 48, 40, 32, 24, 16, 8, 0);

    _mm512_storeu_si512(to, _mm512_permutex2var_epi16(low, order, high));
    _mm512_storeu_si512(
        (uint8_t *)to + 64,
        _mm512_permutex2var_epi16(low, _mm512_add_epi16(order, _mm512_set1_epi16(4)), high));
#else
#pragma GCC unroll 64
    for (size_t at = 0; at < 64; at++)
        ((uint16_t *)to)[at] = ((const uint16_t *)from)[at % 8 * 8 + at / 8];
#endif
}

/* A result is always a register, so its bank need not be looked up. */
ALWAYS_INLINE void *result(const Warp *w, Ref ref)
{
    return w->banks[0] + ref;
}

ALWAYS_INLINE Step commit(Warp *w, Ref to, const void *values, size_t size, Mask active)
{
    if (active == ALL_LANES)
        copy_all(result(w, to), values, size);
    else
        blend(result(w, to), values, size, active);
    return STEP_NEXT;
}

ALWAYS_INLINE Step commit_predicate(Warp *w, Ref to, Mask values, Mask active)
{
    Mask *predicate = result(w, to);

    *predicate = (*predicate & ~active) | (values & active);
    return STEP_NEXT;
}

ALWAYS_INLINE Mask predicate(const Warp *w, Ref ref)
{
    return *(const Mask *)reg(w, ref);
}

ALWAYS_INLINE const uint32_t *words(const Warp *w, Ref ref)
{
    return reg(w, ref);
}

ALWAYS_INLINE const uint64_t *doublewords(const Warp *w, Ref ref)
{
    return reg(w, ref);
}

/* A lane of a source that has 32 bits whatever the others have. */
#define WORD(source) (words(w, in->src[source])[l])

/* Defines a handler whose result, in each lane `l`, is an expression of the sources a, b and c. */
#define LANEWISE(name, Out, In, ...)                                                               \
    static Step name(Warp *w, const Insn *in, Mask active)                                         \
    {                                                                                              \
        typedef In Source;                                                                         \
        const Source *as = reg(w, in->src[0]), *bs = reg(w, in->src[1]), *cs = reg(w, in->src[2]); \
        Out out[WARP_SIZE];                                                                        \
                                                                                                   \
        FOR_LANES (l) {                                                                            \
            __attribute__((unused)) Source a = as[l], b = bs[l], c = cs[l];                        \
            out[l] = __VA_ARGS__;                                                                  \
        }                                                                                          \
        return commit(w, in->dst[0], out, sizeof out[0], active);                                  \
    }
