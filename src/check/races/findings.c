/* Naming both accesses of a race, and the wait that is missing. */
#include "check/checkers.h"
#include "check/common/describe.h"
#include "check/races/races.h"

static bool on_one_line(const Site *a, const Site *b)
{
    const SourceLine *first = a->origin->location, *second = b->origin->location;
    return first && second && first->line == second->line && first->file == second->file;
}

static const char *missing_wait(const RaceLaunch *launch, const Occurrence *race)
{
    bool same_block = race->block == race->other_block;
    bool same_warp = same_block && race->thread / WARP_SIZE == race->other_thread / WARP_SIZE;

    if (race->cause & RACE_OF_SCOPE)
        return "an atomic of block scope is not atomic between blocks: drop the _block, or use "
               "device scope";
    if (race->cause & RACE_WITH_COPY)
        return race->cause & RACE_READ_CAME_FIRST
                   ? "put __syncthreads() between the last use of this stage and the copy that "
                     "refills it"
                   : "wait for the copy, with __pipeline_wait_prior or consumer_wait, and then "
                     "__syncthreads() before other threads use it";
    if (race->site == race->other)
        return "give each thread a place of its own, let only one of them write, or use an atomic";
    if (on_one_line(race->site, race->other) && !(race->cause & RACE_WITH_UPDATE))
        return same_block ? "if the threads add to one place, use an atomic such as atomicAdd; if "
                            "they read each other's "
                            "elements, read into a variable, wait (__syncthreads(), or "
                            "__syncwarp() within a warp), and then write"
                          : "if the threads add to one place, use an atomic such as atomicAdd; if "
                            "they read each other's "
                            "elements, write to a second buffer";
    if (same_warp)
        return "put __syncthreads() between them, or __syncwarp() if only one warp shares the "
               "data: a warp's threads do not run in step";
    if (same_block)
        return "put __syncthreads() between them";
    if (launch->roles->fences_grid)
        return "the writer needs __threadfence() after its write and before it signals (and "
               "__syncthreads() first, if "
               "another thread signals for it), and the reader must wait for that signal";
    return "blocks run in no order: split the work into two launches, use a second buffer, or hand "
           "over with "
           "__threadfence() and an atomic flag";
}

/* CUB's look-back has no fence. Working in place, a tile overwrites what earlier ones have read
 * only after it has seen totals that depend on those reads. */
static bool is_harmless(const RaceLaunch *launch, const Occurrence *race)
{
    if (race->cause & RACE_WITH_UPDATE && !(race->cause & RACE_SITE_WRITES))
        return launch->peeks[launch->roles->of[race->site->index].number];
    return race->cause & RACE_READ_CAME_FIRST && race->block != race->other_block &&
           launch->roles->signals && is_in_algorithm_library(race->site) &&
           is_in_algorithm_library(race->other);
}

void report_race(void *state, const Occurrence *race)
{
    const RaceLaunch *launch = state;
    bool shared = race->place.space == SPACE_SHARED, writes = race->cause & RACE_SITE_WRITES;
    FindingKind kind = shared ? KIND_SHARED_RACE : KIND_GLOBAL_RACE;

    if (!is_checked(kind) || is_harmless(launch, race))
        return;
    Finding finding = kernel_finding(kind, launch->info, race->block, race->thread);
    Phrase other = phrase(
        "thread %s", describe_position(position_in(launch->info->block, race->other_thread)).text);
    if (race->block != race->other_block)
        other = phrase("%s of block %s", other.text,
                       describe_position(position_in(launch->info->grid, race->other_block)).text);
    finding.count = race->count;
    finding.message =
        phrase("%s %s, and %s %s it at {other access}, with nothing to order the two",
               writes ? "writes" : "reads", describe_place(&race->place).text, other.text,
               launch->roles->of[race->other->index].is_async ? "copies to" : "writes");
    finding.hint = phrase("%s", missing_wait(launch, race));
    finding.locations[0] = site_location("access", race->site);
    finding.locations[1] = site_location("other access", race->other);
    finding.locations[2] = allocation_location(&race->place.object);
    report_finding(&finding);
}
