#include "check/streams/marks.h"

#include "check/common/ranges.h"
#include "check/common/shadow.h"

#include <stdatomic.h>
#include <stdlib.h>

static void widen(Footprint *footprint, size_t chunk)
{
    for (size_t first = footprint->first;
         chunk < first && !atomic_compare_exchange_weak(&footprint->first, &first, chunk);) {
    }
    for (size_t end = footprint->end;
         chunk >= end && !atomic_compare_exchange_weak(&footprint->end, &end, chunk + 1);) {
    }
}

/* These two give null if memory runs out. */
static Marks *obtain_marks(Footprint *footprint, size_t chunk, uint32_t site)
{
    Marks *marks = sparse_obtain(&footprint->chunks, chunk);

    if (!marks)
        return NULL;
    if (!marks->after_site)
        widen(footprint, chunk);
    for (uint32_t known = marks->after_site;
         site < known - 1 && !atomic_compare_exchange_weak(&marks->after_site, &known, site + 1);) {
    }
    return marks;
}

static _Atomic uint64_t *obtain_bits(Footprint *footprint, size_t chunk, uint32_t site)
{
    Marks *marks = obtain_marks(footprint, chunk, site);
    _Atomic uint64_t *bits = marks ? marks->bits : NULL;

    if (!marks || bits)
        return bits;
    _Atomic uint64_t *made = calloc(CHUNK_WORDS, sizeof *made);
    if (!made)
        checkers_lack_memory();
    else if (!atomic_compare_exchange_strong(&marks->bits, &bits, made))
        free((void *)made);
    return marks->bits;
}

static void publish(Draft *draft)
{
    _Atomic uint64_t *bits =
        draft->words ? obtain_bits(draft->footprint, draft->chunk, draft->site) : NULL;

    for (; draft->words; draft->words &= draft->words - 1) {
        unsigned word = __builtin_ctzll(draft->words);
        if (bits && draft->bits[word] == UINT64_MAX)
            atomic_store_explicit(&bits[word], UINT64_MAX, memory_order_relaxed);
        else if (bits && draft->bits[word] & ~bits[word])
            atomic_fetch_or_explicit(&bits[word], draft->bits[word], memory_order_relaxed);
        draft->bits[word] = 0;
    }
}

static __attribute__((noinline)) Draft *begin_draft(Draft **place, Footprint *footprint,
                                                    size_t chunk)
{
    if (!*place && !(*place = calloc(1, sizeof(Draft)))) {
        checkers_lack_memory();
        return NULL;
    }
    publish(*place);
    (*place)->footprint = footprint;
    (*place)->chunk = chunk;
    (*place)->site = UINT32_MAX;
    return *place;
}

/* Null if memory runs out. */
ALWAYS_INLINE Draft *draft_at(Marker *marker, Footprint *footprint, size_t chunk, uint32_t site)
{
    size_t skew = footprint->key.serial * 197 + footprint->key.manner * 29;
    Draft **place = &marker->drafts[(chunk + chunk / DRAFTS + skew) % DRAFTS], *draft = *place;

    if (UNLIKELY(!draft || draft->footprint != footprint || draft->chunk != chunk))
        draft = begin_draft(place, footprint, chunk);
    if (draft)
        draft->site = MIN(draft->site, site);
    return draft;
}

ALWAYS_INLINE void add_bits(Draft *draft, uint64_t at, uint64_t bits)
{
    draft->bits[at / 64 % CHUNK_WORDS] |= bits << at % 64;
    draft->words |= UINT64_C(1) << at / 64 % CHUNK_WORDS;
}

static void mark_whole(Footprint *footprint, size_t chunk, uint32_t site)
{
    Marks *marks = obtain_marks(footprint, chunk, site);

    if (marks)
        atomic_store_explicit(&marks->is_whole, true, memory_order_relaxed);
}

static void mark_long_run(Marker *marker, const Run *run)
{
    for (uint64_t at = run->from, end; at < run->to; at = end) {
        end = MIN(run->to, ROUND_UP(at + 1, CHUNK_BYTES));
        if (end - at == CHUNK_BYTES) {
            mark_whole(run->footprint, at / CHUNK_BYTES, run->site);
            continue;
        }
        Draft *draft = draft_at(marker, run->footprint, at / CHUNK_BYTES, run->site);
        for (uint64_t count; draft && at < end; at += count) {
            count = MIN(end - at, 64 - at % 64);
            add_bits(draft, at, UINT64_MAX >> (64 - count));
        }
    }
}

/* A tile's row mostly lies in one word of marks. */
ALWAYS_INLINE void mark_now(Marker *marker, const Run *run)
{
    if (run->from / 64 != (run->to - 1) / 64 || run->from == run->to) {
        mark_long_run(marker, run);
        return;
    }
    Draft *draft = draft_at(marker, run->footprint, run->from / CHUNK_BYTES, run->site);
    if (draft)
        add_bits(draft, run->from, UINT64_MAX >> (64 - (run->to - run->from)));
}

void mark_run(Marker *marker, Footprint *footprint, uint32_t site, uint64_t from, uint64_t to)
{
    Run *run = &marker->waiting[site % WAITING_RUNS];

    if (run->footprint == footprint && run->site == site && from <= run->to && to >= run->from) {
        run->from = MIN(run->from, from);
        run->to = MAX(run->to, to);
        return;
    }
    mark_now(marker, run);
    *run = (Run){footprint, site, from, to};
}

void marker_finish(Marker *marker)
{
    for (const Run *run = marker->waiting; run < marker->waiting + WAITING_RUNS; run++)
        mark_now(marker, run);
    for (Draft **draft = marker->drafts; draft < marker->drafts + DRAFTS; draft++) {
        if (!*draft)
            continue;
        publish(*draft);
        free(*draft);
    }
}

/* Neighbouring lanes often share a word of marks. */
static void mark_scattered(Marker *marker, Footprint *footprint, uint64_t base,
                           const Access *access, Mask lanes)
{
    uint64_t lane_bits = UINT64_MAX >> (64 - access->bytes);

    while (lanes) {
        uint64_t at = base + access->offsets[first_lane(lanes)], word = at / 64, bits = 0;
        do
            bits |= lane_bits << at % 64;
        while ((lanes &= lanes - 1) &&
               (at = base + access->offsets[first_lane(lanes)]) / 64 == word);
        Draft *draft = draft_at(marker, footprint, word / CHUNK_WORDS, access->site->index);
        if (draft)
            add_bits(draft, word * 64, bits);
    }
}

void mark_lanes(Marker *marker, Footprint *footprint, uint64_t base, const Access *access,
                Mask lanes)
{
    uint32_t site = access->site->index;
    Ranges ranges;

    find_ranges(access, &ranges);
    for (unsigned i = 0; i < ranges.count; i++) {
        Mask inside = ranges.of[i].stride <= access->bytes ? lanes & ranges.lanes[i] : 0;
        if (!inside || !is_unbroken(inside))
            continue;
        mark_run(marker, footprint, site, base + range_offset(ranges.of[i], first_lane(inside)),
                 base + range_offset(ranges.of[i], last_lane(inside)) + access->bytes);
        lanes &= ~inside;
    }
    mark_scattered(marker, footprint, base, access, lanes);
}

const Marks *marks_of(const Footprint *footprint, size_t chunk)
{
    const Marks *marks = sparse_find(&footprint->chunks, chunk);

    return marks && (marks->is_whole || marks->bits) ? marks : NULL;
}

ByteSet marked_bytes(const Marks *marks)
{
    return marks->is_whole ? (ByteSet){0, CHUNK_BYTES} : bytes_of_bits((uint64_t *)marks->bits);
}

size_t next_marked(const Footprint *footprint, size_t chunk)
{
    while (chunk < footprint->end &&
           (chunk = sparse_next(&footprint->chunks, chunk)) < footprint->end &&
           !marks_of(footprint, chunk))
        chunk++;
    return chunk;
}

void footprint_close(Footprint *footprint)
{
    FOR_MARKED (chunk, footprint)
        free((void *)marks_of(footprint, chunk)->bits);
    sparse_close(&footprint->chunks);
}
