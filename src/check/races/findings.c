/* One finding for the races that one change would cure, and the words for that change. */
#include "check/checkers.h"
#include "check/common/describe.h"
#include "check/common/offloading.h"
#include "check/common/same_cause.h"
#include "check/common/shadow.h"
#include "check/races/races.h"

#include <stdlib.h>
#include <string.h>

typedef struct Member {
    Race race;
    bool is_warning;
    const char *trait;     /* if the place is one that a built-in suppression knows */
    struct Member *leader; /* itself, if it is the first of its group */
    uint32_t from, to;     /* a barrier after the one site and by the other cures the whole group */
} Member;

static Role role_at(const RaceLaunch *launch, const Site *site)
{
    return launch->roles->of[site->index];
}

static bool lacks_init_fence(const Race *race)
{
    return race->key.cause == CAUSE_WEAK_ARRIVAL &&
           (race->key.site->origin->op == OP_mbarrier_init ||
            race->key.other->origin->op == OP_mbarrier_init);
}

static FindingKind kind_of(const Race *race)
{
    if (lacks_init_fence(race))
        return KIND_ASYNC_RACE;
    return race->key.cause == CAUSE_STALE_CACHE ? KIND_ALIASING
           : race->key.space == SPACE_SHARED    ? KIND_SHARED_RACE
                                                : KIND_GLOBAL_RACE;
}

static bool is_cooperative_groups(const Site *site)
{
    const char *file = site->origin->location ? site->origin->location->file : "";

    return strstr(file, "/cooperative_groups") && !ends_with(file, "async.h");
}

/* Tiles of several warps keep it in reserved memory, or before sm_80 in a block_tile_memory. */
static bool is_in_tile_scratch(const Race *race)
{
    const char *name = race->key.space == SPACE_SHARED ? race->place.object.name : NULL;

    return name &&
           (strcmp(name, RESERVED_SHARED_NAME) == 0 ||
            (is_cooperative_groups(race->key.site) && is_cooperative_groups(race->key.other)));
}

static const char *trait_of(const RaceLaunch *launch, const Race *race)
{
    const RaceKey *key = &race->key;

    if (is_in_tile_scratch(race))
        return TRAIT_TILE_SCRATCH;
    if (launch->info->kernel->function->is_tritons && key->space == SPACE_SHARED &&
        key->site == key->other && key->site->origin->op == OP_st)
        return TRAIT_TRITONS_COPIES;
    return are_in_offloading_runtime(launch->info->kernel, key->site, key->other)
               ? TRAIT_OFFLOADING_RUNTIME
               : NULL;
}

/* False if it is no mistake: a compare-and-swap checks what the load gave. */
static bool judge(const RaceLaunch *launch, Member *member)
{
    RaceKey *key = &member->race.key;
    Role role = role_at(launch, key->site);
    unsigned sequels = launch->sequels[role.number];

    if (key->excuse == EXCUSE_GUARD && role.feeds_swap && sequels & SEQUEL_SWAP)
        return false;
    if (key->excuse == EXCUSE_GUARD && !(role.only_guards && sequels & SEQUEL_ATOMIC))
        key->excuse = key->cause == CAUSE_NO_ACQUIRE ? EXCUSE_UNCACHED : EXCUSE_NONE;
    member->is_warning = key->excuse != EXCUSE_NONE;
    member->trait = trait_of(launch, &member->race);
    member->from = MIN(key->site->index, key->other->index);
    member->to = MAX(key->site->index, key->other->index);
    return is_checked(kind_of(&member->race));
}

#define ORDER_BY(a, b)                                                                             \
    if ((a) != (b))                                                                                \
    return (a) < (b) ? -1 : 1

/* The gravest first, since a group is told through its first. */
static int compare_members(const void *a, const void *b)
{
    const Member *first = a, *second = b;

    ORDER_BY(first->is_warning, second->is_warning);
    ORDER_BY(second->race.key.reach, first->race.key.reach);
    ORDER_BY(second->race.key.cause, first->race.key.cause);
    ORDER_BY(first->race.writes, second->race.writes);
    ORDER_BY(first->race.key.site, second->race.key.site);
    ORDER_BY(first->race.key.other, second->race.key.other);
    ORDER_BY(first->race.key.space, second->race.key.space);
    return first->race.key.excuse - second->race.key.excuse;
}

static bool on_same_lines(const RaceKey *a, const RaceKey *b)
{
    return (on_one_line(a->site, b->site) && on_one_line(a->other, b->other)) ||
           (on_one_line(a->site, b->other) && on_one_line(a->other, b->site));
}

static bool on_same_object(const Race *a, const Race *b)
{
    return a->key.space == b->key.space && a->place.object.serial == b->place.object.serial &&
           a->place.object.name == b->place.object.name;
}

static bool are_alike(const Member *a, const Member *b)
{
    return kind_of(&a->race) == kind_of(&b->race) && a->trait == b->trait;
}

static bool shares_cure(const RaceLaunch *launch, const Member *leader, const Member *member)
{
    const RaceKey *key = &leader->race.key, *other = &member->race.key;

    if (!are_alike(leader, member))
        return false;
    /* Once the scope of a lock or flag is right, what it guards is ordered. */
    if (key->cause == CAUSE_NARROW_ATOMIC && launch->roles->signals && other->reach == REACH_GRID)
        return true;
    if (key->cause != other->cause ||
        (key->reach != other->reach && key->cause != CAUSE_WEAK_ARRIVAL))
        return false;
    if (key->cause == CAUSE_NO_ACQUIRE || key->cause == CAUSE_WEAK_ARRIVAL ||
        (key->reach == REACH_GRID && launch->roles->signals))
        return true;
    if (key->reach == REACH_BLOCK && !on_one_line(key->site, key->other) &&
        !on_one_line(other->site, other->other))
        return MAX(leader->from, member->from) < MIN(leader->to, member->to);
    return on_same_object(&leader->race, &member->race);
}

static void find_leader(const RaceLaunch *launch, Member *members, Member *member)
{
    for (Member *other = members; other < member && !member->leader; other++)
        if (are_alike(other, member) && on_same_lines(&other->race.key, &member->race.key))
            member->leader = other->leader;
    for (Member *other = members; other < member && !member->leader; other++) {
        if (other->leader != other || !shares_cure(launch, other, member))
            continue;
        member->leader = other;
        other->from = MAX(other->from, member->from);
        other->to = MIN(other->to, member->to);
    }
    member->leader = member->leader ? member->leader : member;
}

static const Site *find_fence(const RaceLaunch *launch, Reach scope)
{
    const Kernel *kernel = launch->info->kernel;

    for (const Site *site = kernel->sites; site < kernel->sites + kernel->site_count; site++) {
        Role role = role_at(launch, site);
        if ((role.releases || role.acquires) && !role.on_mbarrier && role.scope == scope)
            return site;
    }
    return NULL;
}

static const char *missing_fence(const RaceLaunch *launch, const Race *race, Location *fence)
{
    const Site *narrow = race->key.reach == REACH_GRID ? find_fence(launch, REACH_BLOCK) : NULL;

    if (narrow) {
        *fence = site_location("fence", narrow);
        return "the fence at {fence} orders only its own block: use __threadfence(), or device "
               "scope";
    }
    if (race->key.cause == CAUSE_NO_ACQUIRE)
        return "put __threadfence() after the read that sees the signal, or make that read an "
               "acquire";
    if (!find_fence(launch, REACH_GRID))
        return "put __threadfence() after the writes and before the signal or unlock, and another "
               "after the wait or lock";
    return "each writer needs __threadfence() after its write and before the signal (with "
           "__syncthreads() first, if one thread signals for the rest), and the reader must wait "
           "for that signal";
}

static const char *missing_wait(const Race *race)
{
    const RaceKey *key = &race->key;
    bool with_atomic = insn_category(key->site->origin) == CATEGORY_ATOMIC ||
                       insn_category(key->other->origin) == CATEGORY_ATOMIC;

    if (key->site == key->other)
        return "give each thread a place of its own, let only one of them write, or use an atomic";
    if (on_one_line(key->site, key->other) && !with_atomic)
        return key->reach == REACH_GRID
                   ? "if the threads add to one place, use an atomic such as atomicAdd; if they "
                     "read each other's elements, write to a second buffer"
                   : "if the threads add to one place, use an atomic such as atomicAdd; if they "
                     "read each other's elements, read into a variable, wait (__syncthreads(), or "
                     "__syncwarp() within a warp), and then write";
    if (key->reach == REACH_WARP)
        return "put __syncthreads() between them, or __syncwarp() if only one warp shares the "
               "data: a warp's threads do not run in step, and a shuffle or vote orders no memory";
    if (key->reach == REACH_BLOCK)
        return "put __syncthreads() between them";
    return "blocks run in no order: split the work into two launches, use a second buffer, or hand "
           "over with __threadfence() and an atomic flag";
}

static bool is_in_one_cluster(const RaceLaunch *launch, const Race *race)
{
    return cluster_of(launch->info, key_block(race->thread)) ==
           cluster_of(launch->info, key_block(race->other_thread));
}

static const char *cure_for(const RaceLaunch *launch, const Race *race, Location *fence)
{
    const RaceKey *key = &race->key;

    if (is_offloaded_kernel(launch->info->kernel))
        return "make the variable private, name it in a reduction clause, or update it under an "
               "`atomic` directive; iterations that depend on each other cannot share a loop";
    if (key->space == SPACE_GLOBAL && launch->info->kernel->function->is_tritons)
        return key->reach == REACH_GRID
                   ? "programs run in no order: give each its own elements, combine with an atomic "
                     "such as tl.atomic_add, or split the work into two launches"
                   : "a program's elements are shared among its threads: put tl.debug_barrier() "
                     "between the two, or give each element an address of its own";
    if (key->cause == CAUSE_STALE_CACHE)
        return "read it with a plain load: drop the __ldg() or texture, or the `__restrict__` of a "
               "pointer that overlaps another";
    if (key->cause == CAUSE_NARROW_ATOMIC)
        return "an atomic of block scope is not atomic between blocks, nor one of cluster scope "
               "between clusters: drop the _block, or use "
               "device scope";
    if (lacks_init_fence(race))
        return "put fence.mbarrier_init.release.cluster after mbarrier.init and before the relaxed "
               "arrival at the cluster's barrier";
    if (key->cause == CAUSE_WEAK_ARRIVAL)
        return "the arrival between them is relaxed, or has only its block's scope: make it "
               ".release.cluster, or use cluster.sync()";
    if (key->reach == REACH_GRID && is_in_one_cluster(launch, race) &&
        key->cause == CAUSE_NO_ORDER && key->site != key->other)
        return "put cluster.sync() between them: __syncthreads() orders only its own block";
    if (key->cause == CAUSE_COPY_IN_FLIGHT ||
        insn_category(key->other->origin) == CATEGORY_ASYNC_COPY)
        return race->read_came_first
                   ? "put __syncthreads() between the last use of this stage and the copy that "
                     "refills it"
                   : "wait for the copy, with __pipeline_wait_prior or consumer_wait, and then "
                     "__syncthreads() before other threads use it";
    if (key->excuse == EXCUSE_GUARD)
        return "read it through a volatile pointer, or with cuda::atomic_ref";
    if (key->excuse == EXCUSE_UNCHANGED)
        return "store only when the value changes, or order the two";
    bool is_handed_over =
        key->reach == REACH_GRID && (launch->roles->signals || launch->roles->releases);
    return key->cause == CAUSE_NO_ACQUIRE || is_handed_over ? missing_fence(launch, race, fence)
                                                            : missing_wait(race);
}

static const char *verdict_on(const RaceKey *key)
{
    if (key->cause == CAUSE_NO_ACQUIRE)
        return key->excuse ? "and signals, but this thread has not acquired that signal"
                           : "and signals, but this thread has not acquired that signal, and its "
                             "block's cache may hold the line from before";
    if (key->cause == CAUSE_WEAK_ARRIVAL)
        return "but the arrival that comes between does not release that write";
    if (key->excuse == EXCUSE_UNCHANGED)
        return "with nothing to order the two; the value did not change in this run";
    if (key->excuse == EXCUSE_GUARD)
        return "with nothing to order the two; the value only guards an atomic";
    return "with nothing to order the two";
}

static Phrase describe_race(const RaceLaunch *launch, const Race *race)
{
    const LaunchInfo *info = launch->info;
    Phrase other =
        phrase("thread %s",
               describe_position(position_in(info->block, key_thread(race->other_thread))).text);

    if (race->key.reach == REACH_GRID)
        other =
            phrase("%s of block %s", other.text,
                   describe_position(position_in(info->grid, key_block(race->other_thread))).text);
    if (race->key.cause == CAUSE_STALE_CACHE)
        return phrase(
            "reads %s through the read-only cache, which need not see that %s has written "
            "it at {other access}",
            describe_place(&race->place).text, other.text);
    if (race->key.cause == CAUSE_NO_ACQUIRE && race->read_came_first)
        return phrase("reads %s and signals, but %s writes it at {other access} without having "
                      "acquired that signal",
                      describe_place(&race->place).text, other.text);
    return phrase("%s %s, and %s %s it at {other access}%s %s", race->writes ? "writes" : "reads",
                  describe_place(&race->place).text, other.text,
                  role_at(launch, race->key.other).is_async ? "copies to" : "writes",
                  race->key.cause == CAUSE_NO_ACQUIRE ? "" : ",", verdict_on(&race->key));
}

static void report_group(const RaceLaunch *launch, const Member *leader, const Member *end,
                         SameCause *same)
{
    const Race *race = &leader->race;
    Finding finding = kernel_finding(kind_of(race), launch->info, key_block(race->thread),
                                     key_thread(race->thread));

    finding.trait = TRAIT_WRITE_AFTER_READ;
    same_cause_start(same, race->key.site, race->key.other);
    for (const Member *member = leader; member < end; member++) {
        if (member->leader != leader)
            continue;
        finding.count += member->race.count;
        finding.trait = member->race.write_came_first ? NULL : finding.trait;
        same_cause_add(same, member->race.key.site);
        same_cause_add(same, member->race.key.other);
    }
    finding.trait = leader->trait ? leader->trait : finding.trait;
    finding.is_warning = leader->is_warning;
    finding.message = describe_race(launch, race);
    finding.hint = phrase("%s", cure_for(launch, race, &finding.locations[3]));
    finding.locations[0] = site_location("access", race->key.site);
    finding.locations[1] = site_location("other access", race->key.other);
    finding.locations[2] = allocation_location(&race->place.object);
    same_cause_attach(same, &finding);
    report_finding(&finding);
}

static void report_groups(RaceLaunch *launch, Member *members, SameCause *same)
{
    Member *end = members;
    size_t cursor = 0;

    for (const Race *race; (race = map_next(&launch->races.by_key, &cursor));) {
        *end = (Member){*race};
        end += judge(launch, end);
    }
    qsort(members, end - members, sizeof *members, compare_members);
    for (Member *member = members; member < end; member++)
        find_leader(launch, members, member);
    for (const Member *member = members; member < end; member++)
        if (member->leader == member)
            report_group(launch, member, end, same);
}

static void report_stray(const RaceLaunch *launch)
{
    const Stray *stray = &launch->stray;
    Finding finding = kernel_finding(KIND_GLOBAL_RACE, launch->info, key_block(stray->thread),
                                     key_thread(stray->thread));

    finding.is_warning = true;
    finding.message =
        phrase("writes a buffer that the kernel seemed only to read, so Heddle cannot "
               "tell whether those reads race with it");
    finding.hint = phrase("pass the kernel a pointer into the buffer that it writes");
    finding.locations[0] = site_location("access", stray->site);
    report_finding(&finding);
}

void report_races(RaceLaunch *launch)
{
    size_t count = launch->races.by_key.count;

    if (launch->stray.site && is_checked(KIND_GLOBAL_RACE))
        report_stray(launch);
    if (!count)
        return;
    Member *members = calloc(count, sizeof *members);
    SameCause same;
    if (!members) {
        checkers_lack_memory();
    } else if (same_cause_open(&same, count)) {
        report_groups(launch, members, &same);
        same_cause_close(&same);
    }
    free(members);
    arena_release(&launch->races.arena);
}

void report_overlap(const Origin *origin, const char *written, const char *other, Extent first)
{
    if (is_checked(KIND_ALIASING))
        report_finding(&(Finding){
            .kind = KIND_ALIASING,
            .message = phrase("%s writes %s, which overlaps %s at byte %s of %s", origin->call,
                              written, other, grouped(first.offset).text,
                              describe_allocation(first.allocation, 1).text),
            .hint = phrase("give each output memory of its own: a batch's stride counts elements, "
                           "and must step over a whole matrix"),
            .locations = {origin_location("call", origin), allocation_location(first.allocation)}});
}
