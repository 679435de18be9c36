#include "driver/streams/attributes.h"

static CUresult check_window(const CUaccessPolicyWindow *window)
{
    REQUIRE(window->num_bytes <=
            (size_t)machine_attribute(CU_DEVICE_ATTRIBUTE_MAX_ACCESS_POLICY_WINDOW_SIZE));
    REQUIRE(window->hitRatio >= 0 && window->hitRatio <= 1 &&
            window->missProp != CU_ACCESS_PROPERTY_PERSISTING);
    return CUDA_SUCCESS;
}

/* All zeros means no cluster. */
static CUresult check_cluster(Dim3 size)
{
    return !volume(size) && (size.x || size.y || size.z) ? CUDA_ERROR_INVALID_CLUSTER_SIZE
                                                         : CUDA_SUCCESS;
}

CUresult check_attribute_value(CUlaunchAttributeID id, const CUlaunchAttributeValue *value)
{
    int domains = MAX(machine_attribute(CU_DEVICE_ATTRIBUTE_MEM_SYNC_DOMAIN_COUNT), 2);

    switch (id) {
    case CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW:
        return check_window(&value->accessPolicyWindow);
    case CU_LAUNCH_ATTRIBUTE_SYNCHRONIZATION_POLICY:
        REQUIRE(value->syncPolicy >= CU_SYNC_POLICY_AUTO &&
                value->syncPolicy <= CU_SYNC_POLICY_BLOCKING_SYNC);
        return CUDA_SUCCESS;
    case CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION:
        return check_cluster((Dim3){value->clusterDim.x, value->clusterDim.y, value->clusterDim.z});
    case CU_LAUNCH_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE:
        REQUIRE((unsigned)value->clusterSchedulingPolicyPreference <=
                CU_CLUSTER_SCHEDULING_POLICY_LOAD_BALANCING);
        return CUDA_SUCCESS;
    case CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN_MAP:
        REQUIRE(value->memSyncDomainMap.default_ < domains &&
                value->memSyncDomainMap.remote < domains);
        return CUDA_SUCCESS;
    case CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN:
        REQUIRE((unsigned)value->memSyncDomain <= CU_LAUNCH_MEM_SYNC_DOMAIN_REMOTE);
        return CUDA_SUCCESS;
    case CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE:
        return value->deviceUpdatableKernelNode.deviceUpdatable
                   ? heddle_unsupported("graph nodes that the device updates")
                   : CUDA_SUCCESS;
    case CU_LAUNCH_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT:
        REQUIRE(value->sharedMemCarveout <= CU_SHAREDMEM_CARVEOUT_MAX_SHARED);
        return CUDA_SUCCESS;
    case CU_LAUNCH_ATTRIBUTE_NVLINK_UTIL_CENTRIC_SCHEDULING:
        REQUIRE(value->nvlinkUtilCentricScheduling <= 1);
        return CUDA_SUCCESS;
    case CU_LAUNCH_ATTRIBUTE_IGNORE:
    case CU_LAUNCH_ATTRIBUTE_COOPERATIVE:
    case CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION:
    case CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT:
    case CU_LAUNCH_ATTRIBUTE_PRIORITY:
    case CU_LAUNCH_ATTRIBUTE_PREFERRED_CLUSTER_DIMENSION:
    case CU_LAUNCH_ATTRIBUTE_LAUNCH_COMPLETION_EVENT:
        return CUDA_SUCCESS;
    default:
        return CUDA_ERROR_INVALID_VALUE;
    }
}
