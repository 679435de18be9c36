#include "debug/trails/graph.h"

#include <string.h>

enum { AS_VALUE = 1, AS_CHOOSER = 2 };

static _Atomic size_t bytes_held;

bool grow_with(TrailGraph *graph, void *items, size_t *capacity, size_t size)
{
    size_t more = *capacity / 2 + 256;
    void *larger = !graph->is_full && bytes_held + more * size <= (size_t)MOST_TRAIL_MEGABYTES << 20
                       ? reallocarray(*(void **)items, *capacity + more, size)
                       : NULL;

    graph->is_full = !larger;
    if (larger) {
        *(void **)items = larger;
        *capacity += more;
        bytes_held += more * size;
    }
    return larger;
}

void free_grown(void *items, size_t bytes)
{
    bytes_held -= bytes;
    free(items);
}

static Trail add_node(TrailGraph *graph, TrailNode node)
{
    if (!GROW_WITH(graph, graph->nodes))
        return 0;
    graph->nodes.count += !graph->nodes.count;
    graph->nodes.items[graph->nodes.count] = node;
    return (Trail)graph->nodes.count++;
}

static bool is_kind(const TrailGraph *graph, Trail trail, TrailKind kind)
{
    return trail && graph->nodes.items[trail].kind == kind;
}

Trail trail_leaf(TrailGraph *graph, TrailKind kind, uint64_t address, unsigned bytes, uint32_t site)
{
    return add_node(graph, (TrailNode){kind, bytes, .site = site, .address = address});
}

static bool includes(const TrailGraph *graph, Trail mix, Trail part)
{
    const TrailNode *node = &graph->nodes.items[mix];

    return !part || part == mix || part == node->first || part == node->second ||
           part == node->third;
}

Trail trail_mix(TrailGraph *graph, Trail a, Trail b, Trail c)
{
    Trail latest = MAX(a, MAX(b, c));

    if (!latest || (is_kind(graph, latest, TRAIL_MIX) && includes(graph, latest, a) &&
                    includes(graph, latest, b) && includes(graph, latest, c)))
        return latest;
    return add_node(graph, (TrailNode){TRAIL_MIX, .first = a, .second = b, .third = c});
}

/* One is never put straight inside another, which bounds the depth of a slice's recursion. */
Trail trail_chosen(TrailGraph *graph, Trail value, Trail chooser)
{
    if (!chooser)
        return value;
    if (is_kind(graph, value, TRAIL_CHOSEN)) {
        TrailNode inner = graph->nodes.items[value];
        value = inner.first;
        chooser = trail_mix(graph, chooser, inner.second, 0);
    }
    return add_node(graph, (TrailNode){TRAIL_CHOSEN, .first = value, .second = chooser});
}

static Trail pair_of(TrailGraph *graph, Trail low, unsigned bytes, Trail high)
{
    return low || high
               ? add_node(graph, (TrailNode){TRAIL_PAIR, bytes, .first = low, .second = high})
               : 0;
}

static Trail slice_pair(TrailGraph *graph, Trail trail, unsigned offset, unsigned bytes)
{
    TrailNode pair = graph->nodes.items[trail];

    if (offset >= pair.bytes)
        return trail_slice(graph, pair.second, offset - pair.bytes, bytes);
    unsigned low_bytes = MIN(bytes, pair.bytes - offset);
    Trail low = trail_slice(graph, pair.first, offset, low_bytes);
    if (low_bytes == bytes)
        return low;
    Trail high = trail_slice(graph, pair.second, 0, bytes - low_bytes);
    return !offset && high == pair.second ? trail : pair_of(graph, low, low_bytes, high);
}

Trail trail_slice(TrailGraph *graph, Trail trail, unsigned offset, unsigned bytes)
{
    if (!trail || is_kind(graph, trail, TRAIL_MIX))
        return trail;
    TrailNode node = graph->nodes.items[trail];
    if (node.kind == TRAIL_PAIR)
        return slice_pair(graph, trail, offset, bytes);
    if (node.kind == TRAIL_CHOSEN) {
        Trail value = trail_slice(graph, node.first, offset, bytes);
        return value == node.first ? trail : trail_chosen(graph, value, node.second);
    }
    if (!offset && bytes >= node.bytes)
        return trail;
    return offset >= node.bytes ? 0
                                : trail_leaf(graph, node.kind, node.address + offset,
                                             MIN(bytes, node.bytes - offset), node.site);
}

Trail trail_of_bytes(TrailGraph *graph, const TrailByte *bytes, unsigned count)
{
    bool has_order = bytes->trail && !is_kind(graph, bytes->trail, TRAIL_MIX);
    unsigned run = 1;

    while (run < count && bytes[run].trail == bytes->trail &&
           (!has_order || bytes[run].offset == bytes->offset + run))
        run++;
    Trail low = trail_slice(graph, bytes->trail, bytes->offset, run);
    return run == count ? low
                        : pair_of(graph, low, run, trail_of_bytes(graph, bytes + run, count - run));
}

Trail trail_splice(TrailGraph *graph, Trail whole, unsigned width, unsigned offset, unsigned bytes,
                   Trail part)
{
    TrailByte all[WIDEST_VALUE];

    spread_trail(all, whole, width);
    spread_trail(all + offset, part, MIN(bytes, width - offset));
    return trail_of_bytes(graph, all, width);
}

static bool is_leaf(const TrailNode *node)
{
    return node->kind != TRAIL_PAIR && node->kind != TRAIL_CHOSEN && node->kind != TRAIL_MIX;
}

/* Lanes read neighbouring elements, and the nodes are met from the last to the first. */
static bool add_reading(Readings *readings, const TrailNode *leaf, bool has_chosen)
{
    Reading *last = readings->count ? &readings->items[readings->count - 1] : NULL;

    if (last && last->kind == leaf->kind && last->site == leaf->site &&
        last->has_chosen == has_chosen && last->address == leaf->address + leaf->bytes) {
        last->address = leaf->address;
        last->size += leaf->bytes;
        return true;
    }
    if (!MAKE_ROOM(*readings))
        return false;
    readings->items[readings->count++] =
        (Reading){leaf->kind, has_chosen, leaf->site, leaf->address, leaf->bytes};
    return true;
}

bool trails_follow(const TrailGraph *graph, const Trail *trails, size_t count, Readings *readings)
{
    uint8_t *roles = calloc(graph->nodes.count + 1, 1);
    bool has_room = roles;

    for (size_t i = 0; roles && i < count; i++)
        roles[trails[i]] = AS_VALUE;
    for (size_t at = graph->nodes.count; has_room && at-- > 1;) {
        const TrailNode *node = &graph->nodes.items[at];
        if (roles[at] && is_leaf(node)) {
            has_room = add_reading(readings, node, !(roles[at] & AS_VALUE));
        } else if (roles[at]) {
            roles[node->first] |= roles[at];
            roles[node->second] |= node->kind == TRAIL_CHOSEN ? AS_CHOOSER : roles[at];
            roles[node->third] |= roles[at];
        }
    }
    free(roles);
    return has_room;
}

bool *trails_leading_to(const TrailGraph *graph, uint64_t address, uint64_t size)
{
    bool *leads = calloc(graph->nodes.count + 1, sizeof *leads);

    for (size_t at = 1; leads && at < graph->nodes.count; at++) {
        const TrailNode *node = &graph->nodes.items[at];
        leads[at] = is_leaf(node) ? node->kind == TRAIL_GLOBAL && node->address < address + size &&
                                        address < node->address + node->bytes
                                  : leads[node->first] || leads[node->second] || leads[node->third];
    }
    return leads;
}
