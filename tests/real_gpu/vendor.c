/* Stands for NVIDIA's driver and CUPTI, and for a program that misuses them, in test_real_gpu.py.
 * The calls come in the order in which an H100's CUPTI told of them. */
#include <cupti.h>
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

static CUpti_CallbackFunc listener;
static CUpti_BuffersCallbackRequestFunc ask_for_buffer;
static CUpti_BuffersCallbackCompleteFunc hand_over;

/* The driver has a thread, which would swallow any signal that it does not block. */
static void *watch_card(void *unused)
{
    sigset_t blocked;

    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    if (!sigismember(&blocked, SIGCHLD) && strcmp(program_invocation_short_name, "heddle") == 0)
        abort();
    return NULL;
}

CUresult cuInit(unsigned flags)
{
    const char *problem = getenv("MOCK_PROBLEM");
    pthread_t thread;

    if (pthread_create(&thread, NULL, watch_card, NULL) == 0)
        pthread_join(thread, NULL);
    return problem ? (CUresult)strtol(problem, NULL, 10) : CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int *version)
{
    *version = 12040;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int *count)
{
    *count = 1;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *name, int length, CUdevice device)
{
    snprintf(name, length, "Mock 8.6");
    return CUDA_SUCCESS;
}

CUresult cuDeviceTotalMem(size_t *bytes, CUdevice device)
{
    *bytes = 1 << 30;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device)
{
    *value = attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR   ? 8
             : attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR ? 6
                                                                         : 0;
    return *value ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuFuncGetAttribute(int *value, CUfunction_attribute attribute, CUfunction function)
{
    *value = attribute == CU_FUNC_ATTRIBUTE_NUM_REGS                ? 128
             : attribute == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK ? 512
                                                                    : 0;
    return CUDA_SUCCESS;
}

// clang-format off
CUresult cuGetErrorName(CUresult error, const char **name) { return CUDA_ERROR_INVALID_VALUE; }
CUresult cuCtxGetDevice(CUdevice *device) { return CUDA_SUCCESS; }
CUresult cuKernelGetFunction(CUfunction *function, CUkernel kernel) { return CUDA_SUCCESS; }
CUresult cuMemGetAddressRange(CUdeviceptr *start, size_t *size, CUdeviceptr at) { return CUDA_ERROR_NOT_FOUND; }
CUptiResult cuptiEnableDomain(uint32_t on, CUpti_SubscriberHandle who, CUpti_CallbackDomain domain) { return CUPTI_SUCCESS; }
CUptiResult cuptiGetResultString(CUptiResult result, const char **text) { return CUPTI_SUCCESS; }
CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) { return CUPTI_SUCCESS; }
CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext context, uint32_t stream, size_t *count) { return CUPTI_SUCCESS; }
// clang-format on

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *who, CUpti_CallbackFunc callback, void *data)
{
    listener = callback;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc request,
                                           CUpti_BuffersCallbackCompleteFunc complete)
{
    ask_for_buffer = request;
    hand_over = complete;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t *buffer, size_t size, CUpti_Activity **record)
{
    static CUpti_ActivityKernel10 kernel = {.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                                            .registersPerThread = 128,
                                            .start = 1000,
                                            .end = 6000,
                                            .gridX = 9,
                                            .gridY = 1,
                                            .gridZ = 1,
                                            .blockX = 256,
                                            .blockY = 1,
                                            .blockZ = 1,
                                            .name = "_Z4workv"};
    static CUpti_ActivityMemcpy6 copy = {.kind = CUPTI_ACTIVITY_KIND_MEMCPY,
                                         .copyKind = CUPTI_ACTIVITY_MEMCPY_KIND_HTOD,
                                         .bytes = 400,
                                         .start = 1000,
                                         .end = 3000};

    *record = !*record ? (void *)&kernel : *record == (void *)&kernel ? (void *)&copy : NULL;
    return *record ? CUPTI_SUCCESS : CUPTI_ERROR_MAX_LIMIT_REACHED;
}

CUptiResult cuptiActivityFlushAll(uint32_t flags)
{
    size_t size, records;
    uint8_t *buffer;

    ask_for_buffer(&buffer, &size, &records);
    hand_over(NULL, 0, buffer, size, size);
    return CUPTI_SUCCESS;
}

static void tell(CUpti_ApiCallbackSite site, const char *name, const void *parameters, int result)
{
    CUpti_CallbackData data = {site, name, parameters, &result, "_Z4workv", (CUcontext)&listener};

    listener(NULL, name[2] == 'd' ? CUPTI_CB_DOMAIN_RUNTIME_API : CUPTI_CB_DOMAIN_DRIVER_API,
             UINT32_MAX, &data);
}

static void call(const char *name, const void *parameters, int result)
{
    tell(CUPTI_API_ENTER, name, parameters, 0);
    tell(CUPTI_API_EXIT, name, parameters, result);
}

static void launch_too_many_threads(void)
{
    call("cuKernelGetName", NULL, 0);
    tell(CUPTI_API_ENTER, "cudaLaunchKernel", NULL, 0);
    call("cuLaunchKernel", &(cuLaunchKernel_params){NULL, 1, 1, 1, 1024, 1, 1},
         CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES);
    tell(CUPTI_API_EXIT, "cudaLaunchKernel", NULL, cudaErrorLaunchOutOfResources);
}

int main(int count, char **arguments)
{
    int (*inject)(void) =
        dlsym(dlopen(getenv("CUDA_INJECTION64_PATH"), RTLD_NOW), "InitializeInjection");
    void *device = (void *)0x10000;
    char host[800];

    inject();
    call("cudaMalloc", &(cudaMalloc_v3020_params){&device, 400}, 0);
    call("cudaMemcpy", &(cudaMemcpy_v3020_params){device, host, 800, cudaMemcpyHostToDevice}, 1);
    call("cudaMemcpy", &(cudaMemcpy_v3020_params){host, device, 400, cudaMemcpyHostToDevice}, 1);
    launch_too_many_threads();
    if (count > 1)
        call("cudaGetLastError", NULL, cudaErrorLaunchOutOfResources);
    call("cudaFree", &(cudaFree_v3020_params){device}, 0);
    call("cudaFree", &(cudaFree_v3020_params){device}, 1);
    return 0;
}
