/* How taint passes through an instruction that works on each lane alone. */
#pragma once

#include "check/common/registers.h"
#include "check/values/taint.h"

/* `tainted` are the active lanes that have a tainted source. */
void propagate_lanewise(Taints *taints, const Trace *trace, Mask tainted);

/* For `and`, `or` and the like. The table has a bit for each row of a, b and c, as in `lop3`. */
enum { TABLE_AND = 0xf0 & 0xcc, TABLE_OR = 0xf0 | 0xcc, TABLE_XOR = 0xf0 ^ 0xcc };
Taint logic_taint(unsigned table, const Taint taints[3], const uint64_t values[3]);

/* Repeats the type's top bit above it, if the type is signed. */
uint64_t extended_bits(uint64_t bits, PtxType type);
