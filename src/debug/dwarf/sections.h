/* PTX holds its DWARF as text. This assembles it into an ELF file in memory, for libdw. */
#pragma once

#include "debug/common/info.h"

/* A code label's address is its line. A variable's is this, plus its number above the shift. */
#define SYMBOL_ADDRESSES (UINT64_C(1) << 60)
enum { SYMBOL_SHIFT = 32 };

typedef struct {
    char *elf; /* null if the unit has no `.debug_info` */
    size_t elf_size;
    Strings symbols;
} Assembled;

/* It also fills the info's `line_count` and `inlined_names`. */
Assembled assemble_sections(Arena *arena, const PtxUnit *unit, DebugInfo *info);
