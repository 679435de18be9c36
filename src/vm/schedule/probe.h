/* Proves that a block is going round in circles, and will until something else changes memory.
 *
 * A probe only watches. It finds the registers that can affect what the block does, and takes a
 * signature of each turn from them. The block repeats itself once a run of turns has come twice
 * with no memory changed, whatever its counters and back-off times hold. */
#pragma once

#include "vm/warp.h"

typedef enum { PROBE_PROGRESSES, PROBE_UNDECIDED, PROBE_REPEATS } ProbeVerdict;

enum { PROBE_LONGEST_PERIOD = 32 }; /* turns */

/* False if memory runs out. */
bool probe_attach(Block *block);
/* The block need not have one. */
void probe_detach(Block *block);
ProbeVerdict probe_end_turn(Block *block);

/* These are for a block that repeats. */
unsigned probe_period(const Block *block);
bool probe_reads_global_memory(const Block *block);
/* Gives each of its spinning warps a fault that says what it waits for. */
void probe_blame(Block *block);

/* What the warps of a probed block tell it. */
void probe_step(Warp *w, const Insn *in, Mask active);
void probe_access(Warp *w, const Insn *in, const Access *access);
