/* Which engine runs a block, and when a kernel is worth compiling. */
#pragma once

#include "vm/warp.h"

/* A kernel with one size of block. */
typedef struct Variant Variant;

/* Null if the launch can only be interpreted. */
Variant *tier_variant(const Launch *launch);
/* Whether it is interpreted, or has only quick code, and nothing is being done about that. */
bool tier_can_improve(const Variant *variant);
/* Whether its code is so near, or so sure to pay, that a worker should make way for the compiler.
 */
bool tier_needs_a_core(const Variant *variant);
/* Says how long its blocks have run since the last call, and how much is likely to follow in the
 * same launch. */
void tier_account(Variant *variant, uint64_t spent_ns, uint64_t expected_ns);
/* Returns true if compiled code has run the whole block. If not, the block has been started. */
bool tier_start_block(Variant *variant, Block *block, uint64_t index);
