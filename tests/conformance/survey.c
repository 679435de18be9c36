/* `survey FILE.ptx...` decodes every kernel, and lists the instructions that would be refused. */
#include "base/file.h"
#include "vm/isa/selector.h"

#include <stdio.h>
#include <stdlib.h>

static size_t list_refused(const Kernel *kernel, Arena *arena, Map *seen)
{
    const Program *program = (const Program *)kernel;
    size_t count = 0;

    for (const Insn *in = program->code; in < program->code + kernel->site_count; in++) {
        const PtxInsn *origin = in->site->origin;
        if (in->run != run_unsupported || map_get(seen, origin->spelling))
            continue;
        map_put(arena, seen, origin->spelling, seen);
        printf("line %d: %.*s\n", origin->line, SLICE_ARGS(origin->spelling));
        count++;
    }
    return count;
}

typedef struct {
    Arena arena;
    const char *path;
    Blob text;
    size_t problems;
} Survey;

static void survey_file(void *argument)
{
    Survey *survey = argument;
    Gpu gpu = {.card = card_named("h100")};
    Error *error = survey->arena.error;
    const char *text = survey->text.bytes;
    Module *module = module_open(&gpu, &text, 1, NULL, error);
    Map seen = {0};
    size_t kernels = 0;

    if (!module)
        arena_escape(&survey->arena);
    /* Reading a body may add symbols, and move the list. */
    for (size_t i = 0; i < module_ptx(module)->symbols.count; i++) {
        const PtxSymbol *symbol = module_ptx(module)->symbols.items[i];
        if (!symbol->defined || !symbol->function || !symbol->function->is_kernel)
            continue;
        const Kernel *kernel = module_kernel(module, symbol->function, error);
        if (!kernel)
            printf("%s: %s\n", symbol->name, error->message);
        survey->problems += kernel ? list_refused(kernel, &survey->arena, &seen) : 1;
        kernels++;
    }
    printf("%s: %zu kernels\n", survey->path, kernels);
    module_close(module);
}

int main(int count, char **arguments)
{
    Survey survey = {0};
    Error error;

    for (int i = 1; i < count; i++) {
        survey.path = arguments[i];
        if (!file_read(survey.path, &survey.text, &error) ||
            !arena_try(&survey.arena, &error, survey_file, &survey)) {
            printf("%s: %s\n", survey.path, error.message);
            survey.problems++;
        }
        arena_release(&survey.arena);
        free(survey.text.bytes);
        survey.text = (Blob){0};
    }
    return survey.problems > 0;
}
