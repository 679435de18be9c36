/* Gathers the bytes that a launch reads, writes and updates in each allocation. */
#include "check/checkers.h"
#include "check/common/describe.h"
#include "check/common/shadow.h"
#include "check/order/roles.h"
#include "check/streams/history.h"

#include <pthread.h>
#include <stdlib.h>

typedef struct Use {
    Allocation *allocation;
    uint64_t serial;
    AccessKind kind;
    uint8_t *bits;
    uint64_t low, high;
    const Site *site; /* the first in the code */
    struct Use *next;
} Use;

typedef struct {
    const LaunchInfo *info;
    const Roles *roles;
    pthread_mutex_t lock;
    Use *uses; /* in the order of their allocations and kinds */
} StreamLaunch;

/* A slot works on copies, whose `next` is the original. */
typedef struct {
    StreamLaunch *launch;
    Use recent[32];
} StreamSlot;

static void hand_in(const Use *copy)
{
    Use *use = copy->next;

    if (!use)
        return;
    use->low = MIN(use->low, copy->low);
    use->high = MAX(use->high, copy->high);
    use->site = MIN(use->site, copy->site);
}

static Use *find_use(StreamLaunch *launch, const Access *access, AccessKind kind)
{
    Allocation *allocation = access->allocation;
    Use **link = &launch->uses, *use;

    while ((use = *link) && (use->serial < allocation->serial ||
                             (use->serial == allocation->serial && use->kind < kind)))
        link = &use->next;
    if (use && use->serial == allocation->serial && use->kind == kind)
        return use;
    uint8_t *bits = shadow_allocate(allocation->size / 8 + 1);
    if (!bits || !(use = malloc(sizeof *use))) {
        shadow_free(bits);
        return NULL;
    }
    *use = (Use){allocation, allocation->serial, kind, bits, UINT64_MAX, 0, access->site, *link};
    return *link = use;
}

static void fetch(StreamSlot *slot, Use *copy, const Access *access, AccessKind kind)
{
    pthread_mutex_lock(&slot->launch->lock);
    hand_in(copy);
    Use *use = find_use(slot->launch, access, kind);
    *copy = use ? *use : (Use){0};
    copy->next = use;
    pthread_mutex_unlock(&slot->launch->lock);
}

/* Threads set bits without a lock. A lost one can only hide a race. */
ALWAYS_INLINE void set_bits(uint8_t *bits, uint64_t offset, uint64_t count)
{
    uint8_t *at = &bits[offset / 8], wanted = ((1U << MIN(count, 8)) - 1) << offset % 8;

    if (count > 8)
        memset(at, UINT8_MAX, count / 8);
    else if (~__atomic_load_n(at, __ATOMIC_RELAXED) & wanted)
        __atomic_store_n(at, __atomic_load_n(at, __ATOMIC_RELAXED) | wanted, __ATOMIC_RELAXED);
}

static bool on_access(void *state, const Access *access)
{
    StreamSlot *slot = state;
    AccessKind kind = slot->launch->roles->of[access->site->index].strong_in_global &&
                              access->kind == ACCESS_STORE
                          ? ACCESS_ATOMIC
                          : access->kind;
    Use *use = &slot->recent[(access->allocation->serial * 3 + kind) % COUNT_OF(slot->recent)];

    if (use->serial != access->allocation->serial || use->kind != kind) {
        if (!history_matters(access->allocation))
            return false;
        fetch(slot, use, access, kind);
    }
    if (!use->bits)
        return false;
    uint32_t low = access->offsets[first_lane(access->active)], high = low;
    if (access->contiguous && access->active == ALL_LANES && low % 8 == 0) {
        set_bits(use->bits, access->base + low, (uint64_t)WARP_SIZE * access->bytes);
        high = access->offsets[WARP_SIZE - 1];
    } else {
        FOR_ACTIVE (l, access->active) {
            set_bits(use->bits, access->base + access->offsets[l], access->bytes);
            low = MIN(low, access->offsets[l]);
            high = MAX(high, access->offsets[l]);
        }
    }
    use->low = MIN(use->low, access->base + low);
    use->high = MAX(use->high, access->base + high + access->bytes);
    use->site = MIN(use->site, access->site);
    return false;
}

static void *begin_launch(const LaunchInfo *info)
{
    const Roles *roles = kernel_roles(info->kernel);
    StreamLaunch *launch = roles ? malloc(sizeof *launch) : NULL;

    if (launch)
        *launch = (StreamLaunch){info, roles, PTHREAD_MUTEX_INITIALIZER};
    return launch;
}

static void *open_slot(void *launch)
{
    StreamSlot *slot = calloc(1, sizeof *slot);

    if (slot)
        slot->launch = launch;
    return slot;
}

static void close_slot(void *launch, void *state)
{
    StreamSlot *slot = state;

    for (size_t i = 0; i < COUNT_OF(slot->recent); i++)
        hand_in(&slot->recent[i]);
    free(slot);
}

/* Records outlive the launch, and perhaps its module. */
static void end_launch(void *state)
{
    StreamLaunch *launch = state;

    for (Use *use = launch->uses, *next; use; use = next) {
        AccessRecord record = {use->kind,
                               use->low,
                               use->high,
                               use->bits,
                               launch->roles->signals,
                               .kernel =
                                   source_name_keep(launch->info->kernel->function->symbol->name),
                               .site = site_location(NULL, use->site)};
        record.site.line = source_line_keep(record.site.line);
        if (use->allocation->serial == use->serial)
            history_add(use->allocation, &launch->info->origin, record);
        else
            shadow_free(use->bits);
        next = use->next;
        free(use);
    }
    free(launch);
}

static const Observer kernel_events = {
    .name = "stream races",
    .spaces = 1 << SPACE_GLOBAL,
    .begin_launch = begin_launch,
    .open_slot = open_slot,
    .access = on_access,
    .close_slot = close_slot,
    .end_launch = end_launch,
};

const Checker stream_checker = {&kernel_events, &transfer_observer};
