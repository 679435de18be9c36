#include "check/races/lines.h"

#include "check/common/shadow.h"

#include <pthread.h>
#include <sched.h>
#include <string.h>

enum { SPINS_BEFORE_YIELDING = 256, LINES_AHEAD = 16 };

Shadow *shadow_create(uint64_t bytes)
{
    size_t count = DIVIDE_UP(bytes, LINE_BYTES);
    Shadow *shadow = shadow_allocate(sizeof *shadow + count * sizeof(Line));

    if (shadow) {
        shadow->line_count = count;
        shadow->generation = 1;
    }
    return shadow;
}

void shadow_empty(Shadow *shadow)
{
    atomic_store_explicit(&shadow->has_saturated, false, memory_order_relaxed);
    if (++shadow->generation)
        return;
    memset((void *)shadow->lines, 0, shadow->line_count * sizeof(Line));
    shadow->generation = 1;
}

static Shadow *used_by(Shadow *shadow, uint64_t launch)
{
    while (shadow && shadow->user != launch)
        shadow = shadow->spare;
    return shadow;
}

Shadow *shadow_borrow(Allocation *allocation, uint64_t launch, Shadow *_Atomic *in_use)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    Shadow *_Atomic *link = (Shadow * _Atomic *)&allocation->shadow[SHADOW_RACES];
    Shadow *shadow = used_by(*link, launch);

    if (shadow)
        return shadow;
    pthread_mutex_lock(&lock);
    if (!(shadow = used_by(*link, launch))) {
        while (*link && (*link)->user)
            link = &(*link)->spare;
        if (!*link)
            *link = shadow_create(allocation->address % LINE_BYTES + allocation->size);
        if ((shadow = *link)) {
            shadow->next_in_use = *in_use;
            *in_use = shadow;
            shadow->user = launch;
        }
    }
    pthread_mutex_unlock(&lock);
    return shadow;
}

void shadows_give_back(Shadow *in_use)
{
    for (Shadow *next; in_use; in_use = next) {
        next = in_use->next_in_use;
        shadow_empty(in_use);
        in_use->user = 0;
    }
}

void shadows_release(Allocation *allocation)
{
    Shadow *shadow = __atomic_exchange_n(&allocation->shadow[SHADOW_RACES], NULL, __ATOMIC_ACQ_REL);

    for (Shadow *next; shadow; shadow = next) {
        next = shadow->spare;
        shadow_free(shadow);
    }
}

void lines_prefetch(const Shadow *shadow, const Access *access)
{
    uint64_t base = shadow_base(access);

    FOR_ACTIVE (l, access->active)
        __builtin_prefetch(&shadow->lines[(base + access->offsets[l]) / LINE_BYTES], 1);
}

static bool holds(const HeldLines *held, const Line *line)
{
    for (unsigned i = 0; i < held->count; i++)
        if (held->lines[i] == line)
            return true;
    return false;
}

static bool take(HeldLines *held, Line *line)
{
    if (atomic_exchange_explicit(&line->is_locked, true, memory_order_acquire))
        return holds(held, line);
    held->lines[held->count++] = line;
    return true;
}

/* These return a line that another thread has, or null once they have them all. */
static Line *try_range(HeldLines *held, Shadow *shadow, uint64_t base, LaneRange range, Mask lanes)
{
    uint64_t first = base + range_offset(range, first_lane(lanes));
    uint64_t last = base + range_offset(range, last_lane(lanes));

    /* The next block most likely goes on along the row. */
    __builtin_prefetch(&shadow->lines[last / LINE_BYTES + 1], 1);
    __builtin_prefetch(&shadow->lines[last / LINE_BYTES + LINES_AHEAD], 1);
    for (uint64_t index = first / LINE_BYTES; index <= last / LINE_BYTES; index++)
        if (!take(held, &shadow->lines[index]))
            return &shadow->lines[index];
    return NULL;
}

static Line *try_to_lock(HeldLines *held, Shadow *shadow, const Access *access,
                         const Ranges *ranges, Mask lanes)
{
    uint64_t base = shadow_base(access);
    const Line *previous = NULL;

    for (unsigned i = 0; i < ranges->count; i++) {
        Mask inside = ranges->of[i].stride <= LINE_BYTES / 4 ? lanes & ranges->lanes[i] : 0;
        Line *busy = inside ? try_range(held, shadow, base, ranges->of[i], inside) : NULL;
        if (busy)
            return busy;
        lanes &= ~inside;
    }
    FOR_ACTIVE (l, lanes) {
        Line *line = &shadow->lines[(base + lane_offset(access, l)) / LINE_BYTES];
        if (line != previous && !take(held, line))
            return line;
        previous = line;
    }
    return NULL;
}

/* It waits with empty hands, so no order of taking them can deadlock. */
void lines_lock(HeldLines *held, Shadow *shadow, const Access *access, const Ranges *ranges,
                Mask lanes)
{
    for (const Line *busy; (busy = try_to_lock(held, shadow, access, ranges, lanes));) {
        lines_unlock(held);
        for (unsigned spins = 0; atomic_load_explicit(&busy->is_locked, memory_order_relaxed);)
            if (++spins > SPINS_BEFORE_YIELDING)
                sched_yield();
    }
}

void lines_unlock(HeldLines *held)
{
    while (held->count)
        atomic_store_explicit(&held->lines[--held->count]->is_locked, false, memory_order_release);
}
