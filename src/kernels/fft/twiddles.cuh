// The twiddles between two passes: output k of a line is multiplied by exp(-2 pi i phase k / span).
#pragma once

#include "kernels/fft/lines.cuh"

// Short lines read theirs from a table. For long ones a block works out, in double precision, one
// factor for the low part of k and one for the high part.
template <const PassShape &S, class Fft> class SpanTwiddles
{
    static constexpr u32 LOW = low_twiddles(S.factor);
    static constexpr bool COMPUTES = S.span > 0 && !S.tabulates_twiddles;
    const Point *table;
    Point *factors;

  public:
    SpanTwiddles(const PassArguments &pass, Point *shared)
        : table(static_cast<const Point *>(pass.twiddles)), factors(shared)
    {
    }

    // A barrier must come between this and apply().
    void prepare(const Tile<S> &tile) const
    {
        if constexpr (COMPUTES) {
            constexpr int count = LOW + divide_up(S.factor, LOW), SPAN = S.span;
            Fft::template share<count, Walk::across_lines>([&](int line, u32 i) {
                const int turn = tile[line].phase * (i < LOW ? i : (i - LOW) * LOW);
                const double centred = turn > SPAN / 2 ? turn - SPAN : turn;
                double sine, cosine;
                sincospi(sizeof(Real) == 4 ? centred * (-2.0 / SPAN) : centred / (-0.5 * SPAN),
                         &sine, &cosine);
                factors[i * S.lines + line] = {Real(cosine), Real(sine)};
            });
        }
    }

    Point apply(const Tile<S> &tile, int line, u32 k, Point value) const
    {
        if constexpr (COMPUTES)
            return value * factors[k % LOW * S.lines + line] *
                   factors[(LOW + k / LOW) * S.lines + line];
        else if constexpr (S.span > 0)
            return value * constant_at(table + k * (S.span / S.factor) + tile[line].phase);
        return value;
    }
};
