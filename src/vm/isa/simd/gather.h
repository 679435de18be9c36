/* Between a located access and a buffer that holds each lane's bytes in turn. */
#pragma once

#include "vm/isa/simd/locate.h"

enum { MAX_LANE_BYTES = 32 };

/* Whether the bytes just beyond the object can be read, so that one wide load may overshoot. */
ALWAYS_INLINE bool has_slack(const Access *access)
{
    MemoryKind kind = access->allocation ? access->allocation->kind : MEMORY_DEVICE;

    return kind == MEMORY_DEVICE || kind == MEMORY_VARIABLE || kind == MEMORY_CONSTANT;
}

#ifdef __AVX512F__
/* Lanes that read within 128 bytes of the first, as a broadcast does, take two loads. */
ALWAYS_INLINE bool gather_nearby(const Access *access, Mask active, uint32_t *out)
{
    uint32_t start = access->offsets[first_lane(active)];

    if (!has_slack(access) || !all_within(access->offsets, start, 124, 4, active))
        return false;
    __m512i low = _mm512_loadu_si512(access->data + start);
    __m512i high = _mm512_loadu_si512(access->data + start + 64);
    for (int l = 0; l < WARP_SIZE; l += 16) {
        __m512i at = _mm512_sub_epi32(_mm512_loadu_si512(access->offsets + l),
                                      _mm512_set1_epi32((int)start));
        __m512i values = _mm512_permutex2var_epi32(low, _mm512_srli_epi32(at, 2), high);
        if (active != ALL_LANES)
            values = _mm512_mask_mov_epi32(_mm512_loadu_si512(out + l), active >> l, values);
        _mm512_storeu_si512(out + l, values);
    }
    return true;
}
#elif defined __AVX2__
/* Eight lanes that read within 32 bytes of their first, as a broadcast does, take one load. The
 * rest are gathered in a vector too, since single stores would stall the load that comes next. */
ALWAYS_INLINE bool gather_nearby(const Access *access, Mask active, uint32_t *out)
{
    const uint8_t *data = access->data;

    if (active != ALL_LANES)
        return false;
#pragma GCC unroll 4
    for (int l = 0; l < WARP_SIZE; l += 8) {
        const uint32_t *offsets = access->offsets + l;
        __m256i at = _mm256_sub_epi32(_mm256_loadu_si256((const void *)offsets),
                                      _mm256_set1_epi32((int)offsets[0])),
                values;
        if (has_slack(access) && _mm256_testz_si256(at, _mm256_set1_epi32(~28)))
            values = _mm256_permutevar8x32_epi32(
                _mm256_loadu_si256((const void *)(data + offsets[0])), _mm256_srli_epi32(at, 2));
        else
            values = _mm256_setr_epi32(
                *(const int *)(data + offsets[0]), *(const int *)(data + offsets[1]),
                *(const int *)(data + offsets[2]), *(const int *)(data + offsets[3]),
                *(const int *)(data + offsets[4]), *(const int *)(data + offsets[5]),
                *(const int *)(data + offsets[6]), *(const int *)(data + offsets[7]));
        _mm256_storeu_si256((void *)(out + l), values);
    }
    return true;
}
#else
ALWAYS_INLINE bool gather_nearby(const Access *access, Mask active, uint32_t *out)
{
    return false;
}
#endif

/* A card makes one access for all these lanes, so no other block can come between two of them. */
ALWAYS_INLINE bool is_one_global_address(const Access *access, Mask active)
{
    uint32_t offset = access->offsets[first_lane(active)];

    return access->allocation && access->offsets[last_lane(active)] == offset &&
           all_within(access->offsets, offset, 0, 1, active);
}

ALWAYS_INLINE void broadcast(const uint8_t *from, Mask active, uint32_t bytes, uint8_t *out)
{
    uint8_t value[MAX_LANE_BYTES];

    memcpy(value, from, bytes);
    if (active == ALL_LANES)
        FOR_LANES (l)
            memcpy(out + l * (size_t)bytes, value, bytes);
    else
        FOR_ACTIVE (l, active)
            memcpy(out + l * (size_t)bytes, value, bytes);
}

/* Whether each half of the warp is contiguous, as in a block that is 16 wide. */
ALWAYS_INLINE bool is_two_rows(const Access *access, Mask active, uint32_t bytes)
{
    const uint32_t *offsets = access->offsets;
    uint32_t lower = offsets[0], upper = offsets[HALF_WARP] - HALF_WARP * bytes;

    return active == ALL_LANES && offsets[HALF_WARP - 1] - lower == (HALF_WARP - 1) * bytes &&
           !LANES_WHERE(offsets[l] - l * bytes != (l < HALF_WARP ? lower : upper));
}

ALWAYS_INLINE void gather(uint32_t bytes, const Access *access, Mask active, uint8_t *out)
{
    const uint8_t *data = access->data;

    if (access->contiguous && active == ALL_LANES && bytes > 1)
        copy_all(out, data + access->offsets[0], bytes);
    else if (access->contiguous)
        copy_active(out, data + access->offsets[0], bytes, active);
    else if (is_two_rows(access, active, bytes))
        for (size_t l = 0; l < WARP_SIZE; l += HALF_WARP)
            memcpy(out + l * bytes, data + access->offsets[l], (size_t)HALF_WARP * bytes);
    else if (is_one_global_address(access, active))
        broadcast(data + access->offsets[first_lane(active)], active, bytes, out);
    else if (bytes == 4 && gather_nearby(access, active, (uint32_t *)out))
        return;
    else if (active == ALL_LANES)
        FOR_LANES (l)
            memcpy(out + l * (size_t)bytes, data + access->offsets[l], bytes);
    else
        FOR_ACTIVE (l, active)
            memcpy(out + l * (size_t)bytes, data + access->offsets[l], bytes);
}

ALWAYS_INLINE void scatter(uint32_t bytes, const Access *access, Mask active, const uint8_t *values)
{
    uint8_t *data = access->data;

    if (access->contiguous && active == ALL_LANES && bytes > 1)
        copy_all(data + access->offsets[0], values, bytes);
    else if (access->contiguous)
        copy_active(data + access->offsets[0], values, bytes, active);
    else if (is_two_rows(access, active, bytes))
        for (size_t l = 0; l < WARP_SIZE; l += HALF_WARP)
            memcpy(data + access->offsets[l], values + l * bytes, (size_t)HALF_WARP * bytes);
    else
        FOR_ACTIVE (l, is_one_global_address(access, active) ? lane_bit(last_lane(active)) : active)
            memcpy(data + access->offsets[l], values + l * (size_t)bytes, bytes);
}
