#include "device/traffic.h"

#include "base/macros.h"
#include "base/random.h"

#include <stddef.h>

enum { KEPLER_ROW_BYTES = 256, HASH_BITS = 10 };

static bool is_listed(const uint32_t *units, unsigned count, uint32_t value)
{
    while (count && units[count - 1] != value)
        count--;
    return count;
}

/* The table is sparse enough that two values seldom share a place; only then is the list searched.
 */
unsigned distinct_units(const Pattern *pattern, Mask lanes, uint32_t unit,
                        uint32_t units[WARP_SIZE])
{
    uint8_t holders[1 << HASH_BITS] = {0}; /* one more than an index into `units` */
    unsigned shift = first_lane(unit), count = 0;

    FOR_ACTIVE (lane, lanes) {
        uint32_t value = pattern->offsets[lane] >> shift;
        uint8_t *holder = &holders[value * GOLDEN_RATIO >> (32 - HASH_BITS)];
        if (*holder && (units[*holder - 1] == value || is_listed(units, count, value)))
            continue;
        units[count++] = value;
        *holder = count;
    }
    return count;
}

static Mask lanes_from(unsigned first, unsigned count)
{
    return (ALL_LANES >> (WARP_SIZE - count)) << first;
}

uint32_t bank_count(const Card *card)
{
    return card->major == 1 ? HALF_WARP : WARP_SIZE;
}

static bool pairs_agree(const Pattern *pattern, unsigned distance)
{
    FOR_ACTIVE (lane, pattern->active)
        if (pattern->active & lane_bit(lane ^ distance) &&
            pattern->offsets[lane] != pattern->offsets[lane ^ distance])
            return false;
    return true;
}

uint32_t bank_group(const Card *card, const Pattern *pattern)
{
    if (card->major == 1)
        return HALF_WARP;
    uint32_t lanes = (card->major == 3 ? KEPLER_ROW_BYTES : LINE_BYTES) / pattern->bytes;
    if (lanes < WARP_SIZE && pattern->is_load &&
        (pairs_agree(pattern, 1) || pairs_agree(pattern, 2)))
        lanes *= 2;
    return MIN(lanes, WARP_SIZE);
}

/* A wide access is aligned, so the banks after its first are as busy as that one. */
static uint32_t busiest_bank(const Card *card, const Pattern *pattern, Mask lanes)
{
    uint32_t words[WARP_SIZE], most = 0;
    uint8_t depth[WARP_SIZE] = {0};
    Pattern folded;

    if (card->major == 3) { /* a bank gives words i and i + 32 of a 64-word row together */
        FOR_LANES (lane)
            folded.offsets[lane] = pattern->offsets[lane] & ~(uint32_t)LINE_BYTES;
        pattern = &folded;
    }
    for (unsigned count = distinct_units(pattern, lanes, BANK_BYTES, words); count-- > 0;) {
        uint32_t reached = ++depth[words[count] % WARP_SIZE];
        most = MAX(most, reached);
    }
    return most;
}

/* On 1.x a step serves every lane of one word, and one lane in each other bank. */
static uint32_t broadcast_steps(const Pattern *pattern, Mask lanes)
{
    uint32_t steps = 0;

    for (; lanes; steps++) {
        uint32_t broadcast = pattern->offsets[first_lane(lanes)] / BANK_BYTES, busy = 0;
        FOR_ACTIVE (lane, lanes) {
            uint32_t word = pattern->offsets[lane] / BANK_BYTES, bank = lane_bit(word % HALF_WARP);
            if (word == broadcast || !(busy & bank))
                lanes &= ~lane_bit(lane);
            busy |= bank;
        }
    }
    return steps;
}

Cost shared_wavefronts(const Card *card, const Pattern *pattern)
{
    uint32_t group = bank_group(card, pattern);
    uint32_t pieces = card->major == 1 ? DIVIDE_UP(pattern->bytes, BANK_BYTES) : 1;
    Cost cost = {0};

    for (unsigned first = 0; first < WARP_SIZE; first += group) {
        Mask lanes = pattern->active & lanes_from(first, group);
        if (!lanes)
            continue;
        cost.actual += pieces * (card->major == 1 ? broadcast_steps(pattern, lanes)
                                                  : busiest_bank(card, pattern, lanes));
        cost.ideal += pieces;
    }
    return cost;
}

/* The cache has the banks of shared memory, and looks up four lines in a cycle. */
uint32_t cache_wavefronts(const Card *card, const Pattern *pattern)
{
    enum { LINES_AT_ONCE = 4 };
    uint32_t lines[WARP_SIZE], wavefronts = 0;
    unsigned count = distinct_units(pattern, pattern->active, LINE_BYTES, lines);
    Pattern some = *pattern;

    for (unsigned first = 0; first < count; first += LINES_AT_ONCE) {
        some.active = 0;
        FOR_ACTIVE (lane, pattern->active)
            if (is_listed(lines + first, MIN(count - first, LINES_AT_ONCE),
                          pattern->offsets[lane] / LINE_BYTES))
                some.active |= lane_bit(lane);
        wavefronts += shared_wavefronts(card, &some).actual;
    }
    return wavefronts;
}

/* On 1.0 and 1.1, lane k must take word k of an aligned segment, or each lane is served alone. */
static uint32_t sectors_in_lane_order(const Pattern *pattern, Mask lanes)
{
    uint32_t bytes = pattern->bytes, segment = HALF_WARP * bytes;
    uint32_t start = pattern->offsets[first_lane(lanes)] / segment * segment;

    FOR_ACTIVE (lane, lanes)
        if (bytes < 4 || pattern->offsets[lane] != start + lane % HALF_WARP * bytes)
            return count_lanes(lanes);
    return segment / SECTOR_BYTES;
}

/* On 1.2 and 1.3, each segment that is touched is halved while the lanes fit in one half. */
static uint32_t sectors_in_segments(const Pattern *pattern, Mask lanes)
{
    uint32_t segment = MIN(pattern->bytes * SECTOR_BYTES, LINE_BYTES), sectors = 0;

    while (lanes) {
        uint32_t leader = pattern->offsets[first_lane(lanes)], spread = 0;
        FOR_ACTIVE (lane, lanes) {
            if ((pattern->offsets[lane] ^ leader) < segment) {
                spread |= pattern->offsets[lane] ^ leader;
                lanes &= ~lane_bit(lane);
            }
        }
        sectors += spread < SECTOR_BYTES ? 1 : spread < 2 * SECTOR_BYTES ? 2 : 4;
    }
    return sectors;
}

static Cost sectors_of(const Card *card, const Pattern *pattern, Mask lanes)
{
    /* 2.x loads whole lines into its L1 cache. */
    uint32_t unit = card->major == 2 && pattern->is_load ? LINE_BYTES : SECTOR_BYTES;
    uint32_t units[WARP_SIZE], weight = unit / SECTOR_BYTES;
    uint32_t wanted = distinct_units(pattern, lanes, 1, units) * pattern->bytes;
    uint32_t actual = card_capability(card) < 12 ? sectors_in_lane_order(pattern, lanes)
                      : card->major == 1         ? sectors_in_segments(pattern, lanes)
                                         : weight * distinct_units(pattern, lanes, unit, units);

    return (Cost){actual, weight * DIVIDE_UP(wanted, unit)};
}

Cost sector_cost(const Card *card, const Pattern *pattern, unsigned touched)
{
    uint32_t units[WARP_SIZE];

    if (card->major < 3)
        return global_sectors(card, pattern);
    unsigned addresses =
        touched == WARP_SIZE ? touched : distinct_units(pattern, pattern->active, 1, units);
    return (Cost){touched, DIVIDE_UP(addresses * pattern->bytes, SECTOR_BYTES)};
}

Cost global_sectors(const Card *card, const Pattern *pattern)
{
    uint32_t group = card->major == 1 ? HALF_WARP : WARP_SIZE;
    Cost total = {0};

    for (unsigned first = 0; first < WARP_SIZE; first += group) {
        Mask lanes = pattern->active & lanes_from(first, group);
        Cost cost = lanes ? sectors_of(card, pattern, lanes) : (Cost){0};
        total = (Cost){total.actual + cost.actual, total.ideal + cost.ideal};
    }
    return total;
}

/* A card interleaves the stacks of a warp's threads, a word at a time. */
Cost local_sectors(const Pattern *pattern)
{
    uint32_t words = DIVIDE_UP(pattern->bytes, BANK_BYTES), sectors[WARP_SIZE];
    Pattern placed;

    FOR_LANES (lane)
        placed.offsets[lane] =
            (pattern->offsets[lane] / BANK_BYTES * WARP_SIZE + lane) * BANK_BYTES;
    return (Cost){words * distinct_units(&placed, pattern->active, SECTOR_BYTES, sectors),
                  words * DIVIDE_UP(count_lanes(pattern->active) * BANK_BYTES, SECTOR_BYTES)};
}

uint32_t shared_period(const Card *card)
{
    return card->major == 3 ? KEPLER_ROW_BYTES : BANK_BYTES;
}

uint32_t global_period(const Card *card)
{
    return card->major < 3 ? 2 * LINE_BYTES : SECTOR_BYTES;
}
