/* From a function's text to code that is ready to decode. */
#include "base/text.h"
#include "ptx/intrinsics.h"
#include "ptx/parser.h"
#include "ptx/passes.h"

static void prepare(PtxModule *module, PtxFunction *function, int depth);

static void prepare_callees(Pass *pass, int depth)
{
    if (depth > PTX_MAX_CALL_DEPTH)
        arena_fail(pass->arena, "calls may nest through %d functions", PTX_MAX_CALL_DEPTH);
    FOR_EACH (callee, pass->function->callees) {
        prepare(pass->module, *callee, depth + 1);
        pass->function->may_recurse |= (*callee)->may_recurse || (*callee)->stage == PTX_READING;
    }
}

static void prepare(PtxModule *module, PtxFunction *function, int depth)
{
    Pass pass = {.module = module, .arena = &module->arena, .function = function};

    if (function->stage == PTX_BROKEN)
        arena_fail(pass.arena, "the PTX of %s could not be read",
                   demangled(function->symbol->name).text);
    if (function->stage != PTX_UNREAD)
        return;
    function->stage = PTX_READING;
    parse_body(module, function);
    inline_intrinsics(&pass);
    expand_compounds(&pass);
    lower_driver_calls(&pass);
    list_callees(&pass);
    prepare_callees(&pass, depth);
    lower_allocas(&pass);
    place_locals(&pass);
    split_depot(&pass);
    legalize(&pass);
    mask_descriptor_addresses(&pass);
    adapt_to_triton(&pass);
    order_blocks(&pass);
    fuse_multiply_add(&pass);
    save_across_recursion(&pass);
    zero_unset_registers(&pass);
    place_arguments(&pass);
    assign_slots(&pass);
    function->stage = PTX_READY;
}

static void prepare_first(void *argument)
{
    const Pass *request = argument;

    prepare(request->module, request->function, 0);
}

bool ptx_prepare(PtxModule *module, PtxFunction *function, Error *error)
{
    if (arena_try(&module->arena, error, prepare_first,
                  &(Pass){.module = module, .function = function}))
        return true;
    FOR_EACH (symbol, module->symbols)
        if ((*symbol)->function && (*symbol)->function->stage == PTX_READING)
            (*symbol)->function->stage = PTX_BROKEN;
    return false;
}
