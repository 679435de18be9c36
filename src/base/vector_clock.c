#include "base/vector_clock.h"

#include "base/macros.h"
#include "base/random.h"

#include <stdatomic.h>
#include <stdlib.h>

/* It speaks for the 2^bits threads from `first`. */
struct VectorClock {
    ThreadKey first;
    Tick before; /* holds for them all; zero above a block, since each block has its own ticks */
    Tick latest; /* the greatest here or below */
    uint64_t serial;
    VectorClock *halves[2];
    _Atomic uint32_t references;
    uint32_t bits;
};

/* After a grid's barrier, every block joins the same two large clocks. */
typedef struct {
    uint64_t part, whole; /* serials */
} Inclusion;

enum { INCLUSIONS = 4096, SERIALS_AT_ONCE = 1 << 16 };

static _Thread_local struct {
    uint64_t next_serial;
    Inclusion inclusions[INCLUSIONS];
} own;

static _Atomic bool has_run_out;

bool vclock_has_run_out(void)
{
    return has_run_out;
}

static uint64_t new_serial(void)
{
    static _Atomic uint64_t taken;

    if (own.next_serial % SERIALS_AT_ONCE == 0)
        own.next_serial = (taken += SERIALS_AT_ONCE);
    return own.next_serial++;
}

static Inclusion *inclusion_of(const VectorClock *part, const VectorClock *whole)
{
    return &own.inclusions[(part->serial * RANDOM_STEP + whole->serial * 0x632be5ab) /
                           (UINT32_MAX + UINT64_C(1)) % INCLUSIONS];
}

static bool is_known_within(const VectorClock *part, const VectorClock *whole)
{
    const Inclusion *known = inclusion_of(part, whole);
    return known->part == part->serial && known->whole == whole->serial;
}

static void note_within(const VectorClock *part, const VectorClock *whole)
{
    if (part != whole)
        *inclusion_of(part, whole) = (Inclusion){part->serial, whole->serial};
}

VectorClock *vclock_retain(VectorClock *clock)
{
    if (clock)
        atomic_fetch_add_explicit(&clock->references, 1, memory_order_relaxed);
    return clock;
}

static void release(VectorClock *clock)
{
    if (!clock || atomic_fetch_sub_explicit(&clock->references, 1, memory_order_acq_rel) > 1)
        return;
    release(clock->halves[0]);
    release(clock->halves[1]);
    free(clock);
}

/* Nothing refers to it yet. */
static VectorClock *new_node(ThreadKey first, unsigned bits, Tick before, VectorClock *low,
                             VectorClock *high)
{
    VectorClock *node = malloc(sizeof *node);

    if (!node) {
        has_run_out = true;
        return low;
    }
    Tick below = MAX(low ? low->latest : 0, high ? high->latest : 0);
    *node = (VectorClock){
        first, before, MAX(before, below), new_serial(), {vclock_retain(low), vclock_retain(high)},
        0,     bits};
    return node;
}

static VectorClock *side_by_side(VectorClock *a, VectorClock *b)
{
    unsigned bits = 64 - __builtin_clzll(a->first ^ b->first);

    return new_node(a->first >> bits << bits, bits, 0, a->first < b->first ? a : b,
                    a->first < b->first ? b : a);
}

static VectorClock *merge(VectorClock *a, VectorClock *b, Tick floor);

static bool is_node(const VectorClock *node, unsigned bits, Tick before, VectorClock *halves[2])
{
    return node->bits == bits && node->before == before && node->halves[0] == halves[0] &&
           node->halves[1] == halves[1];
}

/* `inner` lies within the threads of `outer`. It wins a tie, so that copies come to be one. */
static VectorClock *merge_within(VectorClock *outer, VectorClock *inner, Tick floor)
{
    bool is_peer = inner->bits == outer->bits;
    Tick before = is_peer ? MAX(outer->before, inner->before) : outer->before;
    VectorClock *halves[2];

    for (unsigned half = 0; half < 2; half++) {
        VectorClock *added = is_peer                                           ? inner->halves[half]
                             : (inner->first >> (outer->bits - 1) & 1) == half ? inner
                                                                               : NULL;
        halves[half] = merge(outer->halves[half], added, MAX(floor, before));
    }
    if (is_node(inner, outer->bits, before, halves))
        return inner;
    if (is_node(outer, outer->bits, before, halves))
        return outer;
    return new_node(outer->first, outer->bits, before, halves[0], halves[1]);
}

/* Leaves out what `floor`, which a node above gives, says already. */
static VectorClock *merge(VectorClock *a, VectorClock *b, Tick floor)
{
    a = a && a->latest > floor ? a : NULL;
    b = b && b->latest > floor ? b : NULL;
    if (!a || !b || a == b)
        return a ? a : b;
    VectorClock *outer = a->bits >= b->bits ? a : b, *inner = a->bits >= b->bits ? b : a;
    if ((a->first ^ b->first) >> outer->bits)
        return side_by_side(a, b);
    if (inner->bits <= BLOCK_BITS)
        return merge_within(outer, inner, floor);
    if (is_known_within(a, b))
        return b;
    if (is_known_within(b, a))
        return a;
    VectorClock *both = merge_within(outer, inner, floor);
    note_within(a, both);
    note_within(b, both);
    return both;
}

void vclock_assign(VectorClock **to, VectorClock *clock)
{
    VectorClock *old = *to;

    if (old == clock)
        return;
    *to = vclock_retain(clock);
    release(old);
}

void vclock_join(VectorClock **into, VectorClock *other)
{
    if (other && other != *into)
        vclock_assign(into, merge(*into, other, 0));
}

static void add_new(VectorClock **into, VectorClock *fresh)
{
    vclock_join(into, vclock_retain(fresh));
    release(fresh);
}

void vclock_add_block(VectorClock **into, ThreadKey block, Tick before)
{
    add_new(into, new_node(block, BLOCK_BITS, before, NULL, NULL));
}

static Mask lanes_under(ThreadKey first, unsigned bits)
{
    return bits >= WARP_BITS ? ALL_LANES : (lane_bit(1U << bits) - 1) << first % WARP_SIZE;
}

static VectorClock *lanes_node(ThreadKey first, unsigned bits, Mask lanes, Tick before)
{
    Mask all = lanes_under(first, bits);

    if (!(lanes & all))
        return NULL;
    if (!bits || (lanes & all) == all)
        return new_node(first, bits, before, NULL, NULL);
    VectorClock *low = lanes_node(first, bits - 1, lanes, before);
    VectorClock *high = lanes_node(first + (1U << (bits - 1)), bits - 1, lanes, before);
    return low && high ? new_node(first, bits, 0, low, high) : low ? low : high;
}

void vclock_add_lanes(VectorClock **into, ThreadKey warp, Mask lanes, Tick before)
{
    add_new(into, lanes_node(warp, WARP_BITS, lanes, before));
}

static VectorClock *moved(const VectorClock *clock, ThreadKey distance)
{
    return clock ? new_node(clock->first + distance, clock->bits, clock->before,
                            moved(clock->halves[0], distance), moved(clock->halves[1], distance))
                 : NULL;
}

void vclock_join_moved(VectorClock **into, VectorClock *clock, unsigned from, unsigned to)
{
    ThreadKey first = (ThreadKey)from << CHANNEL_SHIFT;

    while (clock && clock->bits > CHANNEL_SHIFT)
        clock = clock->halves[first >> (clock->bits - 1) & 1];
    if (clock && clock->first >> CHANNEL_SHIFT == from)
        add_new(into, moved(clock, ((ThreadKey)to << CHANNEL_SHIFT) - first));
}

void vclock_join_upper_channels(VectorClock **into, VectorClock *clock)
{
    for (; clock && !(clock->first >> CHANNEL_SHIFT); clock = clock->halves[0]) {
        if (clock->bits <= CHANNEL_SHIFT)
            return;
        vclock_join(into, clock->halves[1]);
    }
    vclock_join(into, clock);
}

/* The tick that holds for all of a node's threads; any, if the clock has that very node. */
static Tick tick_over(const VectorClock *clock, const VectorClock *part)
{
    Tick tick = 0;

    for (; clock && clock->bits >= part->bits && !((clock->first ^ part->first) >> clock->bits);
         clock = clock->bits ? clock->halves[part->first >> (clock->bits - 1) & 1] : NULL)
        tick = MAX(tick, clock == part ? part->latest : clock->before);
    return tick;
}

bool vclock_includes(const VectorClock *clock, const VectorClock *part)
{
    Tick tick = part ? tick_over(clock, part) : 0;

    return !part || tick >= part->latest ||
           (tick >= part->before && vclock_includes(clock, part->halves[0]) &&
            vclock_includes(clock, part->halves[1]));
}

uint64_t vclock_identity(const VectorClock *clock)
{
    return clock ? clock->serial : 0;
}

Mask vclock_covers(const VectorClock *clock, ThreadKey warp, Tick tick)
{
    for (; clock && clock->latest > tick; clock = clock->halves[warp >> (clock->bits - 1) & 1]) {
        if ((clock->first ^ warp) >> MAX(clock->bits, WARP_BITS))
            return 0;
        if (clock->before > tick)
            return lanes_under(clock->first, clock->bits);
        if (clock->bits <= WARP_BITS)
            return vclock_covers(clock->halves[0], warp, tick) |
                   vclock_covers(clock->halves[1], warp, tick);
    }
    return 0;
}
