/* The functions that a driver provides to kernels. */
#pragma once

#include "vm/program.h"

Handler service_printf, service_assert; /* printf.c */
Handler service_malloc, service_free;   /* heap.c */
Handler service_runtime;                /* device_runtime.c */
Handler service_widen_local;            /* short_locals.c */
Handler service_alloca;                 /* alloca.c */

/* Zero if the heap has no room. */
uint64_t heap_allocate(Gpu *gpu, const Insn *in, uint64_t size);
/* False, after a fault, unless it is null or a block of the heap. */
bool heap_free(Warp *w, const Insn *in, unsigned lane, uint64_t address);
