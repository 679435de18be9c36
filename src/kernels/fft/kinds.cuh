// Every kind of transform is a forward complex FFT, with gather() before it and an emit function
// after it. An inverse transform conjugates on both sides.
//
// A real line of even length is transformed as half as many complex points, and its spectrum at k
// is untangled from the FFT's points k and `points` - k. A DCT is the real transform of a reordered
// line, with each frequency turned (Makhoul, 1980). At an odd length, the way back from a
// spectrum is also a forward transform of real values: Hartley's, which is its own inverse.
#pragma once

#include "kernels/fft/lines.cuh"

// Point `index` of the line with this phase.
template <int SPACING> struct Place {
    int phase, index;

    operator int() const
    {
        return SPACING == 1 ? index : phase + SPACING * index;
    }

    Place before(int end) const
    {
        const u32 place = end - *this;
        return {int(place % SPACING), int(place / SPACING)};
    }
};

template <const PassShape &S> class Kind
{
    static constexpr int LENGTH = S.length, POINTS = S.points;
    static constexpr bool HALVED = S.is_halved(), COSINE = S.kind == DCT_II || S.kind == DCT_III;

    // For frequency k, -i exp(-2 pi i k / LENGTH), and a DCT's exp(-2 pi i k / 4 LENGTH).
    using Weights = Pack<Point, COSINE ? 2 : 1>;
    static constexpr int TANGLE = 0, TURN = COSINE;

    const Point *table;
    Real scale, sign, first_cosine;

  public:
    using At = Place<S.spacing>;

  private:
    // A long line's table has a factor for each phase, and then one for each index.
    Weights weights(At k) const
    {
        Weights weights;
        for (int i = 0; i <= TURN; i++) {
            weights.at[i] = constant_at(table + (S.spacing + k.index) * (TURN + 1) + i);
            if constexpr (S.spacing > 1)
                weights.at[i] = weights.at[i] * constant_at(table + k.phase * (TURN + 1) + i);
        }
        return weights;
    }

    static Point mirror_turn(Point turn)
    {
        constexpr Point eighth = heddle::detail::root<Real>(1, 8);
        return eighth * conj(turn);
    }

    struct Untangled {
        Point own, mirror;
    };
    static Untangled untangle(Point own, Point mirror, Point tangle)
    {
        const Point even = own + conj(mirror), odd = (own - conj(mirror)) * tangle;
        return {even + odd, conj(even - odd)};
    }

    // The even samples in order, then the odd ones backwards.
    static int reordered(int j)
    {
        return 2 * j < LENGTH ? 2 * j : 2 * (LENGTH - j) - 1;
    }

    // The conjugate of frequency k <= LENGTH / 2. As in other libraries, the imaginary parts that
    // must be zero are taken to be.
    template <class In> Point frequency(In in, int k, Point turn) const
    {
        if constexpr (COSINE)
            return turn * (k == 0 ? Point{in.real(k) * first_cosine, 0}
                                  : Point{in.real(k), in.real(LENGTH - k)});
        const Point value = in.point(k);
        return {value.re, k == 0 || 2 * k == LENGTH ? 0 : -value.im};
    }

    template <class Out> void emit_frequency(Out out, int k, Point value, Point turn) const
    {
        constexpr Real share = (COSINE ? 2 : 1) * (HALVED ? 0.5 : 1);

        value = value * (share * scale);
        if constexpr (COSINE) {
            value = value * turn;
            out.real(k, k == 0 ? value.re * first_cosine : value.re);
            if (k > 0 && 2 * k < LENGTH)
                out.real(LENGTH - k, -value.im);
        } else {
            out.point(k, value);
        }
    }

  public:
    explicit Kind(const PassArguments &pass)
        : table(static_cast<const Point *>(pass.weights)), scale(pass.scale), sign(pass.sign),
          first_cosine(pass.first_cosine)
    {
    }

    // Input m < POINTS of the FFT. A negative zero is the one that the compiler can leave out of
    // sums.
    template <class In> Point gather(In in, At m) const
    {
        if constexpr (S.kind == COMPLEX) {
            const Point value = in.point(m);
            return {value.re, value.im * sign};
        } else if constexpr (S.kind == FROM_REAL) {
            return HALVED ? in.pair(m) : Point{in.real(m), -Real(0)};
        } else if constexpr (S.kind == DCT_II) {
            return HALVED ? Point{in.real(reordered(2 * m)), in.real(reordered(2 * m + 1))}
                          : Point{in.real(reordered(m)), -Real(0)};
        } else if constexpr (HALVED) {
            const Weights w = weights(m);
            return untangle(frequency(in, m, w.at[TURN]),
                            frequency(in, POINTS - m, mirror_turn(w.at[TURN])), w.at[TANGLE])
                .own;
        } else {
            const bool is_stored = 2 * m < LENGTH;
            const At k = is_stored ? m : m.before(LENGTH);
            const Point value = frequency(in, k, COSINE ? weights(k).at[TURN] : Point{});
            return {is_stored ? value.re + value.im : value.re - value.im, -Real(0)};
        }
    }

    // What follows from point k < S.outputs() of the FFT's result alone.
    template <class Out> void emit(Out out, At k, Point value) const
    {
        if constexpr (S.kind == COMPLEX) {
            out.point(k, {value.re * scale, value.im * (scale * sign)});
        } else if constexpr (S.starts_real()) {
            emit_frequency(out, k, value, COSINE ? weights(k).at[TURN] : Point{});
        } else if constexpr (!HALVED) {
            out.real(COSINE ? reordered(k) : int(k), (value.re - value.im) * scale);
            if (k > 0)
                out.real(COSINE ? reordered(LENGTH - k) : LENGTH - k,
                         (value.re + value.im) * scale);
        } else if constexpr (COSINE) {
            out.real(reordered(2 * k), value.re * scale);
            out.real(reordered(2 * k + 1), -value.im * scale);
        } else {
            out.pair(k, conj(value) * scale);
        }
    }

    // Frequency k of a halved line. Point 0 is its own mirror image, and gives the last one too.
    template <class Out> void emit_one(Out out, At k, Point own, Point mirror) const
    {
        const Weights w = weights(k);
        const Untangled both = untangle(own, mirror, w.at[TANGLE]);

        emit_frequency(out, k, both.own, w.at[TURN]);
        if (k == 0)
            emit_frequency(out, POINTS, both.mirror, mirror_turn(w.at[TURN]));
    }

    // Frequencies k and POINTS - k, for 2 k < POINTS. With point 0 comes the middle one.
    template <class Out> void emit_two(Out out, At k, Point own, Point other) const
    {
        constexpr Point middle_turn = heddle::detail::root<Real>(1, 16);
        const Weights w = weights(k);
        const Untangled both = untangle(own, k == 0 ? own : other, w.at[TANGLE]);

        emit_frequency(out, k, both.own, w.at[TURN]);
        emit_frequency(out, POINTS - k, both.mirror, mirror_turn(w.at[TURN]));
        if (POINTS % 2 == 0 && k == 0)
            emit_frequency(out, POINTS / 2, conj(other) * Real(2), middle_turn);
    }
};
