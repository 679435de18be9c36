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

    return phrase("its phase of parity %d has %d of %s pending, and %s%s", (int)state.phase,
                  (int)state.pending, counted(state.expected, "arrival").text,
                  counted(bytes < 0 ? -bytes : bytes, "byte").text,
                  bytes < 0 ? " more than it expects" : " pending");
}

static const char *missing_from_phase(MbarrierState state)
{
    if (!state.expected)
        return "call mbarrier.init on it, and then a barrier, before any thread uses it";
    if (state.bytes_awaited)
        return "make the bytes given to expect_tx equal those of the phase's copies";
    return state.pending < state.expected
               ? "make the count given to mbarrier.init equal the threads that arrive in each phase"
               : "nothing has arrived in this phase: look for a missing arrival, or a wait with "
                 "the "
                 "wrong parity. A wait returns once the phase of its parity has ended, so a "
                 "producer's first wait for a free stage has parity 1";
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

/* A phase that is part of the way there is the likelier cause: the others wait for its waiters. */
static bool is_half_done(const Fault *fault)
{
    MbarrierState state = {.bits = fault->address};

    return is_mbarrier(fault) && (state.bytes_awaited || state.pending != state.expected);
}

static bool comes_before(const Fault *a, const Fault *b)
{
    if (is_half_done(a) != is_half_done(b))
        return is_half_done(a);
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

/* A wait on an mbarrier is nearly always in a helper, whose own line tells no wait from another. */
static Location wait_location(const char *role, const Fault *fault)
{
    Location location = fault_location(role, fault);

    if (is_mbarrier(fault) && location.line && location.line->inlined_at)
        location.line = location.line->inlined_at;
    return location;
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
    if (finding.locations[0].line != fault_location("", first).line)
        finding.locations[2] = site_location("loop", first->site);
    finding.locations[1] = allocation_location(&first->object);
    finding.related = others;
    for (const Fault *fault = launch->faults; fault < launch->faults + launch->fault_count;
         fault++) {
        finding.count += fault->kind == FAULT_ENDLESS ? fault->count : 0;
        if (fault->kind == FAULT_ENDLESS && fault != first &&
            finding.related_count < MOST_OTHER_WAITS)
            others[finding.related_count++] = wait_location("other wait", fault);
    }
    explain(launch, first, &finding);
    report_finding(&finding);
}

static const Observer kernel_events = {.name = "deadlocks", .end_launch = end_launch};

const Checker deadlock_checker = {&kernel_events};
