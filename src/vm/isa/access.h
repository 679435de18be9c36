/* From a warp's addresses to the bytes behind them, with every check on the way. */
#pragma once

#include "vm/warp.h"

/* Offsets have 32 bits, so one access covers only this much of a large allocation. */
#define WINDOW_BYTES (UINT64_C(1) << 31)

/* The lanes of an instruction that have not been given their bytes yet. */
typedef struct {
    const uint64_t *addresses; /* generic */
    Mask left;
    AccessKind kind;
    uint32_t bytes; /* for each lane: a power of two */
    const uint8_t *stored;
    unsigned part;
    const AsyncOperation *async;
    bool started;
} Accesses;

/* Finds the next set of lanes that lie in one object, and tells the observers of it. Lanes with a
 * bad address get a fault and are left out, so a handler that uses this ends with warp_continue().
 */
bool next_access(Warp *w, const Insn *in, Accesses *accesses, Access *access);

/* Whether the generic address is in a block's shared memory, and where. It may be out of bounds. */
bool find_shared_place(const Warp *w, uint64_t address, SharedPlace *place);
/* The rank in the cluster that a shared address names. There may be no such block. */
uint32_t rank_of_address(const Launch *launch, uint32_t address);
/* Turns an address operand of this space into generic addresses. */
void generic_addresses(const Warp *w, Ref base, uint64_t displacement, PtxSpace space,
                       uint64_t addresses[WARP_SIZE]);

/* The bytes at one lane's generic address, or null after a fault. */
uint8_t *lane_access(Warp *w, const Insn *in, unsigned lane, uint64_t address, AccessKind kind,
                     uint32_t bytes);

/* All these bytes at once; or null if anyone is to be told of them, or any would give a fault. */
uint8_t *unwatched_bytes(const Warp *w, const Insn *in, uint64_t address, uint64_t size,
                         AccessKind kind, uint32_t alignment);

/* Each size gets code of its own. */
#define FOR_EACH_SIZE(bytes, action, ...)                                                          \
    ((bytes) == 4    ? action(4, __VA_ARGS__)                                                      \
     : (bytes) == 16 ? action(16, __VA_ARGS__)                                                     \
     : (bytes) == 8  ? action(8, __VA_ARGS__)                                                      \
     : (bytes) == 2  ? action(2, __VA_ARGS__)                                                      \
     : (bytes) == 1  ? action(1, __VA_ARGS__)                                                      \
                     : action(bytes, __VA_ARGS__))

static inline bool is_one_place(const Access *access)
{
    return access->is_range && !access->range.stride;
}

/* From its offsets: whether it is a range, and whether it is contiguous. */
void find_pattern(Access *access);
/* Between the access's place and a buffer that has `bytes` for each of the 32 lanes. */
void gather_lanes(const Access *access, void *values);
void scatter_lanes(const Access *access, const void *values);

/* Once the bytes have been read or written. next_access() does it for the lanes that it last gave.
 */
static inline void end_access(Warp *w)
{
    if (UNLIKELY(w->awaits_end))
        tell_access_ended(w);
}

/* The range that the access is, if it is any: its first two lanes decide. */
static inline LaneRange likely_range(const Access *access)
{
    unsigned first = first_lane(access->active);
    Mask others = access->active & (access->active - 1);
    uint32_t stride = access->bytes;

    if (others) {
        uint32_t distance = access->offsets[first_lane(others)] - access->offsets[first];
        unsigned lanes = first_lane(others) - first;
        stride = LIKELY(lanes == 1) ? distance : distance / lanes;
        stride = stride <= LONGEST_STRIDE ? stride : 0;
    }
    return (LaneRange){(int64_t)access->offsets[first] - (int64_t)(first * stride), stride};
}

/* All of it, which is never so for a reservation. */
static inline bool can_reach(const Launch *launch, const Allocation *allocation)
{
    return !allocation->pages &&
           (launch->reachable >> allocation->device & 1 || host_can_use(allocation) ||
            allocation->shared_with >> launch->info.device & 1);
}

/* What the launch may use around an address that the allocation holds. It may be empty. */
static inline Part usable_part(const Launch *launch, const Allocation *allocation, uint64_t address,
                               bool writes)
{
    if (UNLIKELY(allocation->pages))
        return page_allows(page_at(allocation, address), UINT64_C(1) << launch->info.device, writes)
                   ? run_around(allocation->pages, address - allocation->address)
                   : (Part){0};
    return (Part){0, can_reach(launch, allocation) && !(writes && is_read_only(allocation))
                         ? allocation->size
                         : 0};
}
