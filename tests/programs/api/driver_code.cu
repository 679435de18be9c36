// The driver's calls on modules, libraries, the linker, kernels, launches and occupancy.
// RUN: check -lcuda
#include "../expect.cuh"

#include <cstring>
#include <cuda.h>

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

#define HEAD ".version 7.0\n.target sm_75\n.address_size 64\n"

// count() adds `each` times `scale` for every thread of the grid.
static const char PTX[] = HEAD R"(
.visible .global .u32 scale = 1;
.visible .global .attribute(.managed) .u32 shared_with_host = 100;
.visible .entry count(.param .u64 sum, .param .u32 each) .maxntid 256 {
    .reg .u64 a; .reg .u32 e, s;
    ld.param.u64 a, [sum]; ld.param.u32 e, [each]; ld.global.u32 s, [scale];
    mul.lo.u32 e, e, s; red.add.u32 [a], e; ret;
}
.visible .entry idle() { ret; })";
static const char USES_SCALE[] = HEAD R"(
.extern .global .u32 scale;
.visible .entry rescale() { st.global.u32 [scale], 10; ret; })";

// nvcc embeds this file's kernels under this name.
extern "C" const unsigned long long fatbinData[];

extern "C" __global__ void negate(int *sum, int each)
{
    *sum = -each;
}

static char path_of_ptx[32];
static CUdeviceptr sum;
static int each = 3;
static void *arguments[] = {&sum, &each};

// Waits for the sum, and leaves zero behind.
static int take_sum()
{
    int value;

    OK(cuMemcpyDtoH(&value, sum, sizeof value));
    OK(cuMemsetD32(sum, 0, 1));
    return value;
}

static int result_of(CUfunction function, unsigned shared_bytes = 0)
{
    OK(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, shared_bytes, nullptr, arguments, nullptr));
    return take_sum();
}

static CUfunction function_in(CUmodule module, const char *name)
{
    CUfunction function;
    OK(cuModuleGetFunction(&function, module, name));
    return function;
}

static int attribute_of(CUfunction function, CUfunction_attribute attribute)
{
    int value;
    OK(cuFuncGetAttribute(&value, attribute, function));
    return value;
}

static void contents(CUmodule module)
{
    CUfunction count = function_in(module, "count"), idle = function_in(module, "idle"), listed[2];
    CUdeviceptr scale;
    unsigned functions;
    size_t size;

    OK(cuModuleGetFunctionCount(&functions, module));
    OK(cuModuleEnumerateFunctions(listed, 2, module));
    EXPECT(functions == 2 && listed[listed[0] == idle] == count &&
           listed[listed[0] == count] == idle);
    OK(cuModuleGetGlobal(&scale, &size, module, "scale"));
    OK(cuMemsetD32(scale, 2, 1));
    EXPECT(size == 4 && result_of(count) == 2 * each);
    OK(cuMemsetD32(scale, 1, 1));
}

static void description(CUmodule module)
{
    CUfunction count = function_in(module, "count");
    CUmoduleLoadingMode mode = {};
    CUfunctionLoadingState state;
    size_t offset, size;
    const char *name;
    CUmodule owner;

    OK(cuModuleGetLoadingMode(&mode));
    EXPECT(mode == CU_MODULE_LAZY_LOADING);
    OK(cuFuncLoad(count));
    OK(cuFuncIsLoaded(&state, count));
    OK(cuFuncGetModule(&owner, count));
    OK(cuFuncGetName(&name, count));
    EXPECT(state == CU_FUNCTION_LOADING_STATE_LOADED && owner == module && !strcmp(name, "count"));
    OK(cuFuncGetParamInfo(count, 1, &offset, &size));
    EXPECT(offset == 8 && size == 4);
    EXPECT(attribute_of(count, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK) == 256);
}

static size_t shared_bytes_for(int threads)
{
    return threads > 64 ? 1 << 20 : 0;
}

static void occupancy(CUfunction count)
{
    int blocks, threads;
    size_t room;

    OK(cuOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, count, 128, 0));
    EXPECT(blocks == 2048 / 128);
    OK(cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(&blocks, count, 128, 40000,
                                                            CU_OCCUPANCY_DISABLE_CACHING_OVERRIDE));
    EXPECT(blocks == 233472 / (40000 + 1024));
    OK(cuOccupancyAvailableDynamicSMemPerBlock(&room, count, 8, 128));
    EXPECT(room == 29184);
    OK(cuOccupancyMaxPotentialBlockSize(&blocks, &threads, count, nullptr, 0, 0));
    EXPECT(threads == 256 && blocks == 132 * 2048 / 256);
    OK(cuOccupancyMaxPotentialBlockSizeWithFlags(&blocks, &threads, count, shared_bytes_for, 0, 0,
                                                 CU_OCCUPANCY_DEFAULT));
    EXPECT(threads == 64 && blocks == 132 * 2048 / 64);
}

static void launches(CUfunction count)
{
    CUlaunchConfig config = {2, 2, 1, 8, 1, 1};

    // None of these changes a result: each launch brings its own shape.
    OK(cuFuncSetCacheConfig(count, CU_FUNC_CACHE_PREFER_SHARED));
    OK(cuFuncSetSharedMemConfig(count, CU_SHARED_MEM_CONFIG_EIGHT_BYTE_BANK_SIZE));
    OK(cuFuncSetBlockShape(count, 4, 4, 4));
    RETURNS(CUDA_ERROR_INVALID_VALUE, cuFuncSetBlockShape(count, 0, 1, 1));
    OK(cuLaunchKernel(count, 2, 1, 1, 5, 1, 1, 0, nullptr, arguments, nullptr));
    EXPECT(take_sum() == 2 * 5 * each);
    OK(cuLaunchCooperativeKernel(count, 3, 1, 1, 7, 1, 1, 0, nullptr, arguments));
    EXPECT(take_sum() == 3 * 7 * each);
    OK(cuLaunchKernelEx(&config, count, arguments, nullptr));
    EXPECT(take_sum() == 4 * 8 * each);

    OK(cuFuncSetAttribute(count, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 100000));
    EXPECT(attribute_of(count, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES) == 100000);
    EXPECT(result_of(count, 100000) == each);
}

static void modules()
{
    char log[16] = "stale";
    CUjit_option names[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    void *values[] = {log, (void *)sizeof log};
    CUmodule module;

    OK(cuModuleLoad(&module, path_of_ptx));
    contents(module);
    description(module);
    occupancy(function_in(module, "count"));
    launches(function_in(module, "count"));
    OK(cuModuleUnload(module));
    OK(cuModuleLoadDataEx(&module, PTX, 2, names, values));
    EXPECT(!values[1] && result_of(function_in(module, "count")) == each);
    OK(cuModuleUnload(module));
    OK(cuModuleLoadFatBinary(&module, fatbinData));
    EXPECT(result_of(function_in(module, "negate")) == -each);
    OK(cuModuleUnload(module));
}

static void linking()
{
    CUlinkState link;
    CUmodule module;
    size_t size;
    void *image;

    OK(cuLinkCreate(0, nullptr, nullptr, &link));
    OK(cuLinkAddFile(link, CU_JIT_INPUT_PTX, path_of_ptx, 0, nullptr, nullptr));
    OK(cuLinkAddData(link, CU_JIT_INPUT_PTX, (void *)USES_SCALE, sizeof USES_SCALE, "uses_scale", 0,
                     nullptr, nullptr));
    OK(cuLinkComplete(link, &image, &size));
    OK(cuModuleLoadData(&module, image));
    OK(cuLinkDestroy(link));
    OK(cuLaunchKernel(function_in(module, "rescale"), 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr,
                      nullptr));
    EXPECT(size > 0 && result_of(function_in(module, "count")) == 10 * each);
    OK(cuModuleUnload(module));
}

static void kernels(CUlibrary library)
{
    constexpr auto MOST_SHARED = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
    CUkernel count, listed[2];
    size_t offset, size;
    CUfunction function;
    const char *name;
    CUlibrary owner;
    CUmodule module;
    unsigned number;
    int most_shared;

    OK(cuLibraryGetKernelCount(&number, library));
    OK(cuLibraryEnumerateKernels(listed, 2, library));
    OK(cuLibraryGetKernel(&count, library, "count"));
    OK(cuKernelGetName(&name, listed[listed[0] == count]));
    EXPECT(number == 2 && (listed[0] == count || listed[1] == count) && !strcmp(name, "idle"));
    OK(cuKernelGetLibrary(&owner, count));
    OK(cuKernelGetParamInfo(count, 1, &offset, &size));
    EXPECT(owner == library && offset == 8 && size == 4);
    RETURNS(CUDA_ERROR_INVALID_VALUE, cuKernelGetParamInfo(count, 2, &offset, &size));

    OK(cuKernelSetCacheConfig(count, CU_FUNC_CACHE_PREFER_SHARED, 0));
    OK(cuKernelSetAttribute(MOST_SHARED, 70000, count, 0));
    RETURNS(CUDA_ERROR_INVALID_VALUE,
            cuKernelSetAttribute(CU_FUNC_ATTRIBUTE_NUM_REGS, 8, count, 0));
    OK(cuKernelGetFunction(&function, count));
    OK(cuLibraryGetModule(&module, library));
    EXPECT(function == function_in(module, "count") && result_of(function, 70000) == each);

    OK(cuKernelSetAttribute(MOST_SHARED, 80000, count, 0));
    OK(cuKernelGetAttribute(&most_shared, MOST_SHARED, count, 0));
    EXPECT(most_shared == 80000);
}

static void variables(CUlibrary library)
{
    CUdeviceptr scale, managed;
    size_t scale_size, managed_size;
    CUkernel count;

    OK(cuLibraryGetKernel(&count, library, "count"));
    OK(cuLibraryGetGlobal(&scale, &scale_size, library, "scale"));
    OK(cuLibraryGetManaged(&managed, &managed_size, library, "shared_with_host"));
    EXPECT(scale_size == 4 && managed_size == 4 && *(int *)managed == 100);
    OK(cuMemcpy(scale, managed, 4));
    EXPECT(result_of((CUfunction)count) == 100 * each);
}

static void libraries()
{
    CUlibrary library;

    OK(cuLibraryLoadData(&library, PTX, nullptr, nullptr, 0, nullptr, nullptr, 0));
    kernels(library);
    OK(cuLibraryUnload(library));
    OK(cuLibraryLoadFromFile(&library, path_of_ptx, nullptr, nullptr, 0, nullptr, nullptr, 0));
    variables(library);
    OK(cuLibraryUnload(library));
}

int main()
{
    FILE *file = tmpfile();
    CUcontext context;

    EXPECT(file && fputs(PTX, file) >= 0 && fflush(file) == 0);
    snprintf(path_of_ptx, sizeof path_of_ptx, "/proc/self/fd/%d", fileno(file));
    OK(cuInit(0));
    OK(cuCtxCreate(&context, nullptr, 0, 0));
    OK(cuMemAlloc(&sum, sizeof(int)));
    OK(cuMemsetD32(sum, 0, 1));
    modules();
    linking();
    libraries();
    OK(cuMemFree(sum));
    OK(cuCtxDestroy(context));
    fclose(file);
}
