#include "check/values/taint.h"
#include "base/random.h"
#include "check/common/registers.h"
#include "check/common/shadow.h"

#include <stdlib.h>

void taints_clear(Taints *taints)
{
    for (uint32_t i = 0; taints->count && i <= taints->numbers[0]; i++)
        taints->registers[i].lanes = 0;
    taints->count = 0;
}

static TaintedRegister *register_at(const Taints *taints, Ref ref)
{
    return &taints->registers[taints->numbers[ref / sizeof(Mask)]];
}

Taint taint_of(const Taints *taints, Ref ref, unsigned lane)
{
    if (!(tainted_lanes(taints, ref) >> lane & 1))
        return (Taint){0};
    const TaintedRegister *held = register_at(taints, ref);
    return (Taint){held->bits[lane], held->marks[lane], held->terms[lane]};
}

void taint_remove(Taints *taints, Ref ref, Mask lanes)
{
    if (tainted_lanes(taints, ref) & lanes)
        taints->count -= !(register_at(taints, ref)->lanes &= ~lanes);
}

void taint_set(Taints *taints, Ref ref, unsigned lane, Taint taint)
{
    if (!taint.bits || !ref) {
        taint_remove(taints, ref, lane_bit(lane));
        return;
    }
    if (!taints->registers && (taints->numbers = register_numbers(taints->kernel)))
        taints->registers = calloc(taints->numbers[0] + 1, sizeof(TaintedRegister));
    if (!taints->registers) {
        checkers_lack_memory();
        return;
    }
    TaintedRegister *target = register_at(taints, ref);
    taints->count += !target->lanes;
    target->lanes |= lane_bit(lane);
    target->bits[lane] = taint.bits;
    target->marks[lane] = taint.mark;
    target->terms[lane] = taint.term ? taint.term : (uint32_t)(random_next(&taints->terms) >> 32);
}

void taint_add(Taints *taints, Ref ref, unsigned lane, Taint taint)
{
    if (taint.bits)
        taint_set(taints, ref, lane, taint_join(taint_of(taints, ref, lane), taint));
}
