/* Barriers that live in shared memory. Only one host thread runs a cluster, so nothing is locked.
 */
#include "vm/isa/mbarrier.h"

#include "vm/isa/lane_io.h"
#include "vm/memory/addresses.h"

/* One lane's dealings with one mbarrier. */
typedef struct {
    Warp *w;
    const Insn *in;
    unsigned lane;
    MbarrierState *state;
    Block *owner;
    Mask *arrived; /* lanes that have arrived at it, of which observers have not been told */
} Visit;

typedef void Action(const Visit *visit);

static void tell(const Visit *visit, SyncKind kind, Mask lanes)
{
    uint32_t id = (uint32_t)((uint8_t *)visit->state - visit->owner->shared);

    warp_tell(visit->w, (Sync){kind, visit->in->site, .lanes = lanes, .id = id,
                               .owner = visit->owner->rank, .state = *visit->state});
}

static void tell_arrivals(const Visit *visit)
{
    if (!visit->arrived || !*visit->arrived)
        return;
    tell(visit,
         visit->in->site->origin->op == OP_cp_arrive ? SYNC_COPIES_ARRIVE : SYNC_MBARRIER_ARRIVE,
         *visit->arrived);
    *visit->arrived = 0;
}

static uint32_t operand(const Visit *visit)
{
    return visit->in->site->origin->src_count > 1
               ? (uint32_t)source_lane(visit->w, visit->in, 1, visit->lane)
               : 1;
}

static void end_phase_if_due(const Visit *visit)
{
    MbarrierState *state = visit->state;

    if (state->pending || state->bytes_awaited)
        return;
    tell_arrivals(visit);
    visit->owner->has_advanced = visit->w->block->has_advanced = true;
    state->phase ^= 1;
    state->pending = state->expected;
    tell(visit, SYNC_MBARRIER_COMPLETE, lane_bit(visit->lane));
}

static void add_bytes(const Visit *visit, int64_t bytes)
{
    visit->state->bytes_awaited += bytes;
    tell(visit, SYNC_MBARRIER_BYTES, lane_bit(visit->lane));
}

static void arrive(const Visit *visit)
{
    const PtxInsn *origin = visit->in->site->origin;
    bool announces = insn_has(origin, MOD_EXPECT_TX);
    uint32_t count = announces ? 1 : operand(visit);
    MbarrierState *state = visit->state;

    if (announces)
        add_bytes(visit, operand(visit));
    if (origin->op == OP_mbarrier_drop)
        state->expected -= count;
    set_result_lane(visit->w, visit->in, 0, visit->lane, state->bits);
    state->pending -= count;
    *visit->arrived |= lane_bit(visit->lane);
    end_phase_if_due(visit);
}

/* The copies have landed already, so raising the count and lowering it again cancel. */
static void arrive_for_copies(const Visit *visit)
{
    *visit->arrived |= lane_bit(visit->lane);
    if (insn_has(visit->in->site->origin, MOD_NOINC)) {
        visit->state->pending--;
        end_phase_if_due(visit);
    }
}

static void expect_bytes(const Visit *visit)
{
    add_bytes(visit, operand(visit));
    end_phase_if_due(visit);
}

static void complete_bytes(const Visit *visit)
{
    add_bytes(visit, -(int64_t)operand(visit));
    end_phase_if_due(visit);
}

/* Stops the lanes whose generic address is not a shared one. Returns the others. */
static Mask find_barriers(Warp *w, const Insn *in, Mask active, uint64_t addresses[WARP_SIZE])
{
    Mask stray = 0;

    generic_addresses(w, in->src[0], in->displacement, in->mode, addresses);
    FOR_ACTIVE (l, in->mode == SPACE_GENERIC ? active : 0)
        stray |= space_of(addresses[l]) == SPACE_SHARED ? 0 : lane_bit(l);
    if (stray)
        warp_fail(w, in, stray, FAULT_TRAP);
    return active & ~stray;
}

static MbarrierState *state_for(const Access *access, unsigned lane)
{
    return (MbarrierState *)(access->data + access->offsets[lane]);
}

/* Of lanes that each count one at the same barrier, those that cannot end its phase. */
static Mask arrive_together(Warp *w, const Insn *in, const Access *access)
{
    const PtxInsn *origin = in->site->origin;
    MbarrierState *state = state_for(access, first_lane(access->active));
    MbarrierState now = *state;
    Mask lanes = access->active & ~lane_bit(last_lane(access->active));

    if (origin->op != OP_mbarrier_arrive || origin->src_count > 1 || !is_one_place(access) ||
        now.pending <= count_lanes(lanes))
        return 0;
    FOR_ACTIVE (l, in->site->dst[0] == REF_SINK ? 0 : lanes) {
        set_result_lane(w, in, 0, l, now.bits);
        now.pending--;
    }
    state->pending -= count_lanes(lanes);
    return lanes;
}

static Step update(Warp *w, const Insn *in, Mask active)
{
    static Action *const actions[OP_COUNT] = {
        [OP_mbarrier_arrive] = arrive,           [OP_mbarrier_drop] = arrive,
        [OP_cp_arrive] = arrive_for_copies,      [OP_mbarrier_expect] = expect_bytes,
        [OP_mbarrier_complete] = complete_bytes,
    };
    uint64_t addresses[WARP_SIZE];
    Accesses accesses = {addresses, find_barriers(w, in, active, addresses), ACCESS_ATOMIC,
                         sizeof(MbarrierState)};
    Access access;

    while (next_access(w, in, &accesses, &access)) {
        Mask arrived = arrive_together(w, in, &access), others = access.active & ~arrived;
        Visit visit = {w, in, .state = state_for(&access, first_lane(others)),
                       w->block->peers[access.owner], &arrived};
        FOR_ACTIVE (l, others) {
            MbarrierState *state = state_for(&access, l);
            if (state != visit.state)
                tell_arrivals(&visit);
            visit.lane = l;
            visit.state = state;
            actions[in->site->origin->op](&visit);
        }
        tell_arrivals(&visit);
    }
    return warp_continue(w, in);
}

void mbarrier_complete_bytes(Warp *w, const Insn *in, unsigned lane, uint64_t address,
                             uint32_t bytes)
{
    SharedPlace place;

    if (space_of(address) != SPACE_SHARED) {
        warp_fail(w, in, lane_bit(lane), FAULT_TRAP);
        return;
    }
    Visit visit = {
        w, in, lane,
        (MbarrierState *)lane_access(w, in, lane, address, ACCESS_ATOMIC, sizeof(MbarrierState))};
    if (!visit.state || !find_shared_place(w, address, &place))
        return;
    visit.owner = w->block->peers[place.owner];
    add_bytes(&visit, -(int64_t)bytes);
    end_phase_if_due(&visit);
}

/* Also `inval`, which leaves a barrier that expects nobody. */
static Step init(Warp *w, const Insn *in, Mask active)
{
    uint64_t addresses[WARP_SIZE];
    MbarrierState states[WARP_SIZE] = {0};

    if (in->site->origin->op == OP_mbarrier_init)
        FOR_ACTIVE (l, active)
            states[l].expected = states[l].pending = source_lane(w, in, 1, l);
    store_lanes(w, in, addresses, find_barriers(w, in, active, addresses), sizeof(MbarrierState),
                states);
    return warp_continue(w, in);
}

VECTORISED static Mask lanes_awaiting_odd_phase(const Warp *w, const Insn *in)
{
    const void *lanes = reg(w, in->site->src[1]);
    uint64_t bit = insn_has(in->site->origin, MOD_PARITY) ? 1 : (MbarrierState){.phase = 1}.bits;
    Mask odd = 0;

    if (type_class(in->site->origin->src[1].type) == CLASS_64)
        FOR_LANES (l)
            odd |= (Mask)((((const uint64_t *)lanes)[l] & bit) != 0) << l;
    else
        FOR_LANES (l)
            odd |= (((const uint32_t *)lanes)[l] & (uint32_t)bit) << l;
    return odd;
}

static Mask lanes_past_phase(Warp *w, const Insn *in, const Access *access)
{
    Mask odd = lanes_awaiting_odd_phase(w, in), passed = 0;

    for (Mask left = access->active, same; left; left &= ~same) {
        MbarrierState *state = state_for(access, first_lane(left));
        same = is_one_place(access) ? left : 0;
        FOR_ACTIVE (l, left & ~same)
            same |= state_for(access, l) == state ? lane_bit(l) : 0;
        Mask past = same & (state->phase ? ~odd : odd);
        if (past)
            tell(&(Visit){w, in, .state = state, .owner = w->block}, SYNC_MBARRIER_PASS, past);
        passed |= past;
    }
    return passed;
}

/* A lane whose address is bad passes: it has a fault, and would otherwise wait for ever. */
static Step test_wait(Warp *w, const Insn *in, Mask active)
{
    uint64_t addresses[WARP_SIZE];
    Accesses accesses = {addresses, find_barriers(w, in, active, addresses), ACCESS_ATOMIC,
                         sizeof(MbarrierState)};
    Access access;
    Mask waiting = 0, *result = reg(w, in->dst[0]);

    while (next_access(w, in, &accesses, &access))
        waiting |= access.active & ~lanes_past_phase(w, in, &access);
    *result = (*result | active) & ~waiting;
    return waiting ? warp_yield(w, in) : warp_continue(w, in);
}

static Step pending_count(Warp *w, const Insn *in, Mask active)
{
    FOR_ACTIVE (l, active)
        set_result_lane(w, in, 0, l, (MbarrierState){.bits = source_lane(w, in, 0, l)}.pending);
    return STEP_NEXT;
}

Handler *select_mbarrier(Decoding *d)
{
    take_ordering(d);
    d->insn->mode = take_space(d);
    d->insn->bytes = sizeof(MbarrierState);
    if (d->insn->mode != SPACE_SHARED && d->insn->mode != SPACE_GENERIC)
        return NULL;
    switch (d->ptx->op) {
    case OP_mbarrier_init:
    case OP_mbarrier_inval:
        return init;
    case OP_mbarrier_test:
    case OP_mbarrier_try:
        take(d, MOD_PARITY);
        return test_wait;
    case OP_mbarrier_pending:
        return pending_count;
    default:
        take(d, MOD_EXPECT_TX);
        take(d, MOD_NO_COMPLETE);
        take(d, MOD_NOINC);
        return update;
    }
}
