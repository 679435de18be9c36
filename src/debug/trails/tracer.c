#include "debug/trails/tracer.h"

#include "check/common/flow.h"
#include "check/common/registers.h"

Tracer *tracer_create(const LaunchInfo *launch, uint64_t low, uint64_t high)
{
    const uint32_t *numbers = register_numbers(launch->kernel);
    size_t head = sizeof(Tracer) + launch->warp_count * sizeof(WarpTrails);
    Tracer *tracer =
        numbers ? calloc(1, head + launch->warp_count * (numbers[0] * sizeof(RegisterTrails)))
                : NULL;

    if (!tracer)
        return NULL;
    tracer->launch = launch;
    tracer->register_numbers = numbers;
    tracer->own = (ClusterTrails){.low = low, .high = high};
    tracer->cluster = &tracer->own;
    tracer->peers[0] = tracer;
    for (uint32_t i = 0; i < launch->warp_count; i++)
        tracer->warps[i].registers = (RegisterTrails *)((char *)tracer + head) + i * numbers[0];
    return tracer;
}

void tracer_destroy(Tracer *tracer)
{
    if (!tracer)
        return;
    FREE_GROWN(tracer->own.graph.nodes);
    FREE_GROWN(tracer->own.stores);
    arena_release(&tracer->arena);
    free(tracer);
}

void tracer_begin_block(Tracer *tracer)
{
    tracer->own.graph.nodes.count = tracer->own.stores.count = 0;
    tracer->own.graph.is_full = false;
    arena_release(&tracer->arena);
    tracer->pages = (Map){0};
    tracer->latest_page = NULL;
    tracer->votes = 0;
    for (WarpTrails *warp = tracer->warps; warp < tracer->warps + tracer->launch->warp_count;
         warp++) {
        warp->voters = 0;
        for (uint32_t i = 0; i < tracer->register_numbers[0]; i++)
            warp->registers[i].lanes = 0;
    }
}

/* A texture's coordinates stand in the same brackets as its handle. */
static void note_choosers(Tracer *tracer, const Trace *step)
{
    const PtxInsn *in = step->site->origin;
    RegisterTrails *choosers = &tracer->warps[step->warp].choosers;
    int position = -1;

    choosers->lanes = 0;
    for (unsigned i = 0; i < in->src_count; i++) {
        const RegisterTrails *source = register_trails(tracer, step->warp, step->site->src[i]);
        position = in->src[i].is_address ? in->src[i].position : position;
        FOR_ACTIVE (l, in->src[i].position == position ? source->lanes & step->active : 0)
            put_trail(
                choosers, l,
                trail_mix(&tracer->cluster->graph, lane_trail(choosers, l), source->of[l], 0));
    }
}

void tracer_step(Tracer *tracer, const Trace *step, const Site *shown_site)
{
    const Site *site = step->site;
    const PtxInsn *in = site->origin;
    Flow flow = flow_of(in);
    Mask traced = 0;

    tracer->warps[step->warp].shown_site = shown_site;
    for (unsigned i = 0; i < in->src_count; i++)
        traced |= register_trails(tracer, step->warp, site->src[i])->lanes & step->active;
    if (flow != FLOW_LANEWISE)
        note_choosers(tracer, step);
    if (flow == FLOW_COPIED) {
        memset(tracer->copied, 0, sizeof tracer->copied);
        memset(tracer->bytes_copied, 0, sizeof tracer->bytes_copied);
    }
    if (flow == FLOW_COLLECTIVE || in->op == OP_bar_red)
        begin_collective(tracer, step);
    if (flow == FLOW_COLLECTIVE || flow == FLOW_UPDATED)
        return;
    traced = flow == FLOW_LANEWISE ? traced : 0;
    if (traced)
        trace_lanewise(tracer, step, traced);
    for (unsigned i = 0; i < in->dst_count; i++)
        register_trails(tracer, step->warp, site->dst[i])->lanes &= traced | ~step->active;
}
