/* The CUDA driver, loaded on first use: NVIDIA's if it has a card, otherwise the virtual GPU. */
#pragma once

#include "kernels/core/status.h"

#include <cuda.h>

typedef struct {
    bool is_virtual;
    double (*take_estimate)(void);         /* only the virtual GPU has it */
#define CALL(name) __typeof__(name) *name; /* NOLINT(bugprone-macro-parentheses) */
#include "kernels/core/driver_calls.def"
#undef CALL
} Driver;

extern Driver driver;

HeddleStatus driver_load(void);
void driver_explain(const char *call, CUresult result);

static inline HeddleStatus driver_status(const char *call, CUresult result)
{
    if (result == CUDA_SUCCESS)
        return HEDDLE_OK;
    driver_explain(call, result);
    return result == CUDA_ERROR_OUT_OF_MEMORY ? HEDDLE_ERROR_MEMORY : HEDDLE_ERROR_DRIVER;
}

/* `TRY(CU(cuStreamSynchronize, stream))`. An older driver may lack a function. */
#define CU(name, ...)                                                                              \
    driver_status(#name, driver.name ? driver.name(__VA_ARGS__) : CUDA_ERROR_NOT_FOUND)

static inline CUdeviceptr device_address(const void *pointer)
{
    return (CUdeviceptr)pointer;
}

static inline void *device_pointer(CUdeviceptr address)
{
    return (void *)address; /* NOLINT(performance-no-int-to-ptr) */
}

/* Between these, this thread may allocate and load code although a stream is being captured. */
CUstreamCaptureMode capture_rules_relax(void);
void capture_rules_restore(CUstreamCaptureMode mode);
