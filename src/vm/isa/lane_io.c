#include "vm/isa/lane_io.h"

void load_part(Warp *w, const Insn *in, const uint64_t addresses[WARP_SIZE], Mask lanes,
               uint32_t bytes, void *values, unsigned part)
{
    Accesses accesses = {addresses, lanes, ACCESS_LOAD, bytes, .part = part};
    Access access;

    while (next_access(w, in, &accesses, &access)) {
        lanes &= ~access.active;
        gather_lanes(&access, values);
    }
    FOR_ACTIVE (l, lanes)
        memset((uint8_t *)values + (size_t)l * bytes, 0, bytes);
}

void store_part(Warp *w, const Insn *in, const uint64_t addresses[WARP_SIZE], Mask lanes,
                uint32_t bytes, const void *values, unsigned part)
{
    Accesses accesses = {addresses, lanes, ACCESS_STORE, bytes, values, part};
    Access access;

    while (next_access(w, in, &accesses, &access))
        scatter_lanes(&access, values);
}
