/* What the cards say of themselves. */
#include "driver/core/machine.h"
#include "driver/core/visible.h"

#include <stdlib.h>

CUresult cuDeviceGetCount(int *count)
{
    TRY(check_device(0, count));
    *count = machine.device_count;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal)
{
    TRY(check_device(ordinal, device));
    *device = ordinal;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *name, int length, CUdevice device)
{
    TRY(check_device(device, length > 0 ? name : NULL));
    snprintf(name, length, "%s", machine.card->name);
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetUuid(CUuuid *uuid, CUdevice device)
{
    TRY(check_device(device, uuid));
    *uuid = uuid_of_card(machine.cards[device]);
    return CUDA_SUCCESS;
}

CUresult cuDeviceTotalMem(size_t *bytes, CUdevice device)
{
    TRY(check_device(device, bytes));
    *bytes = machine.card->memory_bytes;
    return CUDA_SUCCESS;
}

/* A program that asks before it uses one of these takes its other path. */
static bool is_missing_feature(CUdevice_attribute attribute)
{
    switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_COOPERATIVE_MULTI_DEVICE_LAUNCH:
    case CU_DEVICE_ATTRIBUTE_DEFERRED_MAPPING_CUDA_ARRAY_SUPPORTED:
    case CU_DEVICE_ATTRIBUTE_DMA_BUF_SUPPORTED:
    case CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_SUPPORTED:
    case CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_WITH_CUDA_VMM_SUPPORTED:
    case CU_DEVICE_ATTRIBUTE_HANDLE_TYPE_FABRIC_SUPPORTED:
    case CU_DEVICE_ATTRIBUTE_HOST_NUMA_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED:
    case CU_DEVICE_ATTRIBUTE_HOST_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED:
    case CU_DEVICE_ATTRIBUTE_SPARSE_CUDA_ARRAY_SUPPORTED:
    case CU_DEVICE_ATTRIBUTE_TIMELINE_SEMAPHORE_INTEROP_SUPPORTED:
    case CU_DEVICE_ATTRIBUTE_UNIFIED_FUNCTION_POINTERS:
        return true;
    default:
        return false;
    }
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device)
{
    TRY(check_device(device, value));
    REQUIRE(attribute > 0 && attribute < CU_DEVICE_ATTRIBUTE_MAX);
    *value = is_missing_feature(attribute) ? 0 : machine_attribute(attribute);
    if (attribute == CU_DEVICE_ATTRIBUTE_MEMPOOL_SUPPORTED_HANDLE_TYPES)
        *value &= ~CU_MEM_HANDLE_TYPE_FABRIC;
    if (attribute == CU_DEVICE_ATTRIBUTE_PCI_BUS_ID ||
        attribute == CU_DEVICE_ATTRIBUTE_MULTI_GPU_BOARD_GROUP_ID)
        *value += machine.cards[device];
    return CUDA_SUCCESS;
}

CUresult cuDeviceComputeCapability(int *major, int *minor, CUdevice device)
{
    TRY(cuDeviceGetAttribute(major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device));
    return cuDeviceGetAttribute(minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device);
}

CUresult cuDeviceGetProperties(CUdevprop *properties, CUdevice device)
{
    TRY(check_device(device, properties));
    const Card *card = machine.card;
    Dim3 block = card->largest_block, grid = card->largest_grid;
    *properties = (CUdevprop){
        .maxThreadsPerBlock = (int)card->threads_per_block,
        .maxThreadsDim = {(int)block.x, (int)block.y, (int)block.z},
        .maxGridSize = {(int)grid.x, (int)grid.y, (int)grid.z},
        .sharedMemPerBlock = (int)card->shared_per_block,
        .totalConstantMemory = machine_attribute(CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY),
        .SIMDWidth = WARP_SIZE,
        .memPitch = machine_attribute(CU_DEVICE_ATTRIBUTE_MAX_PITCH),
        .regsPerBlock = (int)card->registers_per_block,
        .clockRate = (int)card->clock_khz,
        .textureAlign = machine_attribute(CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT)};
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetPCIBusId(char *text, int length, CUdevice device)
{
    TRY(check_device(device, length > 0 ? text : NULL));
    int needed = snprintf(text, length, "%04X:%02X:%02X.0",
                          machine_attribute(CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID),
                          machine_attribute(CU_DEVICE_ATTRIBUTE_PCI_BUS_ID) + machine.cards[device],
                          machine_attribute(CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID));
    return needed < length ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

/* id: [domain ":"] bus ":" device ["." function]. The cards differ only in their bus. */
CUresult cuDeviceGetByPCIBusId(CUdevice *device, const char *id)
{
    TRY(check_device(0, device));
    REQUIRE(id && strchr(id, ':'));
    const char *first = strchr(id, ':'), *last = strrchr(id, ':');
    long bus = strtol(first == last ? id : first + 1, NULL, 16);
    if (strtol(last + 1, NULL, 16) != machine_attribute(CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID))
        return CUDA_ERROR_INVALID_DEVICE;
    for (int each = 0; each < machine.device_count; each++)
        if (machine_attribute(CU_DEVICE_ATTRIBUTE_PCI_BUS_ID) + machine.cards[each] == bus)
            return cuDeviceGet(device, each);
    return CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuDeviceGetExecAffinitySupport(int *supported, CUexecAffinityType type, CUdevice device)
{
    TRY(check_device(device, supported));
    *supported = false;
    return CUDA_SUCCESS;
}
