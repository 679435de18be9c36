/* The spool is a folder with a file for each process, and a JSON object on each line. */
#include "base/file.h"
#include "base/map.h"
#include "base/settings.h"
#include "findings/finding.h"
#include "findings/json_values.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <inttypes.h>
#include <link.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* A line starts with its count, at a fixed width so that it can be rewritten in place. */
#define COUNT_FORMAT "{\"count\":%19" PRIu64

typedef struct {
    uint64_t count;
    off_t offset;
} SpooledLine;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Arena arena;
static Map lines;
static Path path;
static pid_t owner;
static off_t length;

/* It is opened for each write, since a program may close descriptors that it does not know. */
static void write_at(off_t offset, Slice bytes)
{
    int file = open(path.text, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);

    if (file < 0 || pwrite(file, bytes.start, bytes.length, offset) != (ssize_t)bytes.length) {
        fprintf(stderr, "heddle: cannot write %s (%m), so the report will lack:\n%.*s\n", path.text,
                SLICE_ARGS(bytes));
        /* The folder's sticky bit tells the command, since setting it needs no room on the disk. */
        chmod(path_parent(path.text).text, S_IRWXU | S_ISVTX);
    }
    if (file >= 0)
        close(file);
}

static bool has_spool(void)
{
    const char *folder = getenv(SETTING_SPOOL);
    struct stat status;

    if (owner != getpid()) {
        owner = getpid();
        lines = (Map){0};
        path = folder ? path_format("%s/%010d", folder, owner) : (Path){0};
        /* An earlier program of this process may have written before its exec(). */
        length = stat(path.text, &status) == 0 ? status.st_size : 0;
    }
    return path.text[0];
}

static void append(const char *array, json_t *value, uint64_t count)
{
    char *text = json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY), *line;
    int size =
        text ? asprintf(&line, COUNT_FORMAT ",\"in\":\"%s\",\"value\":%s}\n", count, array, text)
             : -1;

    if (size >= 0) {
        write_at(length, (Slice){line, size});
        length += size;
        free(line);
    }
    free(text);
    json_decref(value);
}

/* Returns false, after adding to its count, if this has been said before. */
static bool is_news(const char *key, uint64_t count)
{
    bool is_new;
    SpooledLine *line = map_obtain(&arena, &lines, slice_of(key), sizeof *line, &is_new);

    if (!line)
        return true;
    line->count += count;
    if (is_new)
        line->offset = length;
    else if (path.text[0])
        write_at(line->offset, slice_of(phrase(COUNT_FORMAT, line->count).text));
    return is_new;
}

static void say_failure(const char *text)
{
    bool spooled = has_spool();

    if (!is_news(text, 1))
        return;
    fprintf(stderr, "heddle: %s\n", text);
    if (spooled)
        append("failures", json_text(text), 1);
}

void report_failure(const char *format, ...)
{
    va_list arguments;
    char text[4096];

    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    pthread_mutex_lock(&lock);
    say_failure(text);
    pthread_mutex_unlock(&lock);
}

void count_unchecked(const char *what)
{
    pthread_mutex_lock(&lock);
    if (has_spool() && is_news(what, 1))
        append("unchecked", json_text(what), 1);
    pthread_mutex_unlock(&lock);
}

/* Heddle's own frames are left out. */
static json_t *stack_value(const HostStack *stack)
{
    Path own = path_parent(path_of_image((void *)stack_value).text);
    json_t *frames = json_array();

    for (int i = 0; i < stack->depth; i++) {
        const char *call = (const char *)stack->frames[i] - 1;
        struct link_map *image;
        Dl_info symbol;
        if (!dladdr1(call, &symbol, (void **)&image, RTLD_DL_LINKMAP))
            continue;
        Path file = path_of_image(call);
        if (strcmp(path_parent(file.text).text, own.text) != 0 &&
            !starts_with(path_name(file.text), "libheddle.so"))
            json_array_append_new(frames,
                                  json_pack("{so sI}", "image", json_text(file.text), "address",
                                            (json_int_t)((uintptr_t)call - image->l_addr)));
    }
    return frames;
}

static json_t *location_value(const Location *location)
{
    json_t *frames = location->stack ? stack_value(location->stack) : json_array();

    for (const SourceLine *line = location->line; line; line = line->inlined_at)
        json_array_append_new(frames, json_pack("{so si si}", "file", json_text(line->file), "line",
                                                line->line, "column", line->column));
    return json_pack("{ss so si}", "role", location->role, "frames", frames, "ptx_line",
                     location->ptx_line);
}

static json_t *finding_value(const Finding *finding)
{
    json_t *locations = json_array();

    for (const Location *at = finding->locations; at < finding->locations + MAX_LOCATIONS; at++)
        if (at->line || at->ptx_line || at->stack)
            json_array_append_new(locations, location_value(at));
    for (size_t i = 0; i < finding->related_count; i++)
        json_array_append_new(locations, location_value(&finding->related[i]));
    return json_pack("{ss ss sI so so so* so* so* ss* ss* so* so}", "kind",
                     finding_kinds[finding->kind].spelling, "severity",
                     finding->is_warning ? "warning" : "error", "count", (json_int_t)0, "message",
                     json_text(finding->message.text), "hint", json_text(finding->hint.text),
                     "kernel", finding->kernel ? json_text(demangled(finding->kernel).text) : NULL,
                     "block", finding->names_thread ? json_dim3(finding->block) : NULL, "thread",
                     finding->names_thread ? json_dim3(finding->thread) : NULL, "if_ignores",
                     finding->if_ignores, "trait", finding->trait, "unless_host_atomics",
                     finding->unless_host_atomics ? json_true() : NULL, "locations", locations);
}

static void write_place(FILE *out, const Location *at)
{
    fprintf(out, "|%p %d", (const void *)at->stack, at->line ? 0 : at->ptx_line);
    for (const SourceLine *line = at->line; line; line = line->inlined_at)
        fprintf(out, " %s:%d", line->file, line->line);
}

/* The same mistake in a kernel is one finding, wherever the kernel was launched from. */
static char *finding_key(const Finding *finding)
{
    char *key = NULL;
    size_t size;
    FILE *out = open_memstream(&key, &size);

    if (!out)
        return NULL;
    fprintf(out, "%d %d %d %s %s", finding->kind, finding->is_warning, finding->unless_host_atomics,
            finding->trait ? finding->trait : "", finding->kernel ? finding->kernel : "");
    for (const Location *at = finding->locations; at < finding->locations + MAX_LOCATIONS; at++)
        if (at == finding->locations || !at->role || strcmp(at->role, "launch") != 0)
            write_place(out, at);
    for (size_t i = 0; i < finding->related_count; i++)
        write_place(out, &finding->related[i]);
    fclose(out);
    return key;
}

static void print_finding(const Finding *finding)
{
    const SourceLine *line = finding->locations[0].line;

    fprintf(stderr, "%s: %s: %s [%s]\n",
            line ? phrase("%s:%d", line->file, line->line).text : "heddle",
            finding->is_warning ? "warning" : "error", finding->message.text,
            finding_kinds[finding->kind].spelling);
}

void report_finding(const Finding *finding)
{
    char *key = finding_key(finding);
    uint64_t count = MAX(finding->count, 1);

    pthread_mutex_lock(&lock);
    bool spooled = has_spool();
    if (key && lines.count >= MAX_FINDINGS && !map_get(&lines, slice_of(key)))
        say_failure(phrase("a process may have %d different findings, and the rest are left out",
                           MAX_FINDINGS)
                        .text);
    else if ((!key || is_news(key, count)) && (spooled || !finding->if_ignores))
        spooled ? append("findings", finding_value(finding), count) : print_finding(finding);
    pthread_mutex_unlock(&lock);
    free(key);
}

void report_retract(const Finding *finding)
{
    char *key = finding_key(finding);

    pthread_mutex_lock(&lock);
    has_spool();
    if (key && map_get(&lines, slice_of(key)))
        is_news(key, -MAX(finding->count, 1));
    pthread_mutex_unlock(&lock);
    free(key);
}

void report_record(const char *array, json_t *value)
{
    pthread_mutex_lock(&lock);
    if (has_spool())
        append(array, value, 1);
    else
        json_decref(value);
    pthread_mutex_unlock(&lock);
}
