// Two passes in one trip through memory: over the two axes of a plane, or the two factors of a long
// line. The plane stays in the shared memory of a block, or on Hopper in that of a cluster. Element
// k of the first pass's line j is element j of the second's line k.
//
// FIRST, SECOND    their PassShapes
// CLUSTER          how many blocks hold a plane
// WORK             the points of shared memory that the passes and the plane take in turn
// BLOCKS           how many should fit on a multiprocessor
#include "kernels/fft/ends.cuh"
#include "kernels/fft/plane.cuh"

constexpr PassShape ONE = FIRST, TWO = SECOND;
constexpr int REALS = ONE.reals_out(), ELEMENT_BYTES = REALS * sizeof(Real);
// Neighbouring threads of the first pass write neighbouring elements.
constexpr bool ROWS_ARE_LINES = ONE.stores == Walk::across_lines;
constexpr int LINE_STEP = ROWS_ARE_LINES ? ONE.dimensions[0].count : 1;
constexpr int ELEMENT_STEP = ROWS_ARE_LINES ? 1 : TWO.lines;

// The second pass's line k, as a block of the cluster and a line of that block.
struct Seat {
    u32 block, line;

    explicit Seat(u32 k)
    {
        if constexpr (TWO.has_mirror_lines()) {
            constexpr u32 count = TWO.spacing, pairs = TWO.lines / 2;
            const u32 pair = 2 * k < count ? k : 2 * k == count ? 0 : count - k;
            block = pair / pairs;
            line = pair % pairs + (2 * k < count ? 0 : pairs);
        } else {
            block = CLUSTER > 1 ? k / TWO.lines : 0;
            line = CLUSTER > 1 ? k % TWO.lines : k;
        }
    }
};

// How many of the second pass's lines this block has.
inline u32 own_lines()
{
    constexpr u32 count = TWO.dimensions[0].count, halves = TWO.has_mirror_lines() ? 2 : 1;
    constexpr u32 steps = TWO.lines / halves;
    const bool repeats_a_line = halves == 2 && TWO.spacing % 2 && Plane::own_block() == 0;

    return halves * smaller(steps, count - Plane::own_block() * steps) - repeats_a_line;
}

// Writes the first pass's line j.
struct PlaneWriter {
    const Plane &plane;
    u32 j;

    template <class Value> void put(int k, Value value) const
    {
        const Seat seat(k);
        plane.put(seat.block, seat.line * LINE_STEP + j * ELEMENT_STEP, value);
    }
    void real(int k, Real value) const
    {
        put(k, value);
    }
    void point(int k, Point value) const
    {
        put(k, value);
    }
};

#if CLUSTER > 1
#define CLUSTER_DIMS __cluster_dims__(CLUSTER)
#else
#define CLUSTER_DIMS
#endif

extern "C" __global__ void CLUSTER_DIMS __launch_bounds__(THREADS, BLOCKS)
    fft_pair(const PassArguments first_arguments, const PassArguments second_arguments)
{
    extern __shared__ __align__(128) Point work[];
    const Plane plane(work, work + WORK, own_lines() * ONE.dimensions[0].count * ELEMENT_BYTES);
    const Pass<ONE> first(first_arguments, work, work + WORK + 1);
    const auto to_plane = [&](int line) {
        return PlaneWriter{plane, Plane::own_block() * ONE.lines + line};
    };

    with_input(first, first_arguments, work, [&](auto source, auto after_loads) {
        first.run(source, after_loads, to_plane, [&] { plane.wait_until_free(); });
    });

    const Pass<TWO> second(second_arguments, work, work + WORK + 1);
    const auto from_plane = [&](int line) {
        const int start = second.tile.has(line) ? line * LINE_STEP * REALS : 0;
        return Reader<ELEMENT_STEP, true>{reinterpret_cast<const Real *>(work) + start};
    };
    plane.wait_until_full();
    with_output(second, second_arguments, work, [&](auto sink, auto before_stores) {
        second.run(from_plane, Barrier{}, sink, before_stores);
    });
}
