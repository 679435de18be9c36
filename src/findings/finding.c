/* Sends each finding once, and counts it after that. */
#include "findings/finding.h"

#include "base/file.h"
#include "base/map.h"
#include "findings/json_values.h"
#include "findings/outbox.h"
#include "findings/progress.h"

#include <dlfcn.h>
#include <link.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

/* Past this many, a known mistake that is launched from yet another place only adds to its count.
 */
enum { MOST_LAUNCH_PLACES = 10 * MAX_FINDINGS };

/* The same mistake, wherever its kernel was launched from. */
typedef struct {
    const HostStack *first_launch;
    uint64_t reach;
} Mistake;

/* Under the outbox's lock. */
static Arena arena;
static Map mistakes;
static unsigned launch_places;
static pid_t has_provisional;

static _Atomic bool has_unshown;
static void (*when_shown)(const json_t *fresh);

_Thread_local bool findings_are_muted;

static json_t *host_frame_value(const void *return_address)
{
    const char *call = (const char *)return_address - 1;
    struct link_map *image;
    Dl_info symbol;

    if (!dladdr1(call, &symbol, (void **)&image, RTLD_DL_LINKMAP))
        return NULL;
    return json_pack("{so sI}", "image", json_text(path_of_image(call).text), "address",
                     (json_int_t)((uintptr_t)call - image->l_addr));
}

/* Heddle's own frames are left out. */
static json_t *stack_value(const HostStack *stack)
{
    Path own = path_parent(path_of_image((void *)stack_value).text);
    json_t *frames = json_array();

    for (int i = 0; i < stack->depth; i++) {
        json_t *frame = host_frame_value(stack->frames[i]);
        const char *file = text_at(frame, "image");
        if (frame && strcmp(path_parent(file).text, own.text) != 0 &&
            !starts_with(path_name(file), "libheddle.so"))
            json_array_append(frames, frame);
        json_decref(frame);
    }
    for (const PythonFrame *frame = stack->python; frame; frame = frame->caller)
        json_array_append_new(
            frames, json_pack("{s[{so so sI}]}", "python", "function", json_text(frame->function),
                              "file", json_text(frame->file), "line", (json_int_t)frame->line));
    return frames;
}

json_t *location_value(const Location *location)
{
    if (location->stack && location->stack->ptx_line)
        return location_value(
            &(Location){location->role, location->stack->line, (int)location->stack->ptx_line});

    json_t *frames = location->stack ? stack_value(location->stack) : json_array();

    for (const SourceLine *line = location->line; line; line = line->inlined_at)
        json_array_append_new(frames, json_pack("{so si si}", "file", json_text(line->file), "line",
                                                line->line, "column", line->column));
    const void *chevron = location->stack ? location->stack->chevron : NULL;
    return json_pack("{ss so si so*}", "role", location->role, "frames", frames, "ptx_line",
                     location->ptx_line, "chevron", chevron ? host_frame_value(chevron) : NULL);
}

static json_t *finding_value(const Finding *finding)
{
    json_t *locations = json_array();

    for (const Location *at = finding->locations; at < finding->locations + MAX_LOCATIONS; at++)
        if (at->line || at->ptx_line || at->stack)
            json_array_append_new(locations, location_value(at));
    for (size_t i = 0; i < finding->related_count; i++)
        json_array_append_new(locations, location_value(&finding->related[i]));
    return json_pack("{ss ss sI so so so* so* so* ss* ss* sb sb sI so sf so}", "kind",
                     finding_kinds[finding->kind].spelling, "severity",
                     finding->is_warning ? "warning" : "error", "count", (json_int_t)0, "message",
                     json_text(finding->message.text), "hint", json_text(finding->hint.text),
                     "kernel", finding->kernel ? json_text(demangled(finding->kernel).text) : NULL,
                     "block", finding->names_thread ? json_dim3(finding->block) : NULL, "thread",
                     finding->names_thread ? json_dim3(finding->thread) : NULL, "if_ignores",
                     finding->if_ignores, "trait", finding->trait, "unless_host_atomics",
                     finding->unless_host_atomics, "is_provisional", finding->is_provisional,
                     "sticky_error", (json_int_t)finding->sticky_error, "hint_without_sizeof",
                     json_text(finding->hint_without_sizeof.text), "reach", (double)finding->reach,
                     "locations", locations);
}

static void write_place(FILE *out, const Location *at)
{
    fprintf(out, "|%p %d", (const void *)at->stack, at->line ? 0 : at->ptx_line);
    for (const SourceLine *line = at->line; line; line = line->inlined_at)
        fprintf(out, " %s:%d", line->file, line->line);
}

static bool is_launch(const Finding *finding, const Location *at)
{
    return at != finding->locations && at->role && strcmp(at->role, "launch") == 0;
}

static const HostStack *launch_of(const Finding *finding)
{
    for (const Location *at = finding->locations; at < finding->locations + MAX_LOCATIONS; at++)
        if (is_launch(finding, at))
            return at->stack;
    return NULL;
}

static char *mistake_key(const Finding *finding)
{
    char *key = NULL;
    size_t size;
    FILE *out = open_memstream(&key, &size);

    if (!out)
        return NULL;
    fprintf(out, "%d %d %d %d %llu %s %s", finding->kind, finding->is_warning,
            finding->unless_host_atomics, finding->is_provisional,
            (unsigned long long)finding->sticky_error, finding->trait ? finding->trait : "",
            finding->kernel ? finding->kernel : "");
    for (const Location *at = finding->locations; at < finding->locations + MAX_LOCATIONS; at++)
        if (!is_launch(finding, at))
            write_place(out, at);
    for (size_t i = 0; i < finding->related_count; i++)
        write_place(out, &finding->related[i]);
    fclose(out);
    return key;
}

static Phrase record_key(const Mistake *mistake, const HostStack *launch)
{
    return phrase("%p %p", (const void *)mistake, (const void *)launch);
}

static void print_finding(const Finding *finding)
{
    const SourceLine *line = finding->locations[0].line;

    print_plain(stderr, "%s: %s: %s [%s]\n",
                line ? phrase("%s:%d", line->file, line->line).text : "heddle",
                finding->is_warning ? "warning" : "error", finding->message.text,
                finding_kinds[finding->kind].spelling);
}

static void send_finding(const Finding *finding, const char *key, uint64_t count)
{
    launch_places++;
    outbox_send_counted(key, count, "findings", finding_value(finding));
    if (!outbox_board() && !finding->if_ignores)
        print_finding(finding);
    if (finding->is_provisional)
        has_provisional = getpid();
    else
        has_unshown = true;
}

/* Null past the limit. */
static Mistake *mistake_of(const Finding *finding, bool *is_new)
{
    char *key = mistake_key(finding);
    Mistake *mistake = !key ? NULL
                       : mistakes.count < MAX_FINDINGS
                           ? map_obtain(&arena, &mistakes, slice_of(key), sizeof *mistake, is_new)
                           : map_get(&mistakes, slice_of(key));

    if (mistake && *is_new)
        mistake->first_launch = launch_of(finding);
    free(key);
    return mistake;
}

static void count_finding(const Finding *finding, uint64_t count)
{
    bool is_new = false;

    if (findings_are_muted)
        return;
    outbox_lock();
    Mistake *mistake = mistake_of(finding, &is_new);
    Phrase key = record_key(mistake, launch_of(finding));
    bool reaches_further =
        mistake && finding->reach > mistake->reach && launch_places < MOST_LAUNCH_PLACES;
    if (reaches_further)
        mistake->reach = finding->reach;
    if (!mistake)
        report_failure("a process may have %d different findings, and the rest are left out",
                       MAX_FINDINGS);
    else if (reaches_further ||
             (!outbox_recount(key.text, count) &&
              (launch_places < MOST_LAUNCH_PLACES ||
               !outbox_recount(record_key(mistake, mistake->first_launch).text, count))))
        send_finding(finding, key.text, count);
    outbox_unlock();
}

void report_when_shown(void (*tell)(const json_t *fresh))
{
    when_shown = tell;
}

static void show(bool is_ending)
{
    json_t *fresh = outbox_ask("shows", json_boolean(is_ending));

    if (when_shown && json_array_size(fresh))
        when_shown(fresh);
    json_decref(fresh);
}

void report_show(void)
{
    if (!findings_are_muted && has_unshown && atomic_exchange(&has_unshown, false))
        show(false);
}

void report_finding(const Finding *finding)
{
    count_finding(finding, MAX(finding->count, 1));
    /* A launch's findings are shown together, since one may explain another. */
    if (!finding->kernel || !progress_running_launches())
        report_show();
}

void report_retract(const Finding *finding)
{
    count_finding(finding, -MAX(finding->count, 1));
}

/* It runs after the library's other destructors, which may still report or retract. */
__attribute__((destructor(101))) static void show_the_rest(void)
{
    if (has_provisional == getpid())
        show(true);
}
