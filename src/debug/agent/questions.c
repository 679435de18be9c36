/* The requests that ask about values. */
#include "debug/agent/agent.h"
#include "debug/common/prose.h"
#include "debug/why/origin.h"

#include <inttypes.h>

enum { MOST_PRINTED = 16384, MOST_IN_LIST = 1024, MOST_CHILDREN = 1024, LANES_IN_ROW = 8 };

static const Expression *expression_of(const Request *request)
{
    return parse_expression(request->view.arena, text_at(request->message, "expression"));
}

static char format_of_request(const Request *request)
{
    return *text_at(request->message, "format");
}

static void reply_with(Request *request, const char *key, const char *text)
{
    json_object_set_new(request->reply, key, json_text(text));
}

/* Of a pointer, the elements from there to the end of its memory. */
static uint64_t count_children(const Viewpoint *view, Value value)
{
    const SourceType *type = value.type;
    MemoryPlace place;

    if (type->form != FORM_POINTER)
        return value.is_undefined ? 0 : type->count + type->members.count;
    Value pointer = loaded(view, value);
    if (pointer.is_undefined || !type->target->size ||
        !controls->locate(&view->work->launch, view->slot ? view->slot->block : NULL, view->thread,
                          pointer.bits, &place))
        return 0;
    return place.space == SPACE_LOCAL ? 1 : place.room / type->target->size;
}

typedef struct {
    Request *request;
    const char *name, *expression;
    const Variable *variable; /* if it is null, the expression is evaluated */
    uint64_t most;
    json_t *row;
} Row;

static void describe_value(const Row *row, Value value)
{
    const Viewpoint *view = &row->request->view;
    char format = format_of_request(row->request);
    const SourceType *type = value.type;

    json_object_set_new(row->row, "type", json_text(type_spelling(view->arena, type)));
    json_object_set_new(row->row, "text", json_text(value_in_full(view, value, format, row->most)));
    json_object_set_new(row->row, "value", json_text(value_in_line(view, value, format)));
    json_object_set_new(row->row, type->form == FORM_STRUCT ? "members" : "elements",
                        json_integer((json_int_t)MIN(count_children(view, value), INT32_MAX)));
}

static void fill_row(void *argument)
{
    const Row *row = argument;
    const Viewpoint *view = &row->request->view;

    describe_value(row, row->variable
                            ? value_of_variable(view, row->variable)
                            : evaluate(view, parse_expression(view->arena, row->expression)));
}

/* One that cannot be read does not spoil the list. */
static void add_row(Row row)
{
    Error error;

    row.most = MOST_IN_LIST;
    row.row =
        json_pack("{so so}", "name", json_text(row.name), "expression", json_text(row.expression));
    json_array_append_new(array_at(row.request->reply, "variables"), row.row);
    if (arena_try(row.request->view.arena, &error, fill_row, &row))
        return;
    json_object_set_new(row.row, "text", json_text(phrase("<%s>", error.message).text));
    json_object_set(row.row, "value", json_object_get(row.row, "text"));
}

void answer_print(Request *request)
{
    describe_value(&(Row){request, .most = MOST_PRINTED, .row = request->reply},
                   evaluate(&request->view, expression_of(request)));
}

static void list_members(Request *request, const char *whole, const SourceType *type)
{
    FOR_EACH (member, type->members)
        if (member->name)
            add_row((Row){request, member->name,
                          arena_format(request->view.arena, "%s.%s", whole, member->name)});
        else
            list_members(request, whole, member->type);
}

static void list_children(Request *request)
{
    Arena *arena = request->view.arena;
    const Expression *expression = expression_of(request);
    Value value = evaluate(&request->view, expression);
    bool is_postfix = expression->kind == EXPRESSION_NAME ||
                      expression->kind == EXPRESSION_MEMBER || expression->kind == EXPRESSION_INDEX;
    const char *whole =
        arena_format(arena, is_postfix ? "%s" : "(%s)", text_at(request->message, "expression"));
    uint64_t start = number_at(request->message, "start"),
             count = number_at(request->message, "count");
    uint64_t all = value.type->form == FORM_STRUCT ? 0 : count_children(&request->view, value);
    uint64_t end = MIN(all, start + (count ? count : MOST_CHILDREN));

    list_members(request, whole, value.type);
    for (uint64_t i = start; i < end; i++)
        add_row((Row){request, phrase("[%" PRIu64 "]", i).text,
                      arena_format(arena, "%s[%" PRIu64 "]", whole, i)});
    if (!count && end < all)
        add_row((Row){request, phrase("[%" PRIu64 "...]", end).text,
                      arena_format(arena, "&%s[%" PRIu64 "]", whole, end)});
}

/* Of an `expression`; or else in a `scope`: locals, arguments or indices. */
void answer_variables(Request *request)
{
    static const char *const indices[] = {"threadIdx", "blockIdx", "blockDim", "gridDim"};
    const Viewpoint *view = &request->view;
    const char *scope = text_at(request->message, "scope");
    bool wants_arguments = strcmp(scope, "arguments") == 0;
    bool has_variables =
        view->frame && view->frame->level->scope && view->frame->site->function->body.unit->debug;
    Variables variables = variables_in_scope(view);

    array_at(request->reply, "variables");
    if (!*scope) {
        list_children(request);
    } else if (strcmp(scope, "indices") == 0) {
        for (size_t i = view->slot ? 0 : 2; i < COUNT_OF(indices); i++)
            add_row((Row){request, indices[i], indices[i]});
    } else if (has_variables) {
        FOR_EACH (variable, variables)
            if ((*variable)->is_parameter == wants_arguments)
                add_row((Row){request, (*variable)->name, (*variable)->name, *variable});
    } else if (wants_arguments) {
        FOR_EACH (parameter, view->code->parameters)
            add_row((Row){request, parameter->name, parameter->name});
    } else {
        reply_with(request, "note",
                   view->frame ? "This code was not built with -G, so its variables have no names."
                               : "No thread is running.");
    }
}

typedef struct {
    Viewpoint view;
    const Expression *expression;
    char format;
    const char *text;
    bool is_wide;
} LaneValue;

static void evaluate_lane(void *argument)
{
    LaneValue *lane = argument;
    Value value = evaluate(&lane->view, lane->expression);

    lane->text = value_in_line(&lane->view, value, lane->format);
    lane->is_wide = is_aggregate(value.type) || value.type->form == FORM_POINTER;
    lane->text = strcmp(lane->text, "<undefined>") == 0 ? "?" : lane->text;
}

/* A lane that has gone another way still has its own values, if it is in the same function. */
static bool is_in_frame(const Viewpoint *view, uint32_t thread)
{
    Frames frames = frames_of(view->arena, view->slot, thread);

    FOR_EACH (frame, frames)
        if (frame->site->function == view->frame->site->function &&
            frame->base == view->frame->base)
            return true;
    return false;
}

void answer_lanes(Request *request)
{
    const Viewpoint *view = &request->view;
    const Expression *expression = expression_of(request);
    uint32_t first = view->thread / WARP_SIZE * WARP_SIZE;
    unsigned count = MIN(WARP_SIZE, volume(view->work->launch.block) - first), width = 1,
             columns = LANES_IN_ROW;
    LaneValue lanes[WARP_SIZE];
    LaneGroup own;
    Prose text = {0};
    Error error, first_error = {0};
    bool has_any = false, has_absent = false, has_undefined = false, has_elsewhere = false;

    need_thread(request);
    group_of(view->slot, view->thread, &own);
    for (unsigned l = 0; l < count; l++) {
        lanes[l] = (LaneValue){*view, expression, format_of_request(request), "-"};
        lanes[l].view.thread = first + l;
        if (!is_in_frame(view, first + l)) {
            has_absent = true;
        } else if (!arena_try(view->arena, &error, evaluate_lane, &lanes[l])) {
            lanes[l].text = "!";
            first_error = *first_error.message ? first_error : error;
        } else {
            has_any = true;
            has_undefined |= *lanes[l].text == '?';
            has_elsewhere |= !(own.lanes >> l & 1);
            lanes[l].text = own.lanes >> l & 1 ? lanes[l].text
                                               : arena_format(view->arena, "(%s)", lanes[l].text);
        }
        width = MAX(width, strlen(lanes[l].text));
        columns = lanes[l].is_wide ? 1 : columns;
    }
    if (!has_any)
        arena_fail(view->arena, "%s", first_error.message);
    prose_add(view->arena, &text, "%.*s, in warp %u:", SLICE_ARGS(expression->text),
              first / WARP_SIZE);
    for (unsigned l = 0; l < count; l++) {
        if (l % columns == 0)
            prose_add(view->arena, &text, "\n  %-*s", columns > 1 ? 13 : 8,
                      (columns > 1 ? phrase("lanes %u..%u:", l, MIN(l + columns, count) - 1)
                                   : phrase("lane %u:", l))
                          .text);
        prose_add(view->arena, &text, " %*s", columns > 1 ? (int)width + 1 : 0, lanes[l].text);
    }
    prose_add(view->arena, &text, "%s%s%s%s%s",
              has_elsewhere ? "\n  ( ) is in a lane that stands elsewhere" : "",
              has_absent ? "\n  - has ended, or is not in this call" : "",
              has_undefined ? "\n  ? is undefined" : "",
              *first_error.message ? "\n  ! fails, as " : "", first_error.message);
    reply_with(request, "text", prose_text(&text));
}

void answer_why(Request *request)
{
    const Work *writer = NULL;

    reply_with(request, "text",
               explain_value(&request->view, expression_of(request), &debugger_board->wants_pause,
                             &writer));
    if (writer && writer->asked_at && !writer->launch.kernel)
        json_object_set_new(request->reply, "host",
                            location_value(&(Location){"call", .stack = writer->asked_at}));
}

void answer_watch(Request *request)
{
    if (watch_bind(&request->view, (int)number_at(request->message, "number")))
        json_object_set_new(request->reply, "has_scope", json_true());
}
