#include "profile/footprint.h"

#include <stdatomic.h>
#include <stdlib.h>

enum { CHUNK_SECTORS = 1 << 15, WORD_BITS = 64, PART_SECTORS = CHUNK_SECTORS / WORD_BITS };

struct FootprintChunk {
    uint64_t key;
    FootprintChunk *older, *next_in_bucket;
    _Atomic uint64_t parts; /* a bit for each that has been touched */
    struct {
        _Atomic uint64_t sectors, eras;
    } words[CHUNK_SECTORS / WORD_BITS];
};

/* Null if memory runs out. The footprint is then too small, and still a lower bound. */
static FootprintChunk *find_chunk(Footprint *footprint, uint64_t key)
{
    FootprintChunk **bucket = &footprint->buckets[key % FOOTPRINT_BUCKETS];

    pthread_mutex_lock(&footprint->lock);
    FootprintChunk *chunk = *bucket;
    while (chunk && chunk->key != key)
        chunk = chunk->next_in_bucket;
    if (!chunk && (chunk = calloc(1, sizeof *chunk))) {
        chunk->key = key;
        chunk->older = footprint->newest;
        chunk->next_in_bucket = *bucket;
        footprint->newest = *bucket = chunk;
    }
    pthread_mutex_unlock(&footprint->lock);
    return chunk;
}

void footprint_release(Footprint *footprint)
{
    for (FootprintChunk *chunk; (chunk = footprint->newest); free(chunk))
        footprint->newest = chunk->older;
}

/* Two ways to a set, so that two buffers that share one do not fight over the lock. */
ALWAYS_INLINE FootprintChunk *chunk_of(FootprintView *view, AccessKind kind, uint64_t number)
{
    FootprintChunk **set = view->recent[kind][number % RECENT_SETS];
    uint64_t key = number * ACCESS_KINDS + kind;

    for (int way = 0; way < 2; way++)
        if (LIKELY(set[way] && set[way]->key == key))
            return set[way];
    set[1] = set[0];
    return set[0] = find_chunk(view->footprint, key);
}

/* Returns those that are new. */
ALWAYS_INLINE uint64_t add_bits(_Atomic uint64_t *word, uint64_t bits)
{
    if (!(bits & ~atomic_load_explicit(word, memory_order_relaxed)))
        return 0;
    return bits & ~atomic_fetch_or_explicit(word, bits, memory_order_relaxed);
}

ALWAYS_INLINE unsigned mark(FootprintView *view, AccessKind kind, uint64_t sector, uint64_t bits)
{
    FootprintChunk *chunk = chunk_of(view, kind, sector / CHUNK_SECTORS);

    if (UNLIKELY(!chunk))
        return 0;
    _Atomic uint64_t *word = &chunk->words[sector % CHUNK_SECTORS / WORD_BITS].sectors;
    _Atomic uint64_t *eras = &chunk->words[sector % CHUNK_SECTORS / WORD_BITS].eras;
    if (add_bits(eras, view->era))
        add_bits(&chunk->parts, UINT64_C(1) << sector % CHUNK_SECTORS / PART_SECTORS);
    return __builtin_popcountll(add_bits(word, bits));
}

unsigned footprint_add(FootprintView *view, AccessKind kind, uint64_t origin,
                       const int32_t *sectors, unsigned count)
{
    unsigned fresh = 0;

    for (unsigned i = 0; i < count;) {
        uint64_t first = origin + sectors[i], bits = 0;
        for (; i < count && ((origin + sectors[i]) ^ first) < WORD_BITS; i++)
            bits |= UINT64_C(1) << (origin + sectors[i]) % WORD_BITS;
        fresh += mark(view, kind, first, bits);
    }
    return fresh;
}

static uint64_t run_bits(uint64_t first, uint64_t count)
{
    return UINT64_MAX >> (WORD_BITS - count) << first % WORD_BITS;
}

uint64_t footprint_add_run(FootprintView *view, AccessKind kind, uint64_t first, uint64_t end)
{
    uint64_t fresh = 0;

    for (uint64_t count; first < end; first += count) {
        count = MIN(end - first, WORD_BITS - first % WORD_BITS);
        fresh += mark(view, kind, first, run_bits(first, count));
    }
    return fresh;
}

static int count_returns(uint64_t eras, unsigned pause)
{
    uint64_t recent = 0;

    for (unsigned ago = 1; ago <= MIN(pause, WORD_BITS - 1) && eras & ~recent & (eras - 1); ago++)
        recent |= eras << ago;
    return __builtin_popcountll(eras & ~recent) - 1;
}

static void add_word(Spread *spread, uint64_t sectors, uint64_t eras, unsigned pause)
{
    uint64_t pairs = sectors | sectors >> 1;
    int atoms = __builtin_popcountll(pairs & UINT64_C(0x5555555555555555));

    spread->sectors += __builtin_popcountll(sectors);
    spread->atoms += atoms;
    spread->lines += __builtin_popcountll((pairs | pairs >> 2) & UINT64_C(0x1111111111111111));
    spread->atoms_in_eras += atoms * __builtin_popcountll(eras);
    spread->atoms_again += atoms * count_returns(eras, pause);
}

Spread footprint_spread(const Footprint *footprint, AccessKind kind, uint64_t from, uint64_t to,
                        unsigned pause)
{
    Spread spread = {0};

    for (const FootprintChunk *chunk = footprint->newest; chunk; chunk = chunk->older) {
        uint64_t start = chunk->key / ACCESS_KINDS * CHUNK_SECTORS;
        uint64_t end = MIN(start + CHUNK_SECTORS, to / SECTOR_BYTES + (to % SECTOR_BYTES != 0));
        for (uint64_t first = MAX(start, from / SECTOR_BYTES), count;
             chunk->key % ACCESS_KINDS == kind && first < end; first += count) {
            if (!(chunk->parts >> (first - start) / PART_SECTORS & 1)) {
                count = PART_SECTORS - first % PART_SECTORS;
                continue;
            }
            __auto_type word = &chunk->words[(first - start) / WORD_BITS];
            count = MIN(end - first, WORD_BITS - first % WORD_BITS);
            uint64_t sectors = word->sectors & run_bits(first, count);
            if (sectors)
                add_word(&spread, sectors, word->eras, pause);
        }
    }
    return spread;
}
