#include "check/streams/byte_set.h"

#include "base/macros.h"
#include "check/common/shadow.h"

#include <stdlib.h>

static uint64_t word_of(const ByteSet *set, unsigned word)
{
    unsigned low = MAX(set->low, word * 64), high = MIN(set->high, word * 64 + 64);

    if (set->bits)
        return set->bits[word];
    return low < high ? UINT64_MAX >> (64 - (high - low)) << low % 64 : 0;
}

ByteSet bytes_of_bits(uint64_t *bits)
{
    unsigned first = 0, end = CHUNK_WORDS;

    while (first < end && !bits[first])
        first++;
    while (first < end && !bits[end - 1])
        end--;
    if (first == end)
        return (ByteSet){0};
    ByteSet set = {first * 64 + __builtin_ctzll(bits[first]),
                   end * 64 - __builtin_clzll(bits[end - 1])};
    uint64_t gaps = (bits[first] ^ word_of(&set, first)) | (bits[end - 1] ^ word_of(&set, end - 1));
    for (unsigned word = first + 1; word + 1 < end; word++)
        gaps |= ~bits[word];
    set.bits = gaps ? bits : NULL;
    return set;
}

static bool own_bits(ByteSet *set, const ByteSet *like)
{
    uint64_t *bits = malloc(CHUNK_WORDS * sizeof *bits);

    if (!bits) {
        checkers_lack_memory();
        return false;
    }
    for (unsigned word = 0; word < CHUNK_WORDS; word++)
        bits[word] = word_of(like, word);
    *set = (ByteSet){like->low, like->high, bits};
    return true;
}

ByteSet bytes_copy(const ByteSet *set)
{
    ByteSet copy = {0};

    if (!set->bits)
        return *set;
    own_bits(&copy, set);
    return copy;
}

void bytes_add(ByteSet *set, const ByteSet *other)
{
    bool stays_whole =
        !set->bits && !other->bits && set->low <= other->high && other->low <= set->high;

    if (!stays_whole && !set->bits && !own_bits(set, set))
        return;
    for (unsigned word = other->low / 64; set->bits && word * 64 < other->high; word++)
        set->bits[word] |= word_of(other, word);
    set->low = MIN(set->low, other->low);
    set->high = MAX(set->high, other->high);
}

void bytes_remove(ByteSet *set, const ByteSet *other)
{
    if (!other->bits && other->low <= set->low && other->high >= set->high) {
        free(set->bits);
        *set = (ByteSet){0};
    } else if (!set->bits && !other->bits && other->low <= set->low) {
        set->low = MAX(set->low, other->high);
    } else if (!set->bits && !other->bits && other->high >= set->high) {
        set->high = MIN(set->high, other->low);
    } else if (set->bits || own_bits(set, set)) {
        uint64_t *bits = set->bits;
        for (unsigned word = other->low / 64; word * 64 < other->high; word++)
            bits[word] &= ~word_of(other, word);
        *set = bytes_of_bits(bits);
        if (!set->bits)
            free(bits);
    }
}

bool bytes_overlap(const ByteSet *a, const ByteSet *b, unsigned *first)
{
    unsigned low = MAX(a->low, b->low), high = MIN(a->high, b->high);

    for (unsigned word = low / 64; low < high && word * 64 < high; word++) {
        uint64_t both = word_of(a, word) & word_of(b, word);
        if (both) {
            *first = word * 64 + __builtin_ctzll(both);
            return true;
        }
    }
    return false;
}
