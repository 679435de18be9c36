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

/* These three give null if memory runs out. */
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

ALWAYS_INLINE _Atomic uint64_t *bits_at(Marker *marker, Footprint *footprint, size_t chunk,
                                        uint32_t site)
{
    __auto_type known = &marker->known[(chunk + (uintptr_t)footprint * 11 / 16) % KNOWN_CHUNKS];

    if (UNLIKELY(known->footprint != footprint || known->chunk != chunk || known->site > site))
        *known = (__typeof__(*known)){footprint, chunk, site, obtain_bits(footprint, chunk, site)};
    return known->bits;
}

ALWAYS_INLINE void set_bits(_Atomic uint64_t *word, uint64_t bits)
{
    if (!(bits & ~atomic_load_explicit(word, memory_order_relaxed)))
        return;
    if (bits == UINT64_MAX)
        atomic_store_explicit(word, bits, memory_order_relaxed);
    else
        atomic_fetch_or_explicit(word, bits, memory_order_relaxed);
}

static void mark_now(Marker *marker, const struct Run *run)
{
    for (uint64_t at = run->from; at < run->to;) {
        uint64_t chunk = at / CHUNK_BYTES, end = MIN(run->to, (chunk + 1) * CHUNK_BYTES);
        Marks *whole = end - at == CHUNK_BYTES ? obtain_marks(run->footprint, chunk, run->site) : NULL;
        _Atomic uint64_t *bits = whole ? NULL : bits_at(marker, run->footprint, chunk, run->site);
        if (whole)
            atomic_store_explicit(&whole->is_whole, true, memory_order_relaxed);
        for (uint64_t count; bits && at < end; at += count) {
            count = MIN(end - at, 64 - at % 64);
            set_bits(&bits[at / 64 % CHUNK_WORDS], UINT64_MAX >> (64 - count) << at % 64);
        }
        at = end;
    }
}

void mark_run(Marker *marker, Footprint *footprint, uint32_t site, uint64_t from, uint64_t to)
{
    struct Run *run = &marker->waiting[site % WAITING_RUNS];

    if (run->footprint == footprint && run->site == site && from <= run->to && to >= run->from) {
        run->from = MIN(run->from, from);
        run->to = MAX(run->to, to);
        return;
    }
    mark_now(marker, run);
    *run = (struct Run){footprint, site, from, to};
}

void marker_finish(Marker *marker)
{
    for (const struct Run *run = marker->waiting; run < marker->waiting + WAITING_RUNS; run++)
        mark_now(marker, run);
}

void mark_lanes(Marker *marker, Footprint *footprint, uint64_t base, const Access *access,
                Mask lanes)
{
    uint64_t lane_bits = UINT64_MAX >> (64 - access->bytes);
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
    FOR_ACTIVE (l, lanes) {
        uint64_t at = base + access->offsets[l];
        _Atomic uint64_t *bits = bits_at(marker, footprint, at / CHUNK_BYTES, site);
        if (bits)
            set_bits(&bits[at / 64 % CHUNK_WORDS], lane_bits << at % 64);
    }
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
