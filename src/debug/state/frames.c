/* Where a thread is. */
#include "debug/state/run.h"

bool group_of(const Slot *slot, uint32_t thread, LaneGroup *group)
{
    WarpPosition position;

    controls->position_of(slot->block, thread / WARP_SIZE, &position);
    for (unsigned i = 0; i < position.group_count; i++) {
        *group = position.groups[i];
        if (group->lanes >> thread % WARP_SIZE & 1)
            return true;
    }
    return false;
}

Frames frames_of(Arena *arena, const Slot *slot, uint32_t thread)
{
    Frames frames = {0};
    LaneGroup group;

    if (!group_of(slot, thread, &group))
        return frames;
    StackFrame call = {group.site, slot->warps[thread / WARP_SIZE].frame_bases[thread % WARP_SIZE]};
    do {
        const SiteSource *source = &slot->run->code->sites[call.site->index];
        for (unsigned depth = source->level_count; depth-- > 0;)
            PUSH(arena, frames, {&source->levels[depth], call.site, call.base, depth});
    } while (controls->unwind(slot->block, thread, &call));
    return frames;
}
