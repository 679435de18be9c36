/* Variables that live in registers. The virtual GPU reuses a register once its value is spent, and
 * a recursive call overwrites it, so each value is copied when it is set. */
#include "check/common/registers.h"
#include "debug/state/run.h"
#include "findings/failure.h"

typedef struct {
    const Variable *variable;
    uint64_t frame_base, warp;
} VariableKey;

static void note_assignment(Slot *slot, uint32_t index, const Site *site, Assignment assignment,
                            Mask lanes)
{
    const WarpState *warp = &slot->warps[index];
    VariableKey key = {assignment.variable, warp->frame_bases[first_lane(lanes)], index};
    HeldValue *values =
        map_obtain(&slot->arena, &slot->variables, KEY_OF(key), WARP_SIZE * sizeof *values, NULL);
    Ref ref = site->dst[assignment.result];
    PtxType type = site->function->registers.items[site->origin->dst[assignment.result].index];
    const RegisterTrails *trails = register_trails(slot->tracer, index, ref);

    if (!values)
        report_failure("the debugger is out of memory, and may show variables wrongly");
    FOR_ACTIVE (l, values ? lanes : 0) {
        HeldValue value = {lane_value(warp->banks, ref, type, l), lane_trail(trails, l), site};
        value.bits &= type == TYPE_PRED ? 1 : UINT64_MAX;
        /* The compiler copies it from register to register where paths meet. */
        if (!values[l].set_at || site->origin->op != OP_mov || values[l].bits != value.bits ||
            values[l].trail != value.trail)
            values[l] = value;
    }
}

void note_assignments(Slot *slot, uint32_t index, Mask lanes)
{
    WarpState *warp = &slot->warps[index];

    for (Mask left = lanes & warp->assigning, same; left; left &= ~same) {
        unsigned first = first_lane(left);
        const Site *site = warp->assignments[first];
        same = 0;
        FOR_ACTIVE (l, left)
            if (warp->assignments[l] == site && warp->frame_bases[l] == warp->frame_bases[first])
                same |= lane_bit(l);
        FOR_EACH (assignment, slot->run->code->sites[site->index].assignments)
            note_assignment(slot, index, site, *assignment, same);
    }
    warp->assigning &= ~lanes;
}

HeldValue held_value(Slot *slot, uint32_t thread, uint64_t frame_base, const Variable *variable)
{
    VariableKey key = {variable, frame_base, thread / WARP_SIZE};
    unsigned lane = thread % WARP_SIZE;
    LaneGroup group;

    /* A shuffle or a barrier gives its result only when the wait is over. */
    if (slot->warps[key.warp].assigning >> lane & 1 && group_of(slot, thread, &group) &&
        !group.wait)
        note_assignments(slot, key.warp, lane_bit(lane));
    const HeldValue *values = map_get(&slot->variables, KEY_OF(key));
    return values ? values[lane] : (HeldValue){0};
}
