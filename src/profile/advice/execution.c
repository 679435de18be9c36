/* Advice on how a kernel uses the card's lanes, units and multiprocessors. */
#include "profile/advice/adviser.h"

#include <math.h>

/* Smaller faults than these are not worth the reader's time. */
#define NOTABLE_LANE_USE 0.7
#define NOTABLE_OCCUPANCY 40.0
enum { NOTABLE_BLOCK_INSTRUCTIONS = 10000, SLOW_DOUBLES = 16 };

void advise_on_lanes(const Adviser *adviser)
{
    const json_t *kernel = adviser->kernel;
    const json_t *line = line_with_most(kernel, "divergence", "divergent_branches");
    unsigned threads = (unsigned)extent_at(kernel, "block");
    double filled = ratio(threads, ROUND_UP(threads, WARP_SIZE));
    double issue_cycles = total(kernel, "instructions") / 4;

    if (filled < 0.9 && extent_at(kernel, "grid") > 1)
        advise(adviser, FIX_PARTIAL_WARPS, NULL, issue_cycles * (1 - filled),
               phrase("blocks of %s leave %.0f%% of their warps' lanes empty",
                      counted(threads, "thread").text, 100 * (1 - filled)),
               phrase("make the block a multiple of 32 threads"));
    if (line && lane_use(kernel) < NOTABLE_LANE_USE * filled)
        advise(
            adviser, FIX_DIVERGENCE, line, issue_cycles * (filled - lane_use(kernel)),
            phrase("divergence: %.0f%% of the kernel's lanes do work, and this branch splits its "
                   "warp %s of %s times",
                   100 * lane_use(kernel),
                   say_count(figure(line, "divergence", "divergent_branches")).text,
                   say_count(figure(line, "divergence", "branches")).text),
            phrase("give neighbouring threads the same path and similar trip counts, for "
                   "example by sorting or compacting the work"));
}

void advise_on_doubles(const Adviser *adviser)
{
    const json_t *kernel = adviser->kernel, *line = line_with_most(kernel, "flops", "double");
    double slowness =
        ratio(real_at(adviser->card, "float_flops"), real_at(adviser->card, "double_flops"));

    if (line && slowness >= SLOW_DOUBLES)
        advise(
            adviser, FIX_DOUBLES, line, figure(kernel, "instructions", "double") * slowness / 4,
            phrase("it computes with doubles, which this card does %.0f times slower than floats",
                   slowness),
            phrase("if float is enough, use it, and write constants as 1.0f"));
}

void advise_on_occupancy(const Adviser *adviser, double cycles)
{
    const json_t *occupancy = json_object_get(adviser->kernel, "occupancy");
    const json_t *change = json_array_get(json_object_get(occupancy, "raised_by"), 0);
    double percent = real_at(occupancy, "percent"), blocks = extent_at(adviser->kernel, "grid");
    double multiprocessors = figure(adviser->card, "attributes", "MULTIPROCESSOR_COUNT");
    double block_work = ratio(cycles * 4, blocks * real_at(adviser->kernel, "launches"));

    if ((2 * blocks <= multiprocessors && block_work >= NOTABLE_BLOCK_INSTRUCTIONS) ||
        (blocks < multiprocessors && is_worth_it(adviser->kernel, FIX_GRID)))
        advise(adviser, FIX_GRID, NULL, cycles / 10 * (1 - blocks / multiprocessors),
               phrase("a grid of %s leaves %.0f of the %.0f multiprocessors idle",
                      counted((uint64_t)blocks, "block").text, multiprocessors - blocks,
                      multiprocessors),
               phrase("if real inputs are this small too, split the work into more blocks"));
    if (change && (percent < NOTABLE_OCCUPANCY || is_worth_it(adviser->kernel, FIX_OCCUPANCY)) &&
        blocks > multiprocessors * real_at(occupancy, "blocks"))
        advise(adviser, FIX_OCCUPANCY, NULL, cycles * fmax(NOTABLE_OCCUPANCY - percent, 0) / 100,
               phrase("occupancy is %s, limited by %s", say_percent(percent).text,
                      say_limits(occupancy).text),
               phrase("%s would give %s. More occupancy is not always faster, so measure it",
                      text_at(change, "text"), say_percent(real_at(change, "percent")).text));
}

static const json_t *slowest_line(const json_t *kernel)
{
    return line_with_most(kernel, "time_estimate", "seconds");
}

void advise_on_latency(const Adviser *adviser)
{
    const json_t *kernel = adviser->kernel, *estimate = json_object_get(kernel, "time_estimate");
    const json_t *occupancy = json_object_get(kernel, "occupancy");
    double memory = figure(estimate, "parts", "memory_latency"),
           chains = figure(estimate, "parts", "dependencies");
    double blocks = ceil(ratio(extent_at(kernel, "grid"),
                               figure(adviser->card, "attributes", "MULTIPROCESSOR_COUNT")));
    double warps =
        real_at(occupancy, "warps") * fmin(ratio(blocks, real_at(occupancy, "blocks")), 1);
    bool has_room = blocks < real_at(occupancy, "blocks");

    if (!is_worth_it(kernel, FIX_LATENCY))
        return;
    advise(
        adviser, FIX_LATENCY, slowest_line(kernel), 1,
        phrase("%s on each multiprocessor cannot hide the wait for %s, which is %.0f%% of the time",
               counted((uint64_t)warps, "warp").text,
               memory > chains ? "memory" : "the last instruction's result",
               100 * ratio(fmax(memory, chains), estimated_seconds(kernel))),
        phrase(
            "have twice as much in flight: %s%s",
            has_room ? "launch more threads, for which there is room, or " : "",
            memory > chains
                ? "let each thread load several elements, or wider ones, before it uses the first"
                : "let each thread work on two independent values in turn"));
}

void advise_on_balance(const Adviser *adviser)
{
    if (is_worth_it(adviser->kernel, FIX_BALANCE))
        advise(adviser, FIX_BALANCE, slowest_line(adviser->kernel), 1,
               phrase("some warps run much longer than the rest, and the card waits for them"),
               phrase("share the long items among more threads, or start them first"));
}

void advise_on_block_starts(const Adviser *adviser)
{
    const json_t *kernel = adviser->kernel;

    if (is_worth_it(kernel, FIX_BLOCKS))
        advise(adviser, FIX_BLOCKS, NULL, 1,
               phrase("its %s blocks of %s end faster than the card can start them",
                      say_count(extent_at(kernel, "grid")).text,
                      counted((uint64_t)extent_at(kernel, "block"), "thread").text),
               phrase("launch a quarter as many: make them larger, or give each thread several "
                      "elements"));
}
