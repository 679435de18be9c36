/* NVIDIA's own library. Its generators for the host need no card, and give the card's sequences. */
#pragma once

#include "standins/common/library.h"

#include <curand.h>

/* Null, after failing the run, if the library is not installed. */
void *vendor_function(const char *name);

#define VENDOR(name, ...)                                                                          \
    ({                                                                                             \
        __typeof__(&(name)) function_ = vendor_function(#name);                                    \
        function_ ? function_(__VA_ARGS__) : CURAND_STATUS_INITIALIZATION_FAILED;                  \
    })
