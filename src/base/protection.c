#include "base/protection.h"

#include "base/forks.h"
#include "base/macros.h"

#include <pthread.h>
#include <string.h>
#include <sys/mman.h>

/* It holds from its address up to the next edge. */
typedef struct {
    uint64_t address;
    int denied;
} Edge;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Edge edges[MOST_PROTECTION_EDGES + 2];
static size_t edge_count;
static _Atomic uint64_t changes;

static size_t edges_below(uint64_t address)
{
    size_t low = 0;

    for (size_t high = edge_count; low < high;) {
        size_t middle = (low + high) / 2;
        if (edges[middle].address < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static int denied_before(size_t edge)
{
    return edge ? edges[edge - 1].denied : 0;
}

static bool replace_edges(uint64_t start, uint64_t end, int denied, size_t most_edges)
{
    size_t inner = edges_below(start + 1);

    if (denied_before(inner) == denied && inner == edges_below(end))
        return true;
    size_t first = edges_below(start), after = edges_below(end + 1), count = 0;
    Edge added[2];
    if (denied != denied_before(first))
        added[count++] = (Edge){start, denied};
    if (denied != denied_before(after))
        added[count++] = (Edge){end, denied_before(after)};
    size_t total = edge_count - (after - first) + count;
    if ((total > edge_count && total > most_edges) ||
        mprotect((void *)start, end - start, (PROT_READ | PROT_WRITE) & ~denied) != 0)
        return false;
    memmove(edges + first + count, edges + after, (edge_count - after) * sizeof *edges);
    memcpy(edges + first, added, count * sizeof *added);
    edge_count = total;
    changes++;
    return true;
}

/* Opening whole runs of protected pages makes no new edge. */
static void open_runs_that_deny_more(uint64_t start, uint64_t end, int denied)
{
    for (uint64_t at = start; at < end;) {
        size_t next = edges_below(at + 1);
        at = next < edge_count ? edges[next].address : end;
        if (denied_before(next) & ~denied)
            replace_edges(edges[next - 1].address, at, 0, 0);
    }
}

static void take_lock(void)
{
    pthread_mutex_lock(&lock);
}

static void release_lock(void)
{
    pthread_mutex_unlock(&lock);
}

/* A forked child may still read a protected page. Its callers' locks are taken before this one, so
 * it must register before them. */
__attribute__((constructor(101))) static void survive_forks(void)
{
    hold_over_forks(take_lock, release_lock);
}

bool deny_pages(uint64_t start, uint64_t end, int denied, size_t most_edges)
{
    if (start >= end)
        return true;
    take_lock();
    bool is_done = replace_edges(start, end, denied, MIN(most_edges, MOST_PROTECTION_EDGES));
    if (!is_done)
        open_runs_that_deny_more(start, end, denied);
    release_lock();
    return is_done;
}

int denied_at(uint64_t address)
{
    take_lock();
    int denied = denied_before(edges_below(address + 1));
    release_lock();
    return denied;
}

uint64_t protection_changes(void)
{
    return changes;
}
