/* Indices as ranges, with their strides. */
#include "base/text.h"
#include "debug/common/prose.h"
#include "debug/why/origin.h"

#include <inttypes.h>

enum { MOST_PIECES = 12, FEWEST_STRIDED = 3, MOST_LISTED_RUNS = 4 };

/* How many of the runs have the first one's length, and lie evenly apart. */
static size_t count_alike(const IndexRun *runs, size_t count)
{
    size_t alike = 1;

    while (alike < count && runs[alike].last - runs[alike].first == runs->last - runs->first &&
           runs[alike].first - runs[alike - 1].first == runs[1].first - runs->first)
        alike++;
    return alike;
}

static Phrase subscript(int64_t first, int64_t last)
{
    return first == last ? phrase("[%" PRId64 "]", first)
                         : phrase("[%" PRId64 "..%" PRId64 "]", first, last);
}

const char *describe_runs(Arena *arena, const char *name, const char *member, const IndexRun *runs,
                          size_t count)
{
    Prose text = {0};
    size_t at = 0;

    for (unsigned pieces = 0; at < count && pieces < MOST_PIECES; pieces++) {
        const IndexRun *run = &runs[at];
        size_t alike = count_alike(run, count - at);
        bool is_single = run->first == run->last;
        alike = (is_single ? alike >= FEWEST_STRIDED : alike > MOST_LISTED_RUNS) ? alike : 1;
        const IndexRun *last = &run[alike - 1];
        prose_add(arena, &text, "%s%s%s%s", at ? ", " : "", name,
                  subscript(run->first, is_single ? last->last : run->last).text, member);
        if (alike > 1 && !is_single)
            prose_add(arena, &text, " and so on to %s%s%s, %s runs at", name,
                      subscript(last->first, last->last).text, member, grouped(alike).text);
        if (alike > 1)
            prose_add(arena, &text, " stride %" PRId64, run[1].first - run->first);
        at += alike;
    }
    if (at < count)
        prose_add(arena, &text, ", and %s more up to %s%s", grouped(count - at).text, name,
                  subscript(runs[count - 1].last, runs[count - 1].last).text);
    return prose_text(&text);
}
