/* What asynchronous copies need of mbarriers. */
#pragma once

#include "vm/warp.h"

/* A lane's operation has ended, and takes `bytes` off what the mbarrier waits for. */
void mbarrier_complete_bytes(Warp *w, const Insn *in, unsigned lane, uint64_t address,
                             uint32_t bytes);
