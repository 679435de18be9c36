/* A compiled kernel, as the plug-in holds it. */
#pragma once

#include "jit/emit.h"

#include <llvm-c/LLJIT.h>

typedef struct {
    Native native;
    Arena arena;
    Plan plan;
    SavedLayout layout;
    __typeof__(((Native *)0)->run) complete;
    LLVMOrcLLJITRef jit;
} Compiled;

void hand_over(const Native *native, NativeFrame *frame, uint32_t warp);
void hand_over_warp(const Native *native, NativeFrame *frame, Warp *w, bool is_suspended);
bool take_over(const Native *native, NativeFrame *frame, Warp *w);
uint64_t fingerprint(const Native *native, NativeFrame *frame, uint32_t warp);
