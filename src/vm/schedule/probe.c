#include "vm/schedule/probe.h"

#include "base/random.h"

#include <stdlib.h>

enum {
    FEWEST_TURNS = 6,
    MOST_STEPS = 1 << 18, /* before it gives up, once it has had those */
    MOST_LANE_BYTES = 16,
};

typedef enum { SITE_UNSEEN, SITE_SEEN, SITE_MATTERS } SiteRole;

/* The latest load of a warp, or else its latest jump back. */
typedef struct {
    const Insn *in;
    Mask lanes;
    Fault fault;
} Waiting;

typedef struct {
    const uint8_t *at;
    uint32_t size;
    uint8_t before[MOST_LANE_BYTES];
} Written;

struct Probe {
    ProbeVerdict verdict;
    bool has_new_sites, reads_global_memory;
    uint64_t steps, signature, history[2 * PROBE_LONGEST_PERIOD];
    unsigned turns, signed_turns, period;
    unsigned written_count; /* by the instruction under way */
    Written written[WARP_SIZE];
    uint8_t *roles; /* for each site */
    Waiting waiting[];
};

static void listen(Block *block, bool listens)
{
    for (Warp *w = block->warps; w < block->warps + block->launch->info.warp_count; w++) {
        w->observed = listens ? UINT32_MAX : observed_in(block);
        w->traced = listens ? w->traced | TRACED_BY_PROBE : w->traced & ~TRACED_BY_PROBE;
    }
}

bool probe_attach(Block *block)
{
    const LaunchInfo *info = &block->launch->info;
    size_t head = sizeof(Probe) + info->warp_count * sizeof(Waiting);

    if (block->native_warps)
        block->leave_native(block);
    if (!(block->probe = calloc(1, head + info->kernel->site_count)))
        return false;
    block->probe->verdict = PROBE_UNDECIDED;
    block->probe->roles = (uint8_t *)block->probe + head;
    listen(block, true);
    return true;
}

void probe_detach(Block *block)
{
    if (!block->probe)
        return;
    listen(block, false);
    free(block->probe);
    block->probe = NULL;
}

static void give_up(Block *block)
{
    block->probe->verdict = PROBE_PROGRESSES;
    listen(block, false);
}

static void check_written(Block *block)
{
    Probe *probe = block->probe;

    for (const Written *each = probe->written; each < probe->written + probe->written_count; each++)
        if (memcmp(each->at, each->before, each->size) != 0)
            give_up(block);
    probe->written_count = 0;
}

static void sign(Probe *probe, uint64_t value)
{
    probe->signature ^= value;
    probe->signature = random_next(&probe->signature);
}

static void sign_source(Probe *probe, const Warp *w, Ref ref, PtxClass class, Mask active)
{
    if (class == CLASS_PRED)
        sign(probe, *(const Mask *)reg(w, ref) & active);
    else
        FOR_ACTIVE (l, active)
            sign(probe, class == CLASS_32 ? ((const uint32_t *)reg(w, ref))[l]
                                          : ((const uint64_t *)reg(w, ref))[l]);
}

static void note_jump(Waiting *waiting, const Insn *in, Mask active)
{
    if (active && in->site->origin->op == OP_bra && in->target <= in && !waiting->fault.bytes)
        *waiting = (Waiting){in, active, {FAULT_ENDLESS}};
}

void probe_step(Warp *w, const Insn *in, Mask active)
{
    Probe *probe = w->block->probe;
    const Site *site = in->site;

    check_written(w->block);
    probe->steps++;
    note_jump(&probe->waiting[w->index], in, active);
    if (probe->roles[site->index] == SITE_UNSEEN) {
        probe->roles[site->index] = SITE_SEEN;
        probe->has_new_sites = true;
    }
    if (probe->roles[site->index] != SITE_MATTERS)
        return;
    sign(probe, (uint64_t)(site->index * WARP_SIZE + w->index) << 32 | active);
    for (unsigned i = 0; i < site->origin->src_count; i++)
        if (!(site->src[i] & 1))
            sign_source(probe, w, site->src[i], type_class(site->origin->src[i].type), active);
}

static void note_read(Waiting *waiting, const Insn *in, const Access *access)
{
    uint64_t offset = access->base + access->offsets[first_lane(access->active)];
    Fault fault = {FAULT_ENDLESS, .access = access->kind, .space = access->space,
                   .bytes = access->bytes, .offset = (int64_t)offset};

    if (waiting->fault.bytes && insn_is_strong(waiting->in->site->origin) &&
        !insn_is_strong(in->site->origin))
        return;
    if (access->allocation) {
        fault.object = *access->allocation;
    } else if (access->object->size) {
        fault.object = (Allocation){.size = access->object->size, .name = access->object->name};
        fault.offset -= access->object->offset;
    }
    memcpy(&fault.address, access->data + offset - access->base,
           MIN(access->bytes, sizeof fault.address));
    *waiting = (Waiting){in, access->active, fault};
}

void probe_access(Warp *w, const Insn *in, const Access *access)
{
    Probe *probe = w->block->probe;
    bool is_shared = access->space == SPACE_GLOBAL || access->space == SPACE_SHARED;

    if (access->kind != ACCESS_STORE && is_shared &&
        probe->roles[in->site->index] == SITE_MATTERS && in->dst[0] != REF_SINK)
        note_read(&probe->waiting[w->index], in, access);
    probe->reads_global_memory |= access->space == SPACE_GLOBAL;
    FOR_ACTIVE (l, access->kind == ACCESS_LOAD ? 0 : access->active) {
        if (probe->written_count == COUNT_OF(probe->written) || access->bytes > MOST_LANE_BYTES) {
            give_up(w->block);
            return;
        }
        Written *written = &probe->written[probe->written_count++];
        *written = (Written){access->data + access->offsets[l], access->bytes};
        memcpy(written->before, written->at, written->size);
    }
}

/* A flag for each register of each function. */
typedef struct {
    const Program *program;
    bool *flags;
} Registers;

static bool *flag_of(const Registers *registers, const Site *site, const PtxOperand *operand)
{
    size_t first = 0;

    if (operand->kind != OPERAND_REGISTER)
        return NULL;
    for (Routine *const *each = registers->program->routines.items;
         (*each)->function != site->function; each++)
        first += (*each)->function->registers.count;
    return &registers->flags[first + operand->index];
}

static bool matters(const Registers *registers, const Site *site)
{
    const PtxInsn *in = site->origin;
    bool found = insn_effects(in) & ~EFFECT_READS && in->op != OP_nanosleep;

    for (unsigned i = 0; i < in->dst_count && !found; i++) {
        const bool *flag = flag_of(registers, site, &in->dst[i]);
        found = flag && *flag;
    }
    return found;
}

/* Whether its result can change when its sources do not. */
static bool has_a_life_of_its_own(const PtxInsn *in)
{
    if (in->op != OP_mov || in->src[0].kind != OPERAND_SPECIAL)
        return insn_category(in) == CATEGORY_SERVICE;
    switch (in->src[0].index) {
    case SPECIAL_CLOCK:
    case SPECIAL_CLOCK64:
    case SPECIAL_CLOCK_HI:
    case SPECIAL_GLOBALTIMER:
    case SPECIAL_GLOBALTIMER_LO:
    case SPECIAL_GLOBALTIMER_HI:
        return true;
    default:
        return false;
    }
}

static void add_sources(const Registers *registers, const Site *site)
{
    const PtxInsn *in = site->origin;

    for (unsigned i = 0; i <= in->src_count; i++) {
        bool *flag = flag_of(registers, site, i < in->src_count ? &in->src[i] : &in->guard);
        if (flag)
            *flag = true;
    }
}

/* Works back from the effects of the sites that have run. False if it cannot repeat. */
static bool find_what_matters(const Program *program, uint8_t *roles)
{
    const Kernel *kernel = &program->kernel;
    size_t count = 1;

    FOR_EACH (routine, program->routines)
        count += (*routine)->function->registers.count;
    Registers registers = {program, calloc(count, sizeof(bool))};
    bool can_repeat = registers.flags, grows = true;
    for (uint32_t i = 0; i < kernel->site_count; i++)
        roles[i] = MIN(roles[i], SITE_SEEN);
    while (can_repeat && grows) {
        grows = false;
        for (const Site *site = kernel->sites + kernel->site_count; site-- > kernel->sites;) {
            if (roles[site->index] != SITE_SEEN || !matters(&registers, site))
                continue;
            roles[site->index] = SITE_MATTERS;
            add_sources(&registers, site);
            can_repeat &= !has_a_life_of_its_own(site->origin);
            grows = true;
        }
    }
    free(registers.flags);
    return can_repeat;
}

static bool has_period(const Probe *probe, unsigned period)
{
    for (unsigned turn = probe->signed_turns - period; turn < probe->signed_turns; turn++)
        if (probe->history[turn % COUNT_OF(probe->history)] !=
            probe->history[(turn - period) % COUNT_OF(probe->history)])
            return false;
    return true;
}

static void sign_places(Probe *probe, const Block *block)
{
    FOR_ACTIVE (index, block->alive) {
        const Warp *w = &block->warps[index];
        for (const Group *group = w->groups; group < w->groups + w->group_count; group++)
            sign(probe, (uint64_t)(group->pc->site->index * 8 + group->state) << 32 | group->lanes);
    }
}

static ProbeVerdict judge(Probe *probe, const Block *block)
{
    if (probe->has_new_sites) {
        probe->has_new_sites = false;
        probe->signed_turns = 0;
        return !probe->period && find_what_matters(block->launch->program, probe->roles)
                   ? PROBE_UNDECIDED
                   : PROBE_PROGRESSES;
    }
    sign_places(probe, block);
    probe->history[probe->signed_turns++ % COUNT_OF(probe->history)] = probe->signature;
    if (probe->period)
        return has_period(probe, probe->period) ? PROBE_REPEATS : PROBE_PROGRESSES;
    for (unsigned period = 1; period <= MIN(probe->signed_turns / 2, PROBE_LONGEST_PERIOD);
         period++) {
        if (has_period(probe, period)) {
            probe->period = period;
            return PROBE_REPEATS;
        }
    }
    bool is_spent =
        probe->turns > FEWEST_TURNS &&
        (probe->steps > MOST_STEPS || probe->signed_turns > 2 * COUNT_OF(probe->history));
    return is_spent ? PROBE_PROGRESSES : PROBE_UNDECIDED;
}

ProbeVerdict probe_end_turn(Block *block)
{
    Probe *probe = block->probe;

    check_written(block);
    probe->turns++;
    if (probe->verdict != PROBE_PROGRESSES)
        probe->verdict = judge(probe, block);
    if (probe->verdict == PROBE_REPEATS && block->holds_lanes) {
        block->releases_lanes = true;
        probe->verdict = PROBE_PROGRESSES;
    }
    probe->signature = 0;
    return probe->verdict;
}

unsigned probe_period(const Block *block)
{
    return block->probe->period;
}

bool probe_reads_global_memory(const Block *block)
{
    return block->probe->reads_global_memory;
}

void probe_blame(Block *block)
{
    FOR_ACTIVE (index, block->probe && block->probe->verdict == PROBE_REPEATS ? block->alive : 0) {
        const Waiting *waiting = &block->probe->waiting[index];
        if (waiting->in)
            warp_fault(&block->warps[index], waiting->in, waiting->lanes, waiting->fault);
    }
}
