#include "debug/session/program_code.h"

#include "base/file.h"
#include "debug/common/info.h"
#include "ptx/ptx.h"
#include "toolkit/listing.h"

#include <stdlib.h>

typedef struct {
    ProgramCode *code;
    PtxModule module;
    Map files;
} Reading;

static const char *kept_file(Reading *reading, const PtxUnit *unit, uint64_t number)
{
    ProgramCode *code = reading->code;
    const char *file = number < unit->files.count ? unit->files.items[number] : NULL;
    char *kept = file ? map_get(&reading->files, slice_of(file)) : NULL;

    if (kept || !file)
        return kept;
    kept = arena_format(&code->arena, "%s", file);
    map_put(&code->arena, &reading->files, slice_of(kept), kept);
    PUSH(&code->arena, code->files, kept);
    return kept;
}

/* Its body is not parsed, since that would take long in a large program. */
static void read_function(Reading *reading, const PtxFunction *function)
{
    ProgramCode *code = reading->code;
    CodeFunction found = {arena_format(&code->arena, "%s", function->symbol->name),
                          function->is_kernel};
    int depth = 0;

    for (const char *at = function->body.at; *at; at++) {
        if (starts_with(at, "//"))
            at = strchrnul(at, '\n') - 1;
        depth += (*at == '{') - (*at == '}');
        if (*at == '}' && !depth)
            break;
        if (*at != '.' || !starts_with(at, ".loc") || !strchr(" \t", at[strlen(".loc")]))
            continue;
        char *rest;
        CodeLine line = {
            kept_file(reading, function->body.unit, strtoull(at + strlen(".loc"), &rest, 10))};
        if (!line.file || !(line.line = (int)strtol(rest, NULL, 10)))
            continue;
        if (!found.file)
            found = (CodeFunction){found.name, found.is_kernel, line.file, line.line};
        line.function_line = line.file == found.file && found.line <= line.line ? found.line : 0;
        PUSH(&code->arena, code->lines, line);
    }
    PUSH(&code->arena, code->functions, found);
}

static void read_dwarf(void *argument)
{
    Reading *reading = argument;
    ProgramCode *code = reading->code;
    DebugInfo info = {0};
    size_t cursor = 0;

    heddle_dwarf_reader.read_unit(&reading->module.arena, reading->module.units.items[0], &info);
    for (const char **name; (name = (const char **)map_next(&info.inlined_names, &cursor));)
        if (*name)
            PUSH(&reading->module.arena, info.functions, *name);
    FOR_EACH (name, info.functions)
        PUSH(&code->arena, code->functions, {arena_format(&code->arena, "%s", *name)});
}

static void read_unit(void *argument)
{
    Reading *reading = argument;

    FOR_EACH (symbol, reading->module.symbols)
        if ((*symbol)->function && (*symbol)->function->body.at &&
            (*symbol)->function->symbol == *symbol)
            read_function(reading, (*symbol)->function);
    arena_try(&reading->module.arena, &(Error){0}, read_dwarf, reading);
}

void program_code_read(ProgramCode *code, const char *program)
{
    static const char section[] = ".nv_fatbin";
    Reading reading = {code};
    Listing listing = {0};
    Blob bytes = {0};
    Error ignored;

    if (file_read(program, &bytes, &ignored) &&
        memmem(bytes.bytes, bytes.size, section, sizeof section))
        listing_add_image(&listing, blob_slice(bytes), &ignored);
    free(bytes.bytes);
    FOR_EACH (ptx, listing.ptx) {
        if (ptx_add_unit(&reading.module, ptx->text, &ignored))
            arena_try(&code->arena, &ignored, read_unit, &reading);
        ptx_release(&reading.module);
    }
    arena_release(&listing.arena);
}

void program_code_release(ProgramCode *code)
{
    arena_release(&code->arena);
    *code = (ProgramCode){0};
}
