#include "debug/state/history.h"

#include "base/clock.h"
#include "base/growth.h"

#include <stdatomic.h>

enum {
    PAGE_BYTES = 4096,
    /* Copying for work that nobody watches may take this long, and then a share of the run. */
    FREE_COPYING_NS = 20 * NS_PER_MS,
    COPYING_SHARE = 25,
    COPY_NS_PER_BYTE = 1,
};

typedef struct {
    uint64_t work, allocation, page; /* the first two are serials */
} PageKey;

static Work *oldest, *oldest_saved, *latest;
static size_t work_count;
static _Atomic bool is_cut;
static _Atomic uint64_t saved_bytes, newest_allocation;
static _Atomic uint64_t first_work_ns, copying_ns, seen_by_launch;
static _Atomic bool has_watched; /* a launch, after which speed no longer matters */
static Work *_Atomic frees;      /* that have yet to be appended, the latest first */

const Controls *controls;

bool history_is_cut(void)
{
    return is_cut;
}

void history_note_allocation(const Allocation *allocation)
{
    for (uint64_t seen = newest_allocation; seen < allocation->serial;)
        if (atomic_compare_exchange_weak(&newest_allocation, &seen, allocation->serial))
            break;
}

static void drop_saved(Work *work)
{
    FOR_EACH (each, work->saved) {
        saved_bytes -= each->size;
        free(each->bytes);
    }
    free(work->saved.items);
    memset(&work->saved, 0, sizeof work->saved);
    work->is_saved = false;
}

static bool has_room_for(uint64_t size)
{
    return saved_bytes + size <= (uint64_t)MOST_SAVED_MEGABYTES << 20;
}

/* Half of the room is kept for the work that is to come. */
static void forget_oldest(void)
{
    for (; oldest_saved && !oldest_saved->is_running && oldest_saved != latest &&
           !has_room_for((uint64_t)MOST_SAVED_MEGABYTES << 19);
         oldest_saved = oldest_saved->next)
        drop_saved(oldest_saved);
    while (work_count > MOST_WORKS && !oldest->is_running) {
        Work *gone = oldest;
        oldest = gone->next;
        oldest->previous = NULL;
        oldest_saved = oldest_saved == gone ? oldest : oldest_saved;
        drop_saved(gone);
        free(gone);
        work_count--;
        is_cut = true;
    }
}

static Work *new_work(const Origin *origin, size_t parameter_bytes)
{
    static _Atomic uint64_t serial;
    Work *work = malloc(sizeof *work + parameter_bytes);

    if (work)
        *work = (Work){.serial = ++serial,
                       .call = origin->call,
                       .asked_at = origin->at,
                       .newest_allocation = newest_allocation,
                       .is_saved = true,
                       .lock = PTHREAD_MUTEX_INITIALIZER};
    is_cut |= !work;
    return work;
}

static void link_work(Work *work)
{
    first_work_ns = first_work_ns ? first_work_ns : clock_ns();
    work->previous = latest;
    *(latest ? &latest->next : &oldest) = work;
    latest = work;
    oldest_saved = oldest_saved ? oldest_saved : work;
    work_count++;
    forget_oldest();
}

static void append_frees(void)
{
    for (Work *work = latest && latest->original ? NULL : atomic_exchange(&frees, NULL), *next;
         work; work = next) {
        next = work->next;
        work->next = NULL;
        link_work(work);
    }
}

static void append(Work *work)
{
    append_frees();
    link_work(work);
}

Work *latest_work(void)
{
    append_frees();
    return latest;
}

/* A rerun must be undone whatever that takes. */
static void save(Work *work, Allocation *allocation, uint64_t offset, uint64_t size)
{
    uint8_t *bytes = work->is_saved && (work->original || has_room_for(size)) ? malloc(size) : NULL;

    if (!bytes || !MAKE_ROOM(work->saved)) {
        work->is_saved = false;
        free(bytes);
        return;
    }
    saved_bytes += size;
    work->saved.items[work->saved.count++] =
        (SavedBytes){allocation, allocation->serial, offset, size,
                     memcpy(bytes, allocation->data + offset, size)};
}

static bool has_time_for(uint64_t size)
{
    return has_watched || copying_ns + size * COPY_NS_PER_BYTE <=
                              FREE_COPYING_NS + (clock_ns() - first_work_ns) / COPYING_SHARE;
}

/* Reading registered memory would count as the host's own access. */
static void save_if_quick(Work *work, Allocation *allocation, uint64_t offset, uint64_t size)
{
    uint64_t started = clock_ns();

    work->is_saved = work->is_saved && allocation->kind != MEMORY_REGISTERED && has_time_for(size);
    if (size && work->is_saved)
        save(work, allocation, offset, size);
    copying_ns += clock_ns() - started;
}

typedef struct {
    Work *work;
    Targets targets;
} Saving;

static void save_if_target(void *argument, Allocation *allocation)
{
    Saving *saving = argument;

    FOR_EACH (each, saving->work->saved)
        if (each->allocation == allocation)
            return;
    if (is_target(&saving->targets, allocation))
        save_if_quick(saving->work, allocation, 0, allocation->usable);
}

static void save_targets(Work *work)
{
    const LaunchInfo *launch = &work->launch;
    uint64_t started = clock_ns(), copied_before = copying_ns, pointer;
    Saving saving = {work};

    if (!(work->is_saved = has_time_for(0)))
        return;
    find_targets(launch, TARGETS_OF_STORES, &saving.targets);
    if (saving.targets.everything || saving.targets.variables || saving.targets.arrays)
        launch->each_allocation(save_if_target, &saving);
    for (uint32_t at = 0; at + sizeof pointer <= launch->kernel->function->parameter_bytes;
         at += sizeof pointer) {
        Allocation *allocation = launch->allocation_near(
            *(uint64_t *)memcpy(&pointer, work->parameters + at, sizeof pointer));
        if (allocation)
            save_if_target(&saving, allocation);
    }
    if (!work->is_saved)
        drop_saved(work);
    copying_ns = copied_before + clock_ns() - started;
}

void note_caller(Work *work)
{
    uint64_t started = clock_ns();

    work->asked_at = work->asked_at ? work->asked_at : host_stack_here();
    copying_ns += clock_ns() - started;
}

static Work *new_launch(const LaunchInfo *launch)
{
    uint32_t parameter_bytes = launch->kernel->function->parameter_bytes;
    Work *work = new_work(&launch->origin, parameter_bytes);

    if (!work)
        return NULL;
    work->launch = *launch;
    work->launch.origin = (Origin){work->call, work->asked_at};
    work->launch.parameters = work->parameters;
    if (parameter_bytes)
        memcpy(work->parameters, launch->parameters, parameter_bytes);
    work->is_running = work->saves_pages = true;
    return work;
}

Work *history_add_launch(const LaunchInfo *launch, bool saves_pages)
{
    Work *work = new_launch(launch);

    has_watched |= saves_pages;
    if (work && saves_pages)
        note_caller(work);
    seen_by_launch = newest_allocation;
    if (work)
        append(work);
    if (work && !(work->saves_pages = saves_pages))
        save_targets(work);
    return work;
}

void history_end_launch(Work *work)
{
    arena_release(&work->arena);
    work->pages = (Map){0};
    work->is_running = false;
    work->run = NULL;
}

void history_add_transfer(const Transfer *transfer)
{
    Allocation *to = transfer->to.allocation, *from = transfer->from.allocation;
    Work *work = to && transfer->kind != TRANSFER_WAIT ? new_work(transfer->origin, 0) : NULL;

    if (!work)
        return;
    work->to = transfer->to;
    work->to_serial = to->serial;
    work->size = transfer->size;
    work->from =
        from && transfer->kind == TRANSFER_COPY ? from->address + transfer->from.offset : 0;
    append(work);
    if (has_time_for(0))
        note_caller(work);
    /* With no source, the bytes are there already. */
    if (to->serial <= seen_by_launch || to->name) {
        work->is_saved = transfer->source;
        save_if_quick(work, to, work->to.offset, work->size);
    }
}

/* The allocator is locked, so the debugger's lock would be out of order. */
void history_add_free(Allocation *allocation)
{
    bool can_return = (allocation->kind == MEMORY_DEVICE || allocation->kind == MEMORY_ARRAY) &&
                      allocation->serial <= seen_by_launch;
    Work *work = can_return ? new_work(&(Origin){0}, 0) : NULL;

    if (!work)
        return;
    work->frees = true;
    work->to = (Extent){allocation};
    work->to_serial = allocation->serial;
    save_if_quick(work, allocation, 0, work->size = allocation->size);
    for (work->next = frees; !atomic_compare_exchange_weak(&frees, &work->next, work);) {
    }
}

void save_pages(Work *work, const Access *access)
{
    /* Most stores are to the page that this thread stored to last, and they take no lock. */
    static _Thread_local PageKey key;
    Allocation *allocation = access->allocation;
    bool is_new;

    FOR_ACTIVE (l, access->active) {
        uint64_t page = (access->base + lane_offset(access, l)) / PAGE_BYTES;
        if (key.page == page && key.allocation == allocation->serial && key.work == work->serial)
            continue;
        key = (PageKey){work->serial, allocation->serial, page};
        pthread_mutex_lock(&work->lock);
        work->is_saved &= map_obtain(&work->arena, &work->pages, KEY_OF(key), 1, &is_new) != NULL;
        if (is_new)
            save(work, allocation, page * PAGE_BYTES,
                 MIN(PAGE_BYTES, allocation->size - page * PAGE_BYTES));
        pthread_mutex_unlock(&work->lock);
    }
}

static bool overlaps(uint64_t offset, uint64_t size, uint64_t other, uint64_t other_size)
{
    return offset < other + other_size && other < offset + size;
}

bool may_have_written(const Work *work, const Allocation *allocation, uint64_t offset,
                      uint64_t size)
{
    Targets targets;

    if (!work->launch.kernel)
        return work->to_serial == allocation->serial &&
               overlaps(offset, size, work->to.offset, work->size);
    if (work->saves_pages && work->is_saved) {
        FOR_EACH (each, work->saved)
            if (each->serial == allocation->serial &&
                overlaps(offset, size, each->offset, each->size))
                return true;
        return false;
    }
    find_targets(&work->launch, TARGETS_OF_STORES, &targets);
    /* Variables, and what kernels allocate, are not announced. */
    return (allocation->serial <= work->newest_allocation || allocation->name ||
            allocation->kind == MEMORY_HEAP) &&
           is_target(&targets, allocation);
}

bool can_restore(const Work *work, const Allocation *allocation)
{
    for (const Work *later = latest; later != work->previous; later = later->previous)
        if (!later->is_saved && may_have_written(later, allocation, 0, allocation->size))
            return false;
    return true;
}

static void exchange_saved(const Work *work)
{
    uint8_t spare[PAGE_BYTES];

    FOR_EACH (each, work->saved) {
        bool is_there = each->allocation->serial == each->serial && each->allocation->usable;
        for (uint64_t at = 0; is_there && at < each->size; at += sizeof spare) {
            uint8_t *memory = each->allocation->data + each->offset + at;
            size_t size = MIN(sizeof spare, each->size - at);
            memcpy(spare, memory, size);
            memcpy(memory, each->bytes + at, size);
            memcpy(each->bytes + at, spare, size);
        }
    }
}

static void undo(Work *work)
{
    work->is_revived = work->frees && controls->revive(work->to.allocation, work->to_serial);
    exchange_saved(work);
}

static void redo(Work *work)
{
    exchange_saved(work);
    if (work->is_revived)
        controls->retire(work->to.allocation);
}

Work *history_wind_back(Work *launch)
{
    Work *rerun = new_launch(&launch->launch);

    if (!rerun)
        return NULL;
    for (Work *work = latest_work(); work != launch->previous; work = work->previous)
        undo(work);
    rerun->previous = launch->previous;
    rerun->original = launch;
    rerun->interrupted = latest;
    return latest = rerun;
}

/* A rerun that is under way stands in its original's place, though no `next` leads to it. */
bool history_wind_on(Work *rerun)
{
    bool is_undone = rerun->is_saved;

    exchange_saved(rerun);
    latest = rerun->interrupted;
    for (Work *work = rerun->original; work != latest && work != latest->original;
         work = work->next)
        redo(work);
    redo(latest);
    history_end_launch(rerun);
    drop_saved(rerun);
    free(rerun);
    return is_undone;
}
