/* Some of the bytes of one chunk of memory. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { CHUNK_BYTES = 4096, CHUNK_WORDS = CHUNK_BYTES / 64 };

/* It is empty when `low` is `high`. */
typedef struct {
    uint16_t low, high;
    uint64_t *bits; /* for the whole chunk; null if it has all between those two */
} ByteSet;

/* Its bits, if it needs any, are still the caller's. */
ByteSet bytes_of_bits(uint64_t *bits);
/* These two give a set that owns its bits. If memory runs out, they say so and cover less. */
ByteSet bytes_copy(const ByteSet *set);
void bytes_add(ByteSet *set, const ByteSet *other);
void bytes_remove(ByteSet *set, const ByteSet *other);
/* Gives the first byte that they share. */
bool bytes_overlap(const ByteSet *a, const ByteSet *b, unsigned *first);
