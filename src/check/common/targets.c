#include "check/common/targets.h"

void find_targets(const LaunchInfo *launch, TargetsOf which, Targets *targets)
{
    const PointerOrigins *found = pointer_origins(launch->kernel);
    Origins written = 0, pointers = 0, nulls = 0;

    targets->count = 0;
    const Origins *uses = !found                       ? NULL
                          : which == TARGETS_OF_STORES ? found->stores
                                                       : &found->copied;
    unsigned use_count = !found ? 0 : which == TARGETS_OF_STORES ? found->store_count : 1;
    for (unsigned i = 0; i < use_count; i++)
        written |= uses[i];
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
    for (unsigned i = 0; i < use_count; i++)
        targets->everything |= !(uses[i] & (pointers | ~FROM_PARAMETERS)) && uses[i] & ~nulls;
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
