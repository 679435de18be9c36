#include "cli/query.h"

#include "base/file.h"
#include "base/output.h"
#include "base/text.h"
#include "cli/command.h"
#include "report/report.h"
#include "toolkit/nvcc_options.h"

#include <ctype.h>
#include <stdlib.h>

typedef struct {
    Query query;
    char **arguments;
    int status;
} Asking;

static const Query *current;

/* The word after --json is its file, unless it is an input. */
static bool is_json_file(const char *word)
{
    return word[0] == '-' || !current->is_operand || !current->is_operand(word);
}

static Option json = {"--json", "FILE", "answer in JSON, on the standard output or in a file",
                      .is_value = is_json_file};

void query_print_options(const Option *options)
{
    for (; options->name; options++)
        option_print(options);
    option_print(&json);
}

static void parse(Query *query, char **arguments)
{
    CommandLine line = {arguments[0],
                        .foreign_words = query->takes_compiler_options ? nvcc_option_words : NULL};

    current = query;
    command_line_add(&query->arena, &line, query->options);
    PUSH(&query->arena, line.options, &json);
    command_line_parse(&query->arena, &line, arguments + 1);
    if (line.operands.count && !query->is_operand)
        arena_fail(&query->arena, "heddle %s takes only options, and `%s` is not one", line.command,
                   line.operands.items[0]);
    if (json.value && !is_json_file(json.value))
        arena_fail(&query->arena, "--json would replace %s, which is an input", json.value);
    if (json.value && strcmp(json.value, "-") != 0 && !output_check(json.value, query->arena.error))
        arena_escape(&query->arena);
    query->operands = line.operands;
    query->compiler_options = line.foreign;
}

static void ask(void *argument)
{
    Asking *asking = argument;
    Query *query = &asking->query;

    parse(query, asking->arguments);
    query->document = json_pack("{si}", "schema", 1);
    asking->status = query->answer(query);
    if (json.value && strcmp(json.value, "-") == 0) {
        json_dumpf(query->document, stdout, JSON_INDENT(1));
        putchar('\n');
        return;
    }
    query->print(query->document, stdout);
    fflush(stdout);
    if (json.value && !report_write_json(query->document, json.value, query->arena.error))
        arena_escape(&query->arena);
}

int query_run(Query query, char **arguments)
{
    Asking asking = {query, arguments};
    Error error;
    int status = arena_try(&asking.query.arena, &error, ask, &asking)
                     ? asking.status
                     : give_up("%s", error.message);

    json_decref(asking.query.document);
    arena_release(&asking.query.arena);
    return status;
}

/* False unless the text starts with a number below 2^31. */
static bool read_number(const char **at, uint64_t *number)
{
    return isdigit((unsigned char)**at) && (*number = strtoull(*at, (char **)at, 10)) <= INT32_MAX;
}

uint32_t query_count(Query *query, const Option *option)
{
    const char *at = option->value;
    uint64_t count;

    if (!read_number(&at, &count) || *at)
        arena_fail(&query->arena, "%s takes a whole number, not `%s`", option->name, option->value);
    return (uint32_t)count;
}

uint32_t query_size(Query *query, const Option *option)
{
    const char *at = option->value;
    uint64_t bytes = 0;
    bool sound = read_number(&at, &bytes);
    bool in_kib = !strcasecmp(at, "k") || !strcasecmp(at, "kb") || !strcasecmp(at, "kib");

    if (!sound || (*at && !in_kib) || (bytes *= in_kib ? 1024 : 1) > INT32_MAX)
        arena_fail(&query->arena,
                   "%s takes a number of bytes below 2 GiB, such as 4096 or 48K, not `%s`",
                   option->name, option->value);
    return (uint32_t)bytes;
}

Dim3 query_shape(Query *query, const Option *option)
{
    const char *at = option->value;
    uint64_t sizes[3] = {1, 1, 1};

    for (int axis = 0; axis < 3 && read_number(&at, &sizes[axis]); axis++) {
        if (!*at)
            return (Dim3){sizes[0], sizes[1], sizes[2]};
        if (!strchr("xX,", *at++))
            break;
    }
    arena_fail(&query->arena, "%s takes a size such as 256 or 16x16, not `%s`", option->name,
               option->value);
}
