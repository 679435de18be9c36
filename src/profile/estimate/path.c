/* One warp issues in order, and stalls where an operand is not ready. Each stall is seen once here,
 * and counts as often as the run made it happen. A loop is gone through until it is steady. */
#include "profile/estimate/model.h"

#include <math.h>
#include <stdlib.h>

enum { GROUPS_KEPT = 8, MOST_LOADS_IN_FLIGHT = 64, MOST_NESTED_TURNS = 64 };

/* Fitted. */
enum { ADDRESS_REGISTERS = 9, FEWEST_SPARE_REGISTERS = 8, MOST_SPREAD_SECTORS = 64 };
#define CARRIED_REGISTERS 1.3 /* for each word that a loop carries */
#define SLOWEST_OF_TWICE_AS_MANY 0.075

typedef struct {
    double at;
    uint32_t cause; /* the site that is waited for */
} Ready;

/* Asynchronous work of one sort. */
typedef struct {
    Ready latest, committed[GROUPS_KEPT];
    unsigned commits;
} Groups;

typedef struct {
    const Path *path;
    const MachineCode *code;
    Ready *ready, *ready_before; /* by site: in this turn of its loop, and in the last */
    double now, access_queue, product_queue;

    /* The loads that have been issued since the warp last waited for one. */
    struct {
        double beyond_l1, beyond_l2, sectors;
        bool is_open;
    } batch;
    struct {
        Ready ready;
        unsigned words;
    } loads[MOST_LOADS_IN_FLIGHT];
    unsigned loads_issued, loads_retired, words_in_flight;
    Groups copies, products;
    double last_pass; /* of an mbarrier */

    /* How much a stall counts in this turn, for a cause inside the loop and one before it. */
    double weight, entry_weight;
    uint32_t loop_head, turns; /* those that the loops around here are gone through, together */
    double overlap;            /* the loop's turns whose loads are in flight together */
} Walk;

static Wait wait_for(const Walk *walk, uint32_t cause)
{
    Wait wait = operation_at(walk->code, cause)->wait;

    return wait == WAITS_FOR_MEMORY && operation_at(walk->code, cause)->flow == FLOW_STRAIGHT &&
                   !walk->path->sites[cause].is_global
               ? WAITS_FOR_SHARED
               : wait;
}

static void stall_until(Walk *walk, uint32_t site, Ready ready)
{
    SiteCost *sites = walk->path->sites;

    if (ready.at <= walk->now)
        return;
    Wait wait = wait_for(walk, ready.cause);
    double weight = ready.cause < walk->loop_head ? walk->entry_weight
                    : wait <= WAITS_FOR_SHARED    ? walk->weight / walk->overlap
                                                  : walk->weight;
    sites[ready.cause].waited[wait] +=
        weight * (ready.at - walk->now) * fmin(sites[site].runs, sites[ready.cause].runs);
    walk->now = ready.at;
    if (wait == WAITS_FOR_MEMORY)
        memset(&walk->batch, 0, sizeof walk->batch);
}

static Ready later(Ready a, Ready b)
{
    return b.at > a.at ? b : a;
}

static Ready operands_ready(const Walk *walk, uint32_t site)
{
    const MachineSite *machine = &walk->code->sites[site];
    Ready ready = {0, site};

    for (uint32_t i = 0; i < machine->producer_count; i++) {
        uint32_t producer = machine->producers[i];
        ready = later(ready, (producer < site ? walk->ready : walk->ready_before)[producer]);
    }
    return machine->issuer != site && machine->operation == OPERATION_ACCESS
               ? later(ready, walk->ready[machine->issuer])
               : ready;
}

/* Those that hold neither addresses nor what the loops around the site carry along. */
static double spare_registers(const Walk *walk, uint32_t site)
{
    double spare = walk->path->registers - ADDRESS_REGISTERS;

    for (const Loop *loop = walk->code->sites[site].loop; loop; loop = loop->outer)
        spare -= CARRIED_REGISTERS * loop->carried_words;
    return fmax(spare, FEWEST_SPARE_REGISTERS);
}

/* A load needs registers to land in. */
static void make_room_for(Walk *walk, uint32_t site, unsigned words)
{
    while (walk->loads_retired < walk->loads_issued &&
           (walk->words_in_flight + words > spare_registers(walk, site) ||
            walk->loads_issued - walk->loads_retired == MOST_LOADS_IN_FLIGHT)) {
        __auto_type oldest = &walk->loads[walk->loads_retired++ % MOST_LOADS_IN_FLIGHT];
        stall_until(walk, site, oldest->ready);
        walk->words_in_flight -= oldest->words;
    }
}

/* The warp waits for the slowest of a batch, so the chances of going far add up; and the more
 * sectors, the slower the slowest. */
static double fetch_latency(Walk *walk, uint32_t site)
{
    const SiteCost *cost = &walk->path->sites[site];
    const Timing *timing = walk->path->timing;

    if (walk->path->starts_batch && walk->weight > 0)
        walk->path->starts_batch[site] = !walk->batch.is_open;
    walk->batch.is_open = true;
    walk->batch.beyond_l1 += cost->beyond_l1 * walk->overlap;
    walk->batch.beyond_l2 += cost->beyond_l2 * walk->overlap;
    walk->batch.sectors += cost->fetched_sectors * walk->overlap;
    return (fmin(walk->batch.beyond_l1, 1) * (timing->l2_latency - timing->l1_latency) +
            fmin(walk->batch.beyond_l2, 1) * (timing->dram_latency - timing->l2_latency)) *
           (1 + SLOWEST_OF_TWICE_AS_MANY *
                    log2(fmin(fmax(walk->batch.sectors, 1), MOST_SPREAD_SECTORS)));
}

static bool is_awaited(const Walk *walk, uint32_t site)
{
    return walk->code->sites[site].uses || insn_is_async(insn_at(walk->code, site));
}

static Ready issue_access(Walk *walk, uint32_t site)
{
    const PtxInsn *in = insn_at(walk->code, site);
    const SiteCost *cost = &walk->path->sites[site];
    bool fetches = cost->is_global && is_awaited(walk, site);

    if (order_releases(in->qualifiers.order) && in->qualifiers.scope >= SCOPE_GPU)
        stall_until(walk, site, (Ready){walk->now + operations[OPERATION_FENCE].latency, site});
    if (fetches)
        make_room_for(walk, site, result_words(in));
    walk->access_queue = fmax(walk->access_queue, walk->now) + cost->queue;
    Ready ready = {walk->access_queue + cost->latency + operation_at(walk->code, site)->latency +
                       (fetches ? fetch_latency(walk, site) : 0),
                   site};
    if (insn_is_async(in)) {
        /* With several stages, what a warp waits for was asked for so many turns before. */
        double stages = in->op == OP_cp_async ? 1 : fmax(walk->path->stages, 1);
        ready.at = walk->now +
                   (ready.at - walk->now - (stages - 1) * (walk->now - walk->last_pass)) / stages;
        walk->copies.latest = later(walk->copies.latest, ready);
    } else if (fetches) {
        __auto_type load = &walk->loads[walk->loads_issued++ % MOST_LOADS_IN_FLIGHT];
        load->ready = ready;
        walk->words_in_flight += load->words = result_words(in);
    }
    return ready;
}

static Ready issue_product(Walk *walk, uint32_t site)
{
    walk->product_queue = fmax(walk->product_queue, walk->now) + walk->path->sites[site].queue;
    Ready ready = {walk->product_queue + operation_at(walk->code, site)->latency, site};

    if (insn_at(walk->code, site)->op != OP_wgmma)
        return ready;
    walk->products.latest = ready;
    return (Ready){walk->now, site};
}

/* How many groups it leaves in flight; or -1 if it waits for none. */
static int groups_left(const PtxInsn *in)
{
    return in->op == OP_cp_wait_all ? 0
           : in->op == OP_cp_wait || in->op == OP_wgmma_wait || in->op == OP_cp_bulk_wait
               ? (int)MIN(in->src[0].value, GROUPS_KEPT - 1)
               : -1;
}

static void keep_groups(Walk *walk, uint32_t site)
{
    const PtxInsn *in = insn_at(walk->code, site);
    Groups *groups =
        insn_category(in) == CATEGORY_WARPGROUP_ORDER ? &walk->products : &walk->copies;
    int left = groups_left(in);

    if (in->op == OP_cp_commit || in->op == OP_wgmma_commit || in->op == OP_cp_bulk_commit ||
        in->op == OP_cp_wait_all) {
        groups->committed[groups->commits++ % GROUPS_KEPT] = groups->latest;
        memset(&walk->batch, 0, sizeof walk->batch);
    }
    if (left >= 0 && groups->commits > (unsigned)left)
        stall_until(walk, site, groups->committed[(groups->commits - 1 - left) % GROUPS_KEPT]);
    if (insn_category(in) == CATEGORY_MBARRIER_WAIT) {
        stall_until(walk, site, groups->latest);
        walk->last_pass = walk->now;
    }
}

static double held_for(Walk *walk, uint32_t site)
{
    Operation operation = walk->code->sites[site].operation;

    if (operation == OPERATION_BARRIER)
        return fmax(walk->access_queue - walk->now, 0) + operations[operation].latency +
               walk->path->timing->barrier_a_warp * walk->path->warps;
    return operations[operation].latency +
           (operation == OPERATION_RETRIED_ATOMIC ? walk->path->sites[site].latency : 0);
}

static void issue(Walk *walk, uint32_t site)
{
    const OperationInfo *operation = operation_at(walk->code, site);
    SiteCost *cost = &walk->path->sites[site];
    Ready ready = operands_ready(walk, site);

    if (walk->code->sites[site].operation <= OPERATION_CONSTANT) {
        walk->ready[site] = ready;
        return;
    }
    stall_until(walk, site, ready);
    if (operation->flow == FLOW_BRANCHES) {
        keep_groups(walk, site);
        stall_until(walk, site, ready = (Ready){walk->now + held_for(walk, site), site});
    } else {
        ready = operation->wait == WAITS_FOR_MEMORY ? issue_access(walk, site)
                : insn_is_tensor(insn_at(walk->code, site))
                    ? issue_product(walk, site)
                    : (Ready){walk->now + operation->latency, site};
        walk->now += operation->slots;
        cost->waited[WAITS_FOR_ARITHMETIC] += walk->weight * operation->slots * cost->runs;
    }
    walk->ready[site] = ready;
}

/* The turns that make one period of the loop: more than one if it keeps groups in flight. Zero for
 * a loop that has others inside, and no such groups: it is gone through once. */
static unsigned period_of(const Walk *walk, const Loop *loop)
{
    int most = loop->has_inner ? -1 : 0;

    for (uint32_t site = loop->head; site < loop->latch; site++) {
        const PtxInsn *in = insn_at(walk->code, site);
        if (walk->code->sites[site].loop == loop)
            most = MAX(most, insn_is_async(in) ? 0 : groups_left(in));
    }
    return most + 1;
}

static void walk_sites(Walk *walk, uint32_t first, uint32_t end, const Loop *around);

static void walk_loop(Walk *walk, const Loop *loop)
{
    const SiteCost *sites = walk->path->sites;
    unsigned period = period_of(walk, loop);
    double trips = loop->head ? ratio(sites[loop->head].runs, sites[loop->head - 1].runs) : 1;
    double weight = walk->weight, entry_weight = walk->entry_weight, start = walk->now;
    uint32_t head = walk->loop_head;

    if (!period || walk->turns > MOST_NESTED_TURNS || is_spinning(loop) ||
        sites[loop->head].runs == 0) {
        walk_sites(walk, loop->head, loop->latch + 1, loop);
        return;
    }
    walk->loop_head = loop->head;
    walk->turns *= 2 * period;
    walk->entry_weight = weight;
    if (loop->loaded_words)
        walk->overlap = fmax(fmin(fmin(loop->unrolling, trips),
                                  (walk->path->registers - ADDRESS_REGISTERS) / loop->loaded_words),
                             1);
    for (unsigned turn = 0; turn < 2 * period; turn++) {
        walk->weight = turn < period ? 0 : weight / period;
        walk_sites(walk, loop->head, loop->latch + 1, loop);
        memcpy(walk->ready_before + loop->head, walk->ready + loop->head,
               (loop->latch + 1 - loop->head) * sizeof(Ready));
        if (turn + 2 == 2 * period)
            start = walk->now;
    }
    /* What was issued before the loop has had all its turns to arrive in. */
    double rest = fmax(trips - 2 * period, 0) * (walk->now - start);
    for (uint32_t site = loop->head; site <= loop->latch; site++)
        walk->ready[site].at += rest;
    walk->now += rest;
    walk->weight = weight;
    walk->entry_weight = entry_weight;
    walk->loop_head = head;
    walk->turns /= 2 * period;
    walk->overlap = 1;
}

static void walk_sites(Walk *walk, uint32_t first, uint32_t end, const Loop *around)
{
    for (uint32_t at = first; at < end; at++) {
        const Loop *loop = walk->code->sites[at].loop;
        while (loop != around && loop->outer != around)
            loop = loop->outer;
        if (loop != around) {
            walk_loop(walk, loop);
            at = loop->latch;
        } else if (walk->path->sites[walk->code->order[at]].runs > 0) {
            issue(walk, walk->code->order[at]);
        }
    }
}

bool follow_path(const Path *path)
{
    uint32_t count = path->code->kernel->site_count;
    Ready *ready = calloc(2 * (size_t)count, sizeof *ready);

    if (!ready)
        return false;
    walk_sites(
        &(Walk){path, path->code, ready, ready + count, .weight = 1, .turns = 1, .overlap = 1}, 0,
        count, NULL);
    free(ready);
    return true;
}
