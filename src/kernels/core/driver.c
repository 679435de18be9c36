#include "kernels/core/driver.h"

#include "base/file.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>

/* Expands first, since cuda.h renames many functions to their current version. */
#define SYMBOL_OF(name) #name

Driver driver;
static Error load_error;

static bool open_driver(const char *path)
{
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    int count = 0;

    if (!library)
        return fail(&load_error, "%s", dlerror());
#define CALL(name) driver.name = dlsym(library, SYMBOL_OF(name));
#include "kernels/core/driver_calls.def"
#undef CALL
    driver.is_virtual = dlsym(library, "heddle_call_begin") != NULL;
    driver.take_estimate = (double (*)(void))dlsym(library, "heddle_take_estimate");
    if (CU(cuInit, 0) != HEDDLE_OK || CU(cuDeviceGetCount, &count) != HEDDLE_OK || count == 0)
        return fail(&load_error, "%s has no device (%s)", path, heddle_last_error());
    load_error.message[0] = '\0';
    return true;
}

static void choose_driver(void)
{
    if (open_driver("libcuda.so.1"))
        return;
    Path folder = path_parent(path_of_image(&driver).text);
    if (open_driver(path_format("%s/../lib/heddle/libcuda.so.1", folder.text).text))
        fputs("heddle: no GPU was found, so the virtual GPU is in use\n", stderr);
}

HeddleStatus driver_load(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, choose_driver);
    if (load_error.message[0])
        return REFUSE(HEDDLE_ERROR_NO_DEVICE, "there is no GPU, and no virtual one: %s",
                      load_error.message);
    return HEDDLE_OK;
}

void driver_explain(const char *call, CUresult result)
{
    const char *name = NULL;

    if (result == CUDA_ERROR_OUT_OF_MEMORY)
        explain_failure("the GPU is out of memory (in %s)", call);
    else if (driver.cuGetErrorName && driver.cuGetErrorName(result, &name) == CUDA_SUCCESS)
        explain_failure("%s failed with %s", call, name);
    else
        explain_failure("%s failed with error %d", call, result);
}

/* It leaves the thread's message alone, which may be that of a failure in between. */
static CUstreamCaptureMode exchange_capture_mode(CUstreamCaptureMode mode)
{
    if (driver.cuThreadExchangeStreamCaptureMode)
        driver.cuThreadExchangeStreamCaptureMode(&mode);
    return mode;
}

CUstreamCaptureMode capture_rules_relax(void)
{
    return exchange_capture_mode(CU_STREAM_CAPTURE_MODE_RELAXED);
}

void capture_rules_restore(CUstreamCaptureMode mode)
{
    exchange_capture_mode(mode);
}
