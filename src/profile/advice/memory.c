/* Advice on how a kernel uses memory. */
#include "profile/advice/adviser.h"

#include <stdlib.h>
#include <string.h>

/* Smaller faults than these are not worth the reader's time. */
#define NOTABLE_EXCESS 1.2
enum { NOTABLE_ATOMICS_A_SECTOR = 256 };

static json_t *layout_of(const json_t *kernel, const char *array)
{
    json_t *layout;
    size_t index;

    json_array_foreach (json_object_get(kernel, "layouts"), index, layout)
        if (strcmp(text_at(layout, "array"), array) == 0)
            return layout;
    return NULL;
}

static Phrase padding_words(const json_t *layout, const json_t *padding)
{
    int element = (int)number_at(layout, "element_bytes");
    int row = (int)number_at(padding, "row_bytes") / element;
    int pad = (int)number_at(padding, "pad_bytes") / element;

    return phrase("pad it with %s after every %d: rows of [%d] become [%d], or index i becomes "
                  "i + i / %d%s (%s)",
                  phrase("%s of %d bytes", counted(pad, "element").text, element).text, row, row,
                  row + pad, row, pad > 1 ? phrase(" * %d", pad).text : "",
                  counted(number_at(padding, "wavefronts"), "wavefront").text);
}

static Phrase swizzle_words(const json_t *layout, const json_t *swizzle)
{
    int element = (int)number_at(layout, "element_bytes");
    int unit = (int)number_at(swizzle, "unit_bytes") / element;

    return phrase("swizzle it, at no cost in memory: in rows of %d, [r][c] becomes [r][c ^ (r %% "
                  "%d%s)] (%s)",
                  (int)number_at(swizzle, "row_bytes") / element, (int)number_at(swizzle, "span"),
                  unit > 1 ? phrase(" * %d", unit).text : "",
                  counted(number_at(swizzle, "wavefronts"), "wavefront").text);
}

static Phrase layout_hint(const json_t *layout)
{
    const json_t *padding = json_object_get(layout, "padding");
    const json_t *swizzle = json_object_get(layout, "swizzle");

    if (!padding && !swizzle)
        return phrase("%smake neighbouring lanes use neighbouring words, or the same word",
                      layout ? "no padding or swizzle helped when its addresses were replayed: "
                             : "");
    return phrase("%s%s%s. Verified by replaying %s of its accesses, which now take %s and at best "
                  "%s",
                  padding ? padding_words(layout, padding).text : "",
                  padding && swizzle ? "; or " : "",
                  swizzle ? swizzle_words(layout, swizzle).text : "",
                  grouped(number_at(layout, "replayed")).text,
                  counted(number_at(layout, "wavefronts"), "wavefront").text,
                  grouped(number_at(layout, "ideal")).text);
}

static double excess(const json_t *line, const char *cost, const char *ideal)
{
    return total(line, cost) >= NOTABLE_EXCESS * total(line, ideal)
               ? total(line, cost) - total(line, ideal)
               : 0;
}

static double bank_waste(const json_t *line)
{
    return excess(line, "shared_wavefronts", "shared_ideal");
}

/* An array has one layout, so it gets one piece of advice, at its worst line. */
void advise_on_banks(const Adviser *adviser)
{
    json_t *lines = json_copy(json_object_get(adviser->kernel, "lines")), *by_array = json_object();
    json_t *line;
    size_t index;

    sort_by(lines, bank_waste);
    json_array_foreach (lines, index, line) {
        json_t *sample = json_object_get(line, "worst_shared");
        const char *array = text_at(sample, "array");
        json_t *entry = json_object_get(by_array, array),
               *layout = layout_of(adviser->kernel, array);
        if (!sample || bank_waste(line) == 0)
            continue;
        if (!entry) {
            entry = advise(
                adviser, FIX_BANK_CONFLICTS, line, 0,
                phrase("bank conflicts in %s, up to %d-way: this line takes %s shared "
                       "wavefronts where %s would do",
                       array, (int)DIVIDE_UP(number_at(sample, "cost"), number_at(sample, "ideal")),
                       say_count(total(line, "shared_wavefronts")).text,
                       say_count(total(line, "shared_ideal")).text),
                layout_hint(layout));
            json_object_update_new(entry, json_pack("{sO sO*}", "banks", sample, "layout", layout));
            json_object_set(by_array, array, entry);
        }
        json_integer_set(json_object_get(entry, "wasted_cycles"),
                         number_at(entry, "wasted_cycles") + (json_int_t)bank_waste(line));
    }
    json_decref(lines);
    json_decref(by_array);
}

/* The distance between neighbouring lanes, if most pairs have the same one; otherwise zero. */
static json_int_t usual_stride(const json_t *sample)
{
    const json_t *offsets = json_object_get(sample, "offsets");
    json_int_t first = 0;
    int pairs = 0, agreeing = 0;

    for (size_t lane = 1; lane < WARP_SIZE; lane++) {
        json_int_t before = json_integer_value(json_array_get(offsets, lane - 1));
        json_int_t offset = json_integer_value(json_array_get(offsets, lane));
        if (before < 0 || offset < 0 || before == offset)
            continue;
        first = pairs++ ? first : llabs(offset - before);
        agreeing += llabs(offset - before) == first;
    }
    return 2 * agreeing > pairs ? first : 0;
}

static Phrase sector_hint(const json_t *sample)
{
    json_int_t stride = usual_stride(sample), bytes = number_at(sample, "bytes");

    if (!stride)
        return phrase("the lanes' addresses are scattered: sort or group the indices, so that "
                      "neighbouring lanes use neighbouring elements");
    if (stride == bytes)
        return phrase("the lanes are in order, but their runs do not fill aligned segments: align "
                      "each row, as cudaMallocPitch does, and make blockDim.x a multiple of 32");
    return phrase("neighbouring lanes are %s bytes apart and use %d of them: %s",
                  grouped(stride).text, (int)bytes,
                  stride <= 64
                      ? "keep each field in an array of its own, or move the whole element "
                        "with one wide access"
                      : "let threadIdx.x run along the innermost index, or turn the tile "
                        "round in shared memory");
}

void advise_on_line(const Adviser *adviser, const json_t *line)
{
    json_t *sample = json_object_get(line, "worst_global");
    double sectors = excess(line, "global_sectors", "global_ideal");
    double constants = excess(line, "constant_addresses", "constant_ideal");

    if (sample && sectors > 0)
        json_object_set(
            advise(adviser, FIX_COALESCING, line, sectors,
                   phrase("uncoalesced global %s: this line moves %s sectors where %s "
                          "would do",
                          json_is_true(json_object_get(sample, "is_load")) ? "loads" : "stores",
                          say_count(total(line, "global_sectors")).text,
                          say_count(total(line, "global_ideal")).text),
                   sector_hint(sample)),
            "sectors", sample);
    if (constants > 0)
        advise(adviser, FIX_CONSTANTS, line, constants,
               phrase("lanes read different __constant__ addresses, which are served in turn: %s "
                      "turns for %s",
                      say_count(total(line, "constant_addresses")).text,
                      counted((uint64_t)total(line, "constant_requests"), "request").text),
               phrase("keep a table that each lane indexes for itself in shared or global memory"));
}

void advise_on_local_memory(const Adviser *adviser)
{
    const json_t *kernel = adviser->kernel, *line = line_with_most(kernel, "local_sectors", NULL);

    /* A small launch is all overhead, so what the same code would cost a large one counts too. */
    if (line && (saving_of(kernel, FIX_LOCAL_MEMORY) > estimated_seconds(kernel) / 20 ||
                 total(kernel, "local_sectors") > total(kernel, "instructions") / 20))
        advise(adviser, FIX_LOCAL_MEMORY, line, total(kernel, "local_sectors"),
               phrase("an array lives in local memory: the kernel moves %s sectors of it, most of "
                      "them here",
                      say_count(total(kernel, "local_sectors")).text),
               phrase("an array stays in registers only if every index is known when it is "
                      "compiled: unroll its loops, or move it to shared memory"));
}

void advise_on_atomics(const Adviser *adviser)
{
    const json_t *kernel = adviser->kernel, *line = line_with_most(kernel, "atomics", "lanes");
    double collisions = figure(kernel, "atomics", "collisions"),
           lanes = figure(kernel, "atomics", "lanes");
    double requests = figure(kernel, "global_sectors", "atomic");
    double each = ratio(requests, figure(kernel, "atomics", "sectors"));

    if (collisions >= lanes / 4 && collisions >= NOTABLE_ATOMICS_A_SECTOR)
        advise(adviser, FIX_ATOMICS, line_with_most(kernel, "atomics", "collisions"), collisions,
               phrase("atomic contention: %s of %s operations wait for another lane of their warp "
                      "at the same address",
                      say_count(collisions).text, say_count(lanes).text),
               phrase("combine the values in each warp first, with shuffles or __reduce_add_sync, "
                      "and let one lane make the atomic"));
    else if (each >= NOTABLE_ATOMICS_A_SECTOR)
        advise(adviser, FIX_ATOMICS, line, requests,
               phrase("atomic contention: each sector of global memory that it updates is hit %s "
                      "times in a launch",
                      say_count(each).text),
               phrase("accumulate in shared memory, and make one global atomic for each block"));
    else if (is_worth_it(kernel, FIX_ATOMICS))
        advise(adviser, FIX_ATOMICS, line, requests,
               phrase("atomic contention: its updates of a few addresses must take turns"),
               phrase("update each address less often; in the place of a lock or a loop on "
                      "atomicCAS, use one atomic operation"));
}
