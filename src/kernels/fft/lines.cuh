// Where a block's lines are, and how they are read and written.
#pragma once

#include "kernels/fft/shape.cuh"

struct Origin {
    i64 in, out;
    u32 phase;

    Origin moved(Dimension along, u32 steps) const
    {
        return {in + steps * along.in, out + steps * along.out, phase + steps * along.phase};
    }
};

// Points k and POINTS - k lie in two of the SPACING lines, which one block takes as a pair: the low
// line counts up from an axis of symmetry, and the high one down. Lines that are their own mirror
// image are paired with each other, or else repeated.
template <u32 POINTS, u32 SPACING> struct Mirror {
    static constexpr u32 SUM = POINTS % SPACING; // of a pair's phases
    static constexpr u32 AXIS = (SUM + 1) / 2;

    static bool is_on_axis(u32 pair)
    {
        return SUM % 2 == 0 && pair == 0;
    }
    static u32 high_distance(u32 pair)
    {
        return is_on_axis(pair) ? (SPACING % 2 ? 0 : SPACING / 2) : SPACING - SUM % 2 - pair;
    }
    static bool is_repeated(u32 pair)
    {
        return SPACING % 2 && high_distance(pair) == pair;
    }
    static u32 phase(u32 pair, bool is_high)
    {
        const u32 phase = AXIS + (is_high ? high_distance(pair) : pair);
        return AXIS > 0 && phase >= SPACING ? phase - SPACING : phase;
    }
};

template <const PassShape &S> class Tile
{
    using Pairs = Mirror<S.points, S.spacing>;
    static constexpr bool PAIRED = S.has_mirror_lines();
    static constexpr u32 STEPS = PAIRED ? S.lines / 2 : S.lines;
    Origin first = {};
    u32 last_step;

    template <int D> void locate(u32 rest)
    {
        if constexpr (D < S.dimension_count) {
            constexpr Dimension along = S.dimensions[D];
            constexpr bool outermost = D + 1 == S.dimension_count;
            first = first.moved(along, outermost ? rest : rest % along.count);
            if constexpr (!outermost)
                locate<D + 1>(rest / along.count);
        }
    }

    static u32 step_of(u32 line)
    {
        return PAIRED ? line % STEPS : line;
    }

    // A line past the end repeats the last one, so that loads need no guard.
    Origin stepped(u32 line) const
    {
        constexpr Dimension along = S.dimensions[0];
        return STEPS == 1 ? first : first.moved(along, smaller(step_of(line), last_step));
    }

  public:
    Tile(u32 given_steps, u32 block)
    {
        constexpr Dimension along = S.dimensions[0];
        const u32 steps = along.count ? along.count : given_steps;
        const u32 tiles = divide_up(steps, STEPS);
        const u32 tile = S.dimension_count > 1 ? block % tiles : block;

        locate<1>(block / tiles);
        first = first.moved(along, tile * STEPS);
        last_step =
            (steps % STEPS == 0 && along.count ? STEPS : smaller(STEPS, steps - tile * STEPS)) - 1;
        __builtin_assume(last_step < STEPS);
    }

    u32 missing_steps() const
    {
        return STEPS - 1 - last_step;
    }

    bool has(u32 line) const
    {
        return step_of(line) <= last_step &&
               !(PAIRED && line >= STEPS && Pairs::is_repeated(stepped(line).phase));
    }

    Origin operator[](u32 line) const
    {
        Origin origin = stepped(line);
        if constexpr (PAIRED) {
            origin.phase = Pairs::phase(origin.phase, line >= STEPS);
            origin.in += origin.phase * S.phase_step;
        }
        return origin;
    }

    int mirror_of(u32 line) const
    {
        return Pairs::is_on_axis(stepped(line).phase) ? line : (line + STEPS) % S.lines;
    }
};

// A line in memory, whose elements are STEP apart. A pair is two neighbouring real elements.
template <i64 STEP, bool IS_ALIGNED = ALIGNED> struct Reader {
    const Real *first;

    static Point both(const Real *parts)
    {
        return IS_ALIGNED ? *reinterpret_cast<const Point *>(parts) : Point{parts[0], parts[1]};
    }
    Real real(int j) const
    {
        return first[j * STEP];
    }
    Point point(int j) const
    {
        return both(first + 2 * (j * STEP));
    }
    Point pair(int m) const
    {
        return STEP == 1 ? point(m) : Point{real(2 * m), real(2 * m + 1)};
    }
};

template <i64 STEP, bool IS_ALIGNED = ALIGNED> struct Writer {
    Real *first;

    void real(int k, Real value) const
    {
        first[k * STEP] = value;
    }
    void point(int k, Point value) const
    {
        Real *parts = first + 2 * (k * STEP);
        if constexpr (IS_ALIGNED) {
            *reinterpret_cast<Point *>(parts) = value;
        } else {
            parts[0] = value.re;
            parts[1] = value.im;
        }
    }
    void pair(int m, Point value) const
    {
        if constexpr (STEP == 1) {
            point(m, value);
        } else {
            real(2 * m, value.re);
            real(2 * m + 1, value.im);
        }
    }
};

// Loads from a plan's tables, which the compiler may move ahead of any store.
inline heddle::Complex<float> constant_at(const heddle::Complex<float> *point)
{
    heddle::Complex<float> value;
    asm("ld.global.nc.v2.f32 {%0, %1}, [%2];" : "=f"(value.re), "=f"(value.im) : "l"(point));
    return value;
}

inline heddle::Complex<double> constant_at(const heddle::Complex<double> *point)
{
    heddle::Complex<double> value;
    asm("ld.global.nc.v2.f64 {%0, %1}, [%2];" : "=d"(value.re), "=d"(value.im) : "l"(point));
    return value;
}
