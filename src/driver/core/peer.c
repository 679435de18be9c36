/* Every card can reach every other, once a context has asked to. */
#include "driver/core/machine.h"

CUresult cuDeviceCanAccessPeer(int *can, CUdevice device, CUdevice peer)
{
    TRY(check_device(device, can));
    TRY(check_device(peer, can));
    *can = device != peer;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetP2PAttribute(int *value, CUdevice_P2PAttribute attribute, CUdevice from,
                                 CUdevice to)
{
    TRY(cuDeviceCanAccessPeer(value, from, to));
    if (from == to)
        return CUDA_ERROR_INVALID_DEVICE;
    REQUIRE(attribute >= CU_DEVICE_P2P_ATTRIBUTE_PERFORMANCE_RANK &&
            attribute <= CU_DEVICE_P2P_ATTRIBUTE_ONLY_PARTIAL_NATIVE_ATOMIC_SUPPORTED);
    *value = attribute != CU_DEVICE_P2P_ATTRIBUTE_PERFORMANCE_RANK &&
             attribute != CU_DEVICE_P2P_ATTRIBUTE_ONLY_PARTIAL_NATIVE_ATOMIC_SUPPORTED;
    return CUDA_SUCCESS;
}

/* A card is not its own peer, and gets no bit. */
static CUresult find_peer(CUcontext handle, Context **context, uint64_t *bit)
{
    Context *peer;

    TRY(context_current(context));
    TRY(handle ? context_find(handle, &peer) : CUDA_ERROR_INVALID_CONTEXT);
    *bit = peer->gpu.device == (*context)->gpu.device ? 0 : UINT64_C(1) << peer->gpu.device;
    return CUDA_SUCCESS;
}

CUresult cuCtxEnablePeerAccess(CUcontext peer, unsigned flags)
{
    Context *context;
    uint64_t bit;

    TRY(find_peer(peer, &context, &bit));
    REQUIRE(!flags);
    if (!bit)
        return CUDA_ERROR_PEER_ACCESS_UNSUPPORTED;
    return atomic_fetch_or(&context->gpu.peers, bit) & bit ? CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED
                                                           : CUDA_SUCCESS;
}

CUresult cuCtxDisablePeerAccess(CUcontext peer)
{
    Context *context;
    uint64_t bit;

    TRY(find_peer(peer, &context, &bit));
    return atomic_fetch_and(&context->gpu.peers, ~bit) & bit ? CUDA_SUCCESS
                                                             : CUDA_ERROR_PEER_ACCESS_NOT_ENABLED;
}
