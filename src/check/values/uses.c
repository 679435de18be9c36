/* The sources and the uses that a launch's blocks meet, gathered until it ends. */
#include "check/common/describe.h"
#include "check/common/shadow.h"
#include "check/values/transfers.h"
#include "check/values/values.h"
#include "events/suspicion.h"

#include <stdlib.h>

typedef struct KnownSource {
    const void *key;
    Mark mark;
} KnownSource;

Mark slot_mark(ValueSlot *slot, Source source, const Access *access)
{
    const LaunchInfo *launch = slot->launch->info;
    const void *key = source_key(source.kind, access ? access->allocation : NULL);

    raise_suspicion(source.site, source.thread);
    if (!slot->known &&
        !(slot->known = shadow_allocate(launch->kernel->site_count * sizeof(KnownSource))))
        return 0;
    KnownSource *known = &slot->known[source.site->index];
    if (known->key == key)
        return known->mark;
    source.launch = launch;
    source.block = slot->block;
    if (access) {
        source.place = place_of(access, source.lane);
        source.allocation = access->allocation;
    }
    *known = (KnownSource){key, source_mark(&source)};
    return known->mark;
}

static void merge_use(LaunchUses *uses, const LaunchUse *use)
{
    for (LaunchUse *known = uses->items + uses->count; known != uses->items;) {
        known--;
        if (known->mark != use->mark || known->kind != use->kind ||
            known->allocation != use->allocation)
            continue;
        known->site = use->block < known->block ? use->site : known->site;
        known->block = MIN(known->block, use->block);
        known->count += use->count;
        known->low = MIN(known->low, use->low);
        known->high = MAX(known->high, use->high);
        return;
    }
    if (MAKE_ROOM(*uses))
        uses->items[uses->count++] = *use;
    else
        checkers_lack_memory();
}

void add_use(ValueSlot *slot, LaunchUse use)
{
    use.block = slot->block;
    use.count = 1;
    merge_use(&slot->uses, &use);
}

void merge_uses(LaunchUses *uses, LaunchUses *from)
{
    for (size_t i = 0; i < from->count; i++)
        merge_use(uses, &from->items[i]);
    free(from->items);
    *from = (LaunchUses){0};
}

static int compare_uses(const void *a, const void *b)
{
    const LaunchUse *first = a, *second = b;

    if ((first->kind == USE_STORED) != (second->kind == USE_STORED))
        return first->kind == USE_STORED ? 1 : -1;
    if (first->site != second->site)
        return first->site < second->site ? -1 : 1;
    return (first->block > second->block) - (first->block < second->block);
}

/* The host may read these bytes or write them, unseen, so they are judged now and then forgotten.
 */
static void hand_to_host(ValueShadow *shadow, const LaunchUse *use)
{
    judge_arrival(
        shadow, use->low, use->high - use->low,
        (ValueUse){USE_HOST, .at = site_location("use", use->site), .may_be_unused = true});
    for (size_t at = use->low; (at = next_tainted(shadow, at, use->high)) < use->high; at++)
        if (mark_at(shadow, at))
            shadow->bits[at] = shadow->clean;
}

static bool is_still_there(const ValueShadow *shadow, const LaunchUse *use)
{
    size_t at = next_tainted(shadow, use->low, use->high);

    while (at < use->high && mark_at(shadow, at) != use->mark)
        at = next_tainted(shadow, at + 1, use->high);
    return at < use->high;
}

void report_uses(LaunchUses *uses)
{
    if (uses->count)
        qsort(uses->items, uses->count, sizeof(LaunchUse), compare_uses);
    for (size_t i = 0; i < uses->count; i++) {
        const LaunchUse *use = &uses->items[i];
        ValueShadow *shadow = use->allocation ? existing_shadow(use->allocation) : NULL;
        ValueUse told = {use->kind, use->mark, use->count, site_location("use", use->site),
                         use->kind == USE_STORED};
        if (use->kind != USE_STORED)
            report_use(&told);
        else if (shadow && host_can_use(use->allocation))
            hand_to_host(shadow, use);
        else if (shadow && is_still_there(shadow, use))
            report_stored(&told, shadow);
    }
    free(uses->items);
    *uses = (LaunchUses){0};
}
