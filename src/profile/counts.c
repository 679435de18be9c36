#include "profile/counts.h"

static const char *const traffic_names[CHANNEL_COUNT][3] = {
    {"shared_requests", "shared_wavefronts", "shared_ideal"},
    {"global_requests", "global_sectors", "global_ideal"},
    {"local_requests", "local_sectors", "local_ideal"},
    {"constant_requests", "constant_addresses", "constant_ideal"},
};

static const char *const kind_names[ACCESS_KINDS] = {"load", "store", "atomic", "async_copy"};

static const char *const mix_names[MIX_COUNT] = {"half",   "float", "double", "integer", "special",
                                                 "tensor", "move",  "memory", "branch",  "sync"};

void counts_add(Counts *sum, const Counts *more)
{
    add_words(sum, more, sizeof *sum);
}

uint64_t counts_instructions(const Counts *counts)
{
    uint64_t total = 0;

    for (Mix mix = 0; mix < MIX_COUNT; mix++)
        total += counts->instructions[mix];
    return total;
}

typedef struct {
    json_t *object;
    bool with_zeros;
} Output;

static void add_group(Output out, const char *group, const char *const *names,
                      const uint64_t *values, size_t count)
{
    bool wanted = out.with_zeros;

    for (size_t i = 0; i < count; i++)
        wanted |= values[i] != 0;
    json_t *members = wanted ? json_object() : NULL;
    for (size_t i = 0; members && i < count; i++)
        json_object_set_new_nocheck(members, names[i], json_integer((json_int_t)values[i]));
    json_object_set_new_nocheck(out.object, group, members);
}

static void add_traffic(Output out, Channel channel, const Traffic kinds[ACCESS_KINDS])
{
    uint64_t values[3][ACCESS_KINDS];

    for (int kind = 0; kind < ACCESS_KINDS; kind++) {
        values[0][kind] = kinds[kind].requests;
        values[1][kind] = kinds[kind].cost;
        values[2][kind] = kinds[kind].ideal;
    }
    out.with_zeros &= channel != CHANNEL_CONSTANT;
    for (int measure = 0; measure < 3; measure++)
        add_group(out, traffic_names[channel][measure], kind_names, values[measure],
                  channel == CHANNEL_SHARED ? ACCESS_KINDS : ACCESS_ASYNC_COPY);
}

void counts_describe(const Counts *counts, bool with_zeros, json_t *object)
{
    const Atomics *atomics = &counts->atomics;
    Output out = {object, with_zeros};

    for (Channel channel = 0; channel < CHANNEL_COUNT; channel++)
        add_traffic(out, channel, counts->traffic[channel]);
    add_group(out, "instructions", mix_names, counts->instructions, MIX_COUNT);
    add_group(out, "divergence",
              (const char *[]){"instructions", "running_lanes", "branches", "divergent_branches"},
              (uint64_t[]){counts_instructions(counts), counts->running_lanes, counts->branches,
                           counts->divergent_branches},
              4);
    add_group(out, "flops", mix_names, counts->flops, PRECISIONS);
    add_group(out, "atomics", (const char *[]){"lanes", "collisions", "sectors"},
              (uint64_t[]){atomics->lanes, atomics->collisions, atomics->sectors}, 3);
}
