/* Watchpoints. One on memory hears of each store to it. Any other is evaluated again, in its own
 * thread, whenever that could give something new. */
#include "debug/agent/agent.h"

#include <inttypes.h>

typedef struct Watch {
    struct Watch *next;
    int number;
    Arena arena;
    const Expression *expression;
    bool is_bound, is_listed;
    const Slot *slot; /* these three are its scope; null for global memory */
    uint32_t thread;
    Frame frame;
    Phrase text; /* of its value */

    /* For memory. */
    Value value;
    MemoryPlace place;
    uint8_t *bytes;
    Mask storers; /* the lanes of the step under way, with the offsets that they store to */
    uint64_t offsets[WARP_SIZE];
    uint32_t stored_bytes, storing_threads[WARP_SIZE];
    bool is_atomic;
} Watch;

static Watch *watches;
static bool step_has_stored;

bool has_watches(void)
{
    return watches;
}

bool watches_any_block(void)
{
    for (const Watch *watch = watches; watch; watch = watch->next)
        if (watch->is_bound && (!watch->slot || (!watch->bytes && !watch->value.is_in_register)))
            return true;
    return false;
}

static Watch *watch_numbered(json_int_t number)
{
    Watch *watch = watches;

    while (watch && watch->number != number)
        watch = watch->next;
    return watch;
}

static void parse_watch(void *argument)
{
    Watch *watch = argument;

    watch->expression =
        parse_expression(&watch->arena, arena_format(&watch->arena, "%s", watch->text.text));
}

static void remove_unlisted(void)
{
    for (Watch **link = &watches, *watch; (watch = *link);) {
        if (watch->is_listed) {
            link = &watch->next;
            continue;
        }
        *link = watch->next;
        arena_release(&watch->arena);
        free(watch);
    }
}

void watches_update(const json_t *breakpoints)
{
    const json_t *entry;
    size_t index;

    for (Watch *watch = watches; watch; watch = watch->next)
        watch->is_listed = false;
    json_array_foreach (breakpoints, index, entry) {
        Watch *watch = watch_numbered(number_at(entry, "number"));
        if (!watch && json_object_get(entry, "watch") && (watch = malloc(sizeof *watch))) {
            *watch = (Watch){watches, (int)number_at(entry, "number"),
                             .text = phrase("%s", text_at(entry, "watch"))};
            watches = watch;
            arena_try(&watch->arena, &(Error){0}, parse_watch, watch);
        }
        if (watch)
            watch->is_listed = watch->expression;
    }
    remove_unlisted();
}

/* Arrays and pointers may have been made for the one request. */
static const SourceType *kept_type(Arena *arena, const SourceType *type)
{
    SourceType *copy = type->target ? arena_copy(arena, type, sizeof *type) : NULL;

    if (copy)
        copy->target = kept_type(arena, type->target);
    return copy ? copy : type;
}

static void keep_value(void *argument)
{
    Watch *watch = argument;

    watch->value.type = kept_type(&watch->arena, watch->value.type);
    watch->bytes = arena_copy(&watch->arena, watch->place.bytes, watch->value.type->size);
}

static void bind_watch(const Viewpoint *view, Watch *watch)
{
    Value value = evaluate(view, watch->expression);

    if (!value.is_in_memory && !view->slot)
        arena_fail(view->arena, "outside a thread, only memory can be watched");
    watch->text = phrase("%s", value_in_line(view, value, 0));
    watch->value = value;
    if (value.is_in_memory) {
        watch->place = place_of_bytes(view, value.address, value.type->size);
        if (!arena_try(&watch->arena, view->arena->error, keep_value, watch))
            arena_escape(view->arena);
    }
    if (watch->place.space == SPACE_PARAM)
        arena_fail(view->arena, "a kernel's parameter never changes");
    watch->slot = watch->place.allocation ? NULL : view->slot;
    watch->thread = view->thread;
    watch->frame = view->frame ? *view->frame : (Frame){0};
    watch->is_bound = true;
}

bool watch_bind(const Viewpoint *view, int number)
{
    Watch *watch = watch_numbered(number);

    if (!watch)
        arena_fail(view->arena, "out of memory");
    bind_watch(view, watch);
    return watch->slot;
}

typedef struct {
    Viewpoint view;
    Watch *watch;
    Stop *stop;
    const Trace *step;
} Look;

static void refresh(void *argument)
{
    const Look *look = argument;
    Watch *watch = look->watch;

    if (!watch->is_bound)
        bind_watch(&look->view, watch);
    watch->text = phrase("%s", value_in_line(&look->view, watch->value, 0));
    memcpy(watch->bytes,
           place_of_bytes(&look->view, watch->value.address, watch->value.type->size).bytes,
           watch->value.type->size);
}

static bool look_with(void (*action)(void *), Look look)
{
    Arena scratch = {0};

    look.view.arena = &scratch;
    bool has_looked = arena_try(&scratch, &(Error){0}, action, &look);
    arena_release(&scratch);
    return has_looked;
}

/* One that was set before the program ran waits for a kernel that has its names. */
bool watches_begin_launch(Work *work)
{
    const KernelCode *code = watches ? code_of(work->launch.kernel) : NULL;
    bool may_change = false;
    Targets targets;

    if (code)
        find_targets(&work->launch, TARGETS_OF_STORES, &targets);
    for (Watch *watch = code ? watches : NULL; watch; watch = watch->next) {
        bool was_bound = watch->is_bound;
        if (watch->slot || !look_with(refresh, (Look){{NULL, work, code}, watch}))
            continue;
        if (!was_bound)
            json_decref(tell_command("placed", json_pack("{si}", "number", watch->number)));
        may_change |= is_target(&targets, watch->place.allocation);
    }
    return may_change;
}

static bool is_same_memory(const Watch *watch, const Slot *slot, const Access *access)
{
    if (access->space != watch->place.space || access->allocation != watch->place.allocation)
        return false;
    if (access->space == SPACE_SHARED)
        return slot->tracer->peers[access->owner] == watch->slot->tracer->peers[watch->place.owner];
    return access->allocation || (slot == watch->slot && access->warp == watch->thread / WARP_SIZE);
}

void watches_note_access(Slot *slot, const Access *access)
{
    step_has_stored |= access->kind != ACCESS_LOAD;
    for (Watch *watch = watches; watch && access->kind != ACCESS_LOAD; watch = watch->next) {
        FOR_ACTIVE (l, watch->bytes && watch->is_bound && is_same_memory(watch, slot, access)
                           ? access->active
                           : 0) {
            uint64_t offset = access->base + lane_offset(access, l);
            if (offset >= watch->place.offset + watch->value.type->size ||
                offset + access->bytes <= watch->place.offset)
                continue;
            watch->storers |= lane_bit(l);
            watch->offsets[l] = offset;
            watch->storing_threads[l] = access_thread(access, l);
            watch->stored_bytes = access->bytes;
            watch->is_atomic = access->kind == ACCESS_ATOMIC;
        }
    }
}

/* Of several lanes that store to one place, the last has its way. */
static uint32_t storer_of(const Watch *watch, uint64_t changed)
{
    Mask lanes = 0;

    FOR_ACTIVE (l, watch->storers)
        lanes |= watch->place.offset + changed - watch->offsets[l] < watch->stored_bytes
                     ? lane_bit(l)
                     : 0;
    lanes = lanes ? lanes : watch->storers;
    return watch->storing_threads[watch->is_atomic ? first_lane(lanes) : last_lane(lanes)];
}

static void describe_change(const Look *look, const char *name, const char *before,
                            const char *after)
{
    const Site *site = look->stop->slot->warps[look->step->warp].shown_site;

    look->stop->reason = REASON_WATCH;
    look->stop->breakpoint = look->watch->number;
    look->stop->text = phrase(
        "Watchpoint %d: %.100s, changed at %s\nOld value = %.150s\nNew value = %.150s\nStopped",
        look->watch->number, name,
        level_place(shown_level(&look->view.code->sites[site->index])).text, before, after);
}

/* In an array, only the first element that has changed is shown. */
static void compare_memory(void *argument)
{
    const Look *look = argument;
    Watch *watch = look->watch;
    Arena *arena = look->view.arena;
    Value part = watch->value;
    const uint8_t *now = place_of_bytes(&look->view, part.address, part.type->size).bytes;
    const char *name = arena_format(arena, "%.*s", SLICE_ARGS(watch->expression->text));
    Phrase before = watch->text;
    uint64_t changed = 0, bits = 0;

    while (changed < part.type->size && now[changed] == watch->bytes[changed])
        changed++;
    watch->text = phrase("%s", value_in_line(&look->view, part, 0));
    if (changed == part.type->size &&
        (part.type->form == FORM_ARRAY || strcmp(before.text, watch->text.text) == 0))
        return;
    while (part.type->form == FORM_ARRAY) {
        uint64_t index = (watch->value.address + changed - part.address) / part.type->target->size;
        name = arena_format(
            arena, strchr(name, '@') && name[0] != '(' ? "(%s)[%" PRIu64 "]" : "%s[%" PRIu64 "]",
            name, index);
        part = element_of(part, index);
    }
    if (part.type != watch->value.type && !is_aggregate(part.type) &&
        part.type->size <= sizeof bits) {
        memcpy(&bits, watch->bytes + (part.address - watch->value.address), part.type->size);
        before = phrase("%s", value_in_line(&look->view, integer_value(part.type, bits), 0));
    }
    memcpy(watch->bytes, now, watch->value.type->size);
    look->stop->thread = storer_of(watch, changed);
    describe_change(look, name, before.text, value_in_line(&look->view, part, 0));
}

static void compare_value(void *argument)
{
    const Look *look = argument;
    Watch *watch = look->watch;
    Phrase before = watch->text;

    watch->text =
        phrase("%s", value_in_line(&look->view, evaluate(&look->view, watch->expression), 0));
    if (strcmp(before.text, watch->text.text) == 0)
        return;
    if (look->stop->slot == watch->slot && look->step->warp == watch->thread / WARP_SIZE &&
        look->step->running >> watch->thread % WARP_SIZE & 1)
        look->stop->thread = watch->thread;
    describe_change(look, phrase("%.*s", SLICE_ARGS(watch->expression->text)).text, before.text,
                    watch->text.text);
}

static void expire(Watch *watch)
{
    watch->is_listed = false;
    json_decref(tell_command("expired", json_pack("{si}", "number", watch->number)));
}

static bool has_left_scope(const Watch *watch)
{
    const WarpState *warp = &watch->slot->warps[watch->thread / WARP_SIZE];

    return watch->place.space != SPACE_SHARED &&
           (warp->frame_bases[watch->thread % WARP_SIZE] < watch->frame.base ||
            !group_of(watch->slot, watch->thread, &(LaneGroup){0}));
}

bool changes_watched(Slot *slot, const Trace *step, Stop *stop)
{
    const Run *run = slot->run;

    *stop = (Stop){.work = run->work, slot, step->warp * WARP_SIZE + first_lane(step->running)};
    for (Watch *watch = watches; watch; watch->storers = 0, watch = watch->next) {
        bool is_own_step = watch->slot == slot && step->warp == watch->thread / WARP_SIZE;
        Look look = {{NULL, run->work, run->code, (Slot *)watch->slot, watch->thread,
                      watch->slot ? &watch->frame : NULL},
                     watch,
                     stop,
                     step};
        if (is_own_step && has_left_scope(watch))
            expire(watch);
        else if (watch->storers)
            look_with(compare_memory, look);
        else if (!watch->bytes && watch->slot && watch->slot->run == run &&
                 (is_own_step || step_has_stored))
            look_with(compare_value, look);
    }
    step_has_stored = false;
    remove_unlisted();
    return stop->reason;
}

void watches_end_block(const Slot *slot)
{
    for (Watch *watch = watches; watch; watch = watch->next)
        if (watch->slot == slot)
            expire(watch);
    remove_unlisted();
}
