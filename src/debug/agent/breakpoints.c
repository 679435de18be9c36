/* Which instructions have breakpoints, and which threads stop at them. */
#include "debug/agent/agent.h"
#include "debug/common/names.h"

#include <fnmatch.h>

typedef struct {
    int number, line;
    const char *file, *function;
    const Expression *condition;
} Breakpoint;

typedef struct Placement {
    const Breakpoint *breakpoint; /* null for `brkpt` */
    unsigned depth;               /* of the level that it names */
    enum {
        EACH_TIME,
        ONCE_A_LAUNCH,
        /* Optimised code scatters a line, and may skip any part of it. So a thread stops at the
         * first part that it meets, and again whenever it goes back. */
        ONCE_A_LAP,
    } how;
    struct Placement *next;
} Placement;

typedef struct {
    const Kernel *kernel;
    const KernelCode *code;
    Placement **sites;                /* null if it has none */
    VECTOR(const Placement *) firsts; /* one for each breakpoint, and one for `brkpt` */
} Placements;

/* All of this is made again when the list changes. */
static Arena arena;
static VECTOR(Breakpoint) breakpoints;
static Map kernels;
static Placements *latest; /* that was asked for */
static uint64_t changes_seen = UINT64_MAX;

static const char *copy_of(const json_t *entry, const char *key)
{
    return json_object_get(entry, key) ? arena_format(&arena, "%s", text_at(entry, key)) : NULL;
}

static void read_list(void *list)
{
    const json_t *entry;
    size_t index;

    json_array_foreach (list, index, entry) {
        const char *condition = copy_of(entry, "condition");
        if (!json_object_get(entry, "watch"))
            PUSH(&arena, breakpoints,
                 {(int)number_at(entry, "number"), (int)number_at(entry, "line"),
                  copy_of(entry, "file"), copy_of(entry, "function"),
                  condition ? parse_expression(&arena, condition) : NULL});
    }
}

void breakpoints_update(void)
{
    uint64_t changes = debugger_board->breakpoint_changes;
    Error error;

    if (changes == changes_seen)
        return;
    changes_seen = changes;
    json_t *answer = tell_command("breakpoints", NULL),
           *list = json_object_get(answer, "breakpoints");
    arena_release(&arena);
    memset(&breakpoints, 0, sizeof breakpoints);
    kernels = (Map){0};
    latest = NULL;
    if (!arena_try(&arena, &error, read_list, list))
        report_failure("the breakpoints cannot be set: %s", error.message);
    watches_update(list);
    json_decref(answer);
}

bool has_no_breakpoints(void)
{
    return !breakpoints.count && !has_watches();
}

static void add_placement(Placements *placements, uint32_t site, Placement placement)
{
    if (!placements->sites)
        placements->sites = NEW_ARRAY(&arena, Placement *, placements->kernel->site_count);
    Placement **link = &placements->sites[site];
    while (*link)
        link = &(*link)->next;
    *link = arena_copy(&arena, &placement, sizeof placement);
    if (!placements->firsts.count ||
        placements->firsts.items[placements->firsts.count - 1]->breakpoint != placement.breakpoint)
        PUSH(&arena, placements->firsts, *link);
}

/* Matching names is slow, and few differ. */
typedef struct {
    const char *name;
    bool is_named;
} LastAsked;

static bool is_named(LastAsked *last, bool (*names)(const char *, const char *), const char *typed,
                     const char *name)
{
    if (name != last->name)
        *last = (LastAsked){name, name && names(typed, name)};
    return last->is_named;
}

const Level *find_line(const KernelCode *code, const char *file, int line)
{
    const Site *sites = code->kernel->sites;
    const Level *best = NULL;
    LastAsked files[2] = {0};
    bool has_begun = false;

    for (uint32_t i = 0; i < code->kernel->site_count; i++) {
        const SiteSource *source = &code->sites[i];
        has_begun &= i && sites[i].function == sites[i - 1].function;
        for (unsigned depth = 0; depth < source->level_count; depth++) {
            const Level *level = &source->levels[depth];
            if (!is_named(&files[depth > 0], names_file, file, level->file))
                continue;
            has_begun |= !depth && level->line <= line;
            if (source->is_statement &&
                (level->line == line || (has_begun && !depth && level->line > line)) &&
                (!best || level->line < best->line))
                best = level;
        }
    }
    return best;
}

typedef struct {
    const PtxFunction *function;
    const void *instance;
} Occasion;

static bool is_first_of(Map *seen, const Site *site, const Level *level)
{
    Occasion occasion = {site->function, level->instance};
    bool is_new;

    map_require(&arena, seen, KEY_OF(occasion), 1, &is_new);
    return is_new;
}

/* Returns the line of its first place, or zero if it has none in this kernel. */
static int place(Placements *placements, const Breakpoint *breakpoint)
{
    const KernelCode *code = placements->code;
    const Level *line =
        breakpoint->file ? find_line(code, breakpoint->file, breakpoint->line) : NULL;
    LastAsked functions[2] = {0};
    Map seen = {0};
    int placed = 0;

    for (uint32_t i = 0; (line || breakpoint->function) && i < code->kernel->site_count; i++) {
        const Site *site = &code->kernel->sites[i];
        const SiteSource *source = &code->sites[i];
        for (unsigned depth = 0; source->is_statement && depth < source->level_count; depth++) {
            const Level *level = &source->levels[depth];
            const char *name = depth ? level->function : site->function->symbol->name;
            if (line ? level->line != line->line || !level->file ||
                           strcmp(level->file, line->file) != 0
                     : !is_named(&functions[depth > 0], names_function, breakpoint->function, name))
                continue;
            Placement placement = {breakpoint, depth,
                                   line && !site->function->body.unit->debug      ? ONCE_A_LAP
                                   : !line && !depth && site->function->is_kernel ? ONCE_A_LAUNCH
                                                                                  : EACH_TIME};
            if (placement.how == ONCE_A_LAP || is_first_of(&seen, site, level))
                add_placement(placements, i, placement);
            placed = placed ? placed : level->line;
            break;
        }
    }
    return placed;
}

static void place_all(void *argument)
{
    Placements *placements = argument;
    const Kernel *kernel = placements->kernel;

    FOR_EACH (breakpoint, breakpoints) {
        int line = placements->code ? place(placements, breakpoint) : 0;
        if (line)
            json_decref(tell_command(
                "placed", json_pack("{si si}", "number", breakpoint->number, "line", line)));
    }
    for (uint32_t i = 0; i < kernel->site_count; i++)
        if (kernel->sites[i].origin->op == OP_brkpt)
            add_placement(placements, i, (Placement){0});
}

static const Placements *placements_in(const Kernel *kernel)
{
    if (latest && latest->kernel == kernel)
        return latest->sites ? latest : NULL;
    bool is_new;
    Placements *placements = latest =
        map_obtain(&arena, &kernels, KEY_OF(kernel), sizeof *placements, &is_new);
    Error error;

    if (is_new)
        *placements = (Placements){kernel, breakpoints.count ? code_of(kernel) : NULL};
    if (!placements || (is_new && !arena_try(&arena, &error, place_all, placements)))
        report_failure("the debugger is out of memory, and may miss breakpoints");
    return placements && placements->sites ? placements : NULL;
}

bool may_break_in(const Kernel *kernel)
{
    return placements_in(kernel);
}

static bool is_same_in_block(const Expression *expression)
{
    for (size_t i = 0; i < COUNT_OF(expression->operands); i++)
        if (expression->operands[i] && !is_same_in_block(expression->operands[i]))
            return false;
    return expression->kind != EXPRESSION_NAME ||
           fnmatch("@(blockIdx|blockDim|gridDim)", expression->name, FNM_EXTMATCH) == 0;
}

static bool rules_out_block(const Viewpoint *view, const Expression *condition)
{
    if (condition->kind == EXPRESSION_BINARY && condition->operation == OPERATOR('&', '&'))
        return rules_out_block(view, condition->operands[0]) ||
               rules_out_block(view, condition->operands[1]);
    return is_same_in_block(condition) && !holds(view, condition);
}

typedef struct {
    Viewpoint view;
    const Expression *condition;
    bool is_ruled_out;
} BlockTest;

static void test_block(void *argument)
{
    BlockTest *test = argument;

    test->is_ruled_out = rules_out_block(&test->view, test->condition);
}

static bool may_hold_in_cluster(Run *run, const Expression *condition, uint64_t cluster)
{
    const LaunchInfo *launch = &run->work->launch;
    Arena scratch = {0};
    Slot block = {run};
    bool may_hold = false;

    for (unsigned rank = 0; !may_hold && rank < launch->cluster_size; rank++) {
        BlockTest test = {{&scratch, run->work, run->code, &block}, condition};
        block.index = block_in_cluster(launch, cluster, rank);
        may_hold = !arena_try(&scratch, &(Error){0}, test_block, &test) || !test.is_ruled_out;
    }
    arena_release(&scratch);
    return may_hold;
}

bool may_break_in_cluster(Run *run, uint64_t cluster)
{
    const Placements *placements = placements_in(run->code->kernel);
    const Debugged *debugged = run->owner;

    for (size_t i = 0; placements && i < placements->firsts.count; i++) {
        const Placement *placement = placements->firsts.items[i];
        const Breakpoint *breakpoint = placement->breakpoint;
        if (placement->how == ONCE_A_LAUNCH &&
            numbers_have(&debugged->kernel_breakpoints, breakpoint->number))
            continue;
        if (!breakpoint || !breakpoint->condition ||
            may_hold_in_cluster(run, breakpoint->condition, cluster))
            return true;
    }
    return false;
}

/* The lanes for which this is the line's first instruction since they last went back. */
static Mask begin_lap(Slot *slot, const Trace *step, const Placement *placement)
{
    const SiteSource *source = &slot->run->code->sites[step->site->index];
    uint64_t key[] = {placement->breakpoint->number, step->warp,
                      (uintptr_t)source->levels[placement->depth].instance};
    uint32_t *passed =
        map_obtain(&slot->arena, &slot->notes, KEY_OF(key), WARP_SIZE * sizeof *passed, NULL);
    Mask lanes = passed ? 0 : step->running;

    FOR_ACTIVE (l, passed ? step->running : 0) {
        lanes |= !passed[l] || step->site->index < passed[l] ? lane_bit(l) : 0;
        passed[l] = step->site->index + 1;
    }
    return lanes;
}

typedef struct {
    Viewpoint view;
    const Trace *step;
    const Placement *placement;
    Mask lanes; /* that are left; the first is the one that has stopped the test */
    Frame frame;
} Test;

static void test_lanes(void *argument)
{
    Test *test = argument;
    const Trace *step = test->step;
    unsigned depth = test->placement->depth;

    test->frame = (Frame){&test->view.code->sites[step->site->index].levels[depth], step->site,
                          .depth = depth};
    test->view.frame = &test->frame;
    for (; test->lanes; test->lanes &= test->lanes - 1) {
        unsigned lane = first_lane(test->lanes);
        test->frame.base = test->view.slot->warps[step->warp].frame_bases[lane];
        test->view.thread = step->warp * WARP_SIZE + lane;
        if (holds(&test->view, test->placement->breakpoint->condition))
            return;
    }
}

static bool hits(Slot *slot, const Trace *step, const Placement *placement, Mask lanes, Stop *stop)
{
    Debugged *debugged = slot->run->owner;
    const Breakpoint *breakpoint = placement->breakpoint;
    Arena scratch = {0};
    Test test = {{&scratch, slot->run->work, slot->run->code, slot}, step, placement, lanes};
    Error error;

    if (placement->how == ONCE_A_LAUNCH &&
        numbers_have(&debugged->kernel_breakpoints, breakpoint->number))
        return false;
    bool is_sound =
        !breakpoint || !breakpoint->condition || arena_try(&scratch, &error, test_lanes, &test);
    arena_release(&scratch);
    if (!test.lanes)
        return false;
    if (placement->how == ONCE_A_LAUNCH)
        numbers_add(&debugged->kernel_breakpoints, breakpoint->number);
    *stop = (Stop){
        REASON_BREAKPOINT,
        !breakpoint ? phrase("__brkpt()")
        : is_sound
            ? phrase("Breakpoint %d", breakpoint->number)
            : phrase("The condition of breakpoint %1$d cannot be tested: %2$s\nBreakpoint %1$d",
                     breakpoint->number, error.message),
        breakpoint ? breakpoint->number : 0,
        slot->run->work,
        slot,
        step->warp * WARP_SIZE + first_lane(test.lanes),
        breakpoint ? slot->run->code->sites[step->site->index].level_count - 1 - placement->depth
                   : 0};
    return true;
}

bool hits_breakpoint(Slot *slot, const Trace *step, Stop *stop)
{
    const Placements *placements = placements_in(slot->run->code->kernel);
    bool may_stop =
        course_heeds(slot, step->warp) && slot->warps[step->warp].stopped_before != step->site;
    bool has_hit = false;

    for (const Placement *each = placements ? placements->sites[step->site->index] : NULL; each;
         each = each->next) {
        Mask lanes = each->how == ONCE_A_LAP ? begin_lap(slot, step, each)
                     : each->breakpoint      ? step->running
                                             : step->active;
        /* The focus stays with a thread that is being stepped, if it can. */
        Mask focus = course.slot == slot ? lanes & lane_bit(course.thread % WARP_SIZE) : 0;
        has_hit = has_hit || (may_stop && (hits(slot, step, each, focus, stop) ||
                                           hits(slot, step, each, lanes, stop)));
    }
    return has_hit;
}
