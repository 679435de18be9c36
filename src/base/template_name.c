#include "base/template_name.h"

#include <ctype.h>
#include <string.h>

typedef struct {
    Phrase phrase;
    size_t length;
} Writer;

static void put(Writer *out, const char *text, size_t length)
{
    length = MIN(length, sizeof out->phrase.text - 1 - out->length);
    memcpy(out->phrase.text + out->length, text, length);
    out->phrase.text[out->length += length] = '\0';
}

/* The length of the `name::` that starts here, or zero. */
static size_t qualifier_at(const char *at)
{
    static const char anonymous[] = "(anonymous namespace)";
    size_t length = starts_with(at, anonymous) ? strlen(anonymous) : 0;

    while (isalnum((unsigned char)at[length]) || at[length] == '_')
        length++;
    return starts_with(at + length, "::") ? length + strlen("::") : 0;
}

/* Keeps the arguments down to a depth, and so many of each outermost list. A name that was cut
 * short has its lists closed. */
static Phrase abridged(const char *name, int deepest, int most_arguments, bool keeps_namespaces)
{
    Writer out = {0};
    int depth = 0, arguments = 0, open = 0;

    for (const char *at = name; *at; at++) {
        while (at[-(at > name)] != '>' && (depth > 0 || !keeps_namespaces) && qualifier_at(at))
            at += qualifier_at(at);
        if (!*at)
            break;
        depth -= *at == '>' && depth > 0;
        arguments = depth == 0 ? 0 : arguments;
        bool was_shown = depth <= deepest && (depth == 0 || arguments < most_arguments);
        if (was_shown && !(*at == ' ' && at[1] == '>')) {
            put(&out, at, 1);
            open += (*at == '<') - (*at == '>' && open > 0);
        }
        arguments += *at == ',' && depth == 1;
        depth += *at == '<';
        if (was_shown && depth > 0 && (depth > deepest || arguments == most_arguments))
            put(&out, *at == ',' ? " ..." : "...", *at == ',' ? 4 : 3);
    }
    while (open-- > 0)
        put(&out, ">", 1);
    return out.phrase;
}

Phrase shortened(const char *name, size_t longest)
{
    enum { DEEPEST = 4, MOST_ARGUMENTS = 8, ALL = 1000 };
    Phrase best = phrase("%s", name);

    for (int depth = DEEPEST; depth > 0 && strlen(best.text) > longest; depth--)
        best = abridged(name, depth, ALL, true);
    for (int arguments = MOST_ARGUMENTS; arguments >= 0 && strlen(best.text) > longest; arguments--)
        best = abridged(name, 1, arguments, false);
    if (strlen(best.text) > longest)
        memcpy(best.text + longest - strlen("..."), "...", sizeof "...");
    return best;
}
