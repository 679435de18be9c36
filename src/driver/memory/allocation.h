/* Memory that the program asks for, counted against the card. */
#pragma once

#include "driver/core/machine.h"
#include "vm/memory/allocator.h"

CUresult card_charge(int device, uint64_t size);
void card_refund(int device, uint64_t size);
/* Says once that the host has run out of addresses. */
void tell_of_shortage(void);
/* Refuses the ways of sharing memory that Linux or the virtual GPU lacks. */
CUresult check_handle_types(CUmemAllocationHandleType types);
/* Fails, with a finding, if it is a reservation where no device may use some of these bytes. */
CUresult check_pages(const Origin *origin, Extent extent, uint64_t size, bool is_written);

/* Takes the size, kind, flags and pitch from `request`, and records the caller's stack unless
 * `request` has one. */
CUresult allocation_create(Context *context, Allocation request, Allocation **made);
/* The live allocation that starts at the address and that cuMemFree() may free. Otherwise it
 * reports a `bad-free`. */
CUresult allocation_to_free(uint64_t address, Allocation **found);
/* The same for the calls that free pinned or registered memory. */
CUresult allocation_to_free_as(MemoryKind kind, uint64_t address, Allocation **found);
/* False if it has been freed already. */
bool allocation_destroy(Allocation *allocation, const HostStack *freed_at);
/* Frees all that the context owns. */
void allocations_destroy(Context *context);

/* The live allocation that holds the address. Null if there is none. */
static inline Allocation *allocation_at(uint64_t address)
{
    Allocation *allocation = memory_find(address);
    return allocation && allocation_holds(allocation, address, 1) ? allocation : NULL;
}

static inline bool allocation_has_ipc_handle(const Allocation *allocation)
{
    return allocation->kind == MEMORY_DEVICE && !allocation->is_imported && allocation->size;
}

/* Whether a copy or fill that is not asynchronous by name returns only when it has ended. */
static inline bool host_waits_for(const Context *context, const Allocation *allocation)
{
    return host_can_use(allocation) || allocation->syncs_memory_operations ||
           context->flags & CU_CTX_SYNC_MEMOPS;
}
