#include "standins/dense/overlaps.h"

#include "base/text.h"

#include <inttypes.h>
#include <stdlib.h>

bool stretches_add(Stretches *stretches, Stretch stretch)
{
    Stretch *last = stretches->count ? &stretches->items[stretches->count - 1] : NULL;

    if (last && last->end == stretch.start && last->operand == stretch.operand &&
        last->item == stretch.item) {
        last->end = stretch.end;
        return true;
    }
    if (!MAKE_ROOM(*stretches))
        return false;
    stretches->items[stretches->count++] = stretch;
    return true;
}

static int compare_stretches(const void *a, const void *b)
{
    const Stretch *first = a, *second = b;

    if (first->start != second->start)
        return first->start < second->start ? -1 : 1;
    if (first->item != second->item)
        return first->item < second->item ? -1 : 1;
    return (first->operand > second->operand) - (first->operand < second->operand);
}

static Phrase describe(const Call *call, const Stretch *stretch)
{
    return call->is_batch ? phrase("%s of item %" PRId64, stretch->operand->name, stretch->item)
                          : phrase("%s", stretch->operand->name);
}

void stretches_judge(Stretches *stretches, const Routine *routine, const Call *call)
{
    const Stretch *farthest[2] = {0}; /* of those that are only read, and of those written */

    if (stretches->count)
        qsort(stretches->items, stretches->count, sizeof(Stretch), compare_stretches);
    for (size_t i = 0; i < stretches->count; i++) {
        const Stretch *each = &stretches->items[i];
        bool writes = each->operand->use & WRITE;
        const Stretch *other = farthest[true] && farthest[true]->end > each->start ? farthest[true]
                               : writes && farthest[false] && farthest[false]->end > each->start
                                   ? farthest[false]
                                   : NULL;
        if (other) {
            heddle_routine_overlap(routine, describe(call, writes ? each : other).text,
                                   describe(call, writes ? other : each).text, each->start);
            break;
        }
        if (!farthest[writes] || each->end > farthest[writes]->end)
            farthest[writes] = each;
    }
    free(stretches->items);
    *stretches = (Stretches){0};
}
