/* heddle compare. */
#include "cli/command.h"
#include "cli/query.h"
#include "findings/json_values.h"
#include "report/comparison.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { TOLERANCE, HTML };

static Option options[] = {
    [TOLERANCE] = {"--tolerance", "LIST",
                   "fail if a figure rises by more: 5%, or time=10%,registers=0"},
    [HTML] = {"--html", "FILE", "write the comparison as a page"},
    {0},
};

static Gate gate_named(Query *query, const char *name)
{
    for (Gate gate = 0; gate < GATE_COUNT; gate++)
        if (strcasecmp(name, gate_names[gate]) == 0)
            return gate;
    arena_fail(&query->arena, "--tolerance has no figure `%s`; they are %s, %s, %s and %s", name,
               gate_names[0], gate_names[1], gate_names[2], gate_names[3]);
}

/* list: item (`,` item)*      item: [name `=`] number [`%`] */
static void read_tolerances(Query *query, const char *list, Tolerance tolerances[GATE_COUNT])
{
    for (char *rest = arena_string(&query->arena, list, strlen(list)); rest;) {
        char *item = strsep(&rest, ","), *equals = strchr(item, '='), *end;
        const char *number = equals ? equals + 1 : item;
        double percent = strtod(number, &end);
        if (end == number || end[*end == '%'] || !isfinite(percent) || percent < 0)
            arena_fail(&query->arena,
                       "--tolerance takes percentages, such as 5%% or time=10%%, not `%s`", item);
        if (equals) {
            *equals = '\0';
            tolerances[gate_named(query, item + strspn(item, " "))] =
                (Tolerance){true, true, percent};
        }
        for (Gate gate = 0; !equals && gate < GATE_COUNT; gate++)
            if (!tolerances[gate].is_named)
                tolerances[gate] = (Tolerance){true, false, percent};
    }
}

/* After --json, a word is one of the two inputs if it is a profile. */
static bool is_operand(const char *word)
{
    json_t *report = read_profile(word, &(Error){0});

    json_decref(report);
    return report;
}

static int answer(Query *query)
{
    Tolerance tolerances[GATE_COUNT] = {0};
    const char *page = options[HTML].value;
    Error *error = query->arena.error;

    if (query->operands.count != 2)
        arena_fail(&query->arena,
                   "give two reports of `heddle profile --json`: the old one, and the new");
    if (options[TOLERANCE].value)
        read_tolerances(query, options[TOLERANCE].value, tolerances);
    if (page && is_operand(page))
        arena_fail(&query->arena, "--html would replace %s, which is a profile", page);
    json_t *before = read_profile(query->operands.items[0], error);
    json_t *after = before ? read_profile(query->operands.items[1], error) : NULL;
    bool is_made = after && compare_profiles(query->document, before, after, tolerances, error) &&
                   (!page || comparison_write_html(query->document, page, error));
    json_decref(before);
    json_decref(after);
    if (!is_made)
        arena_escape(&query->arena);
    return number_at(query->document, "regressions") > 0;
}

static void print_options(void)
{
    query_print_options(options);
    puts("\nThe figures that take a tolerance are time, bank-conflicts, sectors and registers.\n"
         "The exit status is 1 if one is beyond it, and otherwise 0.");
}

static int run(int count, char **arguments)
{
    return query_run((Query){options, is_operand, .answer = answer, .print = comparison_print},
                     arguments);
}

COMMAND(compare, 35, "OLD.json NEW.json [options]", "Show what has changed between two profiles",
        print_options, run)
