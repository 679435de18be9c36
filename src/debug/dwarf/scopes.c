/* A unit's functions, the scopes inside them, and its variables. */
#include "debug/dwarf/reader.h"

enum { DEEPEST_SCOPE = 1024 };

static void read_children(Reader *reader, Dwarf_Die *parent, SourceScope *scope, unsigned depth);

/* Inner scopes are read later, and paint over it. Returns whether it has any code. */
static bool paint_lines(Reader *reader, Dwarf_Die *entry, const SourceScope *scope)
{
    Dwarf_Addr base, start, end;
    bool any = false;

    for (ptrdiff_t at = 0; (at = dwarf_ranges(entry, at, &base, &start, &end)) > 0; any = true)
        for (; start < MIN(end, (Dwarf_Addr)reader->info->line_count); start++)
            reader->info->scopes[start] = scope;
    return any;
}

static void read_scope(Reader *reader, Dwarf_Die *entry, SourceScope *outer, unsigned depth)
{
    SourceScope *scope = NEW(reader->arena, SourceScope);
    const Strings *files = &reader->unit->files;
    uint64_t file = number_of(entry, DW_AT_call_file, 0);

    scope->outer = dwarf_tag(entry) == DW_TAG_subprogram ? NULL : outer;
    if (!paint_lines(reader, entry, scope))
        return;
    if (dwarf_tag(entry) != DW_TAG_lexical_block) {
        const char *name = name_of(reader, entry);
        scope->function = name ? name : "(unnamed)";
        scope->result = type_of(reader, entry);
        scope->call_file = file < files->count ? files->items[file] : NULL;
        scope->call_line = (int)number_of(entry, DW_AT_call_line, 0);
        PUSH(reader->arena, reader->info->functions, scope->function);
    }
    read_children(reader, entry, scope, depth);
}

static void read_entry(Reader *reader, Dwarf_Die *entry, SourceScope *scope, unsigned depth)
{
    switch (dwarf_tag(entry)) {
    case DW_TAG_subprogram:
    case DW_TAG_inlined_subroutine:
    case DW_TAG_lexical_block:
        read_scope(reader, entry, scope, depth);
        break;
    case DW_TAG_variable:
    case DW_TAG_formal_parameter:
        if (dwarf_diename(entry))
            PUSH(reader->arena, *(scope ? &scope->variables : &reader->info->globals),
                 read_variable(reader, entry));
        break;
    case DW_TAG_namespace:
        read_children(reader, entry, scope, depth);
        break;
    case DW_TAG_structure_type:
    case DW_TAG_class_type:
    case DW_TAG_union_type:
        read_type(reader, entry);
        FOR_CHILDREN (child, entry)
            if (dwarf_tag(child) == DW_TAG_subprogram)
                read_scope(reader, child, NULL, depth);
        break;
    case DW_TAG_typedef:
    case DW_TAG_enumeration_type:
        read_type(reader, entry);
    }
}

static void read_children(Reader *reader, Dwarf_Die *parent, SourceScope *scope, unsigned depth)
{
    if (depth > DEEPEST_SCOPE)
        arena_fail(reader->arena, "the scopes in its DWARF may nest %d deep", DEEPEST_SCOPE);
    FOR_CHILDREN (child, parent)
        read_entry(reader, child, scope, depth + 1);
}

static void read_compile_units(void *argument)
{
    Reader *reader = argument;
    Dwarf_Die entry;
    int status;

    if (!reader->dwarf)
        arena_fail(reader->arena, "its DWARF cannot be read: %s", dwarf_errmsg(-1));
    reader->info->scopes = NEW_ARRAY(reader->arena, const SourceScope *, reader->info->line_count);
    for (Dwarf_CU *unit = NULL;
         (status = dwarf_get_units(reader->dwarf, unit, &unit, NULL, NULL, &entry, NULL)) == 0;)
        read_children(reader, &entry, NULL, 0);
    if (status < 0)
        arena_fail(reader->arena, "its DWARF cannot be read: %s", dwarf_errmsg(-1));
}

static void read_unit(Arena *arena, const PtxUnit *unit, DebugInfo *info)
{
    Assembled assembled = assemble_sections(arena, unit, info);

    if (!assembled.elf)
        return;
    elf_version(EV_CURRENT);
    Elf *elf = elf_memory(assembled.elf, assembled.elf_size);
    Reader reader = {arena, unit, info, dwarf_begin_elf(elf, DWARF_C_READ, NULL),
                     assembled.symbols};
    bool is_read = arena_try(arena, arena->error, read_compile_units, &reader);
    dwarf_end(reader.dwarf);
    elf_end(elf);
    if (!is_read)
        arena_escape(arena);
}

EXPORT const DwarfReader heddle_dwarf_reader = {read_unit, read_host_constant};
