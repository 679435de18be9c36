/* Hands the host's doings to the checkers that are on. */
#include "check/checkers.h"
#include "check/shadow.h"
#include "check/streams/history.h"
#include "check/values/definedness.h"
#include "profile/observers.h"

static void leave_imprint(const Origin *origin, Extent extent, uint64_t size, AccessKind kind,
                          const char *deed)
{
    if (enabled_checks & CHECK_STREAM_RACES && origin && size && extent.allocation)
        imprint_add(extent.allocation, origin,
                    (Imprint){kind, extent.offset, extent.offset + size, .deed = deed});
}

void host_will_transfer(Extent extent, uint64_t size, AccessKind kind)
{
    if (enabled_checks & CHECK_STREAM_RACES && extent.allocation->kind == MEMORY_REGISTERED)
        imprints_make_way(extent.allocation, extent.offset, extent.offset + size, kind);
}

void host_copied(const Origin *origin, Extent to, Extent from, uint64_t size)
{
    if (observed_mode == MODE_PROFILE)
        profile_copied(to, from, size);
    if (enabled_checks & CHECK_UNINITIALIZED)
        definedness_copy(origin, to, from, size);
    leave_imprint(origin, from, size, ACCESS_LOAD, NULL);
    leave_imprint(origin, to, size, ACCESS_STORE, NULL);
}

void host_filled(const Origin *origin, Extent to, uint64_t size)
{
    if (enabled_checks & CHECK_UNINITIALIZED)
        definedness_fill(to, size);
    leave_imprint(origin, to, size, ACCESS_STORE, NULL);
}

void host_signalled(Extent word, uint64_t size)
{
    host_filled(NULL, word, size);
}

void host_allocates_in_order(const Origin *origin, Allocation *allocation)
{
    leave_imprint(origin, (Extent){allocation}, allocation->size, ACCESS_STORE, "allocates");
}

void host_frees_in_order(const Origin *origin, Allocation *allocation)
{
    leave_imprint(origin, (Extent){allocation}, allocation->size, ACCESS_STORE, "frees");
}

void host_releases(Allocation *allocation)
{
    definedness_release(allocation);
    imprints_release(allocation);
    shadow_free(__atomic_exchange_n(&allocation->shadow[SHADOW_RACES], NULL, __ATOMIC_ACQ_REL));
}

void host_has_streams(void)
{
    imprints_expect_streams();
}

void host_reached(const Moment *moment)
{
    if (enabled_checks & CHECK_STREAM_RACES)
        imprints_forget(moment);
}

bool host_faulted(Allocation *allocation, uint64_t address, const HostStack *at)
{
    return enabled_checks & CHECK_STREAM_RACES && allocation->usable &&
           can_guard_at(allocation, address) &&
           imprints_blame_host(allocation, address - allocation->address, at);
}
