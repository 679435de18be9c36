#include "check/values/definedness.h"

#include "base/address_space.h"
#include "base/random.h"
#include "check/checkers.h"
#include "check/common/shadow.h"
#include "findings/failure.h"

#include <stdatomic.h>

enum {
    /* Marking words makes their pages resident, so a large buffer has it only at its ends. */
    MARKED_AT_EACH_END = 8 << 20,
    SAMPLES = 1000,
    MOST_PADDING = 400, /* of the samples */
};

/* Stands for the shadow of an allocation that has no taint. */
static ValueShadow all_defined;

size_t next_tainted(const ValueShadow *shadow, size_t at, size_t end)
{
    uint64_t clean = shadow->clean * UINT64_C(0x0101010101010101), word;

    for (; at + sizeof word <= end; at += sizeof word) {
        memcpy(&word, shadow->bits + at, sizeof word);
        if (word != clean)
            break;
    }
    while (at < end && !tainted_bits(shadow, at))
        at++;
    return at;
}

/* A byte that was never read has no mark, and gives way to one that has. */
Taint shadow_read(const ValueShadow *shadow, size_t at, unsigned size)
{
    Taint taint = {0};

    for (unsigned byte = 0; byte < size; byte++) {
        uint64_t bits = tainted_bits(shadow, at + byte);
        Mark mark = bits ? mark_at(shadow, at + byte) : 0;
        taint.bits |= bits << 8 * byte;
        if (mark && (!taint.mark || is_result(mark) > is_result(taint.mark)))
            taint.mark = mark;
    }
    return taint;
}

static Mark *marks_of(ValueShadow *shadow)
{
    Mark *marks = shadow->marks,
         *fresh = marks ? NULL : shadow_allocate(shadow->size * sizeof(Mark));

    if (!fresh || atomic_compare_exchange_strong(&shadow->marks, &marks, fresh))
        return fresh ? fresh : marks;
    shadow_free(fresh);
    return marks;
}

void shadow_write(ValueShadow *shadow, size_t at, unsigned size, Taint taint)
{
    Mark *marks = taint.bits && taint.mark ? marks_of(shadow) : shadow->marks;

    for (unsigned byte = 0; byte < size; byte++, taint.bits >>= 8) {
        if (marks && (uint8_t)taint.bits && marks[at + byte] != taint.mark)
            marks[at + byte] = taint.mark;
        shadow->bits[at + byte] = (uint8_t)taint.bits ^ shadow->clean;
    }
}

bool starts_unwritten(const Allocation *allocation)
{
    return is_checked(KIND_UNINITIALIZED) && !allocation->name &&
           allocation->kind != MEMORY_VARIABLE && allocation->kind != MEMORY_CONSTANT &&
           allocation->kind != MEMORY_REGISTERED && allocation->kind != MEMORY_ARGUMENTS;
}

static ValueShadow *make_shadow(const Allocation *allocation, bool is_unwritten)
{
    ValueShadow *shadow = shadow_allocate(ROUND_UP(sizeof *shadow, 64) + allocation->size);

    if (shadow)
        *shadow = (ValueShadow){(uint8_t *)shadow + ROUND_UP(sizeof *shadow, 64),
                                is_unwritten ? UINT8_MAX : 0, allocation->size,
                                .host_writes =
                                    is_unwritten && host_can_use(allocation) ? allocation : NULL};
    return shadow;
}

ValueShadow *allocation_shadow(Allocation *allocation, bool to_be_tainted)
{
    void *known = __atomic_load_n(&allocation->shadow[SHADOW_DEFINEDNESS], __ATOMIC_ACQUIRE);

    if (LIKELY(known && known != &all_defined))
        return known;
    bool is_unwritten = !known && starts_unwritten(allocation);
    if ((!is_unwritten && !to_be_tainted) || !allocation->usable)
        return NULL;
    ValueShadow *fresh = make_shadow(allocation, is_unwritten);
    if (!fresh || __atomic_compare_exchange_n(&allocation->shadow[SHADOW_DEFINEDNESS], &known,
                                              fresh, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE)) {
        taint_view_changes += !is_unwritten;
        return fresh;
    }
    shadow_free(fresh);
    return known == &all_defined ? NULL : known;
}

ValueShadow *existing_shadow(const Allocation *allocation)
{
    ValueShadow *known = __atomic_load_n(&allocation->shadow[SHADOW_DEFINEDNESS], __ATOMIC_ACQUIRE);

    return known == &all_defined ? NULL : known;
}

Spoiler spoiler_of(const Allocation *allocation, uint64_t offset)
{
    const ValueShadow *shadow = allocation ? existing_shadow(allocation) : NULL;

    return shadow && offset - shadow->spoiler.offset < shadow->spoiler.size ? shadow->spoiler
                                                                            : (Spoiler){0};
}

ValueShadow *detach_shadow(Allocation *allocation, bool is_defined)
{
    ValueShadow *old = __atomic_exchange_n(&allocation->shadow[SHADOW_DEFINEDNESS],
                                           is_defined ? &all_defined : NULL, __ATOMIC_ACQ_REL);

    return old == &all_defined ? NULL : old;
}

void shadow_release(ValueShadow *shadow)
{
    if (shadow) {
        shadow_free(shadow->marks);
        shadow_free(shadow->shared_room);
    }
    shadow_free(shadow);
}

void define_allocation(Allocation *allocation, void (*before)(ValueShadow *shadow))
{
    ValueShadow *shadow = existing_shadow(allocation);

    if (!shadow || !shadow->shared_room) {
        before(shadow = detach_shadow(allocation, true));
        shadow_release(shadow);
        return;
    }
    before(shadow);
    for (size_t at = 0; at < shadow->size; at += 1 << PAGE_SHIFT)
        if (!allocation->pages || allocation->pages[at >> PAGE_SHIFT].mapping)
            memset(shadow->bits + at, shadow->clean, MIN(shadow->size - at, 1 << PAGE_SHIFT));
}

/* In a shared shadow, zeros stand for what nothing has written. */
static void copy_to_shared(const Allocation *allocation, uint8_t *shared)
{
    const ValueShadow *own = allocation->shadow[SHADOW_DEFINEDNESS];

    if (own == &all_defined)
        memset(shared, UINT8_MAX, allocation->size);
    for (size_t at = 0; own && at < own->size; at++)
        if (tainted_bits(own, at) != UINT8_MAX)
            shared[at] = ~tainted_bits(own, at);
}

void share_shadow(Extent extent, uint64_t size, uint8_t *shared, bool is_first)
{
    if (!starts_unwritten(extent.allocation))
        return;
    if (is_first)
        copy_to_shared(extent.allocation, shared);
    ValueShadow *shadow = allocation_shadow(extent.allocation, true);
    if (shadow && !shadow->shared_room &&
        (shadow->shared_room = shadow_allocate(shadow->size + (size_t)2 * LARGEST_PAGE))) {
        shadow->bits = (uint8_t *)ROUND_UP((uintptr_t)shadow->shared_room, LARGEST_PAGE);
        shadow->clean = UINT8_MAX;
    }
    if (shadow && shadow->shared_room && !map_again(shadow->bits + extent.offset, size, shared))
        checkers_lack_memory();
}

/* As a float or a double it is almost zero, and as an integer it is one that programs seldom use.
 */
static uint32_t unwritten_word(const Allocation *allocation, size_t at)
{
    return UINT32_C(0x80400000) | (uint32_t)(at + allocation->size) * UINT32_C(0x9e3779b1) >> 10;
}

static bool is_marked(const Allocation *allocation, size_t at)
{
    return at < MARKED_AT_EACH_END || allocation->size - at <= MARKED_AT_EACH_END;
}

void mark_unwritten_words(const Allocation *allocation, size_t start, size_t size)
{
    for (size_t at = ROUND_UP(start, sizeof(uint32_t)); at + sizeof(uint32_t) <= start + size;
         at += sizeof(uint32_t)) {
        if (!is_marked(allocation, at)) {
            count_unchecked("pinned or managed buffers over 16 MiB, of which all but 8 MiB at each "
                            "end were taken as written");
            at = ROUND_UP(allocation->size - MARKED_AT_EACH_END, sizeof(uint32_t)) -
                 sizeof(uint32_t);
        } else {
            *(uint32_t *)(allocation->data + at) = unwritten_word(allocation, at);
        }
    }
}

void learn_host_writes(ValueShadow *shadow, size_t at, size_t size)
{
    const Allocation *allocation = shadow->host_writes;
    size_t end = at + size;

    while (allocation && (at = next_tainted(shadow, at, end)) < end) {
        size_t word = at / sizeof(uint32_t) * sizeof(uint32_t),
               next = MIN(word + sizeof(uint32_t), end);
        bool is_written = word + sizeof(uint32_t) > allocation->size ||
                          __atomic_load_n((uint32_t *)(allocation->data + word),
                                          __ATOMIC_RELAXED) != unwritten_word(allocation, word);
        for (; at < next; at++)
            if (is_written && !mark_at(shadow, at))
                shadow->bits[at] = shadow->clean;
    }
}

bool is_mostly_defined(Allocation *allocation)
{
    ValueShadow *shadow = allocation_shadow(allocation, false);
    unsigned tainted = 0;

    for (uint64_t i = 0; shadow && i < SAMPLES; i++) {
        size_t at = (unsigned __int128)(i * RANDOM_STEP) * shadow->size >> 64;
        learn_host_writes(shadow, at, 1);
        tainted += tainted_bits(shadow, at) != 0;
    }
    return tainted <= MOST_PADDING;
}
