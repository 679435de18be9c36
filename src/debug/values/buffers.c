/* Gives memory the name by which the kernel knows it. */
#include "base/text.h"
#include "debug/values/value.h"
#include "ptx/ptx.h"

#include <inttypes.h>

enum { DEEPEST_MEMBER = 4, MOST_ELEMENTS = 64 };

typedef struct {
    const Viewpoint *view;
    const Allocation *allocation;
    uint64_t address;
    Buffer best;
} Search;

/* The nearest pointer that is not past the address, or failing that the nearest past it. */
static void consider(Search *search, const char *name, const SourceType *element, uint64_t start)
{
    uint64_t best = search->best.start, address = search->address;

    if (!search->allocation ||
        search->view->work->launch.allocation_near(start) != search->allocation)
        return;
    if (!search->best.name || (start <= address ? best > address || start > best : best > start))
        search->best = (Buffer){name, start, element && element->size ? element : NULL};
}

static void search_value(Search *search, const char *name, Value value, unsigned depth)
{
    const Viewpoint *view = search->view;
    const SourceType *type = value.type;

    if (type->form == FORM_POINTER || (is_integer_type(type) && type->size == sizeof(uint64_t)))
        consider(search, name, type->target, loaded(view, value).bits);
    if (depth == DEEPEST_MEMBER)
        return;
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

Buffer buffer_holding(const Viewpoint *view, uint64_t address)
{
    Search search = {view, view->work->launch.allocation_near(address), address};
    const Allocation *allocation = search.allocation;
    uint64_t start = allocation ? allocation->address : address;

    FOR_EACH (parameter, view->code->parameters)
        search_value(&search, parameter->name, value_of_parameter(view, parameter), 0);
    if (search.best.name)
        return search.best;
    if (allocation && allocation->name)
        return variable_buffer(view, allocation->name,
                               type_among(&view->code->info->globals, allocation->name), start);
    return (Buffer){
        arena_format(view->arena, "(%s at 0x%" PRIx64 ")",
                     allocation && allocation->kind == MEMORY_ARRAY ? "array" : "buffer", start),
        start};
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
