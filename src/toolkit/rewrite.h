/* Changes a build tool's arguments so that what it makes runs on the virtual GPU and has source
 * lines. Rewriting a command a second time leaves it as it is. Commands have no null at the end. */
#pragma once

#include "base/arena.h"

/* The oldest that today's compiler knows, and the default card's. */
enum { OLDEST_ARCH = 75, DEFAULT_ARCH = 90 };

/* Heddle's libraries need its own driver, but beside a card the linker may find NVIDIA's first. */
#define TRUST_LIBRARIES "--allow-shlib-undefined"

/* Asks for the shared runtime, lines, and PTX for the named architecture that the card would take,
 * or else for the card's own. A `card_arch` of 0 is not known: that gives the newest one named up
 * to the default card's and each later one; or if none is named, the compiler's own default. */
Strings rewrite_nvcc(Arena *arena, const Strings *command, int card_arch);
/* Adds line tables to a C, C++ or Fortran compiler's output, and PTX to clang's. */
Strings rewrite_host_compiler(Arena *arena, const Strings *command);
/* GCC's assembler for PTX has it checked by any ptxas on the PATH, for a card that may be too old
 * for that one. This turns the check off. */
Strings rewrite_offload_assembler(Arena *arena, const Strings *command);
/* Swaps NVIDIA's static libraries for shared ones, with those in `fallback` as a last resort. */
Strings rewrite_linker(Arena *arena, const Strings *command, const char *fallback);
