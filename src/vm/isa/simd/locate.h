/* The quick ways to memory: all of a warp's lanes inside one object, checked at once.
 * Each fills `data` and `offsets`, or returns false and leaves the lanes to next_access(). */
#pragma once

#include "vm/isa/access.h"
#include "vm/isa/simd/lanes.h"
#include "vm/memory/addresses.h"
#include "vm/memory/allocator.h"

/* Whether each active lane's value, less `start`, is a multiple of `bytes` and at most `last`.
 * Rotating turns a misaligned value into a huge one, so one comparison does both. */
ALWAYS_INLINE bool all_within(const uint32_t values[WARP_SIZE], uint32_t start, uint32_t last,
                              uint32_t bytes, Mask active)
{
    unsigned shift = __builtin_ctz(bytes);
#ifdef __AVX512F__
    __m512i origin = _mm512_set1_epi32((int)start), limit = _mm512_set1_epi32((int)(last >> shift));
    __m512i turn = _mm512_set1_epi32((int)shift);
    __m512i low = _mm512_rorv_epi32(_mm512_sub_epi32(_mm512_loadu_si512(values), origin), turn);
    __m512i high =
        _mm512_rorv_epi32(_mm512_sub_epi32(_mm512_loadu_si512(values + 16), origin), turn);

    if (active == ALL_LANES)
        return !_mm512_cmpgt_epu32_mask(_mm512_max_epu32(low, high), limit);
    return _kortestz_mask16_u8(_mm512_mask_cmpgt_epu32_mask(active, low, limit),
                               _mm512_mask_cmpgt_epu32_mask(active >> 16, high, limit));
#else
#ifdef __AVX2__
    if (active == ALL_LANES) {
        __m256i origin = _mm256_set1_epi32((int)start), limit = _mm256_set1_epi32((int)last);
        __m256i most = limit, any = _mm256_setzero_si256();
        for (int l = 0; l < WARP_SIZE; l += 8) {
            __m256i at = _mm256_sub_epi32(_mm256_loadu_si256((const void *)(values + l)), origin);
            most = _mm256_max_epu32(most, at);
            any = _mm256_or_si256(any, at);
        }
        __m256i bad = _mm256_or_si256(_mm256_xor_si256(most, limit),
                                      _mm256_and_si256(any, _mm256_set1_epi32((int)bytes - 1)));
        return _mm256_testz_si256(bad, bad);
    }
#endif
    return !(active &
             LANES_WHERE(((values[l] - start) >> shift | (values[l] - start) << (-shift & 31)) >
                         last >> shift));
#endif
}

ALWAYS_INLINE bool is_contiguous(const uint32_t offsets[WARP_SIZE], uint32_t bytes, Mask active)
{
    uint32_t origins[WARP_SIZE];

    if (!(active & 1) || (active >> 31 && offsets[31] - offsets[0] != 31 * bytes))
        return false;
    FOR_LANES (l)
        origins[l] = offsets[l] - l * bytes;
    return all_within(origins, offsets[0], 0, 1, active);
}

ALWAYS_INLINE void find_range(Access *access)
{
    uint32_t origins[WARP_SIZE];

    access->range = likely_range(access);
    FOR_LANES (l)
        origins[l] = access->offsets[l] - l * access->range.stride;
    access->is_range = access->contiguous ||
                       all_within(origins, (uint32_t)access->range.start, 0, 1, access->active);
}

ALWAYS_INLINE bool may_use(const Warp *w, const Allocation *allocation, uint64_t address,
                           uint32_t bytes, AccessKind kind)
{
    return allocation_holds(allocation, address, bytes) && can_reach(w->launch, allocation) &&
           !(allocation->address & (bytes - 1)) &&
           (kind == ACCESS_LOAD || !is_read_only(allocation));
}

ALWAYS_INLINE bool locate_global(const Warp *w, const uint64_t *base, uint64_t displacement,
                                 Mask active, uint32_t bytes, Access *access)
{
    uint64_t first = base[first_lane(active)] + displacement;
    Allocation *allocation = memory_find(first);

    if (!allocation || !may_use(w, allocation, first, bytes, access->kind))
        return false;
    uint64_t window = (first - allocation->address) >> 31 << 31;
    uint64_t shift = displacement - allocation->address - window;
    uint32_t last = MIN(allocation->size - window, UINT64_C(1) << 31) - bytes, high[WARP_SIZE];
    FOR_LANES (l) {
        access->offsets[l] = (uint32_t)(base[l] + shift);
        high[l] = (base[l] + shift) >> 32;
    }
    access->space = SPACE_GLOBAL;
    access->allocation = allocation;
    access->base = window;
    access->data = allocation->data + window;
    return all_within(access->offsets, 0, last, bytes, active) && all_within(high, 0, 0, 1, active);
}

ALWAYS_INLINE bool locate_shared(const Warp *w, const uint32_t *base, uint32_t displacement,
                                 Mask active, uint32_t bytes, Access *access)
{
    displacement -= w->block->rank << SHARED_RANK_SHIFT;
    uint32_t number = shared_number(base[first_lane(active)] + displacement);

    if (number >= w->launch->shared_count || w->launch->shared[number].size < bytes)
        return false;
    const SharedObject *object = &w->launch->shared[number];
    uint32_t shift = displacement - shared_address(number, 0);
    uint32_t start = object->offset, last = object->size - bytes;
    uint32_t offsets[WARP_SIZE];
    FOR_LANES (l)
        offsets[l] = base[l] + shift;
    copy_all(access->offsets, offsets, sizeof offsets[0]);
    access->space = SPACE_SHARED;
    access->object = object;
    access->allocation = NULL;
    access->base = 0;
    access->data = w->block->shared;
    return start % bytes == 0 && all_within(access->offsets, start, last, bytes, active);
}

ALWAYS_INLINE bool locate_local(const Warp *w, const Insn *in, Mask active, uint32_t bytes,
                                Access *access)
{
    const uint64_t *base = reg(w, in->src[0]);
    uint32_t stack = w->launch->info.stack_bytes;
    int32_t bad[WARP_SIZE];

    FOR_LANES (l) {
        uint64_t address = base[l] + in->displacement;
        int32_t offset = (int32_t)local_offset(address), start = (int32_t)local_start(address);
        int32_t end = start + (int32_t)local_size(address);
        access->offsets[l] = l * stack + offset;
        bad[l] = -(((uint32_t)(address >> 62) != 1) | (offset < start) |
                   (offset + (int32_t)bytes > end) | (end > (int32_t)stack) |
                   ((offset & (bytes - 1)) != 0));
    }
    access->space = SPACE_LOCAL;
    access->allocation = NULL;
    access->base = 0;
    access->data = w->stacks;
    return !(active & mask_of(bad));
}

ALWAYS_INLINE bool locate_generic(const Warp *w, const Insn *in, Mask active, uint32_t bytes,
                                  Access *access)
{
    const uint64_t *base = reg(w, in->src[0]);
    PtxSpace space = space_of(base[first_lane(active)] + in->displacement);
    uint32_t low[WARP_SIZE];

    if (space == SPACE_LOCAL)
        return locate_local(w, in, active, bytes, access);
    if (space != SPACE_SHARED)
        return locate_global(w, base, in->displacement, active, bytes, access);
    FOR_LANES (l)
        low[l] = (uint32_t)base[l];
    return !(active & LANES_WHERE((base[l] + in->displacement) >> 32 != SHARED_WINDOW >> 32)) &&
           locate_shared(w, low, in->displacement, active, bytes, access);
}

/* For lanes at these offsets from a generic address. */
ALWAYS_INLINE bool locate_near(const Warp *w, uint64_t address, const uint32_t *offsets,
                               Mask active, uint32_t bytes, Access *access)
{
    if (space_of(address) == SPACE_SHARED)
        return locate_shared(w, offsets, (uint32_t)address, active, bytes, access);
    Allocation *allocation = memory_find(address);
    uint64_t inside = allocation ? address - allocation->address : 0;
    if (!allocation || !may_use(w, allocation, address, bytes, access->kind) ||
        address & (bytes - 1))
        return false;
    uint64_t window = inside / WINDOW_BYTES * WINDOW_BYTES;
    FOR_LANES (l)
        access->offsets[l] = offsets[l] + (uint32_t)(inside - window);
    access->space = SPACE_GLOBAL;
    access->allocation = allocation;
    access->base = window;
    access->data = allocation->data + window;
    return all_within(offsets, 0, MIN(allocation->size, window + WINDOW_BYTES) - inside - bytes,
                      bytes, active);
}

/* Completes an access that has been located, and tells the observers. */
ALWAYS_INLINE void announce(Warp *w, const Insn *in, Mask active, uint32_t bytes, unsigned part,
                            const void *stored, Access *access)
{
    access->contiguous = is_contiguous(access->offsets, bytes, active);
    if (!(w->observed >> access->space & 1))
        return;
    access->site = in->site;
    access->warp = w->index;
    access->bytes = bytes;
    access->active = active;
    access->continues = false;
    access->owner = w->block->rank;
    access->async = NULL;
    access->stored = stored;
    access->replaced = NULL;
    access->banks = w->banks;
    access->part = part;
    find_range(access);
    tell_access(w, in, access);
}

/* For an instruction whose first source is its address. Tells the observers. */
ALWAYS_INLINE bool locate(Warp *w, const Insn *in, Mask active, PtxSpace space, uint32_t bytes,
                          AccessKind kind, const void *stored, Access *access)
{
    access->kind = kind;
    bool found =
        space == SPACE_SHARED
            ? locate_shared(w, words(w, in->src[0]), in->displacement, active, bytes, access)
        : space == SPACE_GLOBAL
            ? locate_global(w, doublewords(w, in->src[0]), in->displacement, active, bytes, access)
            : locate_generic(w, in, active, bytes, access);
    if (LIKELY(found))
        announce(w, in, active, bytes, 0, stored, access);
    return found;
}
