/* Calls of the runtime from a kernel. The driver answers them, a thread at a time. */
#include "vm/isa/lane_io.h"
#include "vm/isa/services.h"
#include "vm/memory/addresses.h"

typedef struct {
    RuntimeCall call;
    const Warp *w;
} LaneCall;

/* An integer can look like such an address, but hardly like one inside a variable. */
static PtxSpace space_of_pointer(const RuntimeCall *call, uint64_t value)
{
    const Warp *w = ((const LaneCall *)call)->w;

    if (space_of(value) == SPACE_LOCAL && local_size(value) &&
        local_start(value) + local_size(value) <= w->launch->info.stack_bytes &&
        local_offset(value) - local_start(value) < local_size(value))
        return SPACE_LOCAL;
    return find_shared_place(w, value, &(SharedPlace){0}) ? SPACE_SHARED : SPACE_GLOBAL;
}

static bool starts_work(RuntimeFunction function)
{
    ASSERT_CONSECUTIVE(RUNTIME_LAUNCH, RUNTIME_LAUNCH_PREPARED, RUNTIME_COPY, RUNTIME_COPY_2D,
                       RUNTIME_FILL, RUNTIME_FILL_2D);
    return function >= RUNTIME_LAUNCH && function <= RUNTIME_FILL_2D;
}

static void store_answer(Warp *w, const Insn *in, unsigned lane, const RuntimeCall *call)
{
    uint64_t addresses[WARP_SIZE];
    uint32_t words[WARP_SIZE];

    for (unsigned at = 0; at < call->answer_bytes && w->alive >> lane & 1; at += sizeof *words) {
        addresses[lane] = call->arguments[0] + at;
        memcpy(&words[lane], call->answer + at, sizeof *words);
        store_lanes(w, in, addresses, lane_bit(lane), sizeof *words, words);
    }
}

static void serve_lane(Warp *w, const Insn *in, unsigned lane)
{
    const PtxInsn *origin = in->site->origin;
    LaneCall asked = {{source_lane(w, in, 0, lane), source_lane(w, in, 1, lane), origin,
                       w->block->index, w->index * WARP_SIZE + lane, space_of_pointer},
                      w};
    RuntimeCall *call = &asked.call;

    for (unsigned i = 0;
         i < MOST_RUNTIME_ARGUMENTS && RUNTIME_FIRST_ARGUMENT + i < origin->src_count; i++)
        call->arguments[i] = source_lane(w, in, RUNTIME_FIRST_ARGUMENT + i, lane);
    if (starts_work(call->function))
        warp_tell(w, (Sync){SYNC_LAUNCH, in->site, w->index, lane_bit(lane), .past = &call->past});
    /* The heap is the virtual GPU's, so the driver is only told the outcome. */
    if (call->function == RUNTIME_MALLOC)
        call->arguments[2] = heap_allocate(w->launch->gpu, in, call->arguments[1]);
    if (call->function == RUNTIME_FREE)
        call->arguments[1] = heap_free(w, in, lane, call->arguments[0]);
    set_result_lane(w, in, 0, lane, w->launch->runtime->serve(w->launch->runtime, call));
    vclock_clear(&call->past);
    store_answer(w, in, lane, call);
}

Step service_runtime(Warp *w, const Insn *in, Mask active)
{
    if (!w->launch->runtime)
        return warp_fail(w, in, active, FAULT_UNSUPPORTED);
    FOR_ACTIVE (l, active)
        serve_lane(w, in, l);
    return warp_continue(w, in);
}
