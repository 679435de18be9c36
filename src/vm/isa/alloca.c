/* `alloca`, as ptx/frames.c has rewritten it. Each piece is an object with bounds of its own. */
#include "vm/isa/lane_io.h"
#include "vm/isa/services.h"
#include "vm/memory/addresses.h"

enum { SIZE, ALIGNMENT, POOL, USED };

Step service_alloca(Warp *w, const Insn *in, Mask active)
{
    Mask overflowing = 0;

    FOR_ACTIVE (l, active) {
        uint64_t size = source_lane(w, in, SIZE, l), pool = source_lane(w, in, POOL, l);
        uint64_t alignment = MAX(source_lane(w, in, ALIGNMENT, l), 8);
        uint64_t start =
            ROUND_UP(local_start(pool) + (uint32_t)source_lane(w, in, USED, l), alignment);
        uint64_t end = local_start(pool) + local_size(pool);
        if (start > end || size > end - start) {
            overflowing |= lane_bit(l);
            continue;
        }
        set_result_lane(w, in, 0, l, local_address((uint32_t)start, size));
        set_result_lane(w, in, 1, l, start + size - local_start(pool));
    }
    return overflowing ? warp_fail(w, in, overflowing, FAULT_STACK_OVERFLOW) : STEP_NEXT;
}
