// The driver's calls on cards, contexts and peers, and on versions and errors.
// RUN: check --gpus 2 -lcuda
#include "../expect.cuh"

#include <cstring>
#include <cuda.h>
#include <cudaProfiler.h>

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

static CUcontext current()
{
    CUcontext context;
    OK(cuCtxGetCurrent(&context));
    return context;
}

static CUcontext new_context(CUdevice device, unsigned flags = 0)
{
    CUcontext context;
    OK(cuCtxCreate(&context, nullptr, flags, device));
    return context;
}

static void versions_and_errors()
{
    int version, through_pointer = 0;
    CUdriverProcAddressQueryResult status;
    const char *name, *words;
    void *found;

    OK(cuDriverGetVersion(&version));
    OK(cuGetProcAddress("cuDriverGetVersion", &found, CUDA_VERSION, 0, &status));
    OK(((CUresult(*)(int *))found)(&through_pointer));
    EXPECT(version / 1000 >= CUDA_VERSION / 1000 && through_pointer == version);
    EXPECT(status == CU_GET_PROC_ADDRESS_SUCCESS);
    OK(cuGetErrorName(CUDA_ERROR_OUT_OF_MEMORY, &name));
    OK(cuGetErrorString(CUDA_ERROR_OUT_OF_MEMORY, &words));
    EXPECT(!strcmp(name, "CUDA_ERROR_OUT_OF_MEMORY") && !strcmp(words, "out of memory"));
    RETURNS(CUDA_ERROR_INVALID_VALUE, cuGetErrorString((CUresult)12345, &words));
    EXPECT(!words);
}

static void description()
{
    int major, minor, multiprocessors, has_affinity = -1;
    CUdevprop properties;
    char name[64];
    size_t memory;

    OK(cuDeviceGetName(name, sizeof name, 0));
    OK(cuDeviceComputeCapability(&major, &minor, 0));
    OK(cuDeviceGetAttribute(&multiprocessors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 0));
    OK(cuDeviceTotalMem(&memory, 0));
    EXPECT(strstr(name, "H100") && major == 9 && minor == 0 && multiprocessors == 132);
    EXPECT(memory >> 30 == 79);
    OK(cuDeviceGetProperties(&properties, 0));
    EXPECT(properties.maxThreadsPerBlock == 1024 && properties.maxThreadsDim[2] == 64);
    EXPECT(properties.maxGridSize[1] == 65535 && properties.sharedMemPerBlock == 49152);
    EXPECT(properties.totalConstantMemory == 65536 && properties.SIMDWidth == 32);
    EXPECT(properties.memPitch == 2147483647 && properties.regsPerBlock == 65536);
    EXPECT(properties.clockRate == 1980000 && properties.textureAlign == 512);
    // Only a client of MPS can limit its multiprocessors.
    OK(cuDeviceGetExecAffinitySupport(&has_affinity, CU_EXEC_AFFINITY_TYPE_SM_COUNT, 0));
    EXPECT(has_affinity == 0);
}

static void the_stack_of_contexts()
{
    CUcontext first = new_context(0), second = new_context(0), popped;
    unsigned long long first_id, second_id, current_id;
    unsigned version;

    OK(cuCtxGetId(first, &first_id));
    OK(cuCtxGetId(second, &second_id));
    OK(cuCtxGetId(nullptr, &current_id));
    EXPECT(first_id != second_id && current_id == second_id);
    OK(cuCtxGetApiVersion(first, &version));
    EXPECT(version == 3020);
    OK(cuCtxPopCurrent(&popped));
    EXPECT(popped == second && current() == first);
    OK(cuCtxPushCurrent(second));
    EXPECT(current() == second);
    OK(cuCtxDestroy(second));
    EXPECT(current() == first);
    OK(cuCtxSetCurrent(nullptr));
    RETURNS(CUDA_ERROR_INVALID_CONTEXT, cuCtxSynchronize());
    OK(cuCtxSetCurrent(first));
    OK(cuCtxSynchronize());
    OK(cuCtxDestroy(first));
}

static void the_last_detachment_destroys_a_context()
{
    CUcontext context = new_context(0), attached;

    RETURNS(CUDA_ERROR_INVALID_VALUE, cuCtxAttach(&attached, 1));
    OK(cuCtxAttach(&attached, 0));
    EXPECT(attached == context);
    OK(cuCtxDetach(attached));
    EXPECT(current() == context);
    OK(cuCtxDetach(context));
    EXPECT(!current());
    RETURNS(CUDA_ERROR_INVALID_CONTEXT, cuCtxAttach(&attached, 0));
}

static void settings()
{
    CUcontext context = new_context(0, CU_CTX_SCHED_YIELD);
    CUsharedconfig banks;
    CUfunc_cache cache;
    unsigned flags;
    size_t stack;

    OK(cuCtxGetFlags(&flags));
    EXPECT(flags == CU_CTX_SCHED_YIELD);
    OK(cuCtxSetFlags(CU_CTX_SCHED_BLOCKING_SYNC));
    OK(cuCtxGetFlags(&flags));
    EXPECT((flags & CU_CTX_SCHED_MASK) == CU_CTX_SCHED_BLOCKING_SYNC);
    OK(cuCtxSetCacheConfig(CU_FUNC_CACHE_PREFER_SHARED));
    OK(cuCtxGetCacheConfig(&cache));
    EXPECT(cache == CU_FUNC_CACHE_PREFER_SHARED);
    // The banks' width is fixed.
    OK(cuCtxSetSharedMemConfig(CU_SHARED_MEM_CONFIG_EIGHT_BYTE_BANK_SIZE));
    OK(cuCtxGetSharedMemConfig(&banks));
    EXPECT(banks == CU_SHARED_MEM_CONFIG_FOUR_BYTE_BANK_SIZE);
    OK(cuCtxSetLimit(CU_LIMIT_STACK_SIZE, 1001));
    OK(cuCtxGetLimit(&stack, CU_LIMIT_STACK_SIZE));
    EXPECT(stack == 1008);
    OK(cuCtxDestroy(context));
}

static void hints_need_a_context()
{
    RETURNS(CUDA_ERROR_INVALID_CONTEXT, cuProfilerStart());
    RETURNS(CUDA_ERROR_INVALID_CONTEXT, cuProfilerStop());
    RETURNS(CUDA_ERROR_INVALID_CONTEXT, cuCtxResetPersistingL2Cache());
    CUcontext context = new_context(0);
    OK(cuProfilerStart());
    OK(cuProfilerStop());
    OK(cuCtxResetPersistingL2Cache());
    OK(cuCtxDestroy(context));
}

static void the_primary_context()
{
    CUcontext context, again;
    CUdeviceptr block, start;
    unsigned flags;
    int active;

    OK(cuDevicePrimaryCtxSetFlags(0, CU_CTX_SCHED_SPIN));
    OK(cuDevicePrimaryCtxGetState(0, &flags, &active));
    EXPECT(flags == CU_CTX_SCHED_SPIN && !active);
    OK(cuDevicePrimaryCtxRetain(&context, 0));
    OK(cuDevicePrimaryCtxRetain(&again, 0));
    OK(cuDevicePrimaryCtxRelease(0));
    OK(cuDevicePrimaryCtxGetState(0, &flags, &active));
    EXPECT(again == context && active && !current());

    OK(cuCtxSetCurrent(context));
    OK(cuMemAlloc(&block, 16));
    OK(cuDevicePrimaryCtxReset(0));
    OK(cuDevicePrimaryCtxRetain(&again, 0));
    OK(cuCtxSetCurrent(again));
    RETURNS(CUDA_ERROR_NOT_FOUND, cuMemGetAddressRange(&start, nullptr, block));
    OK(cuCtxSetCurrent(nullptr));
    // A reset releases nothing.
    OK(cuDevicePrimaryCtxRelease(0));
    OK(cuDevicePrimaryCtxRelease(0));
    OK(cuDevicePrimaryCtxGetState(0, &flags, &active));
    EXPECT(!active);
}

static void cards_are_told_apart()
{
    CUdevice second, found;
    CUuuid ids[2];
    char address[16];
    int count;

    OK(cuDeviceGetCount(&count));
    EXPECT(count == 2);
    OK(cuDeviceGet(&second, 1));
    RETURNS(CUDA_ERROR_INVALID_DEVICE, cuDeviceGet(&found, 2));
    OK(cuDeviceGetUuid(&ids[0], 0));
    OK(cuDeviceGetUuid(&ids[1], second));
    EXPECT(memcmp(&ids[0], &ids[1], sizeof *ids) != 0);
    OK(cuDeviceGetPCIBusId(address, sizeof address, second));
    OK(cuDeviceGetByPCIBusId(&found, address));
    EXPECT(found == second);
    CUcontext context = new_context(second);
    OK(cuCtxGetDevice(&(found = 0)));
    EXPECT(found == second);
    OK(cuCtxDestroy(context));
}

static void peer_access(CUcontext peer)
{
    int can_access, supported;

    OK(cuDeviceCanAccessPeer(&can_access, 0, 1));
    OK(cuDeviceGetP2PAttribute(&supported, CU_DEVICE_P2P_ATTRIBUTE_ACCESS_SUPPORTED, 0, 1));
    EXPECT(can_access == 1 && supported == 1);
    OK(cuCtxEnablePeerAccess(peer, 0));
    RETURNS(CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED, cuCtxEnablePeerAccess(peer, 0));
    OK(cuCtxDisablePeerAccess(peer));
    RETURNS(CUDA_ERROR_PEER_ACCESS_NOT_ENABLED, cuCtxDisablePeerAccess(peer));
}

static bool holds(CUdeviceptr block, const char *wanted)
{
    char text[9] = "";
    OK(cuMemcpyDtoH(text, block, 8));
    return !strcmp(text, wanted);
}

static void peer_copies(CUcontext peer)
{
    CUcontext own = current();
    CUDA_MEMCPY3D_PEER box = {};
    CUdeviceptr local, remote;
    CUstream stream;

    OK(cuCtxSetCurrent(peer));
    OK(cuMemAlloc(&remote, 8));
    OK(cuCtxSetCurrent(own));
    OK(cuMemAlloc(&local, 8));
    OK(cuStreamCreate(&stream, CU_STREAM_DEFAULT));
    OK(cuMemcpyHtoD(local, "abcdefgh", 8));
    OK(cuMemcpyPeer(remote, peer, local, own, 8));
    OK(cuMemcpyPeerAsync(local, own, remote + 6, peer, 2, stream));
    EXPECT(holds(local, "ghcdefgh"));

    // The left column of a 2 x 2 x 2 cube goes over the right one, then the right over the left.
    box.srcMemoryType = box.dstMemoryType = CU_MEMORYTYPE_DEVICE;
    box.srcPitch = box.srcHeight = box.dstPitch = box.dstHeight = box.Height = box.Depth = 2;
    box.srcDevice = remote;
    box.srcContext = peer;
    box.dstDevice = local;
    box.dstContext = own;
    box.dstXInBytes = box.WidthInBytes = 1;
    OK(cuMemcpy3DPeer(&box));
    EXPECT(holds(local, "gacceegg"));
    box.srcXInBytes = 1;
    box.dstXInBytes = 0;
    OK(cuMemcpy3DPeerAsync(&box, stream));
    EXPECT(holds(local, "badcfehg"));
    OK(cuStreamDestroy(stream));
    OK(cuMemFree(local));
    OK(cuMemFree(remote));
}

int main()
{
    RETURNS(CUDA_ERROR_INVALID_VALUE, cuInit(1));
    OK(cuInit(0));
    versions_and_errors();
    description();
    the_stack_of_contexts();
    the_last_detachment_destroys_a_context();
    settings();
    hints_need_a_context();
    the_primary_context();
    cards_are_told_apart();

    CUcontext peer = new_context(1), own = new_context(0);
    peer_access(peer);
    peer_copies(peer);
    OK(cuCtxDestroy(own));
    OK(cuCtxDestroy(peer));
}
