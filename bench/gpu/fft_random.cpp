// Lengths that nobody chose, and so that nobody tuned for. $SEED draws others.
#include "jobs/transform.h"

#include <algorithm>
#include <cmath>
#include <random>

static bool is_smooth(size_t length)
{
    for (int prime : {2, 3, 5, 7, 11, 13})
        while (length % prime == 0)
            length /= prime;
    return length == 1;
}

static size_t nearest_smooth(size_t length)
{
    for (size_t distance = 0;; distance++)
        for (size_t candidate : {length - distance, length + distance})
            if (is_smooth(candidate))
                return candidate;
}

static std::vector<size_t> draw_lengths(std::mt19937_64 &engine)
{
    const double shortest_power = 3, longest_power = 21;
    std::vector<size_t> lengths;

    while (lengths.size() < 20) {
        // The standard fixes the engine's numbers, but not those of its distributions.
        const double share = engine() * 0x1p-64;
        const size_t drawn = lround(exp2(std::lerp(shortest_power, longest_power, share)));
        const size_t length = lengths.size() % 2 ? nearest_smooth(drawn) : drawn;

        if (std::ranges::count(lengths, length) == 0)
            lengths.push_back(length);
    }
    std::ranges::sort(lengths);
    return lengths;
}

int main()
{
    std::mt19937_64 engine(setting("SEED", 1));
    std::vector<Row> rows;

    for (HeddleFftKind kind : {HEDDLE_FFT_FORWARD, HEDDLE_FFT_REAL_FORWARD})
        for (size_t length : draw_lengths(engine))
            rows.push_back(transform_row(kind, Real::f32, {length}));
    return race(rows);
}
