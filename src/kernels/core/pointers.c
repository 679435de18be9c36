#include "kernels/core/pointers.h"

#include "base/text.h"

#include <errno.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

typedef struct {
    unsigned type; /* a CUmemorytype, or 0 for memory that CUDA does not know */
    unsigned is_managed;
    CUdeviceptr start;
    size_t size;
    CUcontext context; /* null for memory that belongs to none */
} Allocation;

static HeddleStatus find_allocation(const void *pointer, Allocation *found)
{
    CUpointer_attribute attributes[] = {
        CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
        CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE,
        CU_POINTER_ATTRIBUTE_CONTEXT};
    void *values[] = {&found->type, &found->is_managed, &found->start, &found->size,
                      (void *)&found->context};

    *found = (Allocation){0};
    return CU(cuPointerGetAttributes, COUNT_OF(attributes), attributes, values,
              device_address(pointer));
}

/* Linux reads the word for us, and says EFAULT where we would crash. No waiter is woken or moved.
 */
static bool host_can_read(const void *pointer)
{
    uintptr_t word = (uintptr_t)pointer & ~(uintptr_t)(sizeof(uint32_t) - 1);
    uint32_t other = 0;

    return syscall(SYS_futex, word, FUTEX_CMP_REQUEUE_PRIVATE, 0, NULL, &other, 0) >= 0 ||
           errno != EFAULT;
}

HeddleStatus array_bytes(const char *name, size_t count, size_t size, size_t *bytes)
{
    if (__builtin_mul_overflow(count, size, bytes) || *bytes > PTRDIFF_MAX)
        return REFUSE(HEDDLE_ERROR_ARGUMENT, "%s cannot have %s elements; is a size negative?",
                      name, grouped(count).text);
    return HEDDLE_OK;
}

static HeddleStatus refuse_unknown(const char *name, const void *pointer)
{
    return REFUSE(HEDDLE_ERROR_POINTER,
                  "%s (%p) is a host pointer, or was freed; it must be device memory", name,
                  pointer);
}

/* The driver knows a graph's block only once a launch has allocated it. It may be another graph's,
 * so all that a capture can ask is that the address is not the host's. */
static HeddleStatus require_graph_block(const char *name, const void *pointer, CUstream stream)
{
    bool is_capturing = false;

    if (host_can_read(pointer) || heddle_stream_is_capturing(stream, &is_capturing) != HEDDLE_OK ||
        !is_capturing)
        return refuse_unknown(name, pointer);
    return HEDDLE_OK;
}

static HeddleStatus refuse_unreachable(const char *name, const void *pointer)
{
    CUdevice current = 0;
    int home = 0;

    TRY(CU(cuCtxGetDevice, &current));
    TRY(CU(cuPointerGetAttribute, &home, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
           device_address(pointer)));
    if (home == current)
        return REFUSE(HEDDLE_ERROR_POINTER,
                      "%s (%p) is on card %d, but the current context has no access to it", name,
                      pointer, home);
    return REFUSE(HEDDLE_ERROR_POINTER,
                  "%s (%p) is on card %d, but the current card is %d and has no access to it", name,
                  pointer, home, current);
}

/* Peer access is a context's, which the device pointer tells of. What a pool or a mapping grants is
 * a card's, which the flags tell of. Both can change between calls, so neither is remembered. */
static HeddleStatus require_access(const char *name, const void *pointer, bool is_written)
{
    CUdeviceptr address = device_address(pointer), alias = 0;
    unsigned flags = CU_POINTER_ATTRIBUTE_ACCESS_FLAG_NONE;

    if (driver.cuPointerGetAttribute(&alias, CU_POINTER_ATTRIBUTE_DEVICE_POINTER, address) ==
        CUDA_ERROR_INVALID_VALUE)
        return refuse_unreachable(name, pointer);
    TRY(CU(cuPointerGetAttribute, &flags, CU_POINTER_ATTRIBUTE_ACCESS_FLAGS, address));
    if (flags == CU_POINTER_ATTRIBUTE_ACCESS_FLAG_NONE)
        return refuse_unreachable(name, pointer);
    if (is_written && flags != CU_POINTER_ATTRIBUTE_ACCESS_FLAG_READWRITE)
        return REFUSE(HEDDLE_ERROR_POINTER, "%s (%p) is read-only for the current card", name,
                      pointer);
    return HEDDLE_OK;
}

static HeddleStatus require_device(const char *name, const void *pointer, size_t bytes,
                                   size_t alignment, CUstream stream, bool is_written)
{
    Allocation allocation;
    CUcontext current = NULL;

    if (bytes == 0)
        return HEDDLE_OK;
    if (!pointer)
        return REFUSE(HEDDLE_ERROR_POINTER, "%s is null", name);
    if ((uintptr_t)pointer % alignment)
        return REFUSE(HEDDLE_ERROR_POINTER, "%s (%p) is not aligned to %zu bytes", name, pointer,
                      alignment);
    TRY(find_allocation(pointer, &allocation));
    if (!allocation.type)
        return require_graph_block(name, pointer, stream);
    TRY(CU(cuCtxGetCurrent, &current));
    bool is_own = allocation.type == CU_MEMORYTYPE_DEVICE && allocation.context == current;
    if (!is_own && !allocation.is_managed)
        TRY(require_access(name, pointer, is_written));
    size_t left = allocation.start + allocation.size - device_address(pointer);
    if (bytes > left)
        return REFUSE(HEDDLE_ERROR_POINTER, "%s needs %s, but its allocation ends after %s", name,
                      counted(bytes, "byte").text, grouped(left).text);
    return HEDDLE_OK;
}

HeddleStatus require_input(const char *name, const void *pointer, size_t bytes, size_t alignment,
                           CUstream stream)
{
    return require_device(name, pointer, bytes, alignment, stream, false);
}

HeddleStatus require_output(const char *name, const void *pointer, size_t bytes, size_t alignment,
                            CUstream stream)
{
    return require_device(name, pointer, bytes, alignment, stream, true);
}

HeddleStatus require_allocated(const char *name, const void *pointer)
{
    Allocation allocation;

    TRY(find_allocation(pointer, &allocation));
    return allocation.type ? HEDDLE_OK : refuse_unknown(name, pointer);
}

bool is_device_only(const void *pointer)
{
    Allocation allocation;

    return find_allocation(pointer, &allocation) == HEDDLE_OK &&
           allocation.type == CU_MEMORYTYPE_DEVICE && !allocation.is_managed;
}

bool is_pageable(const void *pointer)
{
    Allocation allocation;

    return find_allocation(pointer, &allocation) == HEDDLE_OK && !allocation.type;
}

HeddleStatus require_host(const char *name, const void *pointer, size_t bytes)
{
    if (bytes == 0)
        return HEDDLE_OK;
    if (!pointer)
        return REFUSE(HEDDLE_ERROR_POINTER, "%s is null", name);
    if (is_device_only(pointer))
        return REFUSE(HEDDLE_ERROR_POINTER, "%s (%p) is a device pointer; it must be host memory",
                      name, pointer);
    /* `heddle check` protects pages that hold good data too, so there they cannot be told apart. */
    if (!driver.is_virtual && !host_can_read(pointer) && is_pageable(pointer))
        return REFUSE(HEDDLE_ERROR_POINTER,
                      "%s (%p) is a graph's block, or was freed; it must be host memory", name,
                      pointer);
    return HEDDLE_OK;
}
