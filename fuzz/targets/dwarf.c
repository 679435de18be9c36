/* The debugging sections of a unit of PTX. */
#include "debug/common/info.h"
#include "ptx/ptx.h"

#include "fuzz.h"

static void read_unit(void *argument)
{
    PtxModule *module = argument;
    DebugInfo info = {0};

    heddle_dwarf_reader.read_unit(&module->arena, module->units.items[0], &info);
    for (int line = 0; info.scopes && line < info.line_count; line++)
        for (const SourceScope *scope = info.scopes[line]; scope; scope = scope->outer)
            FOR_EACH (variable, scope->variables)
                expect((*variable)->name && type_spelling(&module->arena, (*variable)->type),
                       "a variable has a name and a type");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = strndup((const char *)data, size);
    PtxModule module = {0};
    Error error = {0};

    explained(ptx_add_unit(&module, text, &error) &&
                  arena_try(&module.arena, &error, read_unit, &module),
              &error);
    ptx_release(&module);
    free(text);
    return 0;
}
