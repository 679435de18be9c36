/* For tests that call the CUDA driver beside libheddle. */
#pragma once

#include "support.h"

#include <cuda.h>
#include <dlfcn.h>

/* Expands first, since cuda.h renames many functions to their current version. */
#define SYMBOL_OF(name) #name
#define CU(name, ...)                                                                              \
    assert_int_equal(((__typeof__(name) *)driver_function(SYMBOL_OF(name)))(__VA_ARGS__),          \
                     CUDA_SUCCESS)

/* Of the driver that libheddle has chosen. */
static inline void *driver_function(const char *name)
{
    void *driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);

    assert_non_null(driver);
    return dlsym(driver, name);
}
