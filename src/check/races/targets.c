#include "check/races/targets.h"

void find_targets(const LaunchInfo *launch, Targets *targets)
{
    const PointerOrigins *found = pointer_origins(launch->kernel);
    Origins written = 0, pointers = 0, nulls = 0;

    targets->count = 0;
    for (unsigned i = 0; found && i < found->store_count; i++)
        written |= found->stores[i];
    for (unsigned i = 0; found && i < found->parameter_count; i++) {
        if (!(written >> i & 1))
            continue;
        uint64_t value = traced_parameter(launch, found, i);
        const Allocation *allocation = launch->allocation_near(value);
        if (allocation)
            targets->serials[targets->count++] = allocation->serial;
        pointers |= (Origins)(allocation != NULL) << i;
        nulls |= (Origins)(value == 0) << i;
    }
    targets->everything = !found || written & FROM_ANYTHING;
    targets->variables = written & FROM_VARIABLE;
    targets->arrays = written & FROM_SURFACE;
    /* A pointer that was moved out of its allocation before it was passed may lead anywhere. */
    for (unsigned i = 0; found && i < found->store_count; i++)
        targets->everything |=
            !(found->stores[i] & (pointers | ~FROM_PARAMETERS)) && found->stores[i] & ~nulls;
}

bool is_target(const Targets *targets, const Allocation *allocation)
{
    if (allocation->kind == MEMORY_CONSTANT)
        return false;
    for (unsigned i = 0; i < targets->count; i++)
        if (targets->serials[i] == allocation->serial)
            return true;
    return targets->everything || allocation->kind == MEMORY_HEAP ||
           (targets->variables && allocation->name) ||
           (targets->arrays && allocation->kind == MEMORY_ARRAY);
}
