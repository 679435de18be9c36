#include "cli/options.h"

#include "base/text.h"
#include "cli/ranks.h"
#include "findings/kinds.h"
#include "toolkit/nvcc_options.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    RunRequest *request;
    char **words;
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

static void parse(void *argument)
{
    const Parser *parser = argument;
    RunRequest *request = parser->request;
    Arena *arena = &request->arena;
    CommandLine line = {request->mode, .foreign_words = nvcc_option_words, .ends_at_operand = true};
    size_t at = 0;

    for (RunOption *option = run_options; option; option = option->next)
        PUSH(arena, line.options, &option->option);
    command_line_parse(arena, &line, parser->words);
    request->compiler = line.foreign;
    while (at < line.operands.count && is_source(line.operands.items[at]))
        PUSH(arena, request->compiler, line.operands.items[at++]);
    if (at > 0) {
        PUSH(arena, request->command, NULL);
        at += at < line.operands.count && strcmp(line.operands.items[at], "--") == 0;
    } else if (!line.operands.count) {
        arena_fail(arena, "usage: heddle %s " RUN_ARGUMENTS, request->mode);
    } else if (line.foreign.count) {
        arena_fail(arena, "%s is for compiling .cu files, and %s is not one", line.foreign.items[0],
                   line.operands.items[0]);
    }
    while (at < line.operands.count)
        PUSH(arena, request->command, line.operands.items[at++]);
    PUSH(arena, request->command, NULL);
    share_with_ranks(arena);
}

bool parse_run_request(RunRequest *request, char **arguments, Error *error)
{
    *request = (RunRequest){.mode = arguments[0]};
    return arena_try(&request->arena, error, parse, &(Parser){request, arguments + 1});
}
