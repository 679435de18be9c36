// The runtime's calls on kernels, launches, occupancy and libraries.
#include "../streams/common.cuh"

#include <cstring>

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

static const char PTX[] = R"(
.version 7.0
.target sm_75
.address_size 64
.visible .global .u32 step = 5;
.visible .global .attribute(.managed) .u32 total = 100;
.visible .entry advance() {
    .reg .u32 s, t;
    ld.global.u32 s, [step]; ld.global.u32 t, [total]; add.u32 t, t, s;
    st.global.u32 [total], t; ret;
}
.visible .entry idle() { ret; })";

// Adds `each` for every thread of the grid.
extern "C" __global__ void __launch_bounds__(256) count(int *sum, int each)
{
    atomicAdd(sum, each);
}

static const void *const COUNT = (const void *)count;

static cudaFuncAttributes attributes_of(const void *kernel)
{
    cudaFuncAttributes attributes;
    OK(cudaFuncGetAttributes(&attributes, kernel));
    return attributes;
}

static bool is_named(const void *kernel, const char *wanted)
{
    const char *name;
    OK(cudaFuncGetName(&name, kernel));
    return !strcmp(name, wanted);
}

static void description()
{
    cudaFunction_t function, again, other;
    size_t offset, size;

    EXPECT(is_named(COUNT, "count") && attributes_of(COUNT).maxThreadsPerBlock == 256);
    OK(cudaFuncGetParamInfo(COUNT, 1, &offset, &size));
    EXPECT(offset == sizeof(int *) && size == sizeof(int));
    FAILS(cudaErrorInvalidValue, cudaFuncGetParamInfo(COUNT, 2, &offset, &size));
    OK(cudaGetFuncBySymbol(&function, COUNT));
    OK(cudaGetFuncBySymbol(&again, COUNT));
    OK(cudaGetFuncBySymbol(&other, (const void *)append));
    EXPECT(function && again == function && other != function);
}

static void occupancy()
{
    size_t room;
    int blocks;

    OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, COUNT, 128, 0));
    EXPECT(blocks == 2048 / 128);
    OK(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(&blocks, COUNT, 128, 40000,
                                                              cudaOccupancyDisableCachingOverride));
    EXPECT(blocks == 233472 / (40000 + 1024));
    OK(cudaOccupancyAvailableDynamicSMemPerBlock(&room, COUNT, 8, 128));
    EXPECT(room == 29184);
}

static void launches()
{
    Number sum;
    int each = 3;
    void *arguments[] = {&sum.at, &each};
    cudaLaunchConfig_t config = {{2, 2}, 8};
    cudaKernel_t kernel;

    // Neither preference changes a result.
    OK(cudaFuncSetCacheConfig(COUNT, cudaFuncCachePreferShared));
    OK(cudaFuncSetSharedMemConfig(COUNT, cudaSharedMemBankSizeEightByte));
    FAILS(cudaErrorInvalidValue, cudaFuncSetCacheConfig(COUNT, (cudaFuncCache)9));
    OK(cudaLaunchKernel(COUNT, 2, 5, arguments, 0, nullptr));
    EXPECT(sum.take() == 2 * 5 * each);
    OK(cudaLaunchCooperativeKernel(COUNT, 3, 7, arguments, 0, nullptr));
    EXPECT(sum.take() == 3 * 7 * each);
    OK(cudaLaunchKernelExC(&config, COUNT, arguments));
    EXPECT(sum.take() == 4 * 8 * each);

    OK(cudaFuncSetAttribute(COUNT, cudaFuncAttributeMaxDynamicSharedMemorySize, 100000));
    EXPECT(attributes_of(COUNT).maxDynamicSharedSizeBytes == 100000);
    OK(cudaGetKernel(&kernel, COUNT));
    OK(cudaLaunchKernel((const void *)kernel, 1, 1, arguments, 100000, nullptr));
    EXPECT(sum.take() == each);
}

static void use_and_unload(cudaLibrary_t library)
{
    cudaKernel_t advance, listed[2];
    int *step, *total, seven = 7;
    size_t step_size, total_size;
    unsigned kernels;

    OK(cudaLibraryGetKernelCount(&kernels, library));
    OK(cudaLibraryEnumerateKernels(listed, 2, library));
    OK(cudaLibraryGetKernel(&advance, library, "advance"));
    EXPECT(kernels == 2 && (listed[0] == advance || listed[1] == advance));
    EXPECT(is_named(listed[listed[0] == advance], "idle"));
    FAILS(cudaErrorSymbolNotFound, cudaLibraryGetKernel(&listed[0], library, "absent"));

    OK(cudaLibraryGetGlobal((void **)&step, &step_size, library, "step"));
    OK(cudaLibraryGetManaged((void **)&total, &total_size, library, "total"));
    EXPECT(step_size == 4 && total_size == 4 && *total == 100);
    FAILS(cudaErrorSymbolNotFound, cudaLibraryGetManaged(nullptr, &step_size, library, "step"));
    OK(cudaMemcpy(step, &seven, sizeof seven, cudaMemcpyHostToDevice));

    OK(cudaKernelSetAttributeForDevice(advance, cudaFuncAttributeMaxDynamicSharedMemorySize, 70000,
                                       0));
    EXPECT(attributes_of(advance).maxDynamicSharedSizeBytes == 70000);
    OK(cudaLaunchKernel((const void *)advance, 1, 1, nullptr, 70000, nullptr));
    OK(cudaDeviceSynchronize());
    EXPECT(*total == 107);

    cudaPointerAttributes gone;
    OK(cudaLibraryUnload(library));
    OK(cudaPointerGetAttributes(&gone, total));
    EXPECT(gone.type == cudaMemoryTypeUnregistered);
}

static void libraries()
{
    FILE *file = tmpfile();
    cudaLibrary_t library;
    char path[32];

    OK(cudaLibraryLoadData(&library, PTX, nullptr, nullptr, 0, nullptr, nullptr, 0));
    use_and_unload(library);
    EXPECT(file && fputs(PTX, file) >= 0 && fflush(file) == 0);
    snprintf(path, sizeof path, "/proc/self/fd/%d", fileno(file));
    OK(cudaLibraryLoadFromFile(&library, path, nullptr, nullptr, 0, nullptr, nullptr, 0));
    use_and_unload(library);
    fclose(file);
}

int main()
{
    description();
    occupancy();
    launches();
    libraries();
}
