/* The constants of a kernel's source files, from the DWARF of the host's code. */
#include "base/file.h"
#include "debug/dwarf/reader.h"

#include <fcntl.h>
#include <link.h>
#include <unistd.h>

typedef struct {
    Reader reader;
    const char *name;
    const Variable *found;
    bool is_ambiguous;
} Search;

typedef struct {
    uint64_t address, size;
    void *bytes;
} Fetch;

/* The first image is the program. Returns 1 if it has such bytes, and otherwise 2. */
static int fetch_from_program(struct dl_phdr_info *image, size_t size, void *argument)
{
    const Fetch *fetch = argument;

    for (const ElfW(Phdr) *part = image->dlpi_phdr; part < image->dlpi_phdr + image->dlpi_phnum;
         part++)
        if (part->p_type == PT_LOAD && fetch->address >= part->p_vaddr &&
            fetch->address + fetch->size <= part->p_vaddr + part->p_memsz)
            return memcpy(fetch->bytes, (void *)(image->dlpi_addr + fetch->address), fetch->size) !=
                   NULL;
    return 2;
}

static bool is_constant(Dwarf_Die *entry)
{
    Dwarf_Attribute attribute;
    Dwarf_Die type;

    return dwarf_tag(entry) == DW_TAG_variable &&
           dwarf_formref_die(dwarf_attr_integrate(entry, DW_AT_type, &attribute), &type) &&
           dwarf_tag(&type) == DW_TAG_const_type;
}

static bool is_in_unit(const PtxUnit *unit, Dwarf_Die *entry)
{
    const char *file = dwarf_decl_file(entry);

    FOR_EACH (each, unit->files)
        if (file && *each && strcmp(path_name(file), path_name(*each)) == 0)
            return true;
    return false;
}

static void consider(Search *search, Dwarf_Die *entry)
{
    Variable *variable = read_variable(&search->reader, entry);
    Dwarf_Attribute attribute;
    Dwarf_Op *operations;
    size_t count;

    if (!is_integer_type(variable->type) && variable->type->form != FORM_REAL)
        return;
    if (variable->type->size <= sizeof variable->number &&
        dwarf_attr(entry, DW_AT_location, &attribute) &&
        dwarf_getlocation(&attribute, &operations, &count) == 0 && count == 1 &&
        operations->atom == DW_OP_addr &&
        dl_iterate_phdr(fetch_from_program,
                        &(Fetch){operations->number, variable->type->size, &variable->number}) == 1)
        variable->held = HELD_AS_CONSTANT;
    if (variable->held != HELD_AS_CONSTANT)
        return;
    search->is_ambiguous |= search->found && search->found->number != variable->number;
    search->found = variable;
}

/* Any namespace will do for a name that has none. */
static void search_children(Search *search, Dwarf_Die *parent, const char *name)
{
    FOR_CHILDREN (child, parent) {
        const char *own = dwarf_diename(child);
        size_t length = own ? strlen(own) : 0;
        bool is_named = own && strncmp(name, own, length) == 0 && name[length] == ':';
        if (dwarf_tag(child) == DW_TAG_namespace)
            search_children(search, child, is_named ? name + length + strlen("::") : name);
        else if (own && strcmp(own, name) == 0 && is_constant(child) &&
                 is_in_unit(search->reader.unit, child))
            consider(search, child);
    }
}

static void search_program(void *argument)
{
    Search *search = argument;
    Dwarf_Die entry;

    for (Dwarf_CU *unit = NULL;
         dwarf_get_units(search->reader.dwarf, unit, &unit, NULL, NULL, &entry, NULL) == 0;)
        search_children(search, &entry, search->name);
    if (search->is_ambiguous)
        arena_fail(search->reader.arena, "the program has several constants called `%s`",
                   search->name);
}

const Variable *read_host_constant(Arena *arena, const PtxUnit *unit, const char *name)
{
    int file = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
    Search search = {{arena, unit, NEW(arena, DebugInfo), dwarf_begin(file, DWARF_C_READ)}, name};
    bool has_searched =
        !search.reader.dwarf || arena_try(arena, arena->error, search_program, &search);

    dwarf_end(search.reader.dwarf);
    if (file >= 0)
        close(file);
    if (!has_searched)
        arena_escape(arena);
    return search.found;
}
