#include "profile/tally.h"

#include "base/clock.h"
#include "base/ratio.h"
#include "device/explain.h"
#include "device/timing.h"
#include "findings/failure.h"
#include "findings/finding.h"
#include "findings/json_values.h"
#include "findings/totals.h"
#include "profile/observers.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST_REPLAYS = 1 << 14 };
/* Totals are reported now and then, in case the program crashes, and when it ends. */
enum { SHORTEST_PAUSE_NS = 200 * NS_PER_MS, PAUSE_FOR_EACH_NS = 50 };

Arena tallies_arena;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static VECTOR(KernelTally *) tallies;
static Map tallies_by_name;
static struct {
    uint64_t count, to_device, to_host, on_device, routines;
    double seconds;
    bool unreported;
} copies;
static double lap_seconds;
static const Card *profiled_card;
static pid_t owner; /* a child of fork() has its parent's totals, and must not report them */
static uint64_t next_report_ns;
static bool exiting;

void tallies_lock(void)
{
    pthread_mutex_lock(&lock);
    owner = owner ? owner : getpid();
}

void tallies_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

static const char *kept(const char *text)
{
    return text ? arena_string(&tallies_arena, text, strlen(text)) : NULL;
}

KernelTally *tally_of_kernel(const Kernel *kernel)
{
    const char *symbol = kernel->function->symbol->name;
    const SharedObject *objects = kernel->shared;
    size_t count = kernel->shared_count;
    Slice key = slice_of(arena_format(&tallies_arena, "%s %u %u", symbol, kernel->site_count,
                                      kernel->static_shared_bytes));
    bool is_new;
    KernelTally *tally = map_require(&tallies_arena, &tallies_by_name, key, sizeof *tally, &is_new);

    if (!is_new)
        return tally;
    tally->symbol = kept(symbol);
    tally->number = (unsigned)tallies.count;
    tally->element_bytes = NEW_ARRAY(&tallies_arena, uint32_t, count + 1);
    for (size_t i = 0; i < count; i++)
        PUSH(&tallies_arena, tally->objects,
             {kept(objects[i].name), objects[i].offset, objects[i].size});
    PUSH(&tallies_arena, tallies, tally);
    return tally;
}

static char *frames_text(const SourceLine *line)
{
    json_t *frames = json_array();

    for (; line; line = line->inlined_at)
        json_array_append_new(
            frames, json_pack("{so si}", "file", json_text(line->file), "line", line->line));
    char *text = json_dumps(frames, JSON_COMPACT);
    json_decref(frames);
    return text;
}

LineTally *tally_of_line(KernelTally *tally, const PtxInsn *in)
{
    char *frames = frames_text(in->location);
    Phrase ptx_line = phrase("%d", in->line);
    const char *place = in->location && frames ? frames : ptx_line.text;
    bool is_new;
    LineTally *line =
        map_require(&tallies_arena, &tally->lines_by_place, slice_of(place), sizeof *line, &is_new);

    if (is_new) {
        line->frames = kept(frames ? frames : "[]");
        line->ptx_line = in->location ? 0 : in->line;
        PUSH(&tallies_arena, tally->lines, line);
    }
    free(frames);
    return line;
}

void tally_add_replay(KernelTally *tally, const Pattern *pattern, uint32_t element_bytes)
{
    Map *replays = &tally->replays;
    Pattern key;
    bool is_new = false;

    memset(&key, 0, sizeof key); /* every byte counts */
    key.active = pattern->active;
    key.bytes = pattern->bytes;
    key.is_load = pattern->is_load;
    FOR_ACTIVE (lane, pattern->active)
        key.offsets[lane] = pattern->offsets[lane];
    pthread_mutex_lock(&lock);
    KeptReplay *known =
        replays->count < MOST_REPLAYS
            ? map_obtain(&tallies_arena, replays, KEY_OF(key), sizeof *known, &is_new)
            : map_get(replays, KEY_OF(key));
    uint32_t *element = &tally->element_bytes[tally_object_of(tally, pattern)];
    if (is_new) {
        known->replay.pattern = key;
        *(tally->first_replay ? &tally->last_replay->next : &tally->first_replay) = known;
        tally->last_replay = known;
    }
    if (known)
        known->replay.count++;
    *element = *element ? MIN(*element, element_bytes) : element_bytes;
    json_decref(tally->layouts);
    tally->layouts = NULL;
    pthread_mutex_unlock(&lock);
}

static void report_kernel(KernelTally *tally)
{
    if (tally->unreported)
        report_total("kernels", tally->number, tally_value(tally));
    tally->unreported = false;
}

static void report_all(void)
{
    uint64_t start = clock_ns();

    FOR_EACH (tally, tallies)
        report_kernel(*tally);
    if (copies.unreported)
        report_total("copies", 0,
                     json_pack("{sI sI sI sI sf sI}", "count", (json_int_t)copies.count,
                               "bytes_to_device", (json_int_t)copies.to_device, "bytes_to_host",
                               (json_int_t)copies.to_host, "bytes_on_device",
                               (json_int_t)copies.on_device, "seconds_estimated", copies.seconds,
                               "routines", (json_int_t)copies.routines));
    copies.unreported = false;
    next_report_ns = clock_ns() + MAX(SHORTEST_PAUSE_NS, PAUSE_FOR_EACH_NS * (clock_ns() - start));
}

static void report_if_due(void)
{
    if (exiting || clock_ns() >= next_report_ns)
        report_all();
}

__attribute__((destructor)) static void report_at_exit(void)
{
    if (owner != getpid())
        return;
    pthread_mutex_lock(&lock);
    exiting = true;
    report_all();
    pthread_mutex_unlock(&lock);
}

/* Half precision is charged at a quarter of single, which no card's vector units beat. */
static Roofline roofline_of(const Card *card, const Counts *counts, uint64_t footprint_bytes)
{
    double halves = (double)counts->flops[MIX_HALF], singles = (double)counts->flops[MIX_FLOAT];
    double doubles = (double)counts->flops[MIX_DOUBLE], wavefronts = 0;
    double single_seconds = ratio(MAX(singles, halves / 4), card_flop_rate(card, false));

    for (int kind = 0; kind < ACCESS_KINDS; kind++)
        wavefronts += (double)counts->traffic[CHANNEL_SHARED][kind].cost;
    Roofline bound = {(double)footprint_bytes, halves + singles + doubles,
                      ratio((double)footprint_bytes, card_memory_rate(card)),
                      MAX(single_seconds, ratio(doubles, card_flop_rate(card, true))),
                      ratio(wavefronts, card_cycle_rate(card))};
    bound.seconds = MAX(bound.memory_seconds, MAX(bound.compute_seconds, bound.shared_seconds));
    return bound;
}

static void list_launch(const KernelTally *tally, const LaunchInfo *launch, const Counts *counts,
                        const Roofline *bound, const Estimate *estimate)
{
    json_t *entry =
        launch_entry(tally->symbol, launch->grid, launch->block, launch->dynamic_shared_bytes);

    if (!entry)
        return;
    counts_describe(counts, true, entry);
    json_object_set_new(
        entry, "occupancy",
        occupancy_summary(&(Residency){launch->card, tally->needs, (uint32_t)volume(launch->block),
                                       launch->dynamic_shared_bytes}));
    json_object_set_new(entry, "roofline_bound", roofline_value(bound));
    json_object_set_new(entry, "time_estimate", estimate_value(estimate, launch->card));
    report_record("launches", entry);
}

void tally_add_launch(const Recording *recording, const Counts *counts, uint64_t footprint_bytes)
{
    const LaunchInfo *launch = recording->info;
    KernelTally *tally = recording->plan->tally;
    Roofline bound = roofline_of(launch->card, counts, footprint_bytes);
    double *site_seconds = malloc(launch->kernel->site_count * sizeof *site_seconds);
    Estimate estimate;

    if (!site_seconds || !estimate_launch(recording, &estimate, site_seconds)) {
        free(site_seconds);
        report_failure("out of memory for the profile");
        return;
    }
    pthread_mutex_lock(&lock);
    for (uint32_t site = 0; site < launch->kernel->site_count; site++)
        recording->plan->sites[site].line->seconds += site_seconds[site];
    free(site_seconds);
    add_doubles(&tally->estimate, &estimate, sizeof estimate);
    lap_seconds += estimate.seconds + LAUNCH_GAP_SECONDS;
    list_launch(tally, launch, counts, &bound, &estimate);
    tally->card = launch->card;
    tally->unreported = true;
    counts_add(&tally->counts, counts);
    add_doubles(&tally->roofline, &bound, sizeof bound);
    if (estimate.seconds >= tally->heaviest.seconds)
        tally->heaviest = (__typeof__(tally->heaviest)){
            launch->grid, launch->block, launch->dynamic_shared_bytes, estimate.seconds};
    if (++tally->launches == 1)
        report_kernel(tally);
    report_if_due();
    pthread_mutex_unlock(&lock);
}

static bool is_on_device(const Allocation *allocation)
{
    return allocation && !lives_on_host(allocation);
}

void tally_add_copy(const Allocation *to, const Allocation *from, uint64_t size)
{
    bool stays = is_on_device(to) && is_on_device(from);
    CopyRoute route = stays ? COPY_ON_CARD : to && from ? COPY_PINNED : COPY_PAGEABLE;

    if (!is_on_device(to) && !is_on_device(from))
        return;
    tallies_lock();
    copies.count++;
    copies.unreported = true;
    *(stays ? &copies.on_device : is_on_device(to) ? &copies.to_device : &copies.to_host) += size;
    copies.seconds += copy_seconds(profiled_card, route, size);
    lap_seconds += copy_seconds(profiled_card, route == COPY_PINNED ? COPY_STAGED : route, size);
    report_if_due();
    tallies_unlock();
}

void tally_add_routine(const Origin *origin)
{
    tallies_lock();
    copies.routines++;
    copies.unreported = true;
    report_if_due();
    tallies_unlock();
}

void profile_choose_card(const Card *card)
{
    profiled_card = card;
}

double profile_take_lap(void)
{
    pthread_mutex_lock(&lock);
    double seconds = lap_seconds + HOST_WAIT_SECONDS;
    lap_seconds = 0;
    pthread_mutex_unlock(&lock);
    return seconds;
}
