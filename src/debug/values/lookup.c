/* What a name means where a thread stands. */
#include "debug/common/names.h"
#include "debug/values/value.h"
#include "ptx/ptx.h"

#include <stdlib.h>

static const char *const builtin_names[] = {"threadIdx", "blockIdx", "blockDim", "gridDim",
                                            "warpSize",  "$lane",    "$warp",    "$shared"};

enum { THREAD_INDEX, BLOCK_INDEX, BLOCK_SIZE, GRID_SIZE, WARP_WIDTH, LANE, WARP, DYNAMIC_SHARED };

static const PtxFunction *function_of(const Viewpoint *view)
{
    return view->frame ? view->frame->site->function : view->code->kernel->function;
}

static uint64_t address_of(const Viewpoint *view, const PtxSymbol *symbol)
{
    return controls->address_of(view->code->kernel, symbol,
                                view->slot ? view->slot->tracer->rank : 0,
                                view->frame ? view->frame->base : 0);
}

static Value value_of_symbol(const Viewpoint *view, const PtxSymbol *symbol, const SourceType *type,
                             uint64_t offset)
{
    uint64_t address = address_of(view, symbol);
    bool is_dynamic = symbol->space == SPACE_SHARED && !symbol->defined;

    if (!address)
        arena_fail(view->arena, "this kernel does not use `%s`", demangled_leaf(symbol->name).text);
    if (is_dynamic && type->form == FORM_ARRAY && type->target->size)
        type = array_of(view->arena, type->target,
                        view->work->launch.dynamic_shared_bytes / type->target->size);
    return value_at(type, address + offset);
}

static Value place_of_variable(const Viewpoint *view, const Variable *variable)
{
    const PtxSymbol *symbol = variable->held == HELD_IN_SYMBOL
                                  ? ptx_variable_named(function_of(view), variable->symbol)
                                  : NULL;

    if (symbol)
        return value_of_symbol(view, symbol, variable->type, variable->number);
    if (variable->held == HELD_AS_CONSTANT)
        return integer_value(variable->type, variable->number);
    if (!variable->registers.count || variable->held == HELD_NOWHERE || !view->frame)
        arena_fail(view->arena, "the compiler has not kept `%s`", variable->name);
    HeldValue held = held_value(view->slot, view->thread, view->frame->base, variable);
    if (variable->held == HELD_AT_REGISTER && held.set_at)
        return value_at(variable->type, held.bits + variable->number);
    Value value = integer_value(variable->type, held.bits);
    value.is_undefined = !held.set_at;
    value.is_in_register = true;
    value.held = held;
    return value;
}

static Value referent(const Viewpoint *view, Value value)
{
    if (value.type->form != FORM_REFERENCE)
        return value;
    Value pointer = loaded(view, value);
    return pointer.is_undefined ? (Value){value.type->target, .is_undefined = true}
                                : value_at(value.type->target, pointer.bits);
}

Value value_of_variable(const Viewpoint *view, const Variable *variable)
{
    return referent(view, place_of_variable(view, variable));
}

Value value_of_parameter(const Viewpoint *view, const Parameter *parameter)
{
    return value_of_symbol(view, parameter->symbol, parameter->type, 0);
}

bool find_member(const Viewpoint *view, Value whole, const char *name, Value *found)
{
    FOR_EACH (member, whole.type->members) {
        if (member->name && strcmp(member->name, name) == 0) {
            *found = member_of(view, whole, member);
            return true;
        }
    }
    FOR_EACH (member, whole.type->members)
        if (!member->name && find_member(view, member_of(view, whole, member), name, found))
            return true;
    return false;
}

static const SourceScope *next_scope(const SourceScope *scope)
{
    return scope->function ? NULL : scope->outer;
}

static const Variable *local_named(const Viewpoint *view, const char *name)
{
    for (const SourceScope *scope = view->frame ? view->frame->level->scope : NULL; scope;
         scope = next_scope(scope))
        FOR_EACH (variable, scope->variables)
            if (strcmp((*variable)->name, name) == 0)
                return *variable;
    return NULL;
}

Variables variables_in_scope(const Viewpoint *view)
{
    Variables visible = {0};

    for (const SourceScope *scope = view->frame ? view->frame->level->scope : NULL; scope;
         scope = next_scope(scope))
        FOR_EACH (variable, scope->variables)
            if (local_named(view, (*variable)->name) == *variable)
                PUSH(view->arena, visible, *variable);
    return visible;
}

/* A lambda's captures are such members too. */
static bool find_in_this(const Viewpoint *view, const char *name, Value *found)
{
    const Variable *this = local_named(view, "this");
    Value pointer = this ? loaded(view, value_of_variable(view, this)) : (Value){0};

    return this && this->type->target && !pointer.is_undefined &&
           find_member(view, value_at(this->type->target, pointer.bits), name, found);
}

static Value vector_value(const Viewpoint *view, Dim3 vector)
{
    SourceType *type = NEW(view->arena, SourceType);

    *type = (SourceType){FORM_STRUCT, "uint3", sizeof vector};
    for (unsigned axis = 0; axis < 3; axis++)
        PUSH(view->arena, type->members,
             {&"x\0y\0z"[2 * axis], builtin_type("unsigned"), axis * sizeof vector.x});
    return (Value){type, .bytes = arena_copy(view->arena, &vector, sizeof vector)};
}

static Value builtin_value(const Viewpoint *view, size_t which)
{
    const LaunchInfo *launch = &view->work->launch;

    if (which == BLOCK_SIZE || which == GRID_SIZE)
        return vector_value(view, which == BLOCK_SIZE ? launch->block : launch->grid);
    if (which == WARP_WIDTH)
        return integer_value(builtin_type("int"), WARP_SIZE);
    if (!view->slot)
        arena_fail(view->arena, "`%s` needs a thread, and none is running", builtin_names[which]);
    if (which == LANE || which == WARP)
        return integer_value(builtin_type("int"),
                             which == LANE ? view->thread % WARP_SIZE : view->thread / WARP_SIZE);
    if (which == DYNAMIC_SHARED)
        return value_of_symbol(view, &(PtxSymbol){.space = SPACE_SHARED},
                               array_of(view->arena, builtin_type("unsigned char"), 0), 0);
    return vector_value(view, which == THREAD_INDEX ? position_in(launch->block, view->thread)
                                                    : position_in(launch->grid, view->slot->index));
}

static bool find_parameter(const Viewpoint *view, const char *name, Value *found)
{
    for (size_t i = 0; i < view->code->parameters.count; i++) {
        const Parameter *parameter = &view->code->parameters.items[i];
        if (strcmp(parameter->name, name) == 0 ||
            (*name == '$' && strcmp(phrase("$arg%zu", i).text, name) == 0)) {
            *found = value_of_parameter(view, parameter);
            return true;
        }
    }
    return false;
}

static const Variable *global_named(const DebugInfo *info, const char *name)
{
    const Variable *inner = NULL;

    FOR_EACH (variable, info->globals) {
        if (strcmp((*variable)->name, name) == 0)
            return *variable;
        if (!inner && ends_with((*variable)->name, name) && names_function(name, (*variable)->name))
            inner = *variable;
    }
    return inner;
}

/* With no DWARF, a variable is only so many bytes. */
static bool find_symbol(const Viewpoint *view, const char *name, Value *found)
{
    const Kernel *kernel = view->code->kernel;
    const PtxSymbol *symbol = ptx_variable_named(function_of(view), name);

    for (uint32_t i = 0; !symbol && i < kernel->shared_count; i++)
        if (kernel->shared[i].name &&
            strcmp(demangled_leaf(kernel->shared[i].name).text, name) == 0)
            symbol = ptx_variable_named(function_of(view), kernel->shared[i].name);
    if (symbol && !symbol->function)
        *found = value_of_symbol(view, symbol, plain_type(view->arena, symbol), 0);
    return symbol && !symbol->function;
}

static const char *near_name(const Viewpoint *view, const DebugInfo *info, const char *name)
{
    Variables locals = variables_in_scope(view);
    Strings names = {0};

    FOR_EACH (variable, locals)
        PUSH(view->arena, names, (*variable)->name);
    FOR_EACH (parameter, view->code->parameters)
        PUSH(view->arena, names, parameter->name);
    for (size_t i = 0; i < COUNT_OF(builtin_names); i++)
        PUSH(view->arena, names, builtin_names[i]);
    FOR_EACH (variable, info->globals)
        if ((*variable)->held != HELD_AS_CONSTANT)
            PUSH(view->arena, names, (*variable)->name);
    FOR_EACH (each, names)
        if (strlen(name) > 2 && strlen(*each) > 1 && is_near_spelling(name, *each))
            return *each;
    return NULL;
}

static _Noreturn void refuse_name(const Viewpoint *view, const DebugInfo *info, const char *name)
{
    const char *near = near_name(view, info, name);

    if (near)
        arena_fail(view->arena, "there is no variable `%s` here; did you mean `%s`?", name, near);
    if (!view->slot)
        arena_fail(view->arena,
                   "there is no variable `%s` here: no thread is running, so only the parameters "
                   "of %s and global variables are left",
                   name, brief_name(view->code->name).text);
    if (!function_of(view)->body.unit->debug)
        arena_fail(view->arena,
                   "there is no variable `%s` here: this code was not built with -G, so only the "
                   "kernel's parameters have names, and `info args` lists them",
                   name);
    arena_fail(view->arena, "there is no variable `%s` here; `info locals` lists them", name);
}

/* Reading the host's DWARF is slow, and a condition is tested for every thread. */
static const Variable *constant_named(const Viewpoint *view, const char *name)
{
    static Arena kept;
    static Map known;
    const PtxUnit *unit = function_of(view)->body.unit;
    Slice key = slice_of(arena_format(view->arena, "%p %s", (const void *)unit, name));
    Variable *constant = map_get(&known, key);
    const Variable *read = constant ? NULL : host_constant(view->arena, unit, name);
    const SourceType *type = read && read->type->name ? builtin_type(read->type->name) : NULL;

    if (type && (constant = map_obtain(&kept, &known, key, sizeof *constant, NULL)))
        *constant = (Variable){.type = type, HELD_AS_CONSTANT, .number = read->number};
    return constant ? constant : read;
}

Value look_up(const Viewpoint *view, const char *name)
{
    const Variable *variable = local_named(view, name);
    Value found;

    if (variable)
        return value_of_variable(view, variable);
    for (size_t i = 0; i < COUNT_OF(builtin_names); i++)
        if (strcmp(name, builtin_names[i]) == 0)
            return builtin_value(view, i);
    if (strcmp(name, "true") == 0 || strcmp(name, "false") == 0 || strcmp(name, "nullptr") == 0)
        return integer_value(builtin_type("bool"), *name == 't');
    if (find_in_this(view, name, &found))
        return found;
    const DebugInfo *info = debug_info_of(view->arena, function_of(view)->body.unit);
    bool is_in_kernel =
        !view->frame || (view->frame->site->function->is_kernel && !view->frame->depth);
    if (is_in_kernel && find_parameter(view, name, &found))
        return found;
    if ((variable = global_named(info, name)))
        return value_of_variable(view, variable);
    if (find_parameter(view, name, &found) || find_symbol(view, name, &found))
        return found;
    if ((variable = constant_named(view, name)))
        return value_of_variable(view, variable);
    refuse_name(view, info, name);
}

const SourceType *find_type(const Viewpoint *view, const char *name)
{
    const SourceType *type = builtin_type(name);

    return type || local_named(view, name)
               ? type
               : map_get(&debug_info_of(view->arena, function_of(view)->body.unit)->types,
                         slice_of(name));
}

const SourceType *look_up_type(const Viewpoint *view, const TypeName *name)
{
    const SourceType *type = find_type(view, name->base);

    if (!type)
        arena_fail(view->arena, "there is no type `%s` here", name->base);
    for (unsigned i = 0; i < name->pointers; i++)
        type = pointer_to(view->arena, type);
    for (unsigned i = name->extent_count; i-- > 0;)
        type = array_of(view->arena, type, name->extents[i]);
    return type;
}
