/* For how long each site keeps each of the card's units busy, and what one run of it takes. */
#include "profile/estimate/model.h"

#include <math.h>

enum { PROLOGUE_SLOTS = 2, CONSTANT_ADDRESS_LATENCY = 12 };
#define RETRY_WAVEFRONTS 3.3

/* Fitted. */
#define WAVEFRONT_DELAY 1.2  /* cycles until a warp's next access */
#define FILL_WAVEFRONTS 0.17 /* for a sector that enters L1 */
#define SPILLS_A_WORD 2
#define ISSUE_OVERHEAD 1.05 /* for moves between registers, and conflicts of their banks */

/* One site of the launch. */
typedef struct {
    const Model *model;
    const Timing *timing;
    const PtxInsn *in;
    const MachineSite *machine;
    const SiteAccesses *accesses;
    SiteCost *cost;
    double runs; /* in which a lane took part */
} Costing;

/* Of the runs, those that are left if the lanes that take part are packed together. */
static double packed_share(const Model *model, const Steps *steps)
{
    const LaunchInfo *info = model->recording->info;
    double filled = (double)volume(info->block) / (WARP_SIZE * info->warp_count);
    double used = 1 - ratio((double)steps->idle_lanes, WARP_SIZE * (double)steps->runs);

    return model->fix == FIX_PARTIAL_WARPS ? filled
           : model->fix == FIX_DIVERGENCE  ? fmin(used / filled, 1)
                                           : 1;
}

static void add_pipes(const Costing *costing)
{
    const Timing *timing = costing->timing;
    const OperationInfo *operation = &operations[costing->machine->operation];
    const double rates[PIPE_COUNT] = {
        timing->integer_warps, timing->integer_warps, timing->float_warps,
        costing->model->fix == FIX_DOUBLES ? timing->float_warps : timing->double_warps,
        timing->special_warps};
    SiteCost *cost = costing->cost;

    cost->demand[CAUSE_ISSUE] = ISSUE_OVERHEAD * cost->runs * operation->slots / timing->schedulers;
    for (Pipe pipe = 0; pipe < PIPE_COUNT; pipe++)
        cost->demand[CAUSE_LOGIC + pipe] = cost->runs * operation->pipes[pipe] / rates[pipe];
}

/* Each scheduler has a tensor core of its own. */
static void add_product(const Costing *costing)
{
    const Timing *timing = costing->timing;
    double cycles =
        product_size(costing->in) /
        (costing->in->op == OP_wgmma ? timing->warpgroup_product_rate : timing->product_rate);

    costing->cost->demand[CAUSE_TENSOR] = costing->runs * cycles;
    costing->cost->queue = cycles * timing->schedulers;
}

static bool adds_one(const PtxInsn *in)
{
    return (insn_has(in, MOD_ADD) && in->src[1].kind == OPERAND_IMMEDIATE && in->src[1].value == 1);
}

/* `wmma` is told of in halfwords where the card moves words and turns them round. */
static double halves_share(const PtxInsn *in, const Traffic *traffic, double runs)
{
    return in->op == OP_wmma_load && ptx_type_bits[in->types[0]] == 16 &&
                   (double)traffic->requests > runs * in->qualifiers.shape.k / 2.5 &&
                   insn_has(in, MOD_A) == insn_has(in, MOD_COL)
               ? 0.5
               : 1;
}

static double shared_wavefronts_of(const Costing *costing)
{
    const Traffic *traffic = &costing->accesses->traffic[CHANNEL_SHARED];
    Fix fix = costing->model->fix;
    double plain = (double)(fix == FIX_BANK_CONFLICTS ? traffic->ideal : traffic->cost);
    double passes = fix == FIX_ATOMICS ? (double)traffic->requests
                                       : (double)costing->accesses->atomic_passes[CHANNEL_SHARED];

    if (costing->machine->operation == OPERATION_RETRIED_ATOMIC)
        return passes * (RETRY_WAVEFRONTS - 1 + ratio(plain, (double)traffic->requests));
    /* The card counts the lanes that add one at an address, if none needs the result. */
    if (insn_category(costing->in) == CATEGORY_ATOMIC &&
        (costing->machine->uses || !adds_one(costing->in)))
        return fmax(passes, plain);
    return plain > (double)traffic->ideal
               ? plain
               : plain * halves_share(costing->in, traffic, costing->runs);
}

static void add_shared(const Costing *costing)
{
    SiteCost *cost = costing->cost;
    double wavefronts = shared_wavefronts_of(costing), each = wavefronts / costing->runs;

    cost->demand[CAUSE_SHARED] += wavefronts;
    if (costing->machine->operation == OPERATION_RETRIED_ATOMIC) {
        double turns =
            costing->model->fix == FIX_ATOMICS
                ? 1
                : (double)costing->accesses->atomic_passes[CHANNEL_SHARED] / costing->runs;
        cost->latency = turns * costing->timing->retry_latency;
        cost->demand[CAUSE_ISSUE] *= turns;
    } else if (costing->in->op != OP_wgmma) {
        cost->latency = costing->timing->shared_latency;
        cost->queue += insn_is_async(costing->in) ? 0 : WAVEFRONT_DELAY * each;
    }
}

/* One address that all lanes share is read by the uniform unit, at no such cost. */
static void add_constant(const Costing *costing)
{
    const Traffic *traffic = &costing->accesses->traffic[CHANNEL_CONSTANT];
    double addresses =
        (double)(costing->model->fix == FIX_CONSTANTS ? traffic->ideal : traffic->cost);

    if (costing->machine->operation != OPERATION_ACCESS)
        return;
    costing->cost->latency = costing->timing->constant_latency;
    if (!costing->machine->address_varies)
        return;
    costing->cost->demand[CAUSE_CONSTANT] = addresses / costing->timing->constant_addresses;
    costing->cost->queue += (addresses / costing->runs - 1) * CONSTANT_ADDRESS_LATENCY;
}

static void add_reads(SiteCost *cost, const Timing *timing, double sectors, double lines)
{
    cost->demand[CAUSE_L1] += FILL_WAVEFRONTS * sectors;
    cost->demand[CAUSE_L2_PORT] +=
        fmax(sectors / timing->port_read_sectors, lines / timing->port_read_lines);
    cost->demand[CAUSE_L2] +=
        fmax(sectors / timing->l2_read_sectors, lines / timing->l2_read_lines);
}

static void add_writes(SiteCost *cost, const Timing *timing, double sectors, double lines,
                       bool are_whole)
{
    cost->demand[CAUSE_L2_PORT] +=
        fmax(sectors / timing->port_write_sectors, lines / timing->port_write_lines);
    cost->demand[CAUSE_L2] +=
        fmax(sectors / (are_whole ? timing->l2_write_sectors : timing->l2_partial_sectors),
             lines / timing->l2_write_lines);
}

/* L1 holds the threads' stacks as far as they fit, and writes through to L2. */
static void add_local(const Model *model, SiteCost *cost, double sectors, double ideal, bool stores)
{
    const Recording *recording = model->recording;
    double warps = model->shape.resident * model->shape.warps;
    double room = model->timing->l1_and_shared_bytes -
                  model->shape.most_resident * recording->info->shared_bytes;
    double bytes = warps * WARP_SIZE * recording->needs.stack_bytes;
    double misses = fmax(1 - ratio(room, bytes), 0);
    double far = fmax(
        1 - ratio(2 * model->timing->l2_bytes, bytes * recording->info->card->multiprocessors), 0);
    double wavefronts = fmax(sectors, ideal) / LINE_SECTORS;
    double lines = fmax(sectors - ideal, 0) + ideal / LINE_SECTORS;

    cost->demand[CAUSE_L1] += wavefronts;
    cost->demand[CAUSE_MEMORY] +=
        far *
        (ideal * SECTOR_BYTES +
         fmax(sectors - ideal, 0) * (stores ? RANDOM_UPDATE_BYTES : RANDOM_ATOM_BYTES)) /
        model->timing->dram_bytes;
    if (stores)
        add_writes(cost, model->timing, sectors, lines, sectors <= ideal);
    else
        add_reads(cost, model->timing, misses * sectors, misses * lines);
    cost->latency = model->timing->l1_latency;
    cost->queue += WAVEFRONT_DELAY * wavefronts / cost->runs;
    cost->beyond_l1 = misses;
    cost->beyond_l2 = far;
    cost->is_global = true;
}

/* L1 merges the stores to a few lines. Those to a few more meet in few of L2's slices. */
static void add_global_store(const Costing *costing, const Service *service)
{
    enum { MERGED_LINES = 16, CYCLES_AT_ONE_LINE = 17 };
    double *l2 = &costing->cost->demand[CAUSE_L2];

    if (service->buffer_lines <= MERGED_LINES)
        return;
    add_writes(costing->cost, costing->timing, service->sectors, service->lines,
               (double)costing->accesses->global_bytes > 0.9 * SECTOR_BYTES * service->sectors);
    *l2 = fmax(*l2, service->lines * CYCLES_AT_ONE_LINE / service->buffer_lines);
}

static void add_global_atomic(const Costing *costing, const Service *service)
{
    SiteCost *cost = costing->cost;
    double passes = (double)costing->accesses->atomic_passes[CHANNEL_GLOBAL];

    if (costing->model->fix == FIX_ATOMICS)
        passes = fmin(passes, service->sectors);
    cost->demand[CAUSE_ATOMICS] = passes / costing->timing->atomic_passes;
    cost->demand[CAUSE_L2_PORT] += fmax(passes / costing->timing->port_write_sectors,
                                        service->lines / costing->timing->port_write_lines);
    cost->latency += costing->timing->atomic_latency - costing->timing->l2_latency;
}

static void add_global(const Costing *costing, const Service *service)
{
    const SiteAccesses *accesses = costing->accesses;
    const Timing *timing = costing->timing;
    SiteCost *cost = costing->cost;
    double halves = halves_share(costing->in, &accesses->traffic[CHANNEL_GLOBAL], costing->runs);
    bool is_texture = costing->in->qualifiers.proxy == PROXY_TEXTURE;
    bool is_bulk = insn_is_async(costing->in) && costing->in->op != OP_cp_async;
    double wavefronts = is_bulk      ? 0
                        : is_texture ? fmin(service->wavefronts, service->sectors)
                                     : fmax(service->wavefronts, service->requests * halves);

    cost->is_global = true;
    cost->latency = is_texture ? timing->texture_latency : timing->l1_latency;
    cost->queue += WAVEFRONT_DELAY * wavefronts / costing->runs;
    cost->beyond_l1 = service->beyond_l1;
    cost->beyond_l2 = service->beyond_l2;
    cost->fetched_sectors = service->sectors / costing->runs;
    /* A copy goes from the cache to shared memory in the same wavefronts. */
    cost->demand[CAUSE_L1] +=
        fmax(wavefronts - (insn_is_async(costing->in) ? cost->demand[CAUSE_SHARED] : 0), 0);
    cost->demand[CAUSE_TEXTURE] =
        is_texture
            ? costing->runs * (insn_has(costing->in, MOD_ONE_D) ? 1 : 2) / timing->texture_requests
            : 0;
    cost->demand[CAUSE_MEMORY] += service->dram_bytes / timing->dram_bytes;
    cost->demand[CAUSE_HOST_LINK] = service->host_bytes / timing->host_bytes;
    if (accesses->global_kind == ACCESS_LOAD)
        add_reads(cost, timing, service->sectors, service->lines);
    else if (accesses->global_kind == ACCESS_STORE || is_bulk)
        add_global_store(costing, service);
    else
        add_global_atomic(costing, service);
    if (accesses->global_kind == ACCESS_LOAD && order_acquires(costing->in->qualifiers.order))
        cost->latency += timing->atomic_latency - timing->l2_latency;
    if (is_bulk)
        cost->latency += cost->demand[CAUSE_L2_PORT] / costing->runs + timing->bulk_latency;
    if (costing->in->op == OP_wmma_load || costing->in->op == OP_wmma_store)
        cost->demand[CAUSE_ISSUE] = 2 * service->requests * halves / timing->schedulers;
}

static void add_accesses(const Costing *costing, const Service *service)
{
    const Traffic *traffic = costing->accesses->traffic;

    if (traffic[CHANNEL_SHARED].requests)
        add_shared(costing);
    if (traffic[CHANNEL_CONSTANT].requests)
        add_constant(costing);
    /* ptxas may have moved the array into registers. */
    if (traffic[CHANNEL_LOCAL].requests && costing->model->fix != FIX_LOCAL_MEMORY &&
        costing->model->recording->needs.stack_bytes)
        add_local(costing->model, costing->cost, (double)traffic[CHANNEL_LOCAL].cost,
                  (double)traffic[CHANNEL_LOCAL].ideal, !costing->in->dst_count);
    if (costing->accesses->global_bytes)
        add_global(costing, service);
}

static void keep_share(SiteCost *cost, double share)
{
    cost->runs *= share;
    for (int unit = 0; unit < UNIT_COUNT; unit++)
        cost->demand[unit] *= share;
}

static void cost_site(const Model *model, uint32_t site)
{
    const Recording *recording = model->recording;
    const MachineSite *machine = &recording->plan->code.sites[site];
    const Steps *issues = &recording->steps[machine->issuer];
    uint32_t probe = recording->plan->sites[site].probe;
    Costing costing = {model,
                       model->timing,
                       insn_at(&recording->plan->code, site),
                       machine,
                       &recording->accesses[probe],
                       &model->sites[site],
                       (double)recording->steps[site].runs};

    *costing.cost = (SiteCost){.runs = (double)MAX(issues->runs, recording->steps[site].runs) *
                                       packed_share(model, issues)};
    if (machine->steps_loop)
        costing.cost->runs /= machine->loop->unrolling;
    add_pipes(&costing);
    /* An access that no lane makes still passes through the unit. */
    if (machine->operation == OPERATION_ACCESS && insn_space(costing.in) != SPACE_CONST)
        costing.cost->demand[insn_space(costing.in) == SPACE_SHARED ? CAUSE_SHARED : CAUSE_L1] =
            fmax(costing.cost->runs - costing.runs, 0);
    costing.cost->runs = machine->operation == OPERATION_ACCESS
                             ? fmin(costing.runs, costing.cost->runs)
                             : costing.cost->runs;
    if (costing.runs == 0)
        return;
    if (insn_is_tensor(costing.in))
        add_product(&costing);
    if (machine->operation == OPERATION_SHUFFLE)
        costing.cost->demand[CAUSE_SHARED] = costing.cost->runs;
    if (probe)
        add_accesses(&costing, &model->services[probe]);
    if (is_spinning(machine->loop))
        keep_share(costing.cost, counted_share(recording, site));
}

/* Where ptxas spills is not known. Each word is taken to be stored and loaded at a few places
 * in the code, which run as often as the average one. */
static void add_spills(Model *model)
{
    const Recording *recording = model->recording;
    const KernelNeeds *needs = &recording->needs;
    double words = (needs->stack_bytes - MIN(needs->local_bytes, needs->stack_bytes)) / 4.0;
    double runs = 0, sites = 0;

    if (words == 0 || model->fix == FIX_LOCAL_MEMORY ||
        recording->info->kernel->function->callees.count)
        return;
    for (uint32_t site = 0; site < recording->info->kernel->site_count; site++) {
        runs += model->sites[site].runs;
        sites += model->sites[site].runs > 0;
    }
    SiteCost spills = {.runs = SPILLS_A_WORD * words * ratio(runs, sites)};
    for (int stores = 0; stores < 2; stores++)
        add_local(model, &spills, spills.runs * LINE_SECTORS, spills.runs * LINE_SECTORS, stores);
    spills.demand[CAUSE_ISSUE] = 2 * spills.runs / model->timing->schedulers;
    for (int unit = 0; unit < UNIT_COUNT; unit++)
        model->demand[unit] += spills.demand[unit];
}

void find_demands(Model *model)
{
    const Shape *shape = &model->shape;

    for (uint32_t site = 0; site < model->recording->info->kernel->site_count; site++) {
        cost_site(model, site);
        for (int unit = 0; model->sites[site].runs > 0 && unit < UNIT_COUNT; unit++)
            model->demand[unit] += model->sites[site].demand[unit];
    }
    add_spills(model);
    model->demand[CAUSE_ISSUE] +=
        PROLOGUE_SLOTS * shape->blocks * shape->warps / model->timing->schedulers;
    model->demand[CAUSE_BLOCK_STARTS] = shape->blocks * model->timing->block_start;
}
