#include "profile/estimate/contention.h"

#include "base/macros.h"
#include "base/random.h"

#include <math.h>

enum { SLICE_RUN_BYTES = 512, TABLE_BITS = 7 };

/* Lists the different values of offset / unit, each with its number of lanes. */
static void count_lanes_at(const Pattern *pattern, uint32_t unit, Collisions *found,
                           uint8_t place_of_lane[WARP_SIZE])
{
    uint8_t table[1 << TABLE_BITS] = {0}; /* one more than a place */
    uint32_t origin = pattern->offsets[first_lane(pattern->active)];

    found->count = 0;
    FOR_ACTIVE (lane, pattern->active) {
        int32_t offset = (int32_t)((pattern->offsets[lane] & -unit) - origin);
        uint32_t at = (uint32_t)offset * GOLDEN_RATIO >> (32 - TABLE_BITS);
        while (table[at] && found->places[table[at] - 1].offset != offset)
            at = (at + 1) % COUNT_OF(table);
        if (!table[at]) {
            found->places[found->count].offset = offset;
            found->places[found->count].passes = 0;
            table[at] = ++found->count;
        }
        found->places[place_of_lane[lane] = table[at] - 1].passes++;
    }
}

void find_global_collisions(const Pattern *pattern, Collisions *found)
{
    uint8_t sector_of_lane[WARP_SIZE], lanes_at[WARP_SIZE][SECTOR_BYTES / BANK_BYTES] = {0};

    count_lanes_at(pattern, SECTOR_BYTES, found, sector_of_lane);
    for (unsigned i = 0; i < found->count; i++)
        found->places[i].passes = 0;
    found->passes = 0;
    FOR_ACTIVE (lane, pattern->active) {
        unsigned sector = sector_of_lane[lane];
        if (++lanes_at[sector][pattern->offsets[lane] % SECTOR_BYTES / BANK_BYTES] >
            found->places[sector].passes) {
            found->places[sector].passes++;
            found->passes++;
        }
    }
}

void find_shared_collisions(const Pattern *pattern, bool is_retried, Collisions *found)
{
    uint8_t word_of_lane[WARP_SIZE], lanes_at[WARP_SIZE] = {0};

    found->count = found->passes = 0;
    if (is_retried)
        count_lanes_at(pattern, BANK_BYTES, found, word_of_lane);
    FOR_ACTIVE (lane, pattern->active) {
        uint32_t rivals = is_retried ? found->places[word_of_lane[lane]].passes
                                     : ++lanes_at[pattern->offsets[lane] / BANK_BYTES % WARP_SIZE];
        found->passes = MAX(found->passes, rivals);
    }
}

void add_global_spots(HotSpots *spots, const Collisions *found, uint64_t address, bool adds_floats)
{
    for (unsigned i = 0; i < found->count; i++) {
        uint64_t place = address + found->places[i].offset, passes = found->places[i].passes;
        spots->slices[place / SLICE_RUN_BYTES % HOT_BUCKETS] += passes;
        if (adds_floats)
            spots->float_sectors[place / SECTOR_BYTES % HOT_BUCKETS] += passes;
    }
}

void add_contested_spots(HotSpots *spots, const Collisions *found, uint64_t address)
{
    spots->contested_requests++;
    for (unsigned i = 0; i < found->count; i++)
        spots->contested_words[(address + found->places[i].offset) / SECTOR_BYTES % HOT_BUCKETS]++;
}

void add_shared_spots(HotSpots *spots, const Collisions *found, uint32_t offset, uint64_t times)
{
    for (unsigned i = 0; i < found->count; i++)
        spots->shared_words[(offset + found->places[i].offset) / BANK_BYTES % HOT_BUCKETS] +=
            times * found->places[i].passes;
}

double hottest(const uint64_t buckets[HOT_BUCKETS])
{
    uint64_t most = 0;

    for (unsigned i = 0; i < HOT_BUCKETS; i++)
        most = MAX(most, buckets[i]);
    return (double)most;
}

double above_chance(const uint64_t buckets[HOT_BUCKETS])
{
    enum { DEVIATIONS = 4 };
    double mean = 0;

    for (unsigned i = 0; i < HOT_BUCKETS; i++)
        mean += (double)buckets[i] / HOT_BUCKETS;
    double excess = hottest(buckets) - mean;
    return excess > DEVIATIONS * sqrt(mean) ? excess : 0;
}
