/* The answer to `why`, in words. */
#include "base/file.h"
#include "debug/common/names.h"
#include "debug/common/prose.h"
#include "debug/why/origin.h"

#include <inttypes.h>

typedef struct {
    Viewpoint view; /* of the launch that wrote it */
    const Expression *expression;
    ValueOrigin origin;
    uint64_t address, size; /* if it is in global memory */
    Prose text;
} Answer;

#define ADD(answer, ...) prose_add((answer)->view.arena, &(answer)->text, __VA_ARGS__)

/* Readings of one buffer, on one line. */
typedef struct {
    TrailKind kind;
    bool has_chosen;
    const Level *level;
    Buffer buffer;
    VECTOR(Reading) readings;
} Group;

typedef VECTOR(Group) Groups;

static const Level *level_of(const Answer *answer, uint32_t site)
{
    return shown_level(&answer->view.code->sites[site]);
}

static void add_to_group(Answer *answer, Groups *groups, Reading reading, const Buffer *buffer)
{
    const Level *level = level_of(answer, reading.site);
    Group *group = NULL;

    FOR_EACH (each, *groups)
        if (each->kind == reading.kind && each->has_chosen == reading.has_chosen &&
            each->buffer.start == buffer->start && is_same_line(each->level, level))
            group = each;
    if (!group) {
        PUSH(answer->view.arena, *groups, {reading.kind, reading.has_chosen, level, *buffer});
        group = &groups->items[groups->count - 1];
    }
    reading.site = 0;
    PUSH(answer->view.arena, group->readings, reading);
}

/* What the launch itself had stored in the target is a step on the way, and no source. */
static void add_outside_target(Answer *answer, Groups *groups, Reading reading,
                               const Buffer *buffer)
{
    uint64_t end = reading.address + reading.size, target_end = answer->address + answer->size;
    Reading before = reading, after = reading;

    if (reading.kind != TRAIL_GLOBAL || answer->origin.keeps_earlier || end <= answer->address ||
        target_end <= reading.address) {
        add_to_group(answer, groups, reading, buffer);
        return;
    }
    before.size = answer->address - reading.address;
    after.address = target_end;
    after.size = end - target_end;
    if (reading.address < answer->address)
        add_to_group(answer, groups, before, buffer);
    if (end > target_end)
        add_to_group(answer, groups, after, buffer);
}

static Groups group_readings(Answer *answer)
{
    const Viewpoint *view = &answer->view;
    Groups groups = {0};
    Buffer buffer = {0};

    FOR_EACH (reading, answer->origin.readings) {
        if (reading->kind == TRAIL_UNWRITTEN_LOCAL)
            buffer = (Buffer){"a local variable", .is_scalar = true};
        else if (reading == answer->origin.readings.items || reading[-1].kind != reading->kind ||
                 reading->kind != TRAIL_GLOBAL || reading->address < reading[-1].address ||
                 reading->address >= buffer.end)
            buffer = reading->kind == TRAIL_GLOBAL ? buffer_holding(view, reading->address)
                                                   : shared_array_holding(view, reading->address);
        add_outside_target(answer, &groups, *reading, &buffer);
    }
    return groups;
}

/* The one member of a struct that all the readings lie in, if there is one. */
static const char *member_read(Arena *arena, const Group *group)
{
    const SourceType *element = group->buffer.element;

    for (size_t i = 0; element && i < element->members.count; i++) {
        const Member *member = &element->members.items[i];
        bool has_all = member->name;
        FOR_EACH (reading, group->readings) {
            uint64_t inside =
                (reading->address - group->buffer.start) % element->size - member->offset;
            has_all &= inside < member->type->size && inside + reading->size <= member->type->size;
        }
        if (has_all)
            return arena_format(arena, ".%s", member->name);
    }
    return "";
}

static int64_t index_of(int64_t offset, int64_t size)
{
    return offset / size - (offset % size < 0);
}

static void add_group(Answer *answer, Group *group)
{
    Arena *arena = answer->view.arena;
    const Buffer *buffer = &group->buffer;
    int64_t size = buffer->element ? (int64_t)buffer->element->size : 1, count = 0;
    Readings readings = {group->readings.items, group->readings.count};
    VECTOR(IndexRun) runs = {0};

    merge_readings(&readings);
    group->readings.count = readings.count;
    FOR_EACH (reading, readings) {
        int64_t offset = (int64_t)(reading->address - buffer->start);
        IndexRun run = {index_of(offset, size),
                        index_of(offset + (int64_t)reading->size - 1, size)};
        if (runs.count && run.first <= runs.items[runs.count - 1].last + 1)
            runs.items[runs.count - 1].last = run.last;
        else
            PUSH(arena, runs, run);
    }
    FOR_EACH (run, runs)
        count += run->last - run->first + 1;
    const char *member = member_read(arena, group);
    /* Its name is then that of a pointer to something else, or of a number. */
    const char *name = buffer->element || *buffer->name == '('
                           ? buffer->name
                           : arena_format(arena, "((char *)%s)", buffer->name);
    if (buffer->is_scalar)
        ADD(answer, "\n    %s%s: ", buffer->name, member);
    else
        ADD(answer, "\n    %s: %s, ", describe_runs(arena, name, member, runs.items, runs.count),
            counted(count, buffer->element ? "element" : "byte").text);
    ADD(answer, "%sread at %s", group->kind == TRAIL_GLOBAL ? "" : "undefined when ",
        level_place(group->level).text);
}

static int compare_groups(const void *a, const void *b)
{
    const Group *first = a, *second = b;

    return first->level->line != second->level->line
               ? first->level->line - second->level->line
               : strcmp(first->buffer.name, second->buffer.name);
}

static void add_sources(Answer *answer)
{
    static const char *const headings[] = {"computed from",
                                           "chosen among constants, indices and parameters by",
                                           "with addresses or choices that came from"};
    Groups groups = group_readings(answer);
    bool has_heading[2] = {false};

    if (groups.count)
        qsort(groups.items, groups.count, sizeof(Group), compare_groups);
    else
        ADD(answer, "\n  computed from no buffer: only from constants, indices and parameters");
    for (int chosen = 0; chosen < 2; chosen++) {
        FOR_EACH (group, groups) {
            if (group->has_chosen != chosen)
                continue;
            if (!has_heading[chosen])
                ADD(answer, "\n  %s", headings[chosen && has_heading[0] ? 2 : chosen]);
            has_heading[chosen] = true;
            add_group(answer, group);
        }
    }
}

static void add_source_line(Answer *answer, const Level *level)
{
    Blob file = {0};
    const char *line = level->file ? read_source_line(level->file, level->line, &file) : NULL;
    Phrase shown = line ? phrase("%.*s", (int)strcspn(line, "\r\n"), line) : (Phrase){0};

    free(file.bytes);
    if (line)
        ADD(answer, "\n%5d | %s", level->line, shown.text);
}

static void add_writer(Answer *answer)
{
    const ValueOrigin *origin = &answer->origin;
    const LaunchInfo *launch = &origin->work->launch;
    const Level *level = level_of(answer, origin->site);

    ADD(answer, "\n  last written by thread %s of block %s, in launch %s of %s, at %s",
        position_text(position_in(launch->block, origin->thread), launch->block).text,
        position_text(position_in(launch->grid, origin->block), launch->grid).text,
        grouped(launch->number).text, brief_name(answer->view.code->name).text,
        level_place(level).text);
    add_source_line(answer, level);
    if (origin->stores > 1)
        ADD(answer, "\n  %s stores of that launch went into it", grouped(origin->stores).text);
    add_sources(answer);
}

static void add_transfer(Answer *answer)
{
    const Work *work = answer->origin.work;
    uint64_t from = work->from + answer->address - (work->to.allocation->address + work->to.offset);

    ADD(answer, "\n  last written by %s", work->call ? work->call : "the host");
    if (!work->from)
        return;
    Buffer buffer = buffer_holding(&answer->view, from);
    int64_t size = buffer.element ? (int64_t)buffer.element->size : 1;
    ADD(answer, ", which copied it from %s%s[%" PRId64 "]", buffer.element ? "" : "the byte ",
        buffer.name, index_of((int64_t)(from - buffer.start), size));
}

static void add_doubts(Answer *answer, const Allocation *allocation)
{
    const ValueOrigin *origin = &answer->origin;

    if (!origin->work)
        ADD(answer, origin->had_later_inputs ? "\n  its writer was not found"
                    : history_is_cut()
                        ? "\n  none of the launches and copies that are remembered wrote it"
                        : "\n  no kernel or copy has written it");
    if (!origin->work && allocation->name && !origin->had_later_inputs && !history_is_cut())
        ADD(answer, ", so it has the value that its variable began with");
    else if (host_can_use(allocation) && (!origin->work || origin->differs))
        ADD(answer, "\n  the host can write this memory itself, and that is not seen");
    if (origin->had_later_inputs)
        ADD(answer, "\n  note: a launch was run again on memory that has changed since and could "
                    "not be kept, so indices and branches that depend on data may differ");
    else if (origin->differs)
        ADD(answer, "\n  note: when run again, the launch gave another value: its threads' order "
                    "matters, or its memory has been changed unseen");
}

static void follow_trails(Answer *answer, const Trail *trails, size_t count)
{
    const TrailGraph *graph = &answer->view.slot->tracer->cluster->graph;
    Arena *arena = answer->view.arena;

    answer->origin.work = answer->view.work;
    if (graph->is_full ? !fail_too_many_trails(arena->error)
                       : !trails_follow(graph, trails, count, &answer->origin.readings) &&
                             !fail_out_of_memory(arena->error))
        arena_escape(arena);
    merge_readings(&answer->origin.readings);
    add_writer(answer);
}

static void explain_register(Answer *answer, HeldValue held)
{
    if (!held.set_at) {
        ADD(answer, "\n  the thread has not set it yet");
        return;
    }
    answer->origin.block = answer->view.slot->index;
    answer->origin.thread = answer->view.thread;
    answer->origin.site = held.set_at->index;
    follow_trails(answer, &held.trail, 1);
}

static void explain_in_block(Answer *answer, const MemoryPlace *place, uint64_t size)
{
    Slot *slot = answer->view.slot;
    Trail trails[WIDEST_TARGET];
    Writer writer = {0};

    for (uint64_t i = 0; i < size; i++) {
        TracedByte byte = record_at(&answer->view, place, i);
        trails[i] =
            trail_slice(&slot->tracer->cluster->graph, byte.value.trail, byte.value.offset, 1);
        writer = writer.has_written ? writer : byte.writer;
    }
    if (!writer.has_written) {
        ADD(answer, "\n  no thread has written it");
        return;
    }
    answer->origin.block = block_of_rank(slot, writer.rank);
    answer->origin.thread = writer.thread;
    answer->origin.site = writer.site;
    follow_trails(answer, trails, size);
}

static void explain_global(Answer *answer, const MemoryPlace *place,
                           const _Atomic bool *is_cancelled)
{
    Viewpoint *view = &answer->view;
    Work *work;

    if (!find_origin(place, answer->size, is_cancelled, &answer->origin, view->arena->error))
        arena_escape(view->arena);
    if ((work = answer->origin.work) && work->launch.kernel) {
        *view = (Viewpoint){view->arena, work, code_of(work->launch.kernel)};
        add_writer(answer);
    } else if (work) {
        add_transfer(answer);
    }
    add_doubts(answer, place->allocation);
}

typedef struct {
    Answer answer;
    const _Atomic bool *is_cancelled;
} Question;

static void explain(void *argument)
{
    Question *question = argument;
    Answer *answer = &question->answer;
    const Viewpoint *view = &answer->view;
    Slice name = answer->expression->text;
    Value value = evaluate(view, answer->expression);
    uint64_t size =
        value.bit_count ? DIVIDE_UP(value.first_bit + value.bit_count, 8) : value.type->size;

    if (!value.is_in_memory && !value.is_in_register)
        arena_fail(view->arena, "`%.*s` is not stored anywhere; ask about a variable or an element",
                   SLICE_ARGS(name));
    if (!size || size > WIDEST_TARGET)
        arena_fail(view->arena, "`%.*s` has %s; ask about one element, of at most %d",
                   SLICE_ARGS(name), counted(size, "byte").text, WIDEST_TARGET);
    ADD(answer, "%.*s = %s", SLICE_ARGS(name), value_in_line(view, value, 0));
    if (value.is_in_register) {
        explain_register(answer, value.held);
        return;
    }
    MemoryPlace place = place_of_bytes(view, value.address, size);
    answer->address = place.allocation ? value.address : 0;
    answer->size = place.allocation ? size : 0;
    if (place.allocation)
        explain_global(answer, &place, question->is_cancelled);
    else if (place.space == SPACE_PARAM)
        ADD(answer, "\n  the host gave it to the launch");
    else
        explain_in_block(answer, &place, size);
}

const char *explain_value(const Viewpoint *view, const Expression *expression,
                          const _Atomic bool *is_cancelled, const Work **writer)
{
    Question question = {{*view, expression}, is_cancelled};
    bool is_answered = arena_try(view->arena, view->arena->error, explain, &question);

    free(question.answer.origin.readings.items);
    if (!is_answered)
        arena_escape(view->arena);
    *writer = question.answer.origin.work;
    return prose_text(&question.answer.text);
}
