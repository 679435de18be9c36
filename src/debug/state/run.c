#include "debug/state/run.h"

enum { WORD_BITS = 64 };

bool numbers_add(NumberSet *set, uint64_t number)
{
    uint64_t index = number / WORD_BITS, bit = UINT64_C(1) << number % WORD_BITS;
    uint64_t *word = map_obtain(&set->arena, &set->words, KEY_OF(index), sizeof *word, NULL);

    if (word) {
        set->count += !(*word & bit);
        *word |= bit;
    }
    return word;
}

bool numbers_have(const NumberSet *set, uint64_t number)
{
    uint64_t index = number / WORD_BITS;
    const uint64_t *word = map_get(&set->words, KEY_OF(index));

    return word && *word >> number % WORD_BITS & 1;
}

void run_release(Run *run)
{
    arena_release(&run->started.arena);
    arena_release(&run->ended.arena);
}

Slot *slot_of(const Run *run, uint64_t block)
{
    Slot *slot = run->slots;

    while (slot && !(slot->is_resident && slot->is_steered && slot->index == block))
        slot = slot->next;
    return slot;
}

uint64_t block_of_rank(const Slot *slot, unsigned rank)
{
    const LaunchInfo *launch = &slot->run->work->launch;

    return block_in_cluster(launch, cluster_of(launch, slot->index), rank);
}

Slot *summon_block(Run *run, uint64_t block)
{
    uint64_t cluster = cluster_of(&run->work->launch, block);

    run->is_summoning = true;
    if (!numbers_have(&run->started, cluster))
        controls->start_early(run->slots->block, cluster);
    run->is_summoning = false;
    return slot_of(run, block);
}

static void *open_slot(void *state)
{
    Run *run = state;
    const LaunchInfo *launch = &run->work->launch;
    Slot *slot = calloc(1, sizeof *slot + launch->warp_count * sizeof(WarpState));

    if (!slot || !(slot->tracer = tracer_create(launch, run->low, run->high))) {
        free(slot);
        return NULL;
    }
    slot->run = run;
    slot->next = run->slots;
    return run->slots = slot;
}

static void close_slot(void *state, void *closed)
{
    Slot *slot = closed, **link = &slot->run->slots;

    while (*link != slot)
        link = &(*link)->next;
    *link = slot->next;
    tracer_destroy(slot->tracer);
    arena_release(&slot->arena);
    free(slot);
}

static void meet_block(void *state, Block *block)
{
    ((Slot *)state)->block = block;
}

static void join_cluster(void *state, void *const *peers, unsigned rank)
{
    Slot *slot = state;
    Tracer *tracer = slot->tracer;

    tracer->rank = rank;
    for (unsigned i = 0; i < tracer->launch->cluster_size; i++)
        tracer->peers[i] = ((Slot *)peers[i])->tracer;
    tracer->cluster = &tracer->peers[0]->own;
}

static void begin_block(void *state, uint64_t block)
{
    Slot *slot = state;
    Run *run = slot->run;
    uint64_t cluster = cluster_of(&run->work->launch, block);

    slot->index = block;
    slot->is_resident = true;
    slot->is_steered = run->steers_next;
    numbers_add(&run->started, cluster);
    if (!slot->is_steered)
        return;
    arena_release(&slot->arena);
    slot->variables = slot->notes = (Map){0};
    tracer_begin_block(slot->tracer);
    for (uint32_t i = 0; i < run->work->launch.warp_count; i++)
        slot->warps[i] = (WarpState){controls->banks_of(slot->block, i),
                                     controls->frame_bases_of(slot->block, i)};
}

static void end_block(void *state)
{
    Slot *slot = state;
    Run *run = slot->run;

    numbers_add(&run->ended, cluster_of(&run->work->launch, slot->index));
    if (run->hooks->block_ends)
        run->hooks->block_ends(slot);
    slot->is_resident = false;
    if (run->steering.favoured == slot->block)
        run->steering.favoured = NULL;
}

static void before_step(void *state, const Trace *step)
{
    Slot *slot = state;

    if (slot->warps[step->warp].assigning & step->running)
        note_assignments(slot, step->warp, step->running);
    slot->run->stepping_slot = slot;
    slot->run->step = step;
    if (slot->run->hooks->before_step)
        slot->run->hooks->before_step(slot, step);
}

static void on_step(void *state, const Trace *step)
{
    Slot *slot = state;
    WarpState *warp = &slot->warps[step->warp];
    const SiteSource *source = &slot->run->code->sites[step->site->index];

    warp->has_begun = true;

    if (source->is_users || !warp->shown_site || !slot->run->code->has_users_lines)
        warp->shown_site = step->site;
    tracer_step(slot->tracer, step, warp->shown_site);
}

static void after_step(void *state, const Trace *step)
{
    Slot *slot = state;
    WarpState *warp = &slot->warps[step->warp];

    tracer_end_step(slot->tracer);
    if (slot->run->code->sites[step->site->index].assignments.count) {
        warp->assigning |= step->active;
        FOR_ACTIVE (l, step->active)
            warp->assignments[l] = step->site;
    }
    if (warp->stopped_before == step->site)
        warp->stopped_before = NULL;
    if (slot->run->hooks->after_step)
        slot->run->hooks->after_step(slot, step);
    slot->run->step = NULL;
}

static Wishes on_global_access(void *state, const Access *access)
{
    Slot *slot = state;

    if (slot->run->hooks->global_access)
        slot->run->hooks->global_access(slot, access);
    if (access->kind == ACCESS_LOAD)
        return WISH_NO_MORE;
    save_pages(slot->run->work, access);
    return WISH_NOTHING;
}

static void on_access(void *state, const Access *access)
{
    Slot *slot = state;

    tracer_access(slot->tracer, access);
    if (slot->run->hooks->access)
        slot->run->hooks->access(slot, access);
}

static void on_sync(void *slot, const Sync *sync)
{
    tracer_sync(((Slot *)slot)->tracer, sync);
}

static void faulted(void *state, const Fault *fault)
{
    Slot *slot = state;

    if (slot->run->hooks->faulted)
        slot->run->hooks->faulted(slot, fault);
}

static bool passes_over(void *state, uint64_t cluster)
{
    Run *run = state;

    return run->is_abandoned || numbers_have(&run->started, cluster) ||
           (run->hooks->wants && !run->hooks->wants(run, cluster));
}

static bool steers(void *state, uint64_t cluster)
{
    Run *run = state;

    return run->steers_next = run->is_summoning || run->hooks->steers(run, cluster);
}

static void narrow_interests(void *state, Interests *interests)
{
    Run *run = state;

    run->steering = (Steering){meet_block, passes_over, steers,  before_step, on_step,
                               on_access,  on_sync,     faulted, after_step};
    interests->steering = &run->steering;
}

static void end_launch(void *state)
{
    Run *run = state;

    if (run->hooks->launch_ends)
        run->hooks->launch_ends(run);
}

const Observer run_observer = {
    .name = "debugger",
    .spaces = 1 << SPACE_GLOBAL,
    .hears_left_out = true,
    .open_slot = open_slot,
    .narrow_interests = narrow_interests,
    .join_cluster = join_cluster,
    .begin_block = begin_block,
    .access = on_global_access,
    .end_block = end_block,
    .close_slot = close_slot,
    .end_launch = end_launch,
};
