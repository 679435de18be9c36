/* Goes back through the launches and copies for the last to write some bytes. A launch is run again
 * twice: quickly, to see which clusters write them, and then with those clusters' trails kept. */
#include "debug/why/origin.h"

#include "base/bits.h"

/* What one cluster did to the target. The masks have a bit for each of its bytes. */
typedef struct {
    uint64_t block;
    Writer last;
    uint64_t stores, written, still_wanted;
    Readings readings;
} Contribution;

typedef struct {
    Allocation *allocation;
    uint64_t offset, address, size;
    const _Atomic bool *is_cancelled;
    ValueOrigin *origin;
    uint64_t wanted; /* the bytes whose stores are still to be found */
    bool is_full, lacks_memory, had_later_inputs;

    /* Of the launch that is being run again. */
    const Run *unfinished;            /* its own run, if that is still under way */
    NumberSet writers, read, written; /* the last two are of allocations' serials */
    VECTOR(const Allocation *) inputs;
    bool needs_others; /* its clusters may use each other's results */
    uint64_t awaited;  /* clusters */
    VECTOR(Contribution) contributions;
    uint8_t present[WIDEST_TARGET];
} Search;

#define APPEND(search, vector, item)                                                               \
    (MAKE_ROOM(vector) ? (void)((vector).items[(vector).count++] = (item))                         \
                       : (void)((search)->lacks_memory = true))

bool fail_too_many_trails(Error *error)
{
    return fail(error,
                "the block computes too much for its values to be followed in %d MB; try a "
                "smaller input",
                MOST_TRAIL_MEGABYTES);
}

static int compare_readings(const void *a, const void *b)
{
    const Reading *first = a, *second = b;
    uint64_t keys[2][4] = {{first->has_chosen, first->kind, first->site, first->address},
                           {second->has_chosen, second->kind, second->site, second->address}};

    for (size_t i = 0; i < COUNT_OF(keys[0]); i++)
        if (keys[0][i] != keys[1][i])
            return keys[0][i] < keys[1][i] ? -1 : 1;
    return 0;
}

void merge_readings(Readings *readings)
{
    Reading *last = readings->items;

    if (!readings->count)
        return;
    qsort(readings->items, readings->count, sizeof *last, compare_readings);
    FOR_EACH (each, *readings) {
        if (each->has_chosen == last->has_chosen && each->kind == last->kind &&
            each->site == last->site && each->address <= last->address + last->size)
            last->size = MAX(last->size, each->address + each->size - last->address);
        else
            *++last = *each;
    }
    readings->count = last + 1 - readings->items;
}

static uint64_t bytes_in_target(const Search *search, uint64_t address, uint64_t size)
{
    uint64_t low = MAX(address, search->address),
             high = MIN(address + size, search->address + search->size);

    return low < high ? low_bits(high - low) << (low - search->address) : 0;
}

/* Of the store, the part that lies in the target. */
static Trail stored_trail(const Search *search, TrailGraph *graph, const GlobalStore *store)
{
    uint64_t skipped = MAX(store->address, search->address) - store->address;

    return trail_slice(graph, store->trail, skipped,
                       __builtin_popcountll(bytes_in_target(search, store->address, store->size)));
}

/* A store that was made from the target's own earlier value leaves the stores before it wanted. */
static Contribution contribution_of(Search *search, Slot *slot)
{
    ClusterTrails *cluster = slot->tracer->cluster;
    Contribution part = {.still_wanted = low_bits(search->size)};
    VECTOR(Trail) trails = {0};

    FOR_EACH (store, cluster->stores)
        if (bytes_in_target(search, store->address, store->size))
            APPEND(search, trails, stored_trail(search, &cluster->graph, store));
    bool *rereads =
        trails.count ? trails_leading_to(&cluster->graph, search->address, search->size) : NULL;
    search->lacks_memory |= trails.count && !rereads;
    size_t next = search->lacks_memory ? 0 : trails.count;
    for (size_t i = cluster->stores.count; next && i-- > 0;) {
        const GlobalStore *store = &cluster->stores.items[i];
        uint64_t bytes = bytes_in_target(search, store->address, store->size);
        if (!bytes)
            continue;
        if (!(bytes & part.still_wanted))
            trails.items[next - 1] = 0;
        else if (!part.stores++)
            part.last = store->writer;
        part.written |= bytes;
        part.still_wanted &= rereads[trails.items[--next]] ? UINT64_MAX : ~bytes;
    }
    if (part.stores && !trails_follow(&cluster->graph, trails.items, trails.count, &part.readings))
        search->lacks_memory = true;
    merge_readings(&part.readings);
    part.block = block_of_rank(slot, part.last.rank);
    search->is_full |= cluster->graph.is_full;
    free(rereads);
    free(trails.items);
    return part;
}

/* They come from the last to the first. */
static void take_contribution(Search *search, Work *work, Contribution part)
{
    ValueOrigin *origin = search->origin;

    if (part.written & search->wanted) {
        if (!origin->work)
            *origin = (ValueOrigin){work, part.block, part.last.thread, part.last.site};
        origin->stores += part.stores;
        search->wanted &= part.still_wanted;
        origin->keeps_earlier = search->wanted & part.written;
        FOR_EACH (reading, part.readings)
            APPEND(search, origin->readings, *reading);
    }
    free(part.readings.items);
}

static void survey_access(Slot *slot, const Access *access)
{
    Search *search = slot->run->owner;
    const Allocation *allocation = access->allocation;
    uint64_t cluster = cluster_of(&slot->run->work->launch, slot->index);

    if (access->kind != ACCESS_STORE && !numbers_have(&search->read, allocation->serial)) {
        search->lacks_memory |= !numbers_add(&search->read, allocation->serial);
        APPEND(search, search->inputs, allocation);
    }
    if (access->kind == ACCESS_LOAD)
        return;
    numbers_add(&search->written, allocation->serial);
    if (allocation != search->allocation ||
        (search->unfinished && !numbers_have(&search->unfinished->ended, cluster)))
        return;
    FOR_ACTIVE (l, access->active)
        if (bytes_in_target(search, allocation->address + access->base + lane_offset(access, l),
                            access->bytes))
            search->lacks_memory |= !numbers_add(&search->writers, cluster);
}

/* Each run ends once the clusters that it awaits have. */

static bool had_started(Run *run, uint64_t cluster)
{
    const Search *search = run->owner;

    return !search->unfinished || numbers_have(&search->unfinished->started, cluster);
}

static bool is_writer(Run *run, uint64_t cluster)
{
    return numbers_have(&((Search *)run->owner)->writers, cluster);
}

static bool is_never_steered(Run *run, uint64_t cluster)
{
    return false;
}

static bool is_needed(Run *run, uint64_t cluster)
{
    return ((Search *)run->owner)->needs_others ? had_started(run, cluster)
                                                : is_writer(run, cluster);
}

static void end_surveyed_block(Slot *slot)
{
    Search *search = slot->run->owner;

    if (search->unfinished && !slot->tracer->rank &&
        numbers_have(&search->unfinished->ended, cluster_of(&slot->run->work->launch, slot->index)))
        slot->run->is_abandoned = !--search->awaited;
}

static void end_traced_block(Slot *slot)
{
    Search *search = slot->run->owner;

    if (slot->tracer->rank || !slot->is_steered)
        return;
    APPEND(search, search->contributions, contribution_of(search, slot));
    slot->run->is_abandoned |= !--search->awaited;
}

static bool survey(Work *rerun, void *argument)
{
    static const RunHooks hooks = {had_started, is_never_steered, survey_access,
                                   end_surveyed_block};
    Search *search = argument;
    Run run = {&hooks, search};

    search->awaited = search->unfinished ? search->unfinished->ended.count : 0;
    bool has_run = rerun_steered(&run, rerun, &rerun->launch, NULL, search->is_cancelled);
    search->had_later_inputs |= run.has_missed_memory;
    search->origin->differs =
        !search->unfinished &&
        memcmp(search->present, search->allocation->data + search->offset, search->size) != 0;
    return has_run;
}

static bool trace_writers(Work *rerun, void *argument)
{
    static const RunHooks hooks = {is_needed, is_writer, .block_ends = end_traced_block};
    Search *search = argument;

    search->awaited = search->writers.count;
    search->needs_others = rerun->launch.kernel->communicates;
    FOR_EACH (input, search->inputs)
        search->needs_others |= numbers_have(&search->written, (*input)->serial);
    return rerun_steered(
        &(Run){&hooks, search, .low = search->address, .high = search->address + search->size},
        rerun, &rerun->launch, NULL, search->is_cancelled);
}

static void forget_launch(Search *search)
{
    NumberSet *sets[] = {&search->writers, &search->read, &search->written};

    for (size_t i = 0; i < COUNT_OF(sets); i++) {
        arena_release(&sets[i]->arena);
        *sets[i] = (NumberSet){0};
    }
    search->inputs.count = 0;
}

static bool search_ended_clusters(Search *search, Work *work, Error *error)
{
    ValueOrigin *origin = search->origin;

    search->unfinished = work->run;
    bool has_run = with_rerun(work, survey, search, error) &&
                   (!search->writers.count || with_rerun(work, trace_writers, search, error));
    bool differs = origin->differs && search->writers.count;
    while (search->contributions.count)
        take_contribution(search, work, search->contributions.items[--search->contributions.count]);
    origin->differs = differs;
    /* Had it run on what it first found, it might have written the target after all. */
    FOR_EACH (input, search->inputs)
        search->had_later_inputs |= !can_restore(work, *input);
    forget_launch(search);
    return has_run;
}

static bool search_launch(Search *search, Work *work, Error *error)
{
    const Run *run = work->run;

    for (Slot *slot = run ? run->slots : NULL; slot; slot = slot->next)
        if (slot->is_resident && slot->is_steered && !slot->tracer->rank)
            take_contribution(search, work, contribution_of(search, slot));
    if (!search->wanted || (run && !run->ended.count))
        return true;
    if (!search_ended_clusters(search, work, error))
        return false;
    return search->origin->work || search->allocation->kind != MEMORY_HEAP || !work->saves_pages ||
           fail(error, "a kernel's malloc gives other addresses when its launch is run again, so "
                       "such memory can be followed only while the block that wrote it is running");
}

bool find_origin(const MemoryPlace *place, uint64_t size, const _Atomic bool *is_cancelled,
                 ValueOrigin *origin, Error *error)
{
    Search search = {place->allocation,
                     place->offset,
                     place->allocation->address + place->offset,
                     size,
                     is_cancelled,
                     origin,
                     low_bits(size)};
    bool is_sound = true;

    *origin = (ValueOrigin){0};
    memcpy(search.present, place->bytes, size);
    for (Work *work = latest_work(); work && !origin->work && is_sound; work = work->previous) {
        if (!may_have_written(work, search.allocation, search.offset, size))
            continue;
        if (work->launch.kernel)
            is_sound = search_launch(&search, work, error);
        else
            origin->work = work;
        is_sound = is_sound && (!*is_cancelled || fail(error, "interrupted")) &&
                   (!search.is_full || fail_too_many_trails(error)) &&
                   (!search.lacks_memory || fail_out_of_memory(error));
    }
    origin->had_later_inputs = search.had_later_inputs;
    merge_readings(&origin->readings);
    free(search.inputs.items);
    free(search.contributions.items);
    return is_sound;
}
