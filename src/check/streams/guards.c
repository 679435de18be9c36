/* Protecting the host's view of the pages that unfinished work uses, so that a touch faults. */
#include "check/common/shadow.h"
#include "check/streams/streams.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct Pin {
    Stretch stretch;
    const void *owner;
    struct Pin *next;
} Pin;

static WorkRecord *guarded_works;
static Pin *pins;

bool can_guard(const Allocation *allocation)
{
    if (allocation->kind == MEMORY_REGISTERED)
        return !allocation->keeps_protection;
    return host_can_use(allocation) && (uint64_t)allocation->data != allocation->address;
}

bool is_guarding(const Piece *piece)
{
    return piece->work->guarded_link && !(piece->manner & MANNER_SYSTEM);
}

WorkRecord *first_guarded(void)
{
    return guarded_works;
}

static uint64_t first_chunk_address(const History *history)
{
    return history->allocation->address - chunk_skew(history->allocation);
}

Stretch stretch_of(History *history, uint64_t offset, uint64_t size)
{
    uint64_t page = (uint64_t)getpagesize(), base = first_chunk_address(history);
    uint64_t start = history->allocation->address + offset;
    uint64_t low = MAX(start / page * page, base), high = ROUND_UP(start + size, page);

    return (Stretch){history, (low - base) / CHUNK_BYTES,
                     MIN((high - base) / CHUNK_BYTES, history->chunks.count)};
}

static bool is_pinned(const History *history, size_t index)
{
    for (const Pin *each = pins; each; each = each->next)
        if (each->stretch.history == history && each->stretch.low <= index &&
            index < each->stretch.high)
            return true;
    return false;
}

/* A registered range shares its first and last pages with the program's other data. */
static bool owns_page(const Allocation *allocation, uint64_t page, uint64_t size)
{
    return allocation->kind != MEMORY_REGISTERED ||
           (page >= allocation->address && page + size <= allocation->address + allocation->size);
}

/* Notes it in the page's chunks, and returns whether it has changed. */
static bool decide_denial(Stretch page, int *denied)
{
    bool is_open = is_pinned(page.history, page.low), changes = false;

    *denied = 0;
    for (size_t index = page.low; index < page.high; index++) {
        const Chunk *chunk = sparse_find(&page.history->chunks, index);
        is_open |= chunk && chunk->is_given_up;
        for (const Piece *piece = chunk ? chunk->pieces : NULL; piece; piece = piece->next)
            if (is_guarding(piece))
                *denied |= piece->manner & MANNER_WRITES ? PROT_READ | PROT_WRITE : PROT_WRITE;
    }
    *denied = is_open ? 0 : *denied;
    for (size_t index = page.low; index < page.high; index++) {
        Chunk *chunk = (*denied ? sparse_obtain : sparse_find)(&page.history->chunks, index);
        if (!chunk)
            continue;
        changes |= chunk->denied != *denied;
        chunk->changes += chunk->denied != *denied;
        chunk->denied = *denied;
        chunk->was_guarded |= *denied != 0;
    }
    return changes;
}

/* Pages in a row that are to have one protection. */
typedef struct {
    uint64_t start, end;
    int denied;
} Run;

static void protect(Run run)
{
    if (run.start < run.end && mprotect((void *)run.start, run.end - run.start,
                                        (PROT_READ | PROT_WRITE) & ~run.denied) != 0)
        report_failure(
            "cannot change the protection of the host's pages (%m): raise vm.max_map_count");
}

void refresh_guards(Stretch stretch)
{
    History *history = stretch.history;
    uint64_t size = (uint64_t)getpagesize(), base = first_chunk_address(history);
    size_t end = MIN(stretch.high, history->guarded.high);
    Run run = {0};

    for (size_t index = sparse_next(&history->chunks, MAX(stretch.low, history->guarded.low));
         index < end;) {
        uint64_t address = (base + index * CHUNK_BYTES) / size * size;
        Stretch page = {history, (MAX(address, base) - base) / CHUNK_BYTES,
                        MIN((address + size - base) / CHUNK_BYTES, history->chunks.count)};
        int denied;
        if (owns_page(history->allocation, address, size) && decide_denial(page, &denied)) {
            if (run.end != address || run.denied != denied) {
                protect(run);
                run = (Run){address, .denied = denied};
            }
            run.end = address + size;
        }
        index = sparse_next(&history->chunks, page.high);
    }
    protect(run);
}

static Stretch span(Stretch a, Stretch b)
{
    return (Stretch){a.history, MIN(a.low, b.low), MAX(a.high, b.high)};
}

static bool add_stretch(WorkRecord *work, Stretch stretch)
{
    FOR_EACH (known, work->guarded) {
        if (known->history == stretch.history) {
            *known = span(*known, stretch);
            return true;
        }
    }
    if (!MAKE_ROOM(work->guarded)) {
        checkers_lack_memory();
        return false;
    }
    work->guarded.items[work->guarded.count++] = stretch;
    if (!stretch.history->stretch_count++)
        stretch.history->guarded = stretch;
    return true;
}

static bool has_open_edge(Stretch stretch)
{
    const Allocation *allocation = stretch.history->allocation;
    uint64_t size = (uint64_t)getpagesize(), base = first_chunk_address(stretch.history);

    return !owns_page(allocation, (base + stretch.low * CHUNK_BYTES) / size * size, size) ||
           !owns_page(allocation, (base + (stretch.high - 1) * CHUNK_BYTES) / size * size, size);
}

void guard(WorkRecord *work, Stretch stretch)
{
    History *history = stretch.history;

    if (!host_can_use(history->allocation) || work->is_unguarded || host_was_told(work))
        return;
    if (!can_guard(history->allocation) || has_open_edge(stretch))
        count_unchecked("uses of registered pages that hold other data too, or are read-only, in "
                        "which the host's accesses were not watched");
    if (!can_guard(history->allocation) || !add_stretch(work, stretch))
        return;
    history->guarded = span(history->guarded, stretch);
    if (!work->guarded_link) {
        work->guarded_link = &guarded_works;
        if ((work->next_guarded = guarded_works))
            guarded_works->guarded_link = &work->next_guarded;
        guarded_works = work_retain(work);
    }
    refresh_guards(stretch);
}

static void end_stretch(Stretch stretch)
{
    refresh_guards(stretch);
    if (!--stretch.history->stretch_count)
        stretch.history->guarded = (Stretch){0};
}

void unguard(WorkRecord *work)
{
    work->is_unguarded = true;
    if (!work->guarded_link)
        return;
    if ((*work->guarded_link = work->next_guarded))
        work->next_guarded->guarded_link = work->guarded_link;
    work->guarded_link = NULL;
    while (work->guarded.count)
        end_stretch(work->guarded.items[--work->guarded.count]);
    free(work->guarded.items);
    work->guarded.items = NULL;
    work->guarded.capacity = 0;
    work_release(&work);
}

void signal_host(VectorClock *reached)
{
    tell_host(reached);
    for (WorkRecord *work = guarded_works, *next; work; work = next) {
        next = work->next_guarded;
        if (host_was_told(work))
            unguard(work);
    }
    count_unchecked(
        "works that signal to the host through memory, whose data the host was taken to "
        "use only after the signal");
}

void forget_guards(History *history)
{
    if (!history->stretch_count)
        return;
    pin((Stretch){history, 0, history->chunks.count}, history);
    for (WorkRecord *work = guarded_works; work; work = work->next_guarded)
        for (size_t i = work->guarded.count; i-- > 0;)
            if (work->guarded.items[i].history == history)
                work->guarded.items[i] = work->guarded.items[--work->guarded.count];
    history->stretch_count = 0;
    history->guarded = (Stretch){0};
    unpin(history);
}

void pin(Stretch stretch, const void *owner)
{
    Pin *added = malloc(sizeof *added);

    if (!added) {
        checkers_lack_memory();
        return;
    }
    *added = (Pin){stretch, owner, pins};
    pins = added;
    refresh_guards(stretch);
}

static void remove_pins(const void *owner, const History *history)
{
    for (Pin **link = &pins, *each; (each = *link);) {
        if (each->owner != owner && each->stretch.history != history) {
            link = &each->next;
            continue;
        }
        *link = each->next;
        refresh_guards(each->stretch);
        free(each);
    }
}

void unpin(const void *owner)
{
    remove_pins(owner, NULL);
}

void forget_pins(const History *history)
{
    remove_pins(NULL, history);
}
