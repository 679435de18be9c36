#include "profile/estimate/recording.h"

#include "base/random.h"
#include "base/ratio.h"

#include <math.h>
#include <stdlib.h>

bool recording_open(Recording *recording, const LaunchInfo *info, const Plan *plan,
                    KernelNeeds needs)
{
    uint64_t blocks = volume(info->grid);
    uint64_t resident = MAX(resident_blocks(info->card, &needs, (uint32_t)volume(info->block),
                                            info->dynamic_shared_bytes),
                            1);

    *recording = (Recording){
        .info = info,
        .plan = plan,
        .needs = needs,
        .blocks = blocks,
        .resident_blocks = resident,
        .era_blocks = MAX(DIVIDE_UP(blocks, ERAS), resident * info->card->multiprocessors),
        .group_blocks = DIVIDE_UP(blocks, MOST_BLOCK_GROUPS),
        .steps = calloc(info->kernel->site_count, sizeof(Steps)),
        .accesses = calloc(plan->probe_count, sizeof(SiteAccesses)),
        .footprint = {PTHREAD_MUTEX_INITIALIZER},
        .hot_spots = plan->has_atomics ? calloc(1, sizeof(HotSpots)) : NULL,
        .groups = calloc(MIN(blocks, MOST_BLOCK_GROUPS), sizeof(BlockGroup)),
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
    return recording->steps && recording->accesses && recording->groups &&
           (recording->hot_spots || !plan->has_atomics);
}

void recording_close(Recording *recording)
{
    free(recording->steps);
    free(recording->accesses);
    free(recording->hot_spots);
    free(recording->groups);
    footprint_release(&recording->footprint);
}

/* One in each stretch of the grid, at no regular place, so that not all lie on an edge. */
bool recording_follows(const Recording *recording, uint64_t block)
{
    uint64_t stretch =
        MIN(recording->blocks, MAX(recording->blocks / FOLLOWED_BLOCKS, 2 * FOLLOWED_BLOCKS));
    uint64_t state = block / stretch;

    return block % stretch == random_next(&state) % stretch;
}

/* How often a warp spins here says nothing of a card, so each wait counts as one turn. It ends
 * the loop once, and so runs what follows the loop. */
double counted_share(const Recording *recording, uint32_t site)
{
    const Loop *loop = recording->plan->code.sites[site].loop;
    const Steps *steps = recording->steps;

    if (!is_spinning(loop))
        return 1;
    uint64_t entries = loop->head ? steps[loop->head - 1].runs : 0;
    if (loop->latch + 1 < recording->info->kernel->site_count && steps[loop->latch + 1].runs)
        entries = entries ? MIN(entries, steps[loop->latch + 1].runs) : steps[loop->latch + 1].runs;
    return fmin(ratio((double)entries, (double)steps[loop->head].runs), 1);
}

void note_buffer(SiteAccesses *site, Buffer buffer)
{
    if (!site->global_bytes)
        site->buffer = buffer;
    else if (site->buffer.address != buffer.address)
        site->buffer = (Buffer){0};
}

void add_site_accesses(SiteAccesses *sum, const SiteAccesses *more)
{
    if (more->global_bytes) {
        note_buffer(sum, more->buffer);
        sum->global_kind = more->global_kind;
        sum->global_bytes += more->global_bytes;
    }
    add_words(sum->traffic, more->traffic, sizeof sum->traffic);
    add_words(sum->atomic_passes, more->atomic_passes, sizeof sum->atomic_passes);
    add_words(&sum->reuse, &more->reuse, sizeof sum->reuse);
}

bool recorder_open(Recorder *recorder, Recording *recording)
{
    recorder->recording = recording;
    return !recording->hot_spots || (recorder->hot_spots = calloc(1, sizeof(HotSpots)));
}

static void hand_in_group(Recorder *recorder)
{
    Recording *recording = recorder->recording;
    BlockGroup *group = &recording->groups[recorder->group_index];

    pthread_mutex_lock(&recording->lock);
    group->blocks += recorder->group.blocks;
    group->length += recorder->group.length;
    group->longest = MAX(group->longest, recorder->group.longest);
    pthread_mutex_unlock(&recording->lock);
    recorder->group = (BlockGroup){0};
}

/* Returns the slowest's time. */
static WarpTime collect_warps(Recorder *recorder)
{
    WarpTime *end = recorder->warp_times + recorder->recording->info->warp_count;
    WarpTime slowest = {0}, all = {0};

    for (const WarpTime *time = recorder->warp_times; time < end; time++) {
        add_words(&all, time, sizeof all);
        slowest = time_length(*time) > time_length(slowest) ? *time : slowest;
    }
    uint64_t mean = time_length(all) / recorder->recording->info->warp_count;
    for (WarpTime *time = recorder->warp_times; time < end; time++) {
        recorder->unevenness += MAX(time_length(*time), mean) - MIN(time_length(*time), mean);
        *time = (WarpTime){0};
    }
    add_words(&recorder->all_warps, &all, sizeof all);
    add_words(&recorder->slowest_warps, &slowest, sizeof slowest);
    return slowest;
}

void recorder_end_block(Recorder *recorder, uint64_t block)
{
    WarpTime slowest = collect_warps(recorder);
    uint64_t index = block / recorder->recording->group_blocks;
    if (index != recorder->group_index && recorder->group.blocks)
        hand_in_group(recorder);
    recorder->group_index = index;
    recorder->group.blocks++;
    recorder->group.length += time_length(slowest);
    recorder->group.longest = MAX(recorder->group.longest, time_length(slowest));
    if (recorder->follows)
        reuse_end_block(&recorder->reuse);
    recorder->follows = false;
}

void recorder_close(Recorder *recorder)
{
    Recording *recording = recorder->recording;

    hand_in_group(recorder);
    reuse_end_block(&recorder->reuse);
    add_words(&recording->reuse, &recorder->reuse.reuse, sizeof recording->reuse);
    add_words(&recording->all_warps, &recorder->all_warps, sizeof(WarpTime));
    add_words(&recording->slowest_warps, &recorder->slowest_warps, sizeof(WarpTime));
    recording->unevenness += recorder->unevenness;
    if (recorder->hot_spots)
        add_words(recording->hot_spots, recorder->hot_spots, sizeof(HotSpots));
    free(recorder->hot_spots);
}
