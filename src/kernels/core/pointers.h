/* Checking the caller's pointers. With no bytes, anything passes. Messages use `name`. */
#pragma once

#include "kernels/core/driver.h"

/* `count * size`, refused if no array could be that large. */
HeddleStatus array_bytes(const char *name, size_t count, size_t size, size_t *bytes);

/* Refuses a pointer that is null or misaligned, that the stream's kernels cannot read, or whose
 * allocation ends within `bytes`. The stream's context must be current. */
HeddleStatus require_input(const char *name, const void *pointer, size_t bytes, size_t alignment,
                           CUstream stream);
/* The same, and kernels must be able to write it. */
HeddleStatus require_output(const char *name, const void *pointer, size_t bytes, size_t alignment,
                            CUstream stream);
/* Refuses a pointer that CUDA does not know. It may be any card's. */
HeddleStatus require_allocated(const char *name, const void *pointer);
/* Refuses a pointer that is null, or that the host cannot reach. */
HeddleStatus require_host(const char *name, const void *pointer, size_t bytes);
/* False for pinned and managed memory too. */
bool is_device_only(const void *pointer);
/* True for ordinary host memory, which CUDA knows nothing of. */
bool is_pageable(const void *pointer);
