/* Threads that wait at different __syncthreads(), or that skip one and carry on past it. */
#include "check/checkers.h"
#include "check/common/describe.h"
#include "check/common/occurrences.h"
#include "check/common/offloading.h"
#include "check/common/shadow.h"

#include <stdlib.h>

enum { REMEMBERED_ANSWERS = 16 };
enum { WAIT_APART, SKIP_AND_GO_ON };

typedef struct {
    const Site *site;
    Mask lanes;
    uint32_t warp;
} Visit;

typedef struct {
    const LaunchInfo *info;
    Occurrences occurrences;
} BarrierLaunch;

typedef struct {
    BarrierLaunch *launch;
    uint64_t block;
    const Site *previous; /* the barrier that opened last */
    Visit first;          /* to arrive at the next */
    /* Since the last barrier: each thread's latest store, and those of threads that then exited. */
    uint32_t stores[MAX_BLOCK_WARPS][WARP_SIZE]; /* sites */
    Mask has_stored[MAX_BLOCK_WARPS];
    Visit leavers[MAX_BLOCK_THREADS];
    unsigned leaver_count;
    struct {
        const Site *barrier, *store;
    } harmless[REMEMBERED_ANSWERS];
    bool is_eventful;
    Occurrences occurrences;
} BarrierSlot;

/* __syncthreads() or block.sync(), and not a named or counted barrier. */
static bool is_for_whole_block(const Sync *sync)
{
    const PtxInsn *in = sync->site->origin;

    return sync->id == 0 && !barrier_is_counted(in);
}

/* The compiler may have copied one barrier, as when it unrolls a loop. */
static bool are_one_in_source(const PtxInsn *a, const PtxInsn *b)
{
    const SourceLine *first = a->location, *second = b->location;

    for (; first && second; first = first->inlined_at, second = second->inlined_at)
        if (first->file != second->file || first->line != second->line ||
            first->column != second->column)
            return false;
    return a == b || (a->location && first == second);
}

static uint32_t block_holding(const PtxInsn *in)
{
    while (in->op != OP_label)
        in--;
    return in->guard.index;
}

/* Whether control can pass from one instruction to another that lies later in the code. */
static bool leads_to(const PtxFunction *function, const PtxInsn *from, const PtxInsn *to)
{
    size_t count = function->blocks.count, waiting = 1;
    uint32_t *stack = to > from ? calloc(2 * count, sizeof *stack) : NULL;

    if (!stack)
        return false;
    uint32_t *reached = stack + count;
    reached[stack[0] = block_holding(from)] = true;
    while (waiting) {
        const PtxBlock *block = &function->blocks.items[stack[--waiting]];
        FOR_EACH (next, block->successors)
            if (!reached[*next])
                reached[stack[waiting++] = *next] = true;
    }
    bool leads = reached[block_holding(to)];
    free(stack);
    return leads;
}

static bool share_a_loop(const PtxFunction *function, const PtxInsn *first, const PtxInsn *last)
{
    uint32_t top = block_holding(first);

    for (size_t block = block_holding(last); block < function->blocks.count; block++)
        FOR_EACH (next, function->blocks.items[block].successors)
            if (*next <= top)
                return true;
    return false;
}

static bool may_call(const PtxFunction *caller, const PtxFunction *wanted, int depth)
{
    FOR_EACH (callee, caller->callees)
        if (depth > 0 && may_call(*callee, wanted, depth - 1))
            return true;
    return caller == wanted;
}

static bool follows_every_call(const Site *store, const PtxFunction *wanted)
{
    bool any = false;

    FOR_EACH (in, store->function->code) {
        const PtxSymbol *callee = in->op == OP_call ? insn_callee(in)->symbol : NULL;
        if (!callee || !may_call(callee->function, wanted, 3))
            continue;
        if (!leads_to(store->function, in, store->origin) ||
            share_a_loop(store->function, in, store->origin))
            return false;
        any = true;
    }
    return any;
}

static bool was_written_in_a_loop(const Site *store)
{
    FOR_EACH (in, store->function->code)
        if (in->op == store->origin->op && are_one_in_source(in, store->origin) &&
            share_a_loop(store->function, in, in))
            return true;
    return false;
}

/* A store in a loop is not past the barrier's next turn. */
static bool is_past(const BarrierSlot *slot, const Site *barrier, const Site *store)
{
    const Site *previous = slot->previous;
    bool came_round = previous && previous->function == barrier->function &&
                      (previous >= barrier || are_one_in_source(previous->origin, barrier->origin));

    if (store->function != barrier->function)
        return follows_every_call(store, barrier->function);
    return leads_to(store->function, barrier->origin, store->origin) &&
           !(came_round && was_written_in_a_loop(store));
}

/* An optimiser merges a store before an early return with a like one after the barrier. A thread
 * that goes round the barrier and stays in its loop has not returned. */
static bool may_have_returned(const Site *barrier)
{
    const PtxFunction *function = barrier->function;

    if (function->body.unit->debug)
        return false;
    for (const PtxInsn *in = function->code.items; in < barrier->origin; in++) {
        const PtxInsn *target = in->op == OP_bra ? branch_target(function, in) : NULL;
        if (target && target > barrier->origin && share_a_loop(function, in, target))
            return false;
    }
    return true;
}

static void add_occurrence(BarrierSlot *slot, unsigned cause, const Visit *waiter,
                           const Visit *other)
{
    slot->is_eventful = true;
    occurrences_add(&slot->occurrences,
                    &(Occurrence){waiter->site, cause == WAIT_APART ? other->site : NULL, cause,
                                  other->site, count_lanes(other->lanes), slot->block,
                                  waiter->warp * WARP_SIZE + first_lane(waiter->lanes),
                                  other->warp * WARP_SIZE + first_lane(other->lanes)});
}

static void check_leavers(BarrierSlot *slot)
{
    const Site *barrier = slot->first.site;

    for (const Visit *leaver = slot->leavers; leaver < slot->leavers + slot->leaver_count;
         leaver++) {
        __auto_type answer =
            &slot->harmless[(barrier->index + leaver->site->index) % REMEMBERED_ANSWERS];
        if (answer->barrier == barrier && answer->store == leaver->site)
            continue;
        if (is_past(slot, barrier, leaver->site)) {
            add_occurrence(slot, SKIP_AND_GO_ON, &slot->first, leaver);
            return;
        }
        answer->barrier = barrier;
        answer->store = leaver->site;
    }
}

static void start_interval(BarrierSlot *slot, const Site *previous)
{
    slot->previous = previous;
    slot->first.site = NULL;
    slot->leaver_count = 0;
    memset(slot->has_stored, 0, sizeof slot->has_stored);
}

/* The compiler may lay an `else` out before its `if`, so the source decides which to blame. */
static void add_waits_apart(BarrierSlot *slot, const Visit *later)
{
    const Visit *first = &slot->first;
    const SourceLine *a = later->site->origin->location, *b = first->site->origin->location;
    bool by_line = a && b && a->file == b->file && a->line != b->line;
    bool swapped = by_line ? a->line < b->line : later->site < first->site;

    add_occurrence(slot, WAIT_APART, swapped ? later : first, swapped ? first : later);
}

static void arrive(BarrierSlot *slot, const Sync *sync)
{
    Visit visit = {sync->site, sync->lanes, sync->warp};

    if (sync->site == slot->first.site || !is_for_whole_block(sync))
        return;
    /* A barrier that is not aligned, as block.sync() is, may be met from different places. */
    if (!slot->first.site)
        slot->first = visit;
    else if (sync->site->origin->qualifiers.is_aligned &&
             !are_one_in_source(slot->first.site->origin, sync->site->origin))
        add_waits_apart(slot, &visit);
}

VECTORISED static Mask lanes_at(const uint32_t stores[WARP_SIZE], uint32_t site)
{
    Mask lanes = 0;

    FOR_LANES (l)
        lanes |= (Mask)(stores[l] == site) << l;
    return lanes;
}

VECTORISED static void note_store(uint32_t stores[WARP_SIZE], Mask lanes, uint32_t site)
{
    FOR_LANES (l)
        stores[l] = lanes >> l & 1 ? site : stores[l];
}

static void leave(BarrierSlot *slot, const Sync *sync)
{
    const uint32_t *stores = slot->stores[sync->warp];

    for (Mask left = sync->lanes & slot->has_stored[sync->warp]; left;) {
        Visit store = {&slot->launch->info->kernel->sites[stores[first_lane(left)]],
                       left & lanes_at(stores, stores[first_lane(left)]), sync->warp};
        bool known = false;
        for (unsigned other = 0; other < slot->leaver_count; other++)
            known |= slot->leavers[other].site == store.site;
        if (!known)
            slot->leavers[slot->leaver_count++] = store;
        left &= ~store.lanes;
    }
}

static void on_sync(void *state, const Sync *sync)
{
    BarrierSlot *slot = state;

    if (sync->kind == SYNC_ARRIVE) {
        arrive(slot, sync);
    } else if (sync->kind == SYNC_EXIT) {
        leave(slot, sync);
    } else if (sync->kind == SYNC_RELEASE && sync->id == 0) {
        if (slot->first.site)
            check_leavers(slot);
        start_interval(slot, slot->first.site);
    }
}

static void on_store(void *state, const Site *site, uint32_t warp, Mask lanes)
{
    BarrierSlot *slot = state;

    note_store(slot->stores[warp], lanes, site->index);
    slot->has_stored[warp] |= lanes;
}

static Review review(void *state)
{
    BarrierSlot *slot = state;
    bool was_eventful = slot->is_eventful;

    slot->is_eventful = false;
    return was_eventful ? REVIEW_EVENTFUL : REVIEW_ROUTINE;
}

static void begin_block(void *state, uint64_t block)
{
    ((BarrierSlot *)state)->block = block;
    start_interval(state, NULL);
}

static void report(void *state, const Occurrence *occurrence)
{
    const LaunchInfo *info = ((BarrierLaunch *)state)->info;
    Finding finding =
        kernel_finding(KIND_BARRIER_DIVERGENCE, info, occurrence->block, occurrence->thread);
    Phrase other = describe_position(position_in(info->block, occurrence->other_thread));
    bool apart = occurrence->cause == WAIT_APART;

    finding.count = occurrence->count;
    finding.message =
        apart ? phrase("waits at this barrier while thread %s waits at a different one, at {other "
                       "barrier}",
                       other.text)
              : phrase("waits at a barrier that thread %s skips, carrying on to {store past it}",
                       other.text);
    finding.hint = phrase("move __syncthreads() out of the branch or loop whose condition differs "
                          "between threads, and guard only the work around it");
    finding.locations[0] = site_location("barrier", occurrence->site);
    finding.locations[1] =
        site_location(apart ? "other barrier" : "store past it", occurrence->detail);
    if (are_in_offloading_runtime(info->kernel, occurrence->site, occurrence->detail))
        finding.trait = TRAIT_OFFLOADING_RUNTIME;
    finding.is_warning = !apart && may_have_returned(occurrence->site);
    if (finding.is_warning)
        finding.message = phrase("%s, unless it returned early and the compiler merged two stores, "
                                 "which -G would show",
                                 finding.message.text);
    report_finding(&finding);
}

static void *begin_launch(const LaunchInfo *info)
{
    if (!info->kernel->has_barriers)
        return declined_launch(info);
    BarrierLaunch *launch = calloc(1, sizeof *launch);
    if (launch)
        launch->info = info;
    return launch;
}

static void narrow_interests(void *launch, Interests *interests)
{
    interests->syncs = 1 << SYNC_ARRIVE | 1 << SYNC_RELEASE | 1 << SYNC_EXIT;
    interests->judges_episodes = true;
}

static void *open_slot(void *launch)
{
    BarrierSlot *slot = malloc(sizeof *slot);

    if (!slot)
        return NULL;
    slot->launch = launch;
    slot->occurrences = (Occurrences){0};
    slot->is_eventful = false;
    memset(slot->harmless, 0, sizeof slot->harmless);
    return slot;
}

static void close_slot(void *launch, void *slot)
{
    occurrences_merge(&((BarrierLaunch *)launch)->occurrences, &((BarrierSlot *)slot)->occurrences);
    free(slot);
}

static void end_launch(void *launch)
{
    occurrences_report(&((BarrierLaunch *)launch)->occurrences, report, launch);
    free(launch);
}

static const Observer kernel_events = {
    .name = "barriers",
    .begin_launch = begin_launch,
    .open_slot = open_slot,
    .narrow_interests = narrow_interests,
    .begin_block = begin_block,
    .store = on_store,
    .sync = on_sync,
    .review = review,
    .close_slot = close_slot,
    .end_launch = end_launch,
};

const Checker barrier_checker = {&kernel_events};
