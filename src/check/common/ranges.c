#include "check/common/ranges.h"

enum { SHORTEST_ROW = WARP_SIZE / MOST_RANGES };

VECTORISED void split_into_ranges(const Access *access, Ranges *ranges)
{
    Mask left = access->active;

    if (is_two_rows(access) &&
        access->offsets[HALF_WARP] - access->offsets[0] != HALF_WARP * access->bytes) {
        ranges->count = 2;
        for (unsigned row = 0, first = 0; row < 2; row++, first += HALF_WARP) {
            ranges->lanes[row] = lowest_lanes(HALF_WARP) << first;
            ranges->of[row] = (LaneRange){
                (int64_t)access->offsets[first] - (int64_t)first * access->bytes, access->bytes};
        }
        return;
    }
    for (ranges->count = 0; left; ranges->count++) {
        unsigned first = first_lane(left), row_end = ROUND_UP(first + 1, SHORTEST_ROW);
        bool has_neighbour = first + 1 < row_end && left >> (first + 1) & 1;
        uint32_t stride =
            has_neighbour ? access->offsets[first + 1] - access->offsets[first] : access->bytes;
        LaneRange range = {(int64_t)access->offsets[first] - (int64_t)first * stride, stride};
        Mask others = 0;
        FOR_LANES (l)
            others |= (Mask)(access->offsets[l] != range_offset(range, l)) << l;
        others &= left;
        if (stride > LONGEST_STRIDE || others & lowest_lanes(row_end)) {
            ranges->count = 0;
            return;
        }
        ranges->of[ranges->count] = range;
        ranges->lanes[ranges->count] = others ? left & lowest_lanes(first_lane(others)) : left;
        left &= ~ranges->lanes[ranges->count];
    }
}
