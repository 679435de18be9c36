/* What the files that read DWARF share. All of it works inside arena_try(). */
#pragma once

#include "debug/dwarf/sections.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

typedef struct {
    Arena *arena;
    const PtxUnit *unit;
    DebugInfo *info;
    Dwarf *dwarf;
    Strings symbols;
    Map types; /* by the offsets of their entries */
    unsigned depth;
} Reader;

#define FOR_CHILDREN(child, parent)                                                                \
    for (Dwarf_Die child##_entry,                                                                  \
         *child = dwarf_child(parent, &child##_entry) == 0 ? &child##_entry : NULL;                \
         child; child = dwarf_siblingof(child, child) == 0 ? child : NULL)

/* types.c */

/* A copy, demangled. Null if it has none. */
const char *name_of(Reader *reader, Dwarf_Die *entry);
uint64_t number_of(Dwarf_Die *entry, unsigned attribute, uint64_t otherwise);
const SourceType *read_type(Reader *reader, Dwarf_Die *entry);
/* Of its DW_AT_type. */
const SourceType *type_of(Reader *reader, Dwarf_Die *entry);

/* variables.c */

Variable *read_variable(Reader *reader, Dwarf_Die *entry);

/* constants.c */

const Variable *read_host_constant(Arena *arena, const PtxUnit *unit, const char *name);
