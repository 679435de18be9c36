#include "report/suppressions.h"

#include "base/file.h"
#include "base/text.h"
#include "findings/json_values.h"
#include "findings/kinds.h"

#include <ctype.h>
#include <fnmatch.h>

typedef struct {
    Suppressions *suppressions;
    Slice text;
} Parse;

static char *trimmed(char *text)
{
    size_t length = strlen(text);

    while (length && isspace((unsigned char)text[length - 1]))
        text[--length] = '\0';
    return text + strspn(text, " \t");
}

static void parse_lines(void *argument)
{
    const Parse *parse = argument;
    Arena *arena = &parse->suppressions->arena;
    char *rest = arena_string(arena, parse->text.start, parse->text.length);

    if (strlen(rest) != parse->text.length)
        arena_fail(arena, "it is not plain text: save it as UTF-8");
    rest += past_byte_order_mark(rest) - rest;
    for (int number = 1; rest; number++) {
        char *line = strsep(&rest, "\n");
        char *place = trimmed(strsep(&line, "#"));
        const char *kind = strsep(&place, " \t");
        if (*kind && !kinds_matching(kind))
            arena_fail(arena, "line %d: `%s` is not a kind of finding", number, kind);
        if (*kind)
            PUSH(arena, parse->suppressions->rules, {kind, place ? trimmed(place) : "*"});
    }
}

bool suppressions_parse(Suppressions *suppressions, Slice text, Error *error)
{
    return arena_try(&suppressions->arena, error, parse_lines, &(Parse){suppressions, text});
}

/* A pattern may leave out the folders at the start of a path. */
static bool matches_path(const char *pattern, const char *path)
{
    for (const char *tail = path; tail; tail = (tail = strchr(tail, '/')) ? tail + 1 : NULL)
        if (fnmatch(pattern, tail, 0) == 0)
            return true;
    return false;
}

static bool matches(const Suppression *rule, const json_t *finding)
{
    const json_t *location;
    size_t index;

    if (fnmatch(rule->kind, text_at(finding, "kind"), FNM_CASEFOLD) != 0)
        return false;
    json_array_foreach (json_object_get(finding, "locations"), index, location) {
        const char *file = text_at(location, "file");
        if (matches_path(rule->place, file) ||
            matches_path(rule->place,
                         path_format("%s:%d", file, (int)number_at(location, "line")).text))
            return true;
    }
    return fnmatch(rule->place, text_at(finding, "kernel"), 0) == 0;
}

bool suppressions_match(const Suppressions *suppressions, const json_t *finding)
{
    FOR_EACH (rule, suppressions->rules)
        if (matches(rule, finding))
            return true;
    return false;
}
