/* malloc() and free() in a kernel. Each block is an allocation, with bounds of its own. */
#include "vm/isa/services.h"
#include "vm/memory/allocator.h"
#include "vm/warp.h"

enum { HEAP_UNIT = 16 };

uint64_t heap_allocate(Gpu *gpu, const Insn *in, uint64_t size)
{
    gpu->has_used_heap = true;
    if (size > gpu->heap_limit)
        return 0;
    uint64_t charge = ROUND_UP(MAX(size, 1), HEAP_UNIT);
    const Allocation *block = NULL;
    if ((gpu->heap_used += charge) <= gpu->heap_limit)
        block = memory_allocate(
            &(Allocation){.size = MAX(size, 1),
                          .kind = MEMORY_HEAP,
                          .device = gpu->device,
                          .owner = gpu->is_for_rerun ? gpu : NULL,
                          .made_in_kernel = source_line_keep(in->site->origin->location)});
    if (!block)
        gpu->heap_used -= charge;
    return block ? block->address : 0;
}

Step service_malloc(Warp *w, const Insn *in, Mask active)
{
    const uint64_t *size = reg(w, in->src[0]);
    uint64_t *pointer = reg(w, in->dst[0]);

    FOR_ACTIVE (l, active)
        pointer[l] = heap_allocate(w->launch->gpu, in, size[l]);
    return STEP_NEXT;
}

bool heap_free(Warp *w, const Insn *in, unsigned lane, uint64_t address)
{
    Allocation *block = memory_find(address);

    if (w->launch->gpu->is_for_rerun && block && block->kind == MEMORY_HEAP &&
        block->owner != w->launch->gpu)
        return true;
    if (block && block->kind == MEMORY_HEAP && block->address == address &&
        memory_free(block, NULL)) {
        block->freed_in_kernel = source_line_keep(in->site->origin->location);
        w->launch->gpu->heap_used -= ROUND_UP(block->size, HEAP_UNIT);
        return true;
    }
    if (address)
        warp_fault(w, in, lane_bit(lane),
                   (Fault){FAULT_BAD_FREE, .address = address,
                           .offset = block ? (int64_t)(address - block->address) : 0,
                           .object = block ? *block : (Allocation){0}});
    return !address;
}

Step service_free(Warp *w, const Insn *in, Mask active)
{
    const uint64_t *pointer = reg(w, in->src[0]);

    FOR_ACTIVE (l, active)
        heap_free(w, in, l, pointer[l]);
    return STEP_NEXT;
}
