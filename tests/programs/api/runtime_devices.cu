// The runtime's calls on cards, their settings and their peers, and on versions and errors.
// RUN: check --gpus 2
#include "../streams/common.cuh"

#include <cstring>
#include <cuda_profiler_api.h>

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

static void versions_and_entry_points()
{
    int runtime, driver, through_pointer = 0;
    cudaDriverEntryPointQueryResult status;
    void *found;

    OK(cudaRuntimeGetVersion(&runtime));
    OK(cudaDriverGetVersion(&driver));
    EXPECT(runtime / 1000 == CUDART_VERSION / 1000 && driver / 1000 >= runtime / 1000);
    OK(cudaGetDriverEntryPoint("cuDriverGetVersion", &found, cudaEnableDefault, &status));
    OK(((int (*)(int *))found)(&through_pointer));
    EXPECT(status == cudaDriverEntryPointSuccess && through_pointer == driver);
    OK(cudaGetDriverEntryPointByVersion("cuMemAllocAsync", &found, 11020, 0, &status));
    EXPECT(found && status == cudaDriverEntryPointSuccess);
    OK(cudaGetDriverEntryPointByVersion("cuMemAllocAsync", &found, 10000, 0, &status));
    EXPECT(!found && status == cudaDriverEntryPointVersionNotSufficent);
    FAILS(cudaErrorInvalidValue, cudaGetDriverEntryPointByVersion("cuInit", &found, 99000, 0));
}

static void errors()
{
    RETURNS(cudaErrorInvalidDevice, cudaSetDevice(99));
    RETURNS(cudaErrorInvalidDevice, cudaPeekAtLastError());
    RETURNS(cudaErrorInvalidDevice, cudaGetLastError());
    OK(cudaPeekAtLastError());
    EXPECT(!strcmp(cudaGetErrorName(cudaErrorInvalidDevice), "cudaErrorInvalidDevice"));
    EXPECT(!strcmp(cudaGetErrorString(cudaErrorInvalidDevice), "invalid device ordinal"));
}

static void description()
{
    cudaDeviceProp properties, wanted = {};
    int multiprocessors, device = -1;
    unsigned domain, bus, slot;
    char address[16];

    OK(cudaGetDeviceProperties(&properties, 0));
    OK(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0));
    EXPECT(strstr(properties.name, "H100") && properties.major == 9 && properties.minor == 0);
    EXPECT(multiprocessors == 132 && properties.multiProcessorCount == 132);
    OK(cudaDeviceGetPCIBusId(address, sizeof address, 0));
    EXPECT(sscanf(address, "%x:%x:%x.", &domain, &bus, &slot) == 3);
    EXPECT((int)bus == properties.pciBusID && (int)slot == properties.pciDeviceID);
    wanted.major = 9;
    OK(cudaChooseDevice(&device, &wanted));
    EXPECT(device == 0);
}

static void settings_last_until_a_reset()
{
    cudaSharedMemConfig banks;
    cudaFuncCache cache;
    unsigned flags;
    size_t stack;

    OK(cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync));
    OK(cudaGetDeviceFlags(&flags));
    EXPECT(flags == (cudaDeviceScheduleBlockingSync | cudaDeviceMapHost));
    OK(cudaDeviceSetCacheConfig(cudaFuncCachePreferL1));
    OK(cudaDeviceGetCacheConfig(&cache));
    EXPECT(cache == cudaFuncCachePreferL1);
    // The banks' width is fixed.
    OK(cudaDeviceSetSharedMemConfig(cudaSharedMemBankSizeEightByte));
    OK(cudaDeviceGetSharedMemConfig(&banks));
    EXPECT(banks == cudaSharedMemBankSizeFourByte);
    OK(cudaDeviceSetLimit(cudaLimitStackSize, 2048));
    OK(cudaDeviceGetLimit(&stack, cudaLimitStackSize));
    EXPECT(stack == 2048);

    OK(cudaDeviceReset());
    OK(cudaDeviceGetLimit(&stack, cudaLimitStackSize));
    OK(cudaDeviceGetCacheConfig(&cache));
    EXPECT(stack == 1024 && cache == cudaFuncCachePreferNone);
}

static void hints_change_no_result()
{
    Number number;

    OK(cudaProfilerStart());
    append<<<1, 1>>>(number.at, 1);
    OK(cudaCtxResetPersistingL2Cache());
    OK(cudaProfilerStop());
    append<<<1, 1>>>(number.at, 2);
    OK(cudaDeviceSynchronize());
    EXPECT(number.take() == 12);
}

// This comes before any call that chooses a card.
static void the_first_valid_card_is_the_default()
{
    int count, device, order[] = {1, 0}, absent = 2;

    OK(cudaGetDeviceCount(&count));
    EXPECT(count == 2);
    FAILS(cudaErrorInvalidDevice, cudaSetValidDevices(&absent, 1));
    FAILS(cudaErrorInvalidValue, cudaSetValidDevices(nullptr, 1));
    OK(cudaSetValidDevices(order, 2));
    OK(cudaGetDevice(&device));
    EXPECT(device == 1);
    OK(cudaSetDevice(0));
}

static void a_card_starts_without_becoming_current()
{
    char address[16];
    unsigned flags;
    int device;

    OK(cudaInitDevice(1, cudaDeviceScheduleYield, cudaInitDeviceFlagsAreValid));
    OK(cudaGetDevice(&device));
    EXPECT(device == 0);
    OK(cudaSetDevice(1));
    OK(cudaGetDeviceFlags(&flags));
    EXPECT((flags & cudaDeviceScheduleMask) == cudaDeviceScheduleYield);
    OK(cudaSetDevice(0));
    OK(cudaDeviceGetPCIBusId(address, sizeof address, 1));
    OK(cudaDeviceGetByPCIBusId(&device, address));
    EXPECT(device == 1);
}

static void peer_access()
{
    int can_access, supported;

    OK(cudaDeviceCanAccessPeer(&can_access, 0, 1));
    OK(cudaDeviceGetP2PAttribute(&supported, cudaDevP2PAttrAccessSupported, 0, 1));
    EXPECT(can_access == 1 && supported == 1);
    OK(cudaSetDevice(1));
    Number remote;
    OK(cudaSetDevice(0));
    OK(cudaDeviceEnablePeerAccess(1, 0));
    FAILS(cudaErrorPeerAccessAlreadyEnabled, cudaDeviceEnablePeerAccess(1, 0));
    append<<<1, 1>>>(remote.at, 7);
    EXPECT(remote.take() == 7);
    OK(cudaDeviceDisablePeerAccess(1));
    FAILS(cudaErrorPeerAccessNotEnabled, cudaDeviceDisablePeerAccess(1));
}

static void peer_copies()
{
    char *local, *remote, text[9] = "";
    cudaMemcpy3DPeerParms box = {};

    OK(cudaSetDevice(1));
    OK(cudaMalloc(&remote, 8));
    OK(cudaSetDevice(0));
    OK(cudaMalloc(&local, 8));
    cudaStream_t stream = new_stream();
    OK(cudaMemcpy(local, "abcdefgh", 8, cudaMemcpyHostToDevice));
    OK(cudaMemcpyPeer(remote, 1, local, 0, 8));
    OK(cudaMemcpyPeerAsync(local, 0, remote + 6, 1, 2, stream));
    OK(cudaMemcpy(text, local, 8, cudaMemcpyDeviceToHost));
    EXPECT(!strcmp(text, "ghcdefgh"));

    // The left column of a 2 x 2 x 2 cube goes over the right one, then the right over the left.
    box.srcPtr = make_cudaPitchedPtr(remote, 2, 2, 2);
    box.srcDevice = 1;
    box.dstPtr = make_cudaPitchedPtr(local, 2, 2, 2);
    box.dstPos.x = 1;
    box.extent = {1, 2, 2};
    OK(cudaMemcpy3DPeer(&box));
    OK(cudaMemcpy(text, local, 8, cudaMemcpyDeviceToHost));
    EXPECT(!strcmp(text, "gacceegg"));
    box.srcPos.x = 1;
    box.dstPos.x = 0;
    OK(cudaMemcpy3DPeerAsync(&box, stream));
    OK(cudaMemcpy(text, local, 8, cudaMemcpyDeviceToHost));
    EXPECT(!strcmp(text, "badcfehg"));
    OK(cudaStreamDestroy(stream));
    OK(cudaFree(local));
    OK(cudaFree(remote));
}

int main()
{
    the_first_valid_card_is_the_default();
    versions_and_entry_points();
    errors();
    description();
    settings_last_until_a_reset();
    hints_change_no_result();
    a_card_starts_without_becoming_current();
    peer_access();
    peer_copies();
}
