/* A wrapper takes the name of one of NVIDIA's compiler libraries, to keep what its cubins are made
 * from. It defines a few functions, and needs the library that the program would have loaded, where
 * the dynamic linker then finds the rest. Handles and statuses are plain pointers and ints here, so
 * that any release fits. */
#pragma once

#include "base/macros.h"

/* NVIDIA's function of this name. Null if it has none. */
void *wrapped_function(const char *name);
#define WRAPPED(name) ((__typeof__(&(name)))wrapped_function(#name))

/* Fetches bytes by the library's functions NAMESize and NAME. The caller frees them. May be null.
 */
char *wrapped_text(const char *name, void *handle);
