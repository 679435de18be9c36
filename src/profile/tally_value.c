/* A kernel's totals as they stand in the report. */
#include "device/explain.h"
#include "findings/json_values.h"
#include "profile/tally.h"

#include <stdlib.h>

json_t *roofline_value(const Roofline *roofline)
{
    return json_pack("{sf sf sf sf sf sf}", "bytes", roofline->bytes, "flops", roofline->flops,
                     "memory_seconds", roofline->memory_seconds, "compute_seconds",
                     roofline->compute_seconds, "shared_seconds", roofline->shared_seconds,
                     "seconds", roofline->seconds);
}

size_t tally_object_of(const KernelTally *tally, const Pattern *pattern)
{
    /* The middle, since a merged load may reach beyond either end of its array. */
    uint32_t offset = pattern->offsets[first_lane(pattern->active)] + pattern->bytes / 2;

    for (size_t i = 1; i < tally->objects.count; i++)
        if (offset - tally->objects.items[i].offset < tally->objects.items[i].size)
            return i;
    return 0;
}

static json_t *array_name(const KernelTally *tally, size_t object)
{
    return json_text(object ? demangled_leaf(tally->objects.items[object].name).text
                            : "dynamic shared memory");
}

static json_t *sample_value(const Sample *sample)
{
    json_t *offsets = json_array();

    FOR_LANES (lane)
        json_array_append_new(offsets, json_integer(sample->pattern.active & lane_bit(lane)
                                                        ? (json_int_t)sample->pattern.offsets[lane]
                                                        : -1));
    return json_pack("{si si si sb so}", "cost", sample->cost.actual, "ideal", sample->cost.ideal,
                     "bytes", sample->pattern.bytes, "is_load", sample->pattern.is_load, "offsets",
                     offsets);
}

static json_t *line_value(const KernelTally *tally, const LineTally *line)
{
    const Sample *shared = &line->worst[CHANNEL_SHARED], *global = &line->worst[CHANNEL_GLOBAL];
    json_t *value =
        json_pack("{so si s{sf}}", "frames", json_loads(line->frames, 0, NULL), "ptx_line",
                  line->ptx_line, "time_estimate", "seconds", line->seconds);

    counts_describe(&line->counts, false, value);
    if (shared->cost.actual) {
        size_t object = tally_object_of(tally, &shared->pattern);
        json_t *sample = sample_value(shared);
        json_object_update_new(
            sample,
            json_pack("{so si si si}", "array", array_name(tally, object), "array_offset",
                      object < tally->objects.count ? tally->objects.items[object].offset : 0,
                      "banks", bank_count(tally->card), "group",
                      bank_group(tally->card, &shared->pattern)));
        json_object_set_new(value, "worst_shared", sample);
    }
    if (global->cost.actual)
        json_object_set_new(value, "worst_global", sample_value(global));
    return value;
}

static json_t *layout_value(const Layout *layout)
{
    if (!layout->row)
        return NULL;
    if (layout->span)
        return json_pack("{si si si sI}", "row_bytes", layout->row, "unit_bytes", layout->unit,
                         "span", layout->span, "wavefronts", (json_int_t)layout->wavefronts);
    return json_pack("{si si sI}", "row_bytes", layout->row, "pad_bytes", layout->pad, "wavefronts",
                     (json_int_t)layout->wavefronts);
}

static void add_remedies(KernelTally *tally, size_t object, const Replay **chosen)
{
    const SharedObject *place = &tally->objects.items[object];
    SharedArray array = {place->offset, object ? place->size : tally->heaviest.dynamic_shared,
                         chosen};

    for (const KeptReplay *kept = tally->first_replay; kept; kept = kept->next)
        if (tally_object_of(tally, &kept->replay.pattern) == object)
            chosen[array.count++] = &kept->replay;
    Remedies found = find_remedies(tally->card, &array);
    if (found.wavefronts > found.ideal)
        json_array_append_new(
            tally->layouts,
            json_pack("{so si si sI sI sI so* so*}", "array", array_name(tally, object), "bytes",
                      array.size, "element_bytes", tally->element_bytes[object], "replayed",
                      (json_int_t)found.accesses, "wavefronts", (json_int_t)found.wavefronts,
                      "ideal", (json_int_t)found.ideal, "padding", layout_value(&found.padding),
                      "swizzle", layout_value(&found.swizzle)));
}

static json_t *layouts_of(KernelTally *tally)
{
    if (!tally->layouts) {
        const Replay **chosen = (const Replay **)calloc(tally->replays.count + 1, sizeof *chosen);
        tally->layouts = json_array();
        for (size_t object = 0; chosen && object < tally->objects.count; object++)
            add_remedies(tally, object, chosen);
        free((void *)chosen);
    }
    return tally->layouts;
}

json_t *tally_value(KernelTally *tally)
{
    Residency residency = {tally->card, tally->needs, (uint32_t)volume(tally->heaviest.block),
                           tally->heaviest.dynamic_shared};
    json_t *lines = json_array(), *occupancy = occupancy_explained(&residency);

    FOR_EACH (line, tally->lines)
        if (counts_instructions(&(*line)->counts))
            json_array_append_new(lines, line_value(tally, *line));
    json_object_set_new(occupancy, "curves", occupancy_curves(&residency));
    json_t *value = json_pack(
        "{so so sI so so so so sO so}", "kernel", json_text(demangled(tally->symbol).text),
        "symbol", json_text(tally->symbol), "launches", (json_int_t)tally->launches, "grid",
        json_dim3(tally->heaviest.grid), "block", json_dim3(tally->heaviest.block), "occupancy",
        occupancy, "roofline_bound", roofline_value(&tally->roofline), "layouts", layouts_of(tally),
        "lines", lines);
    json_object_set_new(value, "time_estimate", estimate_value(&tally->estimate, tally->card));
    counts_describe(&tally->counts, true, value);
    return value;
}
