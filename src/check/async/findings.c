#include "check/async/findings.h"

#include "check/checkers.h"
#include "check/common/describe.h"
#include "check/common/same_cause.h"

#include <stdlib.h>

static Hazard hazard_of(const Occurrence *occurrence)
{
    return (HazardBits){.cause = occurrence->cause}.hazard;
}

/* Null for an ordinary access. */
static const char *operation_at(const Site *site)
{
    switch (insn_category(site->origin)) {
    case CATEGORY_WARPGROUP_MULTIPLY:
        return "wgmma";
    case CATEGORY_TENSOR_COPY:
        return "tensor copy";
    case CATEGORY_BULK_COPY:
        return "bulk copy";
    case CATEGORY_ASYNC_COPY:
        return "cp.async";
    case CATEGORY_ASYNC_STORE:
        return "st.async";
    case CATEGORY_ASYNC_UPDATE:
        return "red.async";
    default:
        return NULL;
    }
}

/* "reads element 3 of ...", or "this wgmma reads byte 0 of ..." */
static Phrase describe_deed(const Occurrence *o)
{
    const char *operation = operation_at(o->site), *verb = describe_access(hazard_of(o).kind);

    return operation ? phrase("this %s %s %s", operation, verb, describe_place(&o->place).text)
                     : phrase("%s %s", verb, describe_place(&o->place).text);
}

static Phrase describe_other_thread(const LaunchInfo *launch, const Occurrence *o)
{
    return phrase("thread %s%s",
                  describe_position(position_in(launch->block, o->other_thread)).text,
                  hazard_of(o).spans_blocks ? " of another block" : "");
}

static const char *missing_wait(const Occurrence *o)
{
    Hazard hazard = hazard_of(o);

    if (hazard.is_after_own_wait)
        return "a wait covers only its own warp's part of the wgmma: put a barrier for the "
               "warpgroup after wgmma.wait_group, and before this line";
    if (hazard.is_awaited)
        return "that thread does wait for it, but after the last barrier or arrival that this one "
               "has seen: make its wait_group cover it before that, or put a barrier after the "
               "wait";
    switch (hazard.ending) {
    case CHANNEL_MULTIPLIED:
        return "before this line, that warp needs wgmma.commit_group, then a wgmma.wait_group that "
               "covers it, and only then the barrier or arrival that frees the stage";
    case CHANNEL_BULK_READ:
        return "before this line, the thread that issued the copy needs cp.async.bulk.commit_group "
               "and cp.async.bulk.wait_group.read, and then a barrier if others write";
    case CHANNEL_BULK_WRITTEN:
        return "before this line, the thread that issued the copy needs cp.async.bulk.commit_group "
               "and cp.async.bulk.wait_group, without .read, and then a barrier or signal for "
               "others";
    case CHANNEL_COPIED:
        return "before this line, the thread that issued the copy needs cp.async.wait_group, then "
               "fence.proxy.async and a barrier";
    default:
        return operation_at(o->site) && hazard.kind != ACCESS_LOAD
                   ? "before refilling a stage, wait on the mbarrier at which its readers arrive, "
                     "with the parity of its last use"
                   : "before this line, wait on that copy's mbarrier, with the parity of the phase "
                     "that counts its bytes; __syncthreads() does not wait for copies";
    }
}

static const char *proxy_fence_for(const Occurrence *o)
{
    return o->place.space == SPACE_SHARED ? "fence.proxy.async.shared::cta"
                                          : "fence.proxy.async.global";
}

static void explain_pair(const LaunchInfo *launch, const Occurrence *o, Finding *finding)
{
    Hazard hazard = hazard_of(o);
    Phrase deed = describe_deed(o), other = describe_other_thread(launch, o);
    const char *verb = describe_access(hazard.other_kind);

    if (hazard.is_hopeless && hazard.mistake <= MISTAKE_UNORDERED) {
        finding->kind = KIND_GLOBAL_RACE;
        finding->message =
            phrase("%s, and %s %s it at {other access}, with nothing to order the two", deed.text,
                   other.text, verb);
        finding->hint = phrase("blocks run in no order: give each a tile of its own, add with "
                               "cp.reduce.async.bulk, or split the work into two launches");
    } else if (hazard.mistake == MISTAKE_IN_FLIGHT) {
        finding->message =
            phrase("%s while the %s that %s issued at {other access} may still be %s it", deed.text,
                   operation_at(o->other), other.text,
                   hazard.other_kind == ACCESS_LOAD ? "reading" : "writing");
        finding->hint = phrase("%s", missing_wait(o));
    } else if (hazard.mistake == MISTAKE_UNORDERED) {
        finding->message =
            phrase("%s, and %s %s it at {other access}, with nothing to order the two", deed.text,
                   other.text, verb);
        finding->hint = hazard.other_kind == ACCESS_LOAD
                            ? phrase("before this line, wait at a barrier, or on an mbarrier, at "
                                     "which every reader arrives after its last read")
                            : phrase("after that write, each writer needs %s, and then a barrier "
                                     "that comes before this line",
                                     proxy_fence_for(o));
    } else {
        finding->is_warning = hazard.mistake == MISTAKE_UNFENCED_COPY;
        finding->message = phrase(
            "%s in the async proxy, and no proxy fence has followed %s's write at {other access}%s",
            deed.text, other.text,
            finding->is_warning ? "; that is a cp.async, which cards are not known to need one for"
                                : "");
        finding->hint =
            phrase("put %s after that write%s, in the thread that makes it, and before the barrier",
                   proxy_fence_for(o), finding->is_warning ? " has been waited for" : "");
    }
}

static void explain_bytes(const Occurrence *o, Finding *finding)
{
    Phrase bytes = counted(o->place.offset, "byte");

    if (hazard_of(o).mistake == MISTAKE_TOO_MANY_EXPECTED)
        finding->message =
            phrase("the mbarrier is told to expect %s that no copy brings", bytes.text);
    else if (o->other)
        finding->message = phrase(
            "the mbarrier is told to expect too few: with the copy at {other access}, %s more "
            "arrive, so its phase may end before they land, or never",
            bytes.text);
    else
        finding->message =
            phrase("this %s brings %s that its mbarrier was never told to expect",
                   operation_at(o->site) ? operation_at(o->site) : "instruction", bytes.text);
    finding->hint = phrase("give mbarrier.arrive.expect_tx the bytes of all the phase's copies: "
                           "whole boxes, even where "
                           "they overhang the tensor, and what other blocks multicast to this one");
}

static void explain_map(const Occurrence *o, Finding *finding)
{
    Mistake mistake = hazard_of(o).mistake;

    finding->is_warning = mistake == MISTAKE_MAP_UNFENCED;
    finding->message = phrase(
        "this tensor copy uses a map in global memory %s",
        mistake == MISTAKE_MAP_NOT_RELEASED
            ? "that was changed at {other access}, and no tensor-map fence has released it"
        : mistake == MISTAKE_MAP_NOT_ACQUIRED
            ? "that was changed at {other access}, and this block has not acquired it since"
        : mistake == MISTAKE_MAP_STALE
            ? "that has changed since an earlier launch used it, and this block has not acquired it"
            : "that this block has not acquired; no other has been used at that address yet");
    finding->hint =
        phrase("%sput fence.proxy.tensormap::generic.acquire.%s on the map before this line%s",
               mistake == MISTAKE_MAP_NOT_RELEASED
                   ? "follow the change with fence.proxy.tensormap::generic.release.gpu, and "
                   : "",
               o->other ? "gpu" : "sys",
               o->other ? "" : ", or pass it as a const __grid_constant__ parameter");
}

static void explain_registers(const Occurrence *o, Finding *finding)
{
    Mistake mistake = hazard_of(o).mistake;

    if (mistake == MISTAKE_NO_PRODUCT_FENCE) {
        finding->message = phrase(
            o->other ? "this wgmma uses a register that was written at {other access}, with no "
                       "wgmma.fence since"
                     : "this wgmma is the warp's first, and no wgmma.fence has come before it");
        finding->hint = phrase("put wgmma.fence just before this line, after the accumulators and "
                               "A's registers are set");
        return;
    }
    finding->message = phrase(
        mistake == MISTAKE_EARLY_ACCUMULATOR
            ? "uses an accumulator while the wgmma at {other access} may still be writing it"
            : "overwrites a register while the wgmma at {other access} may still be reading it");
    finding->hint = phrase("before this line, put wgmma.commit_group and then a wgmma.wait_group "
                           "that covers that wgmma");
}

static void explain_life(const Occurrence *o, Finding *finding)
{
    Hazard hazard = hazard_of(o);

    if (hazard.mistake == MISTAKE_LEFT_IN_FLIGHT) {
        finding->message =
            phrase("a block exits while this %s may still be %s its shared memory",
                   operation_at(o->site), hazard.kind == ACCESS_LOAD ? "reading" : "writing");
        finding->hint = phrase(
            "before the block exits, %s",
            hazard.ending == CHANNEL_BULK_READ
                ? "put cp.async.bulk.commit_group and cp.async.bulk.wait_group.read 0 in the "
                  "thread that issued it"
            : hazard.ending == CHANNEL_MULTIPLIED ? "put wgmma.commit_group and wgmma.wait_group 0"
            : hazard.kind == ACCESS_LOAD
                ? "have the block that receives it wait on its mbarrier, and then cluster.sync()"
                : "one of its threads must wait on the copy's mbarrier");
        return;
    }
    bool is_early = hazard.mistake == MISTAKE_PEER_NOT_STARTED;
    finding->kind = is_early ? KIND_SHARED_RACE : KIND_USE_AFTER_FREE;
    finding->message = phrase("uses the shared memory of its cluster's block %u, which may %s",
                              o->other_thread, is_early ? "not have started" : "have exited");
    finding->hint =
        phrase("put cluster.sync() %s",
               is_early ? "before the first use of another block's memory"
                        : "after the last use of another block's memory, before any block returns");
}

static void explain(const LaunchInfo *launch, const Occurrence *o, Finding *finding)
{
    switch (hazard_of(o).mistake) {
    case MISTAKE_TOO_MANY_ARRIVALS:
        finding->message = phrase("arrives at an mbarrier whose phase needs no more arrivals");
        finding->hint = phrase(
            "before refilling a stage, wait on the mbarrier at which its readers arrive; and "
            "make the count given to mbarrier.init equal the arrivals in each phase");
        break;
    case MISTAKE_TOO_FEW_EXPECTED:
    case MISTAKE_TOO_MANY_EXPECTED:
        explain_bytes(o, finding);
        break;
    case MISTAKE_MAP_NOT_RELEASED:
    case MISTAKE_MAP_NOT_ACQUIRED:
    case MISTAKE_MAP_STALE:
    case MISTAKE_MAP_UNFENCED:
        explain_map(o, finding);
        break;
    case MISTAKE_EARLY_ACCUMULATOR:
    case MISTAKE_OPERAND_OVERWRITTEN:
    case MISTAKE_NO_PRODUCT_FENCE:
        explain_registers(o, finding);
        break;
    case MISTAKE_PEER_NOT_STARTED:
    case MISTAKE_PEER_HAS_LEFT:
    case MISTAKE_LEFT_IN_FLIGHT:
        explain_life(o, finding);
        break;
    default:
        explain_pair(launch, o, finding);
    }
}

static bool is_on_line_of(const Site *site, const Occurrence *o)
{
    return site && (on_one_line(site, o->site) || (o->other && on_one_line(site, o->other)));
}

/* Whether the change that cures the first cures the second. */
static bool shares_cure(const Occurrence *leader, const Occurrence *o)
{
    Hazard first = hazard_of(leader), second = hazard_of(o);
    bool shares_line = is_on_line_of(o->site, leader) || is_on_line_of(o->other, leader);

    if (first.mistake == MISTAKE_TOO_MANY_ARRIVALS)
        return second.mistake <= MISTAKE_TOO_FEW_EXPECTED ||
               (second.ending == CHANNEL_MBARRIERS && second.kind != ACCESS_LOAD);
    if (first.mistake == MISTAKE_TOO_FEW_EXPECTED && second.ending == CHANNEL_MBARRIERS)
        return true;
    if (first.mistake == MISTAKE_IN_FLIGHT && second.mistake == MISTAKE_LEFT_IN_FLIGHT)
        return shares_line;
    if (first.mistake == MISTAKE_NO_PRODUCT_FENCE)
        return shares_line && second.mistake == first.mistake;
    return first.mistake == second.mistake && first.ending == second.ending &&
           first.kind == second.kind && first.is_hopeless == second.is_hopeless && shares_line;
}

static bool was_cut_short(const LaunchInfo *launch)
{
    for (size_t i = 0; i < launch->fault_count; i++)
        if (fails_launch(launch->faults[i].kind))
            return true;
    return false;
}

/* Threads that were stopped never came to their last waits. */
static bool is_moot(const LaunchInfo *launch, const Occurrence *o)
{
    Mistake mistake = hazard_of(o).mistake;

    return was_cut_short(launch) &&
           (mistake == MISTAKE_LEFT_IN_FLIGHT || mistake == MISTAKE_PEER_HAS_LEFT ||
            mistake == MISTAKE_TOO_MANY_EXPECTED ||
            (mistake == MISTAKE_TOO_FEW_EXPECTED && !o->detail));
}

/* Takes the counts of the later ones that it stands for. */
static void report_group(const LaunchInfo *launch, Occurrence *leader, const Occurrence *end,
                         SameCause *same)
{
    Finding finding = kernel_finding(KIND_ASYNC_RACE, launch, leader->block, leader->thread);
    bool has_other = leader->other && hazard_of(leader).mistake != MISTAKE_PEER_NOT_STARTED;

    explain(launch, leader, &finding);
    finding.locations[0] = site_location("access", leader->site);
    finding.locations[1] = has_other ? site_location("other access", leader->other) : (Location){0};
    finding.locations[2] = allocation_location(&leader->place.object);
    finding.count = leader->count;
    finding.trait = library_trait(launch->kernel, leader->site, hazard_of(leader));
    same_cause_start(same, leader->site, has_other ? leader->other : leader->site);
    for (Occurrence *o = leader + 1; o < end; o++) {
        if (!o->count || !shares_cure(leader, o) ||
            library_trait(launch->kernel, o->site, hazard_of(o)) != finding.trait)
            continue;
        finding.count += o->count;
        o->count = 0;
        same_cause_add(same, o->site);
        same_cause_add(same, o->other ? o->other : o->site);
    }
    same_cause_attach(same, &finding);
    if (is_checked(finding.kind))
        report_finding(&finding);
}

static int gravest_first(const void *a, const void *b)
{
    const Occurrence *first = a, *second = b;

    if (hazard_of(first).mistake != hazard_of(second).mistake)
        return (int)hazard_of(first).mistake - (int)hazard_of(second).mistake;
    if (first->site != second->site)
        return first->site < second->site ? -1 : 1;
    return ((uintptr_t)first->other > (uintptr_t)second->other) -
           ((uintptr_t)first->other < (uintptr_t)second->other);
}

void report_mistakes(const LaunchInfo *launch, Occurrences *found)
{
    SameCause same;

    if (found->count && same_cause_open(&same, found->count)) {
        qsort(found->items, found->count, sizeof(Occurrence), gravest_first);
        FOR_EACH (o, *found)
            o->count = is_moot(launch, o) ? 0 : o->count;
        FOR_EACH (o, *found)
            if (o->count)
                report_group(launch, o, found->items + found->count, &same);
        same_cause_close(&same);
    }
    free(found->items);
    *found = (Occurrences){0};
}
