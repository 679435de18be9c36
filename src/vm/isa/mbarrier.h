/* What asynchronous copies need of mbarriers. */
#pragma once

#include "vm/warp.h"

/* One lane's copies so far have landed; they take `bytes` off what the mbarrier waits for. */
void mbarrier_complete_bytes(Warp *w, const Insn *in, unsigned lane, uint64_t address,
                             uint32_t bytes);
