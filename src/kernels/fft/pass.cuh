// A pass: a block transforms its lines, from a source to a sink.
//
// THREADS       of a block
// HELD_BYTES    see tuning.h
#pragma once

#include "kernels/fft/kinds.cuh"
#include "kernels/fft/twiddles.cuh"

using heddle::detail::NoPause;

struct Barrier {
    void operator()() const
    {
        __syncthreads();
    }
};

template <const PassShape &S> class Pass
{
    struct Layout {
        static constexpr u32 held_bytes = HELD_BYTES;
        static constexpr HeddleFftShape shape()
        {
            constexpr HeddleFftShape stages = S.stages;
            return stages;
        }
    };
    using Fft = heddle::detail::FftStages<Real, Layout, S.lines, THREADS, S.loads, S.stores>;
    using At = typename Kind<S>::At;
    static constexpr bool CHIRPED = S.padded != S.points;

    const PassArguments &pass;
    Point *const work;
    Point *const constant_terms; // Rader's algorithm keeps each line's point 0 apart
    const Kind<S> kind;

  public:
    const Tile<S> tile;

  private:
    const SpanTwiddles<S, Fft> twiddles;

    At place(int line, int index) const
    {
        return {S.spacing > 1 ? int(tile[line].phase) : 0, index};
    }

    // Bluestein's algorithm multiplies by a chirp before and after its convolution.
    Point chirped(int m, Point value) const
    {
        return CHIRPED ? value * constant_at(static_cast<const Point *>(pass.chirp) + m) : value;
    }

    Point response(u32 k) const
    {
        return constant_at(static_cast<const Point *>(pass.response) + k);
    }

    template <class In> Point input(In in, int line, int i) const
    {
        if constexpr (!S.opens)
            return in.point(i);
        else if constexpr (!CHIRPED)
            return kind.gather(in, place(line, i));
        else
            return place(line, i) < S.points
                       ? chirped(place(line, i), kind.gather(in, place(line, i)))
                       : Point{};
    }

    bool is_needed(At k) const
    {
        return S.outputs() == S.padded || k < S.outputs();
    }

    // With the inputs and the outputs in the order of a generator's powers, all but the constant
    // terms are a cyclic convolution.
    template <class Load, class Store, class AfterLoads, class BeforeStores>
    __forceinline__ void by_rader(Load load, Store store, AfterLoads after_loads,
                                  BeforeStores before_stores) const
    {
        const auto power = [&](int n) {
            return __ldg(static_cast<const unsigned short *>(pass.order) + n);
        };

        Fft::template share<1, S.loads>(
            [&](int line, int) { constant_terms[line] = load(line, 0); });
        Fft::convolve(
            work, [&](int line, int n) { return load(line, power(n)); },
            [&](int line, int k, Point value) {
                Point product = value * response(k);
                if (k == 0) {
                    product = product + constant_terms[line];
                    constant_terms[line] = constant_terms[line] + value;
                }
                return product;
            },
            [&](int line, int n, Point value) {
                store(line, power(S.factor - 1 - n), value);
                if (n == 0)
                    store(line, 0, constant_terms[line]);
            },
            after_loads, before_stores);
    }

    // Calls deliver(line, i, point) for the results that are needed. The passes after a convolving
    // one go forward too, on the conjugate.
    template <class Source, class AfterLoads, class Deliver, class BeforeStores>
    __forceinline__ void transform(Source source, AfterLoads after_loads, Deliver deliver,
                                   BeforeStores before_stores) const
    {
        const auto load = [&](int line, int i) { return input(source(line), line, i); };
        const auto store = [&](int line, int i, Point value) {
            if constexpr (CHIRPED && (S.method == CONVOLUTION) != S.closes)
                value = conj(value);
            if constexpr (S.closes) {
                if (S.halved_factor > 0 || is_needed(place(line, i)))
                    deliver(line, i, chirped(place(line, i), value));
            } else if (!S.opens || S.halved_factor == 0 || 2 * i < S.factor) {
                deliver(line, i, twiddles.apply(tile, line, i, value));
            }
        };

        if constexpr (S.method == CONVOLUTION) {
            const auto respond = [&](int line, int k, Point value) {
                return value * response(tile[line].phase * S.factor + k);
            };
            Fft::convolve(work, load, respond, store, after_loads, before_stores);
        } else if constexpr (S.method == BY_RADER) {
            by_rader(load, store, after_loads, before_stores);
        } else {
            Fft::forward(work, load, store, after_loads, before_stores);
        }
    }

    // Of real points, a frequency past the middle stands in for its mirror image, unless the first
    // pass kept that too.
    template <class Out> void emit(Out out, At k, Point value) const
    {
        if constexpr (S.halved_factor == 0)
            kind.emit(out, k, value);
        else if (const bool is_own = is_needed(k); is_own || u32(k.phase) % S.halved_factor > 0)
            kind.emit(out, is_own ? k : k.before(S.length), is_own ? value : conj(value));
    }

    // The results wait here in order, until their mirror images are known too.
    Point &cell(int line, int i) const
    {
        return work[line * (S.factor | 1) + i];
    }

    // A thread takes every LANESth point of a line, which makes most addresses constant offsets.
    template <int COUNT, class Take, class Pause, class Emit>
    __forceinline__ void share_out(Take take, Pause pause, Emit emit) const
    {
        constexpr int LANES = smaller(larger(THREADS / S.lines, 1), COUNT);
        constexpr int TURNS = divide_up(COUNT, LANES);
        struct Held {
            decltype(take(0, 0)) at[TURNS];
        };
        const auto each_turn = [&](int lane, auto body) {
#pragma unroll
            for (int turn = 0; turn < TURNS; turn++)
                body(turn, lane + turn * LANES,
                     (turn + 1) * LANES <= COUNT || lane + turn * LANES < COUNT);
        };

        if constexpr (heddle::detail::pauses<Pause>) {
            Fft::template share<LANES, S.stores>(
                [&](int line, int lane) {
                    Held held;
                    each_turn(lane, [&](int turn, int i, bool exists) {
                        held.at[turn] = take(line, exists ? i : lane);
                    });
                    return held;
                },
                pause,
                [&](int line, int lane, const Held &held) {
                    if (tile.has(line))
                        each_turn(lane, [&](int turn, int i, bool exists) {
                            if (exists)
                                emit(line, i, held.at[turn]);
                        });
                });
        } else {
            Fft::template share<LANES, S.stores>([&](int line, int lane) {
                if (tile.has(line))
                    each_turn(lane, [&](int, int i, bool exists) {
                        if (exists)
                            emit(line, i, take(line, i));
                    });
            });
        }
    }

    // A thread that has a whole line has the mirror images too.
    template <class Source, class Sink, class Pause>
    __forceinline__ void untangle_in_registers(Source source, Sink sink, Pause pause) const
    {
        using Line = heddle::detail::Butterfly<Real, S.points>;

        Fft::template share<1, S.loads>(
            [&](int line, int) {
                Line points;
#pragma unroll
                for (int i = 0; i < S.points; i++)
                    points.x[i] = input(source(line), line, i);
                return points;
            },
            pause,
            [&](int line, int, Line points) {
                heddle::thread_fft(points.x);
#pragma unroll
                for (int k = 0; k < divide_up(S.points, 2); k++)
                    if (tile.has(line))
                        kind.emit_two(sink(line), {0, k}, points.x[k],
                                      points.x[k == 0 ? S.points / 2 : S.points - k]);
            });
    }

    template <class Sink, class Pause> __forceinline__ void untangle(Sink sink, Pause pause) const
    {
        struct Two {
            Point own, mirror;
        };

        if constexpr (S.has_mirror_lines()) {
            share_out<divide_up(S.points, S.spacing)>(
                [&](int line, int i) {
                    const At k = place(line, i);
                    if (!is_needed(k))
                        return Two{};
                    const int mirror = u32(S.points - k.phase) / S.spacing - i;
                    return Two{cell(line, i),
                               k == 0 ? cell(line, i) : cell(tile.mirror_of(line), mirror)};
                },
                pause,
                [&](int line, int i, Two two) {
                    if (is_needed(place(line, i)))
                        kind.emit_one(sink(line), place(line, i), two.own, two.mirror);
                });
        } else {
            share_out<divide_up(S.points, 2)>(
                [&](int line, int k) {
                    return Two{cell(line, k), cell(line, k == 0 ? S.points / 2 : S.points - k)};
                },
                pause,
                [&](int line, int k, Two two) {
                    kind.emit_two(sink(line), {0, k}, two.own, two.mirror);
                });
        }
    }

  public:
    // `room` is shared memory that nothing else uses.
    Pass(const PassArguments &pass, Point *work, Point *room)
        : pass(pass), work(work), constant_terms(room), kind(pass), tile(pass.lines, blockIdx.x),
          twiddles(pass, room + (S.method == BY_RADER ? S.lines : 0))
    {
    }

    // Must come before run(), and can pass the time while loads are on their way.
    void prepare() const
    {
        twiddles.prepare(tile);
    }

    // `source(line)` is a Reader and `sink(line)` a Writer. For the pauses, see FftStages.
    template <class Source, class AfterLoads, class Sink, class BeforeStores>
    __forceinline__ void run(Source source, AfterLoads after_loads, Sink sink,
                             BeforeStores before_stores) const
    {
        if constexpr (S.needs_mirror() && S.spacing == 1 && S.stages.stages == 1) {
            if constexpr (heddle::detail::pauses<BeforeStores>)
                untangle_in_registers(source, sink, before_stores);
            else
                untangle_in_registers(source, sink, Barrier{});
        } else if constexpr (S.needs_mirror()) {
            const auto keep = [&](int line, int i, Point value) { cell(line, i) = value; };
            transform(source, after_loads, keep, Barrier{});
            untangle(sink, before_stores);
        } else {
            const auto deliver = [&](int line, int i, Point value) {
                if (!tile.has(line))
                    return;
                if constexpr (S.closes)
                    emit(sink(line), place(line, i), value);
                else
                    sink(line).point(i, value);
            };
            transform(source, after_loads, deliver, before_stores);
        }
    }
};
