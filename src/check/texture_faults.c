#include "check/texture_faults.h"

#include "check/common/describe.h"

/* The fault's address is the axis, and its object's size is the surface's along that. */
static void explain_outside(const Fault *fault, Finding *finding)
{
    static const char *const units[] = {"byte", "row", "layer"};

    finding->message =
        phrase("%s %s %lld of a surface that has %s, allocated at {allocation}",
               describe_access(fault->access), units[fault->address], (long long)fault->offset,
               counted(fault->object.size, units[fault->address]).text);
    finding->hint = phrase("guard the coordinates (x counts bytes), or pass cudaBoundaryModeClamp "
                           "or cudaBoundaryModeZero");
}

bool explain_texture_fault(const Fault *fault, Finding *finding)
{
    PtxProxy proxy = fault->site->origin->qualifiers.proxy;
    bool is_texture = proxy == PROXY_TEXTURE;
    const char *noun = is_texture ? "texture" : "surface";

    if (fault->kind != FAULT_WILD_ADDRESS || (!is_texture && proxy != PROXY_SURFACE))
        return false;
    if (fault->object.size) {
        explain_outside(fault, finding);
        return true;
    }
    finding->message = phrase("uses a %s object that does not exist (handle %llu)", noun,
                              (unsigned long long)fault->address);
    finding->hint = phrase("create the %s object before the launch, check that this succeeds, and "
                           "destroy it only after its last use",
                           noun);
    return true;
}
