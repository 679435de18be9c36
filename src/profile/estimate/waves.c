/* From one warp's path and the units' demands to the launch's time.
 *
 * A block lasts as long as its slowest warp, or until the busiest unit has served all the blocks
 * that run with it. Near where the two meet, warps queue now and then, and it lasts longer than
 * either: a p-norm stands for the greater. */
#include "profile/estimate/model.h"

#include <math.h>

/* Fitted. The greater an exponent, the better two things overlap. */
#define PIPES_NORM 4.3       /* issue, and the busiest pipe */
#define UNITS_NORM 6.5       /* the other units of a multiprocessor */
#define CARD_UNITS_NORM 2.7  /* L2, memory and atomics */
#define IN_STEP_NORM 1.55    /* a warp's waits, and the work of its block, between barriers */
#define WARPS_NORM 2.15      /* the same, where the warps drift apart */
#define BLOCKS_NORM 2.5      /* one block, and the work of the others */
#define STARTS_NORM 8.0      /* all that, and the rate of starting blocks */
#define EXPOSED_BARRIER 0.65 /* the first warps go on while the last are let through */
#define WORST_DEVIATIONS 2.4 /* of the busiest scheduler, from the mean */

enum { TAIL_STEPS = 64, PROLOGUE_CYCLES = 140 };

/* An average block. */
typedef struct {
    const Model *model;
    double multiprocessors, capacity; /* the second is in blocks, on the whole card */
    double waits[WAIT_KINDS];         /* of its slowest warp */
    double turnover;
    double scheduled, memory_side, card_side; /* what it asks of the busiest of those units */
    double alone;                             /* its time, with a multiprocessor to itself */
} Waves;

static double greater(double a, double b, double norm)
{
    double most = fmax(a, b);

    return most > 0 ? most * pow(1 + pow(fmin(a, b) / most, norm), 1 / norm) : 0;
}

/* The warps are dealt out to the schedulers, and the one with most sets the pace. */
static double own_demand(const Waves *waves, double blocks)
{
    double schedulers = ceil(waves->model->timing->schedulers), warps = waves->model->shape.warps;

    return greater(waves->scheduled * ceil(blocks * warps / schedulers) * schedulers / warps,
                   waves->memory_side * blocks, UNITS_NORM);
}

static void find_demands_of_block(Waves *waves)
{
    const double *demand = waves->model->demand;
    double blocks = waves->model->shape.blocks, pipes = 0, card = 0;

    for (Cause unit = CAUSE_LOGIC; unit <= CAUSE_TENSOR; unit++)
        pipes = fmax(pipes, demand[unit]);
    waves->scheduled = greater(demand[CAUSE_ISSUE], pipes, PIPES_NORM) / blocks;
    waves->memory_side =
        fmax(greater(demand[CAUSE_SHARED] + demand[CAUSE_L1], demand[CAUSE_L2_PORT], UNITS_NORM),
             fmax(demand[CAUSE_CONSTANT], demand[CAUSE_TEXTURE])) /
        blocks;
    for (int unit = OWN_UNITS; unit < CAUSE_BLOCK_STARTS; unit++)
        card = greater(card, demand[unit], CARD_UNITS_NORM);
    waves->card_side = card / blocks;
}

/* The mean warp's waits, scaled by how much more the run saw the slowest one do. */
static void find_slowest_warp(Waves *waves)
{
    const Model *model = waves->model;
    const Recording *recording = model->recording;
    double warps = recording->info->warp_count;
    double cycles =
        ratio(warps * (double)recording->slowest_warps.cycles, (double)recording->all_warps.cycles);
    double waits =
        ratio(warps * (double)recording->slowest_warps.waits, (double)recording->all_warps.waits);

    for (Wait wait = 0; wait < WAIT_KINDS; wait++)
        waves->waits[wait] = model->waited[wait] / model->shape.blocks / model->shape.warps *
                             (model->fix == FIX_DIVERGENCE || model->shape.is_even
                                  ? 1
                                  : fmax(wait == WAITS_FOR_MEMORY ? waits : cycles, 1));
    if (recording->hot_spots && model->fix != FIX_ATOMICS)
        waves->waits[WAITS_FOR_SHARED] = fmax(
            waves->waits[WAITS_FOR_SHARED], hottest(recording->hot_spots->shared_words) /
                                                model->shape.blocks * model->timing->retry_latency);
}

/* At a barrier a block's warps all wait together, and none has work to do meanwhile. */
static double time_alone(const Waves *waves)
{
    const double *waits = waves->waits;
    double work = own_demand(waves, 1);
    double near = waits[WAITS_FOR_SHARED] + waits[WAITS_FOR_ARITHMETIC] + waits[WAITS_FOR_BRANCH];

    if (waits[WAITS_FOR_BARRIER] > 0 && waves->model->recording->plan->has_barriers)
        return waves->turnover + waits[WAITS_FOR_BARRIER] * EXPOSED_BARRIER +
               waits[WAITS_FOR_MEMORY] + greater(near, work, IN_STEP_NORM);
    return waves->turnover + waits[WAITS_FOR_BARRIER] +
           greater(waits[WAITS_FOR_MEMORY] + near, work, WARPS_NORM);
}

/* The time of each, when so many run on the card. */
static double block_time(const Waves *waves, double active)
{
    double together = ceil(active / waves->multiprocessors - 1e-9);
    double others =
        pow(pow(own_demand(waves, together), BLOCKS_NORM) - pow(own_demand(waves, 1), BLOCKS_NORM),
            1 / BLOCKS_NORM);

    return greater(greater(waves->alone, others, BLOCKS_NORM), active * waves->card_side,
                   BLOCKS_NORM);
}

/* How many blocks still run at each step after the last wave has started. Lengths are in mean
 * blocks. A wave starts when the waves before it have had their mean lengths. */
typedef struct {
    double start, step;
    double ending[TAIL_STEPS + 1];
} Tail;

static void visit_ends(const Waves *waves, void (*visit)(Tail *, double end, double blocks),
                       Tail *tail)
{
    const Recording *recording = waves->model->recording;
    const BlockGroup *end =
        recording->groups + DIVIDE_UP(recording->blocks, recording->group_blocks);
    double mean = waves->model->shape.is_even
                      ? 0
                      : (double)time_length(recording->slowest_warps) / (double)recording->blocks;
    double scale = waves->model->shape.blocks / (double)recording->blocks;
    double start = 0, done = 0, room = waves->capacity;

    for (const BlockGroup *group = recording->groups; group < end; group++) {
        double blocks = (double)group->blocks * scale;
        double length = mean > 0 ? ratio((double)group->length, (double)group->blocks) / mean : 1;
        double longest = mean > 0 ? (double)group->longest / mean : 1;
        if (blocks > room) {
            visit(tail, start + length, room);
            double whole_waves = ceil((blocks - room) / waves->capacity) - 1;
            start = (done += (room + whole_waves * waves->capacity) * length) / waves->capacity;
            blocks -= room + whole_waves * waves->capacity;
            room = waves->capacity;
        }
        double rest = blocks > 1 ? fmax(blocks * length - longest, 0) / (blocks - 1) : 0;
        visit(tail, start + longest, fmin(blocks, 1));
        visit(tail, start + rest, fmax(blocks - 1, 0));
        done += blocks * length;
        room -= blocks;
    }
    tail->start = start;
}

static void find_last_end(Tail *tail, double end, double blocks)
{
    tail->step = blocks > 0 ? fmax(tail->step, end) : tail->step;
}

static void count_end(Tail *tail, double end, double blocks)
{
    double at = fmin(fmax(ratio(end - tail->start, tail->step), 0), TAIL_STEPS), whole = floor(at);

    tail->ending[(int)whole] += blocks * (1 - (at - whole));
    tail->ending[MIN((int)whole + 1, TAIL_STEPS)] += blocks * (at - whole);
}

/* Returns the time of all blocks, and gives the part of it for which multiprocessors have none. */
static double run_blocks(const Waves *waves, double *idle)
{
    double each = block_time(waves, waves->capacity) / waves->capacity, active = 0, time = 0;
    double all = waves->model->shape.blocks * each;
    Tail tail = {0};

    visit_ends(waves, find_last_end, &tail);
    tail.step = fmax(tail.step - tail.start, 0) / TAIL_STEPS;
    visit_ends(waves, count_end, &tail);
    *idle = 0;
    for (int step = TAIL_STEPS; step > 0; step--) {
        if (tail.ending[step] > 1e-6 || step == TAIL_STEPS)
            time = block_time(waves, fmax(fmin(active += tail.ending[step], waves->capacity), 1));
        all += tail.step * fmax(time - each * fmin(active, waves->capacity), 0);
        *idle += tail.step * time * fmax(1 - active / waves->multiprocessors, 0);
    }
    return all;
}

/* The variance of a block's length, over the mean's square. Blocks are dealt out in turn, which
 * evens out a trend within one wave: only the differences between neighbours count then. */
static double block_variance(const Waves *waves)
{
    const Recording *recording = waves->model->recording;
    uint64_t groups = recording->blocks / recording->group_blocks;
    double mean = (double)time_length(recording->slowest_warps) / (double)recording->blocks;
    double sum = 0, last = mean;

    for (uint64_t i = 0; i < groups; i++) {
        double length = (double)recording->groups[i].length / (double)recording->group_blocks;
        double from = waves->capacity < waves->model->shape.blocks ? mean : (length + last) / 2;
        sum += (length - from) * (length - from);
        last = length;
    }
    return ratio(sum / (double)groups, mean * mean);
}

/* Where lengths differ, some scheduler of the many gets more than its share of the last wave. */
static double bad_luck(const Waves *waves)
{
    const Model *model = waves->model;
    double together = ceil(waves->capacity / waves->multiprocessors);
    double warps = together * model->shape.warps / model->timing->schedulers;
    double among_warps = ratio((double)model->recording->unevenness,
                               (double)time_length(model->recording->all_warps));
    double deviation = sqrt((together > 1 ? block_variance(waves) / together : 0) +
                            (warps > 1 ? among_warps * among_warps / warps : 0));
    Waves unlucky = *waves;

    if (model->fix == FIX_DIVERGENCE || model->shape.is_even)
        return 0;
    unlucky.scheduled *= 1 + WORST_DEVIATIONS * fmin(deviation, 0.5);
    return block_time(&unlucky, waves->capacity) - block_time(waves, waves->capacity);
}

/* The busiest unit's time is its own. What is left went on waiting that other warps did not cover.
 */
static void divide_time(const Waves *waves, double time, double idle, double parts[CAUSE_COUNT])
{
    const double *demand = waves->model->demand;
    double cache = demand[CAUSE_SHARED] + demand[CAUSE_L1], most = 0, waited = waves->turnover;
    Cause busiest = CAUSE_ISSUE;

    for (Cause unit = 0; (int)unit < UNIT_COUNT; unit++) {
        double busy = (unit == CAUSE_SHARED ? cache : demand[unit]) /
                      ((int)unit < OWN_UNITS ? waves->multiprocessors : 1);
        busiest = busy > most ? unit : busiest;
        most = fmax(most, busy);
    }
    time -= parts[busiest] = fmin(most, time);
    if (busiest == CAUSE_SHARED)
        parts[CAUSE_SHARED] -= parts[CAUSE_L1] = parts[CAUSE_SHARED] * demand[CAUSE_L1] / cache;
    time -= parts[CAUSE_IDLE] = fmin(idle, time);
    for (Wait wait = 0; wait < WAIT_KINDS; wait++)
        waited += waves->waits[wait];
    for (Wait wait = 0; wait < WAIT_KINDS; wait++)
        parts[CAUSE_MEMORY_WAIT + wait] = time * ratio(waves->waits[wait], waited);
    parts[CAUSE_TURNOVER] = time * ratio(waves->turnover, waited);
}

double run_waves(const Model *model, double parts[CAUSE_COUNT])
{
    const Timing *timing = model->timing;
    const Shape *shape = &model->shape;
    Waves waves = {model, model->recording->info->card->multiprocessors};
    double idle;

    waves.capacity = fmin(shape->most_resident * waves.multiprocessors, shape->blocks);
    waves.turnover = (timing->turnover + timing->turnover_a_warp * shape->warps) *
                     (1 - waves.capacity / shape->blocks);
    find_demands_of_block(&waves);
    find_slowest_warp(&waves);
    /* No unit has work until the first loads are back. */
    double ramp = fmin(waves.waits[WAITS_FOR_MEMORY], timing->dram_latency);
    waves.waits[WAITS_FOR_MEMORY] -= ramp * waves.capacity / shape->blocks;
    waves.alone = time_alone(&waves);
    double luck = bad_luck(&waves);
    double time =
        greater(run_blocks(&waves, &idle) + luck, model->demand[CAUSE_BLOCK_STARTS], STARTS_NORM);
    divide_time(&waves, time, idle + luck, parts);
    parts[CAUSE_MEMORY_WAIT] += ramp;
    parts[CAUSE_LAUNCH] = timing->launch + PROLOGUE_CYCLES;
    return time + ramp + parts[CAUSE_LAUNCH];
}
