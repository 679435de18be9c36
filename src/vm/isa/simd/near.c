/* The accesses of instructions that work out their lanes' places from one address. */
#include "vm/isa/lane_io.h"
#include "vm/isa/simd/gather.h"

enum { PREFETCH_DISTANCE = 128 };

static void add_offsets(uint64_t address, const uint32_t *offsets, uint64_t addresses[WARP_SIZE])
{
    FOR_LANES (l)
        addresses[l] = address + offsets[l];
}

void VARIANT(load_near)(Warp *w, const Insn *in, uint64_t address,
                        const uint32_t offsets[WARP_SIZE], Mask lanes, uint32_t bytes,
                        unsigned part, void *values)
{
    uint64_t addresses[WARP_SIZE];
    Access access;

    access.kind = ACCESS_LOAD;
    if (UNLIKELY(lanes & ~w->alive || !locate_near(w, address, offsets, lanes, bytes, &access))) {
        add_offsets(address, offsets, addresses);
        load_part(w, in, addresses, lanes, bytes, values, part);
        return;
    }
    announce(w, in, lanes, bytes, part, NULL, &access);
    /* Tiles and images are read a few rows at a time, in which the host sees no stream. */
    for (unsigned l = 0; access.allocation && l < WARP_SIZE; l += HALF_WARP)
        __builtin_prefetch(access.data + access.offsets[l] + PREFETCH_DISTANCE);
    FOR_EACH_SIZE(bytes, gather, &access, lanes, values);
    end_access(w);
}

void VARIANT(store_near)(Warp *w, const Insn *in, uint64_t address,
                         const uint32_t offsets[WARP_SIZE], Mask lanes, uint32_t bytes,
                         unsigned part, const void *values)
{
    uint64_t addresses[WARP_SIZE];
    Access access;

    access.kind = ACCESS_STORE;
    if (UNLIKELY(lanes & ~w->alive || !locate_near(w, address, offsets, lanes, bytes, &access))) {
        add_offsets(address, offsets, addresses);
        store_part(w, in, addresses, lanes, bytes, values, part);
        return;
    }
    announce(w, in, lanes, bytes, part, values, &access);
    FOR_EACH_SIZE(bytes, scatter, &access, lanes, values);
    end_access(w);
}
