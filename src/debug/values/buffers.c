/* Gives memory the name by which the kernel knows it. */
#include "base/text.h"
#include "debug/values/value.h"
#include "ptx/ptx.h"

#include <inttypes.h>

enum { DEEPEST_MEMBER = 4, MOST_ELEMENTS = 1024 };

typedef struct {
    const Viewpoint *view;
    const Allocation *allocation;
    uint64_t address;
    Buffer best;
    bool follows_pointers;
    uint64_t end;
} Search;

/* The nearest pointer that is not past the address, or failing that the nearest past it. */
static void consider(Search *search, const char *name, const SourceType *element, uint64_t start)
{
    uint64_t best = search->best.start, address = search->address;

    if (!search->allocation ||
        search->view->work->launch.allocation_near(start) != search->allocation)
        return;
    search->end = start > address ? MIN(search->end, start) : search->end;
    if (!search->best.name || (start <= address ? best > address || start > best : best > start))
        search->best = (Buffer){name, start, element && element->size ? element : NULL};
}

static bool holds_pointer(const SourceType *type)
{
    FOR_EACH (member, type->members)
        if (holds_pointer(member->type))
            return true;
    return type->form == FORM_POINTER || (type->form == FORM_ARRAY && holds_pointer(type->target));
}

/* The first elements of a table of pointers. */
static Value table_at(const Viewpoint *view, Value pointer)
{
    const SourceType *element = pointer.type->target;
    uint64_t address = loaded(view, pointer).bits;
    MemoryPlace place;
    bool is_table =
        holds_pointer(element) && controls->locate(&view->work->launch, NULL, 0, address, &place);

    return value_at(array_of(view->arena, element, is_table ? place.room / element->size : 0),
                    address);
}

static void search_value(Search *search, const char *name, Value value, unsigned depth)
{
    const Viewpoint *view = search->view;
    const SourceType *type = value.type;

    if (type->form == FORM_POINTER || (is_integer_type(type) && type->size == sizeof(uint64_t)))
        consider(search, name, type->target, loaded(view, value).bits);
    if (depth == DEEPEST_MEMBER)
        return;
    if (type->form == FORM_POINTER && search->follows_pointers) {
        search->follows_pointers = false;
        search_value(search, name, table_at(view, value), depth);
        search->follows_pointers = true;
    }
    FOR_EACH (member, type->members)
        if (member->type->form != FORM_REFERENCE)
            search_value(search,
                         member->name ? arena_format(view->arena, "%s.%s", name, member->name)
                                      : name,
                         member_of(view, value, member), depth + 1);
    for (uint64_t i = 0;
         i < MIN(type->count, MOST_ELEMENTS) && type->target->size >= sizeof(uint64_t); i++)
        search_value(search, arena_format(view->arena, "%s[%" PRIu64 "]", name, i),
                     element_of(value, i), depth + 1);
}

/* An array of several dimensions is counted through from its first element. */
static Buffer variable_buffer(const Viewpoint *view, const char *symbol, const SourceType *type,
                              uint64_t start)
{
    const char *name = arena_format(view->arena, "%s", demangled_leaf(symbol).text);
    Buffer buffer = {name, start, type, type && type->form != FORM_ARRAY, name, type};

    while (buffer.element && buffer.element->form == FORM_ARRAY) {
        if (buffer.element != type)
            buffer.name = arena_format(view->arena, "%s[0]", buffer.name);
        buffer.element = buffer.element->target;
    }
    return buffer;
}

static const SourceType *type_among(const Variables *variables, const char *symbol)
{
    FOR_EACH (variable, *variables)
        if ((*variable)->symbol && strcmp((*variable)->symbol, symbol) == 0)
            return (*variable)->type;
    return NULL;
}

static void search_variables(Search *search)
{
    const Viewpoint *view = search->view;
    const Kernel *kernel = view->code->kernel;

    FOR_EACH (parameter, view->code->parameters)
        search_value(search, parameter->name, value_of_parameter(view, parameter), 0);
    for (size_t i = 0; !search->best.name && i < view->code->info->globals.count; i++) {
        const Variable *global = view->code->info->globals.items[i];
        const PtxSymbol *symbol = global->symbol && holds_pointer(global->type)
                                      ? ptx_variable_named(kernel->function, global->symbol)
                                      : NULL;
        uint64_t address = symbol && symbol->space != SPACE_SHARED
                               ? controls->address_of(kernel, symbol, 0, 0)
                               : 0;
        if (address)
            search_value(search, global->name, value_at(global->type, address), 0);
    }
}

Buffer buffer_holding(const Viewpoint *view, uint64_t address)
{
    const Allocation *allocation = view->work->launch.allocation_near(address);
    Search search = {view, allocation, address,
                     .end = allocation ? allocation->address + allocation->size : 0};
    uint64_t start = allocation ? allocation->address : address;

    for (int pass = 0; pass < 2 && !search.best.name; pass++) {
        search.follows_pointers = pass;
        search_variables(&search);
    }
    Buffer buffer =
        search.best.name ? search.best
        : allocation && allocation->name
            ? variable_buffer(view, allocation->name,
                              type_among(&view->code->info->globals, allocation->name), start)
        : allocation && allocation->kind == MEMORY_ARRAY
            ? (Buffer){"(a CUDA array)", start}
            : (Buffer){arena_format(view->arena, "((char *)0x%" PRIx64 ")", start), start};
    buffer.end = search.end;
    return buffer;
}

static const SourceType *shared_type(const KernelCode *code, const char *symbol)
{
    const SourceType *type = type_among(&code->info->globals, symbol);

    for (uint32_t i = 0; !type && i < code->kernel->site_count; i++) {
        const SiteSource *source = &code->sites[i];
        for (const SourceScope *scope = source->levels[source->level_count - 1].scope;
             scope && !type; scope = scope->outer)
            type = type_among(&scope->variables, symbol);
    }
    return type;
}

Buffer shared_array_holding(const Viewpoint *view, uint64_t offset)
{
    const Kernel *kernel = view->code->kernel;

    for (const SharedObject *object = kernel->shared + 1;
         object < kernel->shared + kernel->shared_count; object++)
        if (offset - object->offset < object->size)
            return variable_buffer(view, object->name, shared_type(view->code, object->name),
                                   object->offset);
    FOR_EACH (variable, view->code->info->globals) {
        const PtxSymbol *symbol =
            (*variable)->symbol ? ptx_variable_named(kernel->function, (*variable)->symbol) : NULL;
        if (symbol && symbol->space == SPACE_SHARED && !symbol->defined)
            return variable_buffer(view, symbol->name, (*variable)->type, kernel->shared->offset);
    }
    return (Buffer){"$shared", kernel->shared->offset, builtin_type("unsigned char")};
}
