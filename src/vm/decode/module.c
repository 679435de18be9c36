#include "base/text.h"
#include "ptx/ptx.h"
#include "vm/memory/addresses.h"
#include "vm/memory/allocator.h"
#include "vm/program.h"

#include <stdlib.h>

/* What a symbol has become. */
typedef struct Instance {
    const PtxSymbol *symbol;
    Allocation *variable;
    Program *program;
    struct Instance *next;
} Instance;

struct Module {
    pthread_mutex_t lock;
    Gpu *gpu;
    Module *sibling;
    PtxModule ptx;
    Arena arena;
    Map by_symbol;
    Instance *first, *last;
};

Module *module_open(Gpu *gpu, const char *const *texts, size_t count, Module *sibling, Error *error)
{
    Module *module = malloc(sizeof *module);

    if (!module) {
        fail_out_of_memory(error);
        return NULL;
    }
    *module = (Module){.lock = PTHREAD_MUTEX_INITIALIZER, .gpu = gpu, .sibling = sibling};
    for (size_t i = 0; i < count; i++) {
        if (!ptx_add_unit(&module->ptx, texts[i], error)) {
            module_close(module);
            return NULL;
        }
    }
    return module;
}

void module_free_variables(Module *module)
{
    for (Instance *each = module->first; each; each = each->next) {
        Allocation *variable = each->variable;
        if (variable && variable->name == each->symbol->name) {
            variable->name = NULL;
            memory_free(variable, NULL);
        }
        each->variable = NULL;
    }
}

void module_close(Module *module)
{
    module_free_variables(module);
    for (Instance *each = module->first; each; each = each->next)
        if (each->program)
            program_free(each->program);
    arena_release(&module->arena);
    ptx_release(&module->ptx);
    free(module);
}

bool module_uses_heap(const Module *module)
{
    FOR_EACH (symbol, module->ptx.symbols)
        if (strcmp((*symbol)->name, "malloc") == 0 || strcmp((*symbol)->name, "free") == 0 ||
            starts_with((*symbol)->name, "__cudaCDP2"))
            return true;
    return false;
}

const PtxModule *module_ptx(const Module *module)
{
    return &module->ptx;
}

static Instance *instance_of(Module *module, const PtxSymbol *symbol, Error *error)
{
    bool is_new;
    Instance *instance =
        map_obtain(&module->arena, &module->by_symbol, KEY_OF(symbol), sizeof *instance, &is_new);

    if (!instance)
        fail_out_of_memory(error);
    if (is_new) {
        *instance = (Instance){symbol};
        *(module->first ? &module->last->next : &module->first) = instance;
        module->last = instance;
    }
    return instance;
}

static Allocation *variable_of(Module *module, const PtxSymbol *symbol, Error *error)
{
    Instance *instance = instance_of(module, symbol, error);

    if (!instance || instance->variable)
        return instance ? instance->variable : NULL;
    if (symbol->managed && module->sibling)
        return instance->variable = module_variable(module->sibling, symbol->name, error);
    MemoryKind kind = symbol->managed                ? MEMORY_MANAGED
                      : symbol->space == SPACE_CONST ? MEMORY_CONSTANT
                                                     : MEMORY_VARIABLE;
    /* It is on record before it is filled, since its value may hold its own address. */
    Allocation *variable = instance->variable =
        memory_allocate(&(Allocation){.size = MAX(symbol->size, 1),
                                      .kind = kind,
                                      .device = module->gpu->device,
                                      .name = symbol->name});
    if (!variable) {
        fail_out_of_memory(error);
    } else if (!ptx_initialize(&module->ptx, symbol, variable->data, module_resolve, module,
                               error)) {
        memory_free(variable, NULL);
        instance->variable = NULL;
    }
    return instance->variable;
}

bool module_resolve(void *module, const PtxSymbol *symbol, uint64_t *address, Error *error)
{
    if (symbol->function) {
        *address = code_address(symbol->function->symbol);
        return true;
    }
    if (!symbol->defined || (symbol->space != SPACE_GLOBAL && symbol->space != SPACE_CONST))
        return fail(error, "no PTX defines the variable %s", demangled(symbol->name).text);
    const Allocation *variable = variable_of(module, symbol, error);
    *address = variable ? variable->address : 0;
    return variable;
}

uint64_t module_address(Module *module, const PtxSymbol *symbol)
{
    uint64_t address;

    return WITH_LOCK(&module->lock, module_resolve(module, symbol, &address, &(Error){0})) ? address
                                                                                           : 0;
}

PtxFunction *module_function(Module *module, const char *name)
{
    pthread_mutex_lock(&module->lock);
    const PtxSymbol *symbol = ptx_find(&module->ptx, name);
    pthread_mutex_unlock(&module->lock);
    return symbol && symbol->function && symbol->function->is_kernel ? symbol->function : NULL;
}

const char *module_kernel_at(Module *module, uint64_t address)
{
    uint64_t index = code_index(address);
    const PtxSymbol *symbol = WITH_LOCK(
        &module->lock, index < module->ptx.symbols.count ? module->ptx.symbols.items[index] : NULL);

    return symbol && symbol->function && symbol->function->is_kernel &&
                   code_address(symbol) == address
               ? symbol->name
               : NULL;
}

const Kernel *module_kernel(Module *module, PtxFunction *function, Error *error)
{
    pthread_mutex_lock(&module->lock);
    Instance *instance = instance_of(module, function->symbol, error);
    if (instance && !instance->program && ptx_prepare(&module->ptx, function, error))
        instance->program = program_decode(module, module->gpu->card, function, error);
    const Program *program = instance ? instance->program : NULL;
    pthread_mutex_unlock(&module->lock);
    return program ? &program->kernel : NULL;
}

const PtxSymbol *module_has_variable(Module *module, const char *name)
{
    pthread_mutex_lock(&module->lock);
    const PtxSymbol *symbol = ptx_find(&module->ptx, name);
    pthread_mutex_unlock(&module->lock);
    return symbol && (symbol->space == SPACE_GLOBAL || symbol->space == SPACE_CONST) ? symbol
                                                                                     : NULL;
}

Allocation *module_variable(Module *module, const char *name, Error *error)
{
    const PtxSymbol *symbol = module_has_variable(module, name);

    if (!symbol) {
        fail(error, "no PTX defines the variable %s", demangled(name).text);
        return NULL;
    }
    pthread_mutex_lock(&module->lock);
    Allocation *variable = variable_of(module, symbol, error);
    pthread_mutex_unlock(&module->lock);
    return variable;
}
