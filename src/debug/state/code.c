#include "debug/state/code.h"

#include "base/file.h"
#include "base/text.h"
#include "findings/failure.h"
#include "ptx/ptx.h"
#include "toolkit/library_files.h"

#include <dlfcn.h>
#include <stdlib.h>

enum { MOST_LEVELS = 256 };

typedef struct {
    KernelCode *code;
    const PtxFunction *function; /* whose sites are being described */
    const DebugInfo *info;
    const char *function_name;
    Map variables; /* by register: those that it may hold */
    Map seen_scopes;
    Map writes; /* by register: how many copies write it */
} Describer;

static Arena kept;
static Map kernels, units, python_functions;

static const DwarfReader *dwarf_reader(Arena *arena)
{
    static const DwarfReader *reader;

    if (reader)
        return reader;
    Path path = path_format("%s/" DWARF_READER_FILE, path_parent(path_of_image(&kept).text).text);
    void *plugin = dlopen(path.text, RTLD_NOW | RTLD_LOCAL);
    if (!plugin || !(reader = dlsym(plugin, "heddle_dwarf_reader")))
        arena_fail(arena, "the reader of DWARF cannot be loaded: %s", dlerror());
    return reader;
}

typedef struct {
    const PtxUnit *unit;
    DebugInfo *info;
} UnitReading;

static void read_unit(void *argument)
{
    const UnitReading *reading = argument;

    dwarf_reader(&kept)->read_unit(&kept, reading->unit, reading->info);
}

const DebugInfo *debug_info_of(Arena *arena, const PtxUnit *unit)
{
    bool is_new;
    DebugInfo *info = map_obtain(&kept, &units, KEY_OF(unit), sizeof *info, &is_new);
    Error error;

    if (!info)
        arena_fail(arena, "out of memory");
    if (is_new && !arena_try(&kept, &error, read_unit, &(UnitReading){unit, info})) {
        report_failure("a kernel's variables cannot be shown: %s", error.message);
        *info = (DebugInfo){0};
    }
    return info;
}

const Variable *host_constant(Arena *arena, const PtxUnit *unit, const char *name)
{
    return dwarf_reader(arena)->host_constant(arena, unit, name);
}

/* Triton gives every inlined function its kernel's name, so the source is asked. */
static const char *python_function(SourcePoint point)
{
    bool is_new;
    const char **name = map_require(&kept, &python_functions, KEY_OF(point), sizeof *name, &is_new);
    Blob source;
    Phrase found = {0};

    if (!is_new || !file_read(point.file, &source, &(Error){0}))
        return *name;
    const char *at = source.bytes;
    for (int64_t line = 1; *at && line <= point.line; line++, at += *at == '\n') {
        at += strspn(at, " \t");
        if (starts_with(at, "def "))
            found = phrase("%.*s", (int)strcspn(at + strlen("def "), "(\n"), at + strlen("def "));
        at = strchrnul(at, '\n');
    }
    free(source.bytes);
    return *name = *found.text ? arena_format(&kept, "%s", found.text) : NULL;
}

static const char *inlined_name(const Describer *describer, const SourceLine *line)
{
    SourcePoint point = {line->file, line->line};
    const char *const *symbol = map_get(&describer->info->inlined_names, KEY_OF(point));
    const char *name = ends_with(line->file, ".py") ? python_function(point)
                       : symbol && *symbol          ? source_name_keep(demangled(*symbol).text)
                                                    : NULL;

    return name ? name : "(inlined)";
}

/* These two give the innermost first. */
static unsigned levels_of_chain(const Describer *describer, const SourceLine *line, Level *levels)
{
    unsigned count = 0;

    for (; line && count < MOST_LEVELS; line = line->inlined_at)
        levels[count++] = (Level){
            line->inlined_at ? inlined_name(describer, line) : describer->function_name, line->file,
            line->line, NULL, line->inlined_at ? source_line_keep(line->inlined_at) : NULL};
    return count;
}

static unsigned levels_of_scopes(const Describer *describer, const SourceScope *scope,
                                 const SourceLine *line, Level *levels)
{
    Level level = {.file = line->file, .line = line->line, .scope = scope};
    unsigned count = 0;

    for (; scope && count < MOST_LEVELS; scope = scope->outer) {
        if (!scope->function)
            continue;
        level.function = scope->outer ? scope->function : describer->function_name;
        level.instance = scope->outer ? scope : NULL;
        levels[count++] = level;
        level = (Level){.file = scope->call_file, .line = scope->call_line, .scope = scope->outer};
    }
    /* The DWARF says nothing of some code that nvcc had to inline, and its caller is a guess. */
    if (count == 1 && line->inlined_at) {
        levels[0].file = line->inlined_at->file;
        levels[0].line = line->inlined_at->line;
    }
    return count;
}

static const SourceScope *scope_at(const DebugInfo *info, int ptx_line)
{
    return info->scopes && ptx_line < info->line_count ? info->scopes[ptx_line] : NULL;
}

static bool are_same_levels(const Level *a, const Level *b, unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        if (!is_same_line(&a[i], &b[i]) || a[i].scope != b[i].scope ||
            a[i].instance != b[i].instance)
            return false;
    return true;
}

static void find_levels(const Describer *describer, const PtxInsn *in, SiteSource *source,
                        const SiteSource *before)
{
    const SourceScope *scope = scope_at(describer->info, in->line);
    const SourceLine *line = in->location;
    Level inward[MOST_LEVELS] = {{describer->function_name, NULL, in->line}}, levels[MOST_LEVELS];
    unsigned count = !line ? 1
                     : scope && (describer->function->body.unit->debug || !line->inlined_at)
                         ? levels_of_scopes(describer, scope, line, inward)
                         : levels_of_chain(describer, line, inward);

    for (unsigned i = 0; i < count; i++) {
        levels[i] = inward[count - 1 - i];
        levels[i].is_users = levels[i].file && !is_library_file(levels[i].file);
        source->is_users |= levels[i].is_users;
    }
    source->level_count = count;
    source->levels =
        before && before->level_count == count && are_same_levels(before->levels, levels, count)
            ? before->levels
            : arena_copy(&kept, levels, count * sizeof *levels);
}

static void note_registers(Describer *describer, const SourceScope *scope)
{
    bool is_new = true;

    for (; scope; scope = scope->outer) {
        map_require(&kept, &describer->seen_scopes, KEY_OF(scope), 1, &is_new);
        if (!is_new)
            return;
        FOR_EACH (variable, scope->variables) {
            FOR_EACH (name, (*variable)->registers) {
                uint32_t index;
                if (!ptx_register_named(describer->function, *name, &index))
                    continue;
                Variables *held =
                    map_require(&kept, &describer->variables, KEY_OF(index), sizeof *held, NULL);
                if (!held->count || held->items[held->count - 1] != *variable)
                    PUSH(&kept, *held, *variable);
            }
        }
    }
}

static void count_writes(Describer *describer, const PtxInsn *in)
{
    if (in->op == OP_mov && in->dst[0].kind == OPERAND_REGISTER && !in->unset)
        ++*(unsigned *)map_require(&kept, &describer->writes, KEY_OF(in->dst[0].index),
                                   sizeof(unsigned), NULL);
}

/* Where paths meet, each first copies its value to one register. For `c ? x : 7`, DWARF counts that
 * register among x's, although the other path puts 7 in it. */
static bool is_copy_for_join(const Describer *describer, const PtxInsn *in)
{
    const unsigned *writes = in->op == OP_mov && in->dst[0].kind == OPERAND_REGISTER
                                 ? map_get(&describer->writes, KEY_OF(in->dst[0].index))
                                 : NULL;

    return writes && *writes > 1;
}

static void find_assignments(const Describer *describer, const PtxInsn *in, SiteSource *source)
{
    if (in->unset || is_copy_for_join(describer, in))
        return;
    for (uint32_t i = 0; i < in->dst_count; i++) {
        const Variables *held = in->dst[i].kind == OPERAND_REGISTER
                                    ? map_get(&describer->variables, KEY_OF(in->dst[i].index))
                                    : NULL;
        for (size_t j = 0; held && j < held->count; j++)
            PUSH(&kept, source->assignments, {held->items[j], i});
    }
}

/* An intrinsic is part of the line that calls it. */
static const PtxInsn *as_written(const Site *site)
{
    return site->origin->inlined_call ? site->origin->inlined_call : site->origin;
}

/* Compilers put a function's prologue at column zero of its first line. */
static bool is_prologue(const PtxInsn *in)
{
    return in->unset || (in->location && !in->location->column && !in->location->inlined_at);
}

static void describe_function(KernelCode *code, const Site *first, const Site *end)
{
    const PtxFunction *function = first->function;
    Describer describer = {code, function, debug_info_of(&kept, function->body.unit),
                           arena_format(&kept, "%s", demangled(function->symbol->name).text)};
    const Site *body = first;

    while (body < end && is_prologue(as_written(body)))
        body++;
    body = body < end ? body : first; /* this compiler gives no columns */
    for (const Site *site = first; site < end; site++) {
        note_registers(&describer, scope_at(describer.info, as_written(site)->line));
        count_writes(&describer, site->origin);
    }
    for (const Site *site = first; site < end; site++) {
        SiteSource *source = &code->sites[site->index];
        const PtxInsn *in = as_written(site);
        bool is_added_jump = site->origin->implicit && site->origin->op == OP_bra;
        find_levels(&describer, in, source, site > first ? source - 1 : NULL);
        find_assignments(&describer, site->origin, source);
        source->is_statement = site >= body && !in->merged && !in->unset && !is_added_jump;
        code->has_users_lines |= source->is_users;
    }
}

static void describe_kernel(void *argument)
{
    KernelCode *code = argument;
    const Kernel *kernel = code->kernel;
    const Site *end = kernel->sites + kernel->site_count;
    SiteSource *sites = NEW_ARRAY(&kept, SiteSource, kernel->site_count);

    code->name = arena_format(&kept, "%s", demangled(kernel->function->symbol->name).text);
    code->info = debug_info_of(&kept, kernel->function->body.unit);
    code->sites = sites;
    for (const Site *first = kernel->sites, *next = first; first < end; first = next) {
        while (next < end && next->function == first->function)
            next++;
        describe_function(code, first, next);
    }
    list_parameters(&kept, code);
}

const KernelCode *code_of(const Kernel *kernel)
{
    bool is_new;
    KernelCode *code = map_obtain(&kept, &kernels, KEY_OF(kernel), sizeof *code, &is_new);
    Error error;

    if (is_new) {
        code->kernel = kernel;
        if (!arena_try(&kept, &error, describe_kernel, code)) {
            report_failure("a kernel cannot be debugged: %s", error.message);
            code->kernel = NULL;
        }
    }
    return code && code->kernel ? code : NULL;
}

const Level *shown_level(const SiteSource *source)
{
    const Level *level = &source->levels[source->level_count - 1];

    while (source->is_users && !level->is_users)
        level--;
    return level;
}

Phrase level_place(const Level *level)
{
    return level->file ? phrase("%s:%d", path_name(level->file), level->line)
                       : phrase("PTX line %d", level->line);
}
