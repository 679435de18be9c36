#include "profile/estimate/estimate.h"

#include "profile/estimate/model.h"

#include <math.h>
#include <stdlib.h>

static Shape shape_of(const Recording *recording, Fix fix)
{
    const LaunchInfo *info = recording->info;
    const Card *card = info->card;
    Shape shape = {(double)recording->blocks, info->warp_count, (double)recording->resident_blocks};

    for (uint32_t site = 0; site < info->kernel->site_count; site++) {
        const Loop *loop = recording->plan->code.sites[site].loop;
        shape.is_even |= loop && loop->role == LOOP_TAKES_TASKS && recording->steps[site].runs;
    }
    shape.is_even |= fix == FIX_BALANCE;
    if (fix == FIX_OCCUPANCY)
        shape.most_resident =
            (double)card_most_resident_blocks(card, info->warp_count) / card->multiprocessors;
    if (fix == FIX_GRID)
        shape.blocks = fmax(shape.blocks, card->multiprocessors);
    if (fix == FIX_PARTIAL_WARPS)
        shape.blocks = ceil(shape.blocks * (double)volume(info->block) / (WARP_SIZE * shape.warps));
    shape.resident = fmin(shape.most_resident, ceil(shape.blocks / card->multiprocessors));
    return shape;
}

/* Each stage of a pipeline has an mbarrier that says when it is full, and mostly one for empty. */
static double stages_of(const Recording *recording)
{
    double barriers = 0;

    for (uint32_t site = 0; site < recording->info->kernel->site_count; site++)
        if (recording->info->kernel->sites[site].origin->op == OP_mbarrier_init)
            barriers += (double)recording->steps[site].runs / (double)recording->blocks;
    return barriers >= 4 ? barriers / 2 : barriers;
}

/* Returns the cycles, or zero if memory runs out. */
static double run_model(Model *model, Fix fix, double parts[CAUSE_COUNT])
{
    const Recording *recording = model->recording;

    *model = (Model){recording,       model->timing, fix,          shape_of(recording, fix),
                     model->services, model->sites,  model->serial};
    memset(parts, 0, CAUSE_COUNT * sizeof *parts);
    if (!serve_accesses(model))
        return 0;
    find_demands(model);
    if (!follow_path(&(Path){&recording->plan->code, model->timing, model->sites,
                             model->shape.warps, recording->needs.registers, stages_of(recording)}))
        return 0;
    for (uint32_t site = 0; site < recording->info->kernel->site_count; site++)
        for (Wait wait = 0; wait < WAIT_KINDS; wait++)
            model->waited[wait] += model->sites[site].waited[wait];
    if (fix == FIX_NONE)
        model->serial = serial_cycles(model);
    if (fix != FIX_ATOMICS)
        model->demand[CAUSE_ATOMICS] = hypot(model->demand[CAUSE_ATOMICS], model->serial);
    if (fix == FIX_BLOCKS)
        model->demand[CAUSE_BLOCK_STARTS] /= 4;
    if (fix == FIX_LATENCY) {
        model->waited[WAITS_FOR_MEMORY] /= 2;
        model->waited[WAITS_FOR_ARITHMETIC] /= 2;
    }
    return run_waves(model, parts);
}

/* These two give a bit for each fix that could change anything. */
static unsigned fixes_of_code(const Model *model)
{
    static const Fix by_channel[CHANNEL_COUNT] = {FIX_BANK_CONFLICTS, FIX_COALESCING,
                                                  FIX_LOCAL_MEMORY, FIX_CONSTANTS};
    const Recording *recording = model->recording;
    unsigned fixes = recording->plan->has_atomics << FIX_ATOMICS | (model->demand[CAUSE_DOUBLE] > 0)
                                                                       << FIX_DOUBLES;

    for (uint32_t probe = 1; probe < recording->plan->probe_count; probe++) {
        const Traffic *traffic = recording->accesses[probe].traffic;
        for (Channel channel = 0; channel < CHANNEL_COUNT; channel++)
            fixes |=
                (traffic[channel].cost > (channel == CHANNEL_LOCAL ? 0 : traffic[channel].ideal))
                << by_channel[channel];
    }
    for (uint32_t site = 0; site < recording->info->kernel->site_count; site++)
        fixes |= (recording->steps[site].splits > 0) << FIX_DIVERGENCE;
    return fixes;
}

/* No other shape helps a launch that is mostly overhead. */
static unsigned fixes_of_shape(const Model *model, const Estimate *estimate)
{
    const Recording *recording = model->recording;
    const double *parts = estimate->parts;

    if (estimate->seconds < 2 * parts[CAUSE_LAUNCH])
        return 0;
    return (volume(recording->info->block) % WARP_SIZE != 0) << FIX_PARTIAL_WARPS |
           (3 * (parts[CAUSE_MEMORY_WAIT] + parts[CAUSE_ARITHMETIC_WAIT]) > estimate->seconds)
               << FIX_LATENCY |
           (parts[CAUSE_BLOCK_STARTS] > 0) << FIX_BLOCKS | (parts[CAUSE_IDLE] > 0) << FIX_BALANCE |
           (shape_of(recording, FIX_GRID).blocks > model->shape.blocks) << FIX_GRID |
           (shape_of(recording, FIX_OCCUPANCY).resident > model->shape.resident) << FIX_OCCUPANCY;
}

/* For how long the site keeps its block on a multiprocessor. */
static double holding_of(const Model *model, const SiteCost *cost)
{
    double busiest = 0, waited = 0;

    for (int unit = 0; unit < OWN_UNITS; unit++)
        busiest = fmax(busiest, cost->demand[unit]);
    for (Wait wait = 0; wait < WAIT_KINDS; wait++)
        waited += cost->waited[wait];
    return busiest + waited / model->shape.warps;
}

/* Each cause's time goes to the sites that give rise to it. */
static void charge_sites(const Model *model, const Estimate *estimate, double *site_seconds)
{
    uint32_t count = model->recording->info->kernel->site_count;
    double demands[UNIT_COUNT] = {0}, holding = 0;

    for (const SiteCost *cost = model->sites; cost < model->sites + count; cost++) {
        for (int unit = 0; cost->runs > 0 && unit < UNIT_COUNT; unit++)
            demands[unit] += cost->demand[unit];
        holding += cost->runs > 0 ? holding_of(model, cost) : 0;
    }
    for (uint32_t site = 0; site < count; site++) {
        const SiteCost *cost = &model->sites[site];
        site_seconds[site] = 0;
        if (cost->runs == 0)
            continue;
        site_seconds[site] = estimate->parts[CAUSE_IDLE] * ratio(holding_of(model, cost), holding);
        for (int unit = 0; unit < UNIT_COUNT; unit++)
            site_seconds[site] += estimate->parts[unit] * ratio(cost->demand[unit], demands[unit]);
        for (Wait wait = 0; wait < WAIT_KINDS; wait++)
            site_seconds[site] += estimate->parts[CAUSE_MEMORY_WAIT + wait] *
                                  ratio(cost->waited[wait], model->waited[wait]);
    }
}

static void find_omissions(const Recording *recording, Estimate *estimate)
{
    const Kernel *kernel = recording->info->kernel;

    for (uint32_t site = 0; site < kernel->site_count; site++) {
        PtxCategory category = insn_category(kernel->sites[site].origin);
        if (!recording->steps[site].runs)
            continue;
        if (category == CATEGORY_PRINT || category == CATEGORY_SERVICE ||
            category == CATEGORY_SLEEP)
            estimate->omissions[category == CATEGORY_PRINT     ? OMITS_PRINTING
                                : category == CATEGORY_SERVICE ? OMITS_SERVICES
                                                               : OMITS_SLEEPING] = 1;
        if (recording->accesses[recording->plan->sites[site].probe].buffer.kind == MEMORY_MANAGED)
            estimate->omissions[OMITS_MIGRATION] = 1;
    }
    estimate->omissions[OMITS_DEBUG_CODE] = kernel->function->body.unit->debug;
}

static bool fill_estimate(Model *model, Estimate *estimate, double *site_seconds)
{
    const Recording *recording = model->recording;
    double rate = model->timing->cycles_a_second, parts[CAUSE_COUNT];
    double cycles = run_model(model, FIX_NONE, parts);

    *estimate = (Estimate){cycles / rate};
    for (Cause cause = 0; cause < CAUSE_COUNT; cause++)
        estimate->parts[cause] = parts[cause] / rate;
    for (int unit = 0; unit < UNIT_COUNT; unit++)
        estimate->busy[unit] = model->demand[unit] / rate /
                               (unit < OWN_UNITS ? recording->info->card->multiprocessors : 1);
    charge_sites(model, estimate, site_seconds);
    find_omissions(recording, estimate);
    FOR_ACTIVE (fix, fixes_of_code(model) | fixes_of_shape(model, estimate)) {
        double fixed = run_model(model, fix, parts);
        if (fixed == 0)
            return false;
        estimate->savings[fix] = fmax(cycles - fixed, 0) / rate;
    }
    return cycles > 0;
}

bool estimate_launch(const Recording *recording, Estimate *estimate, double *site_seconds)
{
    Timing timing = timing_of(recording->info->card);
    Model model = {recording, &timing,
                   .services = calloc(recording->plan->probe_count, sizeof(Service)),
                   .sites = calloc(recording->info->kernel->site_count, sizeof(SiteCost))};
    bool is_made = model.services && model.sites && fill_estimate(&model, estimate, site_seconds);

    free(model.services);
    free(model.sites);
    return is_made;
}

/* The same path, with each site run once and every global load served by L2. */
void plan_warp_times(Arena *arena, Plan *plan)
{
    enum { USUAL_WARPS = 8, USUAL_REGISTERS = 64 };
    const MachineCode *code = &plan->code;
    uint32_t count = code->kernel->site_count;
    Timing timing = timing_of(card_named("h100"));
    SiteCost *sites = calloc(count, sizeof *sites);
    bool *starts_batch = calloc(count, sizeof *starts_batch);

    for (uint32_t site = 0; sites && site < count; site++) {
        bool is_global =
            may_load_global(insn_at(code, site)) ||
            (insn_is_async(insn_at(code, site)) && insn_space(insn_at(code, site)) == SPACE_SHARED);
        sites[site] = (SiteCost){1,
                                 .latency = is_global && insn_is_strong(insn_at(code, site))
                                                ? timing.atomic_latency - timing.l2_latency
                                                : timing.l1_latency,
                                 .beyond_l1 = is_global, .is_global = is_global};
    }
    bool is_made =
        sites && starts_batch &&
        follow_path(&(Path){code, &timing, sites, USUAL_WARPS, USUAL_REGISTERS, 0, starts_batch});
    for (uint32_t site = 0; is_made && site < count; site++) {
        double cycles = 0;
        for (Wait wait = WAITS_FOR_MEMORY + 1; wait < WAIT_KINDS; wait++)
            cycles += sites[site].waited[wait];
        /* A spin counts once, where it is entered. */
        const Loop *loop = code->sites[site].loop;
        WarpTime *time = &plan->site_times[is_spinning(loop) && loop->head ? loop->head - 1 : site];
        time->cycles += lround(cycles);
        time->waits +=
            lround(WAIT_PARTS * sites[site].waited[WAITS_FOR_MEMORY] / timing.l2_latency);
        plan->sites[site].ticks = starts_batch[site] ? TICKS_A_BATCH : !sites[site].is_global;
    }
    free(sites);
    free(starts_batch);
    if (!is_made)
        arena_fail(arena, "out of memory");
}
