/* Holds kernels, copies and routines to the bounds and the lives of an allocator's own blocks. */
#include "check/checkers.h"
#include "check/common/describe.h"
#include "check/common/occurrences.h"
#include "check/common/provenance.h"
#include "check/slabs/slabs.h"

#include <stdlib.h>

enum { REMEMBERED_PLACES = 16 };

typedef struct {
    const LaunchInfo *info;
    const PointerOrigins *origins;
    Origins pointers; /* the parameters that point into any allocation */
    SlabBlock
        given[MOST_TRACED_PARAMETERS]; /* the block that each points at the start of, if any */
    Occurrences occurrences;
} SlabLaunch;

typedef struct {
    SlabLaunch *launch;
    uint64_t block;
    SlabPlace places[REMEMBERED_PLACES]; /* by site */
    Occurrences occurrences;
} SlabSlot;

static bool is_allowed(const SlabPlace *place, uint64_t address, uint64_t size)
{
    return place->kind == PLACE_UNMARKED ||
           (place->kind == PLACE_IN_BLOCK && address + size <= place->block.end);
}

static AccessPlace place_in_block(SlabBlock block, bool is_slab, uint64_t address, uint32_t bytes)
{
    return (AccessPlace){SPACE_GLOBAL,
                         bytes,
                         address - block.start,
                         {.size = block.end - block.start,
                          .usable = is_slab,
                          .made_at = block.made_at,
                          .freed_at = block.freed_at}};
}

static void explain(Finding *finding, const char *subject, const AccessPlace *place)
{
    const Allocation *block = &place->object;
    uint32_t unit = block->size % place->bytes || place->offset % place->bytes ? 1 : place->bytes;
    int64_t index = (int64_t)place->offset / unit;
    const char *noun = unit > 1 ? "element" : "byte";

    finding->kind = block->freed_at ? KIND_USE_AFTER_FREE : KIND_OUT_OF_BOUNDS;
    finding->message =
        phrase("%s %s %s%s of a %s-%s %s at {allocation}%s", subject, noun, index < 0 ? "-" : "",
               grouped(llabs(index)).text, grouped(block->size / unit).text, noun,
               block->usable ? "slab marked" : "block that an allocator handed out",
               block->freed_at ? " and took back at {free}"
               : block->usable ? ", where no block has been handed out"
                               : "");
    finding->hint =
        block->freed_at ? phrase("give the block back after its last use")
        : block->usable
            ? phrase(
                  "take a block from the allocator first, and mark it with nvtxMemRegionsRegister")
            : phrase("keep the index below %s, with a guard such as `if (i < n)`, or ask for a "
                     "larger block",
                     grouped(block->size / unit).text);
    finding->locations[1] = allocation_location(block);
    finding->locations[2] = free_location(block);
}

/* The block that the site's address surely comes from. Null if that is not known. */
static const SlabBlock *given_block(const SlabLaunch *launch, const Site *site)
{
    Origins origins = launch->origins ? launch->origins->addresses[site->index] : FROM_ANYTHING;

    origins &= launch->pointers | ~FROM_PARAMETERS;
    if (!origins || origins & (origins - 1) || origins & ~FROM_PARAMETERS ||
        insn_is_async(site->origin))
        return NULL;
    return launch->given[__builtin_ctzll(origins)].end ? &launch->given[__builtin_ctzll(origins)]
                                                       : NULL;
}

/* A pointer to a block's start is also one to the end of the block before. */
static bool strays(const SlabBlock *given, const SlabPlace *place, uint64_t address)
{
    return given &&
           (address >= given->end || (address < given->start && place->block.end != given->start));
}

static Wishes on_access(void *state, const Access *access)
{
    SlabSlot *slot = state;
    SlabLaunch *launch = slot->launch;
    SlabPlace *place = &slot->places[access->site->index % REMEMBERED_PLACES];
    const SlabBlock *given = given_block(launch, access->site);

    FOR_ACTIVE (l, access->active) {
        uint64_t address = access->allocation->address + access->base + access->offsets[l];
        if (address < place->start || address >= place->end)
            *place = slab_place(address);
        bool has_strayed = place->kind != PLACE_UNMARKED && strays(given, place, address);
        if (is_allowed(place, address, access->bytes) && !has_strayed)
            continue;
        if (launch->info->origin.annotations != latest_annotation)
            break;
        occurrences_add(&slot->occurrences,
                        &(Occurrence){access->site, .cause = access->kind, .count = 1,
                                      .block = slot->block, .thread = access_thread(access, l),
                                      .place = place_in_block(has_strayed ? *given : place->block,
                                                              !has_strayed && place->is_slab,
                                                              address, access->bytes)});
    }
    return WISH_NOTHING;
}

static void *begin_launch(const LaunchInfo *info)
{
    SlabLaunch *launch = latest_annotation ? calloc(1, sizeof *launch) : NULL;

    if (!launch)
        return latest_annotation ? NULL : declined_launch(info);
    launch->info = info;
    launch->origins = pointer_origins(info->kernel);
    for (unsigned i = 0; launch->origins && i < launch->origins->parameter_count; i++) {
        uint64_t value = traced_parameter(info, launch->origins, i);
        SlabPlace place = slab_place(value);
        launch->pointers |= (Origins)(info->allocation_near(value) != NULL) << i;
        if (place.kind == PLACE_IN_BLOCK && place.block.start == value)
            launch->given[i] = place.block;
    }
    return launch;
}

static void *open_slot(void *launch)
{
    SlabSlot *slot = calloc(1, sizeof *slot);

    if (slot)
        slot->launch = launch;
    return slot;
}

static void begin_block(void *slot, uint64_t block)
{
    ((SlabSlot *)slot)->block = block;
}

static void close_slot(void *launch, void *slot)
{
    occurrences_merge(&((SlabLaunch *)launch)->occurrences, &((SlabSlot *)slot)->occurrences);
    free(slot);
}

static void report(void *launch, const Occurrence *occurrence)
{
    Finding finding =
        kernel_finding(KIND_OUT_OF_BOUNDS, launch, occurrence->block, occurrence->thread);

    finding.count = occurrence->count;
    finding.locations[0] = site_location("access", occurrence->site);
    explain(&finding, describe_access(occurrence->cause), &occurrence->place);
    report_finding(&finding);
}

static void count_stale(void)
{
    count_unchecked(
        "works that ran after an allocator had changed its blocks, and were not held to those");
}

static void end_launch(void *state)
{
    SlabLaunch *launch = state;

    if (launch->info->origin.annotations != latest_annotation)
        count_stale();
    occurrences_report(&launch->occurrences, report, (void *)launch->info);
    free(launch);
}

/* An allocator may clear or save a whole slab. */
static void check_side(const Transfer *transfer, Extent side, const char *verb)
{
    if (!side.allocation)
        return;
    uint64_t address = side.allocation->address + side.offset;
    SlabPlace place = slab_place(address);
    if (is_allowed(&place, address, transfer->size) ||
        (address == place.slab_start && address + transfer->size >= place.slab_end))
        return;
    if (transfer->origin->annotations != latest_annotation) {
        count_stale();
        return;
    }
    Finding finding = {.locations = {origin_location("call", transfer->origin)}};
    AccessPlace last =
        place_in_block(place.block, place.is_slab,
                       place.kind == PLACE_IN_BLOCK ? address + transfer->size - 1 : address, 1);
    explain(&finding, phrase("%s %s", transfer->origin->call, verb).text, &last);
    report_finding(&finding);
}

static void transferring(const Transfer *transfer)
{
    if (!latest_annotation)
        return;
    check_side(transfer, transfer->from, "reads");
    check_side(transfer, transfer->to, "writes");
}

static const Observer kernel_events = {
    .name = "slabs",
    .spaces = 1 << SPACE_GLOBAL,
    .begin_launch = begin_launch,
    .open_slot = open_slot,
    .begin_block = begin_block,
    .access = on_access,
    .close_slot = close_slot,
    .end_launch = end_launch,
};

static const HostObserver host_events = {
    .transferring = transferring, .annotated = slabs_annotate, .will_free = slabs_forget};

const Checker slab_checker = {&kernel_events, &host_events};
