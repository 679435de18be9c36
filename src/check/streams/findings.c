/* Naming both works of a race, and the wait that is missing. */
#include "check/checkers.h"
#include "check/common/describe.h"
#include "check/streams/streams.h"

static Phrase actor(const WorkRecord *work)
{
    return describe_work(work->kernel, work->origin.call);
}

static void add_places(Party party, bool is_other, Location *places)
{
    const HostStack *at = party.work->origin.at;
    const char *role = is_other ? "other access" : "access";

    if (!party.work->kernel) {
        places[0] = (Location){role, .stack = at};
        return;
    }
    places[0] = (Location){role, party.line, party.ptx_line};
    places[1] = (Location){is_other ? "other launch" : "launch", .stack = at};
}

/* Some thread had waited for the earlier work, but not one that the later's is known to follow. */
static bool is_doubtful(const WorkRecord *later, const WorkRecord *earlier)
{
    return vclock_follows(later->origin.awaited, earlier->origin.moment);
}

static const char *const other_threads_wait =
    "another thread has waited for it, which says nothing to this one: join that thread, or hand "
    "over with a mutex or a condition variable";

static const char *missing_wait(const WorkRecord *later, const WorkRecord *earlier,
                                const Allocation *allocation)
{
    if (is_doubtful(later, earlier))
        return other_threads_wait;
    if (allocation->is_cached)
        return "put them in one stream, or between them call second.wait_stream(first) on their "
               "streams";
    if (!earlier->kernel && !strstr(earlier->origin.call, "Async") &&
        (strstr(earlier->origin.call, "Memcpy") || strstr(earlier->origin.call, "Memset")))
        return "that call can return before the card has finished it, and a non-blocking stream "
               "does "
               "not wait for the default one: call cudaDeviceSynchronize after it, or use its "
               "Async "
               "form in the same stream";
    return "put them in one stream, or record an event after the first and have the second's "
           "stream "
           "wait for it with cudaStreamWaitEvent; in a graph, add a dependency";
}

static void report_after_free(const Clash *clash)
{
    Finding finding = {
        .kind = KIND_USE_AFTER_FREE,
        .message =
            phrase("%s %s byte %s of %s, after its graph has freed it at {free}",
                   actor(clash->later.work).text, clash->later.deed, grouped(clash->offset).text,
                   describe_allocation(clash->allocation, 1).text),
        .hint = phrase("free it after its last use: in a graph, the free must depend on that"),
        .kernel = clash->later.work->kernel,
        .locations = {[2] = {"free", .stack = clash->earlier.work->origin.at},
                      allocation_location(clash->allocation)}};

    add_places(clash->later, false, finding.locations);
    report_finding(&finding);
}

void report_clash(const Clash *clash)
{
    const WorkRecord *later = clash->later.work, *earlier = clash->earlier.work;

    if (clash->kind == CLASH_AFTER_FREE) {
        report_after_free(clash);
        return;
    }
    Finding finding = {
        .kind = KIND_STREAM_RACE,
        .is_warning = clash->kind == CLASH_HARMLESS,
        .unless_host_atomics = is_doubtful(later, earlier),
        .message = phrase(
            "%s %s byte %s of %s, and %s %s it at {other access}, with nothing to order the two%s",
            actor(later).text, clash->later.deed, grouped(clash->offset).text,
            describe_allocation(clash->allocation, 1).text, actor(earlier).text,
            clash->earlier.deed,
            clash->kind == CLASH_HARMLESS ? "; both wrote the same in this run" : ""),
        .hint = phrase("%s", clash->is_early
                                 ? "this launch may start before that kernel has ended: call "
                                   "cudaGridDependencySynchronize() before this line"
                                 : missing_wait(later, earlier, clash->allocation)),
        .trait = clash->is_early ? TRAIT_BEFORE_WAIT : NULL,
        .kernel = later->kernel,
        .locations[4] = allocation_location(clash->allocation)};
    add_places(clash->later, false, &finding.locations[0]);
    add_places(clash->earlier, true, &finding.locations[2]);
    report_finding(&finding);
}

void report_reuse(const Allocation *allocation, Party writer, const FormerUse *former)
{
    Finding finding = {
        .kind = KIND_STREAM_RACE,
        .message = phrase("%s writes %s, which PyTorch may give the memory of a tensor freed at "
                          "{free}, and %s %s that at {other access}, with nothing to order the two",
                          actor(writer.work).text, describe_allocation(allocation, 1).text,
                          actor(former->party.work).text, former->party.deed),
        .hint = phrase(former->outlasts_free
                           ? "call tensor.record_stream(stream) for a tensor that another stream "
                             "uses than the one that allocated it, or keep it until that stream "
                             "has been waited for"
                           : "before a stream uses a tensor that another has allocated, call "
                             "stream.wait_stream(other)"),
        .kernel = writer.work->kernel,
        .locations = {[4] = allocation_location(allocation), {"free", .stack = former->freed_at}}};

    add_places(writer, false, &finding.locations[0]);
    add_places(former->party, true, &finding.locations[2]);
    report_finding(&finding);
}

void report_host_race(const Allocation *allocation, Party party, const EarlyTouch *touch,
                      bool is_doubtful)
{
    Finding finding = {
        .kind = KIND_STREAM_RACE,
        .unless_host_atomics = is_doubtful,
        .message = phrase(
            "the host %s byte %s of %s without waiting for %s, which %s it at {other access}",
            touch->writes ? "writes" : "reads", grouped(touch->offset).text,
            describe_allocation(allocation, 1).text, actor(party.work).text, party.deed),
        .hint = is_doubtful ? phrase("%s", other_threads_wait)
                : host_stack_passes_through(allocation->made_at, "libtorch_cuda.so")
                    ? phrase("a copy with non_blocking=True returns before it is done: call "
                             "torch.cuda.synchronize(), or wait for an event, first")
                    : phrase("%s returns before its work is done: call "
                             "cudaStreamSynchronize, or cudaDeviceSynchronize, first",
                             party.work->kernel ? "a launch" : party.work->origin.call),
        .locations = {{"access", .stack = touch->at}, [3] = allocation_location(allocation)}};

    add_places(party, true, &finding.locations[1]);
    report_finding(&finding);
}

void report_shared_resource(WorkRecord *later, WorkRecord *earlier, const char *what,
                            const char *fix)
{
    Finding finding = {
        .kind = KIND_STREAM_RACE,
        .unless_host_atomics = is_doubtful(later, earlier),
        .message = phrase("%s and %s at {other access} both use %s, with nothing to order the two",
                          actor(later).text, actor(earlier).text, what),
        .hint = phrase("%s", fix)};

    add_places((Party){later}, false, &finding.locations[0]);
    add_places((Party){earlier}, true, &finding.locations[2]);
    report_finding(&finding);
}
