// A whole block copies a run of bytes between global and shared memory, 16 bytes at a time whatever
// its alignment. A write that covers only part of a sector costs the L2 cache far more than its
// share, so results whose rows end within sectors are gathered in shared memory first.
#pragma once

#include "kernels/core/copies.cuh"
#include "kernels/core/span_slack.cuh"

// The bytes come in Units, and may be known to start a sector. If so, the copy may have a gap of 16
// bytes after each PADDED_ROW.
template <class Unit, bool STARTS_SECTOR, u32 MOST_BYTES, u32 BLOCK_THREADS, u32 PADDED_ROW = 0>
class Span
{
    using Piece = Pack<u32, 4>;
    static constexpr u32 UNITS = sizeof(Piece) / sizeof(Unit);
    char *global, *shared; // both at the start of a sector
    u32 start, end;

    template <class Whole, class Single> void each_piece(Whole whole, Single single) const
    {
        constexpr u32 stride = BLOCK_THREADS * sizeof(Piece);
        const u32 first = round_up(start, 16u), last = larger(end / 16 * 16, first);
#pragma unroll
        for (u32 round = 0;
             round < divide_up(MOST_BYTES + (STARTS_SECTOR ? 0 : SPAN_SLACK), stride); round++) {
            const u32 at = round * stride + threadIdx.x * sizeof(Piece);
            if ((round > 0 || at >= first) && at < last)
                whole(at);
        }
        if (threadIdx.x < 2 * UNITS) {
            const bool is_head = threadIdx.x < UNITS;
            const u32 at = (is_head ? start : last) + threadIdx.x % UNITS * sizeof(Unit);
            if (at < (is_head ? smaller(first, end) : end))
                single(at);
        }
    }

    char *in_copy(u32 at) const
    {
        if constexpr (PADDED_ROW > 0)
            at += at / PADDED_ROW * sizeof(Piece);
        return shared + at;
    }

    template <class Item> static void move(char *to, const char *from)
    {
        *reinterpret_cast<Item *>(to) = *reinterpret_cast<const Item *>(from);
    }

  public:
    // `room` is aligned to 16 bytes.
    Span(const void *address, u32 bytes, void *room)
        : shared(static_cast<char *>(room)),
          start(STARTS_SECTOR ? 0 : reinterpret_cast<size_t>(address) % SPAN_SLACK)
    {
        global = static_cast<char *>(const_cast<void *>(address)) - start;
        end = start + bytes;
    }

    // `offset` is that of a row, in bytes.
    Unit *copy(u32 offset = 0) const
    {
        return reinterpret_cast<Unit *>(in_copy(start + offset));
    }

    // Done after wait_for_copies() and a barrier.
    void start_loading() const
    {
        each_piece([&](u32 at) { start_copy<16>(in_copy(at), global + at, true); },
                   [&](u32 at) { move<Unit>(in_copy(at), global + at); });
    }

    void store() const
    {
        each_piece([&](u32 at) { move<Piece>(global + at, in_copy(at)); },
                   [&](u32 at) { move<Unit>(global + at, in_copy(at)); });
    }
};
