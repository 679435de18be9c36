#include "cli/options.h"

#include "base/output.h"
#include "base/text.h"
#include "cli/ranks.h"
#include "cli/real_gpu.h"
#include "findings/kinds.h"
#include "toolkit/nvcc_options.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    RunRequest *request;
    char **words;
    Option *own; /* the debugger's; null for any other command */
} Parser;

RunOption *run_options;

void run_option_add(RunOption *option)
{
    RunOption **link = &run_options;

    while (*link && strcmp((*link)->option.name, option->option.name) < 0)
        link = &(*link)->next;
    option->next = *link;
    *link = option;
}

const char *run_option_value(const char *name)
{
    for (const RunOption *option = run_options; option; option = option->next)
        if (strcmp(option->option.name, name) == 0)
            return option->option.value;
    return NULL;
}

bool wants_real_card(void)
{
    return names_real_card(run_option_value("--device"));
}

void print_run_options(void)
{
    for (const RunOption *option = run_options; option; option = option->next)
        option_print(&option->option);
    puts("  -D, -I, -L, -l, -O, -G, -std, -arch and the like go to nvcc with the .cu files");
    puts("\nThe kinds that --skip takes:");
    for (const KindInfo *kind = finding_kinds; kind < finding_kinds + KIND_COUNT; kind++)
        if (kind->can_skip)
            printf("  %-20s %s\n", kind->spelling, kind->summary);
}

static bool is_source(const char *word)
{
    static const char *const endings[] = {".cu", ".cpp", ".cc", ".cxx", ".c", ".o", ".a"};

    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (ends_with(word, endings[i]))
            return true;
    return false;
}

static void check_report_files(Arena *arena)
{
    for (const RunOption *each = run_options; each; each = each->next) {
        const char *path = each->write ? each->option.value : NULL;
        if (path && !output_check(path, arena->error))
            arena_escape(arena);
        for (const RunOption *other = each->next; path && other; other = other->next)
            if (other->write && other->option.value && !starts_with(path, "/dev/") &&
                strcmp(path, other->option.value) == 0)
                arena_fail(arena, "%s and %s both name %s", each->option.name, other->option.name,
                           path);
    }
}

/* The program may well have an option of the same name, so it is passed on all the same. */
static void hint_at_late_option(const char *word, const char *program)
{
    Slice name = {word, strcspn(word, "=")};

    for (const RunOption *option = run_options; option; option = option->next)
        if (slice_is(name, option->option.name))
            print_plain(stderr,
                        "heddle: note: %s goes to the program. If it is meant for Heddle, put it "
                        "before %s; if not, put `--` there\n",
                        option->option.name, program);
}

void hint_at_late_nvcc_options(const RunRequest *request)
{
    for (const char *const *word = request->command.items + 1; *word; word++)
        if (fnmatch("-@([DILl]|std=|arch=)?*", *word, FNM_EXTMATCH) == 0)
            print_plain(stderr,
                        "heddle: note: %s goes to the program. If it is meant for nvcc, put it "
                        "before the file names\n",
                        *word);
}

bool is_refused_by_debugger(const char *option)
{
    return fnmatch("--@(kernel|launches|timeout)", option, FNM_EXTMATCH) == 0;
}

static void adapt_to_debugger(RunRequest *request)
{
    for (const RunOption *each = run_options; each; each = each->next)
        if (each->option.value && is_refused_by_debugger(each->option.name))
            arena_fail(
                &request->arena,
                "%s is not for `debug`, where breakpoints say what is checked, and when to stop",
                each->option.name);
    if (wants_real_card())
        arena_fail(&request->arena, "`debug` needs the virtual GPU; on a real card, use cuda-gdb");
    if (request->compiler.count && !nvcc_has_option(&request->compiler, "-G"))
        PUSH(&request->arena, request->compiler, "-G");
}

static void parse(void *argument)
{
    const Parser *parser = argument;
    RunRequest *request = parser->request;
    Arena *arena = &request->arena;
    CommandLine line = {request->mode, .foreign_words = nvcc_option_words, .ends_at_operand = true};
    size_t at = 0;

    for (RunOption *option = run_options; option; option = option->next)
        PUSH(arena, line.options, &option->option);
    if (parser->own)
        command_line_add(arena, &line, parser->own);
    command_line_parse(arena, &line, parser->words);
    if (parser->own && !line.operands.count)
        return; /* an editor names the program later */
    bool is_fenced = line.has_double_dash;
    request->compiler = line.foreign;
    while (at < line.operands.count && is_source(line.operands.items[at]))
        PUSH(arena, request->compiler, line.operands.items[at++]);
    if (at > 0) {
        PUSH(arena, request->command, NULL);
        if (at < line.operands.count && strcmp(line.operands.items[at], "--") == 0) {
            is_fenced = true;
            at++;
        }
    } else if (!line.operands.count) {
        arena_fail(arena, "usage: heddle %s " RUN_ARGUMENTS, request->mode);
    } else if (line.foreign.count) {
        arena_fail(arena, "%s is for compiling .cu files, and %s is not one", line.foreign.items[0],
                   line.operands.items[0]);
    }
    for (; at < line.operands.count; at++) {
        if (at > 0 && !is_fenced)
            hint_at_late_option(line.operands.items[at], line.operands.items[0]);
        PUSH(arena, request->command, line.operands.items[at]);
    }
    PUSH(arena, request->command, NULL);
    if (parser->own)
        adapt_to_debugger(request);
    check_report_files(arena);
    share_with_ranks(arena);
}

bool parse_run_request(RunRequest *request, char **arguments, Error *error)
{
    *request = (RunRequest){.mode = arguments[0]};
    return arena_try(&request->arena, error, parse, &(Parser){request, arguments + 1});
}

bool parse_debug_request(RunRequest *request, char **arguments, Option *own, Error *error)
{
    *request = (RunRequest){.mode = arguments[0]};
    return arena_try(&request->arena, error, parse, &(Parser){request, arguments + 1, own});
}

const char *request_target(const RunRequest *request)
{
    const char *target = request->compiler.count ? NULL : request->command.items[0];

    FOR_EACH (word, request->compiler)
        if (ends_with(*word, ".cu") || (!target && is_source(*word)))
            target = *word;
    return target;
}
