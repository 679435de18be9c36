/* Explains a launch that was stopped because its loops could never end. */
#include "check/checkers.h"
#include "check/common/describe.h"
#include "check/common/occurrences.h"

#include <inttypes.h>

enum { MOST_OTHER_WAITS = 16 };

static bool is_mbarrier(const Fault *fault)
{
    return insn_category(fault->site->origin) == CATEGORY_MBARRIER_WAIT;
}

static Phrase describe_phase(MbarrierState state)
{
    int64_t bytes = state.bytes_awaited;
    Phrase arrivals = counted(state.expected, "arrival");

    return phrase("its phase of parity %d has %s, and %s%s", (int)state.phase,
                  state.pending > state.expected
                      ? phrase("had more than its %s", arrivals.text).text
                      : phrase("%d of %s pending", (int)state.pending, arrivals.text).text,
                  counted(bytes < 0 ? -bytes : bytes, "byte").text,
                  bytes < 0 ? " more than it expects" : " pending");
}

static const char *missing_from_phase(MbarrierState state)
{
    if (!state.expected)
        return "call mbarrier.init on it, and then a barrier, before any thread uses it";
    if (state.pending > state.expected)
        return "let no thread arrive for the next phase before this one has ended: a producer "
               "must wait until its stage is free";
    if (state.bytes_awaited < 0 && state.pending)
        return "bytes have landed that nobody announced: put mbarrier.arrive.expect_tx before the "
               "copies";
    if (state.bytes_awaited)
        return "make the bytes given to expect_tx equal those of the phase's copies";
    if (state.pending < state.expected)
        return "make the count given to mbarrier.init equal the threads that arrive in each phase";
    return "nothing has arrived in this phase: look for a missing arrival, or a wait with the "
           "wrong parity. A wait returns once the phase of its parity has ended, so a producer's "
           "first wait for a free stage has parity 1";
}

static Phrase describe_wait(const Fault *fault)
{
    AccessPlace place = {fault->space, fault->bytes, fault->offset, fault->object};

    if (!fault->bytes)
        return phrase("loops for ever, since nothing that its condition reads can change");
    if (is_mbarrier(fault))
        return phrase("waits for ever on the mbarrier in %s: %s", describe_place(&place).text,
                      describe_phase((MbarrierState){.bits = fault->address}).text);
    return phrase("waits for ever for a change in %s, which holds %" PRIu64,
                  describe_place(&place).text, fault->address);
}

static void explain(const LaunchInfo *launch, const Fault *fault, Finding *finding)
{
    uint64_t blocks = volume(launch->grid);
    bool is_global = fault->bytes && fault->space == SPACE_GLOBAL;

    finding->message = describe_wait(fault);
    if (is_global && launch->unstarted_blocks) {
        finding->message =
            phrase("%s; %s of the %s blocks cannot start, since the card holds %s at once",
                   finding->message.text, grouped(launch->unstarted_blocks).text,
                   grouped(blocks).text, grouped(launch->most_resident_blocks).text);
        finding->hint = phrase(
            "blocks can wait for each other only if all are resident: launch at most %s with "
            "cudaLaunchCooperativeKernel and loop over the rest, or split the kernel in two",
            grouped(launch->most_resident_blocks).text);
    } else if (is_global) {
        finding->message = phrase("%s; %s", finding->message.text,
                                  launch->outlives_host ? "the program is ending"
                                                        : "nothing that could change it can run");
        finding->hint =
            phrase("check what should change it: a thread that has left or waits too, or work that "
                   "is queued behind this kernel or after a call that waits for it");
    } else if (fault->bytes) {
        finding->hint =
            is_mbarrier(fault)
                ? phrase("%s", missing_from_phase((MbarrierState){.bits = fault->address}))
                : phrase("check which thread of the block should change "
                         "it: that one has left, or waits too");
    } else {
        finding->hint =
            phrase("if it waits for another thread, read the flag with an atomic or through a "
                   "volatile pointer, since the compiler reads a plain one only once");
    }
}

/* Of waits that wait for each other, the likeliest cause is at a phase that is part of the way
 * there, or else at one that may be its mbarrier's first. */
static int suspicion_of(const Fault *fault)
{
    MbarrierState state = {.bits = fault->address};

    if (!is_mbarrier(fault))
        return 0;
    return state.bytes_awaited || state.pending != state.expected ? 2 : !state.phase;
}

static bool comes_before(const Fault *a, const Fault *b)
{
    if (suspicion_of(a) != suspicion_of(b))
        return suspicion_of(a) > suspicion_of(b);
    /* A lone producer, before its consumers. */
    if (suspicion_of(a) && a->count != b->count)
        return a->count < b->count;
    return a->block != b->block ? a->block < b->block : a->thread < b->thread;
}

static const Fault *first_waiter(const LaunchInfo *launch)
{
    const Fault *first = NULL;

    for (size_t i = 0; i < launch->fault_count; i++) {
        const Fault *fault = &launch->faults[i];
        if (fault->kind == FAULT_ENDLESS && (!first || comes_before(fault, first)))
            first = fault;
    }
    return first;
}

static bool is_inlined_at(const SourceLine *line, const SourceLine *call)
{
    while (line && (line = line->inlined_at))
        if (line->line == call->line && line->column == call->column && line->file == call->file)
            return true;
    return false;
}

static bool is_more_than_waiting(const PtxInsn *in)
{
    PtxCategory category = insn_category(in);

    if (category == CATEGORY_LOAD || category == CATEGORY_STORE)
        return insn_space(in) == SPACE_SHARED || insn_space(in) == SPACE_GLOBAL;
    return insn_is_async(in) || insn_is_tensor(in) || category == CATEGORY_BARRIER ||
           category == CATEGORY_MBARRIER_ARRIVE || category == CATEGORY_WARPGROUP_ORDER;
}

/* Of the code that is inlined at this call, or for null of the whole function. */
static bool only_waits(const PtxFunction *function, const SourceLine *call)
{
    for (size_t i = 0; !call && i < function->callees.count; i++)
        if (function->may_recurse || !only_waits(function->callees.items[i], NULL))
            return false;
    FOR_EACH (in, function->code)
        if (in->op != OP_label && is_more_than_waiting(in) &&
            (!call || is_inlined_at(in->location, call)))
            return false;
    return true;
}

static unsigned count_helpers(const Fault *fault)
{
    const Site *site = fault->site;
    unsigned count = 0;

    for (unsigned depth = 0; site && site->origin->location; site = fault->callers[depth++]) {
        for (const SourceLine *line = site->origin->location; line; line = line->inlined_at) {
            if (!only_waits(site->function, line->inlined_at))
                return count;
            count++;
        }
        if (depth == MOST_CALLERS)
            break;
    }
    return count;
}

/* A wait on an mbarrier is nearly always in a helper, whose own line tells no wait from another. */
static Location wait_location(const char *role, const Fault *fault)
{
    Location location = fault_location(role, fault);

    for (unsigned left = is_mbarrier(fault) ? count_helpers(fault) : 0;
         left && location.line->inlined_at; left--)
        location.line = location.line->inlined_at;
    return location;
}

static bool is_listed(const Finding *finding, Location wait)
{
    bool found = wait.line && wait.line == finding->locations[0].line;

    for (size_t i = 0; wait.line && i < finding->related_count; i++)
        found |= wait.line == finding->related[i].line;
    return found;
}

/* Threads that wait for each other are one mistake. */
static void end_launch(void *state)
{
    const LaunchInfo *launch = state;
    const Fault *first = first_waiter(launch);
    Location others[MOST_OTHER_WAITS];

    if (!first)
        return;
    Finding finding = kernel_finding(KIND_DEADLOCK, launch, first->block, first->thread);
    finding.locations[0] = wait_location("wait", first);
    finding.locations[1] = allocation_location(&first->object);
    finding.related = others;
    for (const Fault *fault = launch->faults; fault < launch->faults + launch->fault_count;
         fault++) {
        finding.count += fault->kind == FAULT_ENDLESS ? fault->count : 0;
        if (fault->kind == FAULT_ENDLESS && fault != first &&
            finding.related_count < MOST_OTHER_WAITS &&
            !is_listed(&finding, wait_location("", fault)))
            others[finding.related_count++] = wait_location("other wait", fault);
    }
    explain(launch, first, &finding);
    report_finding(&finding);
}

static const Observer kernel_events = {.name = "deadlocks", .end_launch = end_launch};

const Checker deadlock_checker = {&kernel_events};
