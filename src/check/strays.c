/* Overruns that land inside another live buffer, where no bound stops them. They show when the
 * address comes from one parameter, and that points into a different buffer. */
#include "check/checkers.h"
#include "check/common/occurrences.h"
#include "check/common/offloading.h"
#include "check/common/provenance.h"
#include "check/overruns.h"

#include <stdlib.h>

typedef struct {
    const LaunchInfo *info;
    ParameterBuffers buffers;
    Origins used; /* the parameters whose own buffers have been reached through them */
    Occurrences strays;
} StrayLaunch;

typedef struct {
    const StrayLaunch *launch;
    uint64_t block;
    Origins used;
    Occurrences strays;
} StraySlot;

static void *begin_launch(const LaunchInfo *info)
{
    StrayLaunch *launch = malloc(sizeof *launch);

    if (!launch)
        return NULL;
    if (is_offloaded_kernel(info->kernel))
        count_unchecked("launches by libgomp, which puts a construct's variables in one buffer, so "
                        "that only its ends are bounds");
    launch->info = info;
    launch->used = 0;
    launch->strays = (Occurrences){0};
    find_parameter_buffers(info, &launch->buffers);
    return launch;
}

static void *open_slot(void *launch)
{
    StraySlot *slot = malloc(sizeof *slot);

    if (slot)
        *slot = (StraySlot){launch};
    return slot;
}

static void begin_block(void *slot, uint64_t block)
{
    ((StraySlot *)slot)->block = block;
}

static Wishes on_access(void *state, const Access *access)
{
    StraySlot *slot = state;
    int parameter = sole_parameter(&slot->launch->buffers, access->site);
    const Allocation *own = parameter < 0 ? NULL : slot->launch->buffers.of[parameter];

    if (own && own == access->allocation) {
        slot->used |= (Origins)1 << parameter;
    } else if (own) {
        unsigned lane = first_lane(access->active);
        AccessPlace place = place_of(access, lane);
        place.offset += access->allocation->address - own->address;
        place.object = *own;
        occurrences_add(&slot->strays,
                        &(Occurrence){access->site, .cause = access->kind,
                                      .count = count_lanes(access->active), .block = slot->block,
                                      .thread = access_thread(access, lane), .place = place});
    }
    return own && own != access->allocation ? WISH_NOTHING : WISH_NO_MORE;
}

static void close_slot(void *launch_state, void *state)
{
    StrayLaunch *launch = launch_state;
    StraySlot *slot = state;

    launch->used |= slot->used;
    occurrences_merge(&launch->strays, &slot->strays);
    free(slot);
}

static void report_stray(void *state, const Occurrence *stray)
{
    const StrayLaunch *launch = state;
    const AccessPlace *place = &stray->place;
    Finding finding = kernel_finding(KIND_OUT_OF_BOUNDS, launch->info, stray->block, stray->thread);
    int parameter = sole_parameter(&launch->buffers, stray->site);

    /* A pointer that was moved out of its own buffer may lie inside another by chance. */
    if (!((launch->used | launch->buffers.at_start) >> parameter & 1)) {
        count_unchecked("accesses through a pointer into one buffer that all landed in another");
        return;
    }
    explain_overrun(launch->info,
                    &(Fault){FAULT_OUT_OF_BOUNDS, stray->site, .access = stray->cause,
                             .space = SPACE_GLOBAL, .bytes = place->bytes,
                             .offset = (int64_t)place->offset, .farthest = FARTHEST_UNKNOWN,
                             .object = place->object},
                    &finding);
    finding.message = phrase("%s, which lands in another buffer", finding.message.text);
    /* Large buffers lie a round distance apart, so there the chance is real even for its start. */
    if (!(launch->used >> parameter & 1) && place->object.address % LARGE_ALIGNMENT == 0) {
        finding.is_warning = true;
        finding.message = phrase("%s; unless the host moved the pointer back from that one, and it "
                                 "only happens to point here",
                                 finding.message.text);
    }
    finding.count = stray->count;
    finding.locations[0] = site_location("access", stray->site);
    finding.locations[1] = allocation_location(&place->object);
    report_finding(&finding);
}

static void end_launch(void *state)
{
    StrayLaunch *launch = state;

    occurrences_report(&launch->strays, report_stray, launch);
    free(launch);
}

const Observer stray_observer = {.name = "strays",
                                 .spaces = 1 << SPACE_GLOBAL,
                                 .begin_launch = begin_launch,
                                 .open_slot = open_slot,
                                 .begin_block = begin_block,
                                 .access = on_access,
                                 .close_slot = close_slot,
                                 .end_launch = end_launch};
