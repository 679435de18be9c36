/* The names and types of a kernel's parameters, from whatever has them. */
#include "base/file.h"
#include "base/text.h"
#include "debug/common/names.h"
#include "debug/state/code.h"

#include <ctype.h>
#include <libiberty/demangle.h>
#include <stdlib.h>

/* src/hooks puts this after Triton's PTX, and then "x_ptr f16*, n i32" or the like. */
#define TRITONS_LIST "// Parameters for heddle debug: "

typedef VECTOR(Slice) Slices;

/* The parts of a list that ends at a closing bracket or at `last`, between its own commas. */
static Slices split_list(Arena *arena, const char *at, char last)
{
    Slices parts = {0};
    int depth = 0;

    for (const char *start = at; depth >= 0 && *at; at++) {
        depth += strchr("(<[", *at) ? 1 : strchr(")>]", *at) || *at == last ? -1 : 0;
        if (depth < 0 || (!depth && *at == ',')) {
            start += strspn(start, " \t\r\n");
            PUSH(arena, parts, {start, at > start ? at - start : 0});
            start = at + 1;
        }
    }
    return parts;
}

/* As in "float const* restrict". Null if it is neither built in nor a pointer. */
static const SourceType *spelt_type(Arena *arena, Slice spelling)
{
    const char *base = "";
    unsigned pointers = 0;

    for (size_t i = 0; i < spelling.length; i++)
        pointers += spelling.start[i] == '*';
    char *rest = arena_string(arena, spelling.start, spelling.length);
    for (const char *word; (word = strsep(&rest, " *"));)
        if (*word && !strstr("const volatile restrict", word))
            base = arena_format(arena, "%s%s%s", base, *base ? " " : "", word);
    const SourceType *type = builtin_type(strrchr(base, ':') ? strrchr(base, ':') + 1 : base);
    for (; pointers; pointers--)
        type = pointer_to(arena, type ? type : builtin_type("void"));
    return type;
}

static bool take_type(Parameter *parameter, const SourceType *type)
{
    bool fits = type && type->size == parameter->symbol->size;

    parameter->type = fits ? type : parameter->type;
    return fits;
}

static bool take_from_dwarf(KernelCode *code)
{
    const SourceScope *scope = code->sites[code->kernel->site_count - 1].levels->scope;
    size_t count = 0;

    while (scope && scope->outer)
        scope = scope->outer;
    if (!scope)
        return false;
    FOR_EACH (variable, scope->variables)
        if ((*variable)->is_parameter && count < code->parameters.count &&
            take_type(&code->parameters.items[count], (*variable)->type))
            code->parameters.items[count++].name = (*variable)->name;
    return count && count == code->parameters.count;
}

static void take_from_triton(Arena *arena, KernelCode *code, const char *list)
{
    Slices parts = split_list(arena, list, '\n');

    for (size_t i = 0; i < MIN(parts.count, code->parameters.count); i++) {
        Slice part = parts.items[i];
        size_t length = MIN(strcspn(part.start, " "), part.length);
        if (!take_type(&code->parameters.items[i],
                       spelt_type(arena, (Slice){part.start + length, part.length - length})))
            return;
        code->parameters.items[i].name = arena_string(arena, part.start, length);
    }
}

static void take_types_from_symbol(Arena *arena, KernelCode *code)
{
    char *demangled = cplus_demangle_v3(code->kernel->function->symbol->name, DMGL_PARAMS);
    const char *at = demangled ? arena_format(arena, "%s", demangled) : "";
    const char *open = at + strlen(at);

    free(demangled);
    for (int depth = 0; open > at && (depth || *open != '(');) {
        open--;
        depth += (*open == ')') - (*open == '(');
    }
    Slices parts = *open == '(' ? split_list(arena, open + 1, ')') : (Slices){0};
    for (size_t i = 0; parts.count == code->parameters.count && i < parts.count; i++)
        take_type(&code->parameters.items[i], spelt_type(arena, parts.items[i]));
}

static Slice last_word(Slice declaration)
{
    const char *end =
        declaration.start + MIN(strcspn(declaration.start, "=[/"), declaration.length);

    while (end > declaration.start && isspace((unsigned char)end[-1]))
        end--;
    const char *start = end;
    while (start > declaration.start && (isalnum((unsigned char)start[-1]) || start[-1] == '_'))
        start--;
    return (Slice){start, start > declaration.start ? end - start : 0};
}

/* The list that follows the kernel's name, on the line where its code begins. */
static void take_names_from_source(Arena *arena, KernelCode *code)
{
    const Site *entry = code->kernel->sites;
    Blob file = {0};

    while (entry->function != code->kernel->function || entry->origin->unset)
        entry++;
    const Level *level = code->sites[entry->index].levels;
    const char *line = level->is_users ? read_source_line(level->file, level->line, &file) : NULL;
    const char *at = line ? arena_string(arena, line, strlen(line)) : NULL;
    free(file.bytes);
    Phrase heading = phrase("%s(", bare_name(code->name).text);
    at = at ? memmem(at, strcspn(at, "\n"), heading.text, strlen(heading.text)) : NULL;
    Slices parts = at ? split_list(arena, at + strlen(heading.text), ')') : (Slices){0};
    for (size_t i = 0; parts.count == code->parameters.count && i < parts.count; i++) {
        Slice name = last_word(parts.items[i]);
        if (name.length)
            code->parameters.items[i].name = arena_string(arena, name.start, name.length);
    }
}

const SourceType *plain_type(Arena *arena, const PtxSymbol *symbol)
{
    if (type_bytes(symbol->type) != symbol->size)
        return array_of(arena, builtin_type("unsigned char"), symbol->size);
    return builtin_type(symbol->type == TYPE_F32   ? "float"
                        : symbol->type == TYPE_F64 ? "double"
                        : symbol->size == 1        ? "int8_t"
                        : symbol->size == 2        ? "short"
                        : symbol->size == 4        ? "int"
                                                   : "long");
}

void list_parameters(Arena *arena, KernelCode *code)
{
    const PtxFunction *function = code->kernel->function;
    const char *tritons = function->is_tritons ? strstr(function->body.at, TRITONS_LIST) : NULL;

    FOR_EACH (symbol, function->parameters)
        PUSH(arena, code->parameters,
             {arena_format(arena, "$arg%zu", code->parameters.count), plain_type(arena, *symbol),
              *symbol});
    if (tritons) {
        take_from_triton(arena, code, tritons + strlen(TRITONS_LIST));
    } else if (!function->is_tritons && !take_from_dwarf(code)) {
        take_types_from_symbol(arena, code);
        take_names_from_source(arena, code);
    }
}
