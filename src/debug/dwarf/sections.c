#include "debug/dwarf/sections.h"

#include "base/text.h"

#include <ctype.h>
#include <elf.h>
#include <stdlib.h>

typedef struct {
    Slice name;
    size_t size, whole_size; /* so far in this pass, and after the first */
    char *bytes;             /* null in the first pass, which only measures */
} Section;

typedef struct {
    uint64_t address;
} Label;

typedef struct {
    Arena *arena;
    const PtxUnit *unit;
    DebugInfo *info;
    Assembled result;
    Map labels;
    VECTOR(Section) sections;
    Section *open;
    bool is_second_pass;
} Assembler;

static const char *skip_blanks(const char *at)
{
    return at + strspn(at, " \t\r");
}

static Slice word_at(const char *at)
{
    const char *end = at;

    while (isalnum((unsigned char)*end) || (*end && strchr("_$.%", *end)))
        end++;
    return (Slice){at, end - at};
}

static Section *section_named(const Assembler *assembler, Slice name)
{
    FOR_EACH (section, assembler->sections)
        if (slices_equal(section->name, name))
            return section;
    return NULL;
}

static uint64_t address_of_name(Assembler *assembler, Slice name)
{
    Strings *symbols = &assembler->result.symbols;
    bool is_new;

    if (*name.start == '.')
        return 0; /* the start of a section */
    Label *label = map_require(assembler->arena, &assembler->labels, name, sizeof *label, &is_new);
    if (is_new) {
        label->address = SYMBOL_ADDRESSES + ((uint64_t)symbols->count << SYMBOL_SHIFT);
        PUSH(assembler->arena, *symbols, arena_string(assembler->arena, name.start, name.length));
    }
    return label->address;
}

/* sum: [`-`] term ((`+` | `-`) term)* */
static uint64_t read_sum(Assembler *assembler, const char **at)
{
    uint64_t sum = 0;

    do {
        bool is_negative = *(*at = skip_blanks(*at)) == '-';
        Slice term = word_at(skip_blanks(*at + (is_negative || **at == '+')));
        uint64_t value = isdigit((unsigned char)*term.start) ? strtoull(term.start, NULL, 0)
                         : term.length && assembler->is_second_pass
                             ? address_of_name(assembler, term)
                             : 0;
        sum += is_negative ? -value : value;
        *at = skip_blanks(term.start + term.length);
    } while (**at == '+' || **at == '-');
    return sum;
}

/* data: (.b8 | .b16 | .b32 | .b64) sum (`,` sum)* */
static void read_data(Assembler *assembler, const char *at)
{
    Section *section = assembler->open;
    size_t bits = strtoul(at + strlen(".b"), (char **)&at, 10);
    size_t width = MIN(bits / 8, sizeof(uint64_t));

    do {
        uint64_t value = read_sum(assembler, &at);
        if (section->bytes)
            memcpy(section->bytes + section->size, &value, width);
        section->size += width;
    } while (*at++ == ',');
}

static void open_section(Assembler *assembler, Slice name)
{
    if (!section_named(assembler, name))
        PUSH(assembler->arena, assembler->sections, {name});
    assembler->open = section_named(assembler, name);
}

/* .loc file line column `,` function_name label [`+` n] ... */
static void note_inlined_name(Assembler *assembler, const char *at, const char *end)
{
    static const char mark[] = "function_name";
    const Section *strings = section_named(assembler, slice_of(".debug_str"));
    const char *named = memmem(at, end - at, mark, strlen(mark));
    const Strings *files = &assembler->unit->files;
    uint64_t file = strtoull(at, (char **)&at, 10);

    if (!named || !strings || file >= files->count)
        return;
    named += strlen(mark);
    SourcePoint point = {files->items[file], strtol(at, NULL, 10)};
    uint64_t offset = read_sum(assembler, &named);
    const char **name = map_require(assembler->arena, &assembler->info->inlined_names,
                                    KEY_OF(point), sizeof *name, NULL);
    *name = offset < strings->whole_size ? strings->bytes + offset : NULL;
}

static void read_line(Assembler *assembler, const char *at, const char *end, int number)
{
    Slice word = word_at(at);
    const char *rest = skip_blanks(at + word.length);

    bool is_label = word.length && *rest == ':';
    if (is_label && assembler->is_second_pass)
        return;
    if (is_label)
        ((Label *)map_require(assembler->arena, &assembler->labels, word, sizeof(Label), NULL))
            ->address = assembler->open ? assembler->open->size : (uint64_t)number;
    else if (slice_is(word, ".section"))
        open_section(assembler, word_at(rest));
    else if (assembler->open && starts_with(at, ".b"))
        read_data(assembler, at);
    else if (assembler->is_second_pass && slice_is(word, ".loc"))
        note_inlined_name(assembler, rest, end);
    if (assembler->open && !is_label && *at != '/' && !starts_with(at, ".b") &&
        memchr(at, '}', end - at))
        assembler->open = NULL;
}

static void read_text(Assembler *assembler)
{
    int number = 1;

    for (const char *at = assembler->unit->text, *end; *at; at = end + (*end != '\0'), number++)
        read_line(assembler, skip_blanks(at), end = strchrnul(at, '\n'), number);
    assembler->info->line_count = number;
}

/* The header, a table with one empty entry first, the sections' names, and then their bytes. */
static void lay_out_file(Assembler *assembler)
{
    size_t count = assembler->sections.count + 2, name_bytes = 1, data_bytes = 0;
    size_t names_start = sizeof(Elf64_Ehdr) + count * sizeof(Elf64_Shdr);

    FOR_EACH (section, assembler->sections) {
        name_bytes += section->name.length + 1;
        data_bytes += section->size;
    }
    size_t at = names_start + name_bytes, name_at = 1;
    char *file = arena_allocate(assembler->arena, at + data_bytes + 1, 1);
    Elf64_Shdr *header = (Elf64_Shdr *)(file + sizeof(Elf64_Ehdr)) + 1;
    *(Elf64_Ehdr *)file =
        (Elf64_Ehdr){{ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                     ET_EXEC,
                     EM_NONE,
                     EV_CURRENT,
                     .e_shoff = sizeof(Elf64_Ehdr),
                     .e_ehsize = sizeof(Elf64_Ehdr),
                     .e_shentsize = sizeof *header,
                     .e_shnum = count,
                     .e_shstrndx = 1};
    *header++ = (Elf64_Shdr){0, SHT_STRTAB, .sh_offset = names_start, .sh_size = name_bytes};
    FOR_EACH (section, assembler->sections) {
        *header++ = (Elf64_Shdr){name_at, SHT_PROGBITS, .sh_offset = at, .sh_size = section->size};
        memcpy(file + names_start + name_at, section->name.start, section->name.length);
        name_at += section->name.length + 1;
        section->bytes = file + at;
        at += section->size;
        section->whole_size = section->size;
        section->size = 0;
    }
    assembler->result.elf_size = at;
    assembler->result.elf = section_named(assembler, slice_of(".debug_info")) ? file : NULL;
}

Assembled assemble_sections(Arena *arena, const PtxUnit *unit, DebugInfo *info)
{
    Assembler assembler = {arena, unit, info};

    if (!strstr(unit->text, ".debug_"))
        return assembler.result;
    read_text(&assembler);
    lay_out_file(&assembler);
    assembler.is_second_pass = true;
    assembler.open = NULL;
    read_text(&assembler);
    return assembler.result;
}
