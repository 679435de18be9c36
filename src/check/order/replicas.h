/* Triton gives a small tensor to more warps than it needs. They all load it, and only the first
 * store what comes of it, so the others' loads can race with nothing that matters. */
#pragma once

#include "ptx/ir.h"

/* For each register of a kernel with a fixed block: a bit for each warp in which its value may have
 * an effect. For free(). Null if memory runs out. */
uint32_t *find_live_warps(const PtxFunction *kernel);
