#include "profile/footprint.h"

#include <stdatomic.h>

enum { CHUNK_SECTORS = 1 << 17, WORD_BITS = 64 };

struct FootprintChunk {
    uint64_t key;
    struct {
        _Atomic uint64_t sectors, eras;
    } words[CHUNK_SECTORS / WORD_BITS];
};

/* Null if memory runs out. The footprint is then too small, and still a lower bound. */
static FootprintChunk *find_chunk(Footprint *footprint, uint64_t key)
{
    bool is_new;

    pthread_mutex_lock(&footprint->lock);
    FootprintChunk *chunk =
        map_obtain(&footprint->arena, &footprint->chunks, KEY_OF(key), sizeof *chunk, &is_new);
    if (is_new)
        chunk->key = key;
    pthread_mutex_unlock(&footprint->lock);
    return chunk;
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

ALWAYS_INLINE unsigned mark(FootprintView *view, AccessKind kind, uint64_t sector, uint64_t bits)
{
    FootprintChunk *chunk = chunk_of(view, kind, sector / CHUNK_SECTORS);

    if (UNLIKELY(!chunk))
        return 0;
    _Atomic uint64_t *word = &chunk->words[sector % CHUNK_SECTORS / WORD_BITS].sectors;
    _Atomic uint64_t *eras = &chunk->words[sector % CHUNK_SECTORS / WORD_BITS].eras;
    if (view->era & ~atomic_load_explicit(eras, memory_order_relaxed))
        atomic_fetch_or_explicit(eras, view->era, memory_order_relaxed);
    if (!(bits & ~atomic_load_explicit(word, memory_order_relaxed)))
        return 0;
    return __builtin_popcountll(bits & ~atomic_fetch_or_explicit(word, bits, memory_order_relaxed));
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
    size_t cursor = 0;

    for (const FootprintChunk *chunk; (chunk = map_next(&footprint->chunks, &cursor));) {
        uint64_t start = chunk->key / ACCESS_KINDS * CHUNK_SECTORS;
        uint64_t end = MIN(start + CHUNK_SECTORS, to / SECTOR_BYTES + (to % SECTOR_BYTES != 0));
        for (uint64_t first = MAX(start, from / SECTOR_BYTES), count;
             chunk->key % ACCESS_KINDS == kind && first < end; first += count) {
            __auto_type word = &chunk->words[(first - start) / WORD_BITS];
            count = MIN(end - first, WORD_BITS - first % WORD_BITS);
            uint64_t sectors = word->sectors & run_bits(first, count);
            if (sectors)
                add_word(&spread, sectors, word->eras, pause);
        }
    }
    return spread;
}
