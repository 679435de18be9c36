#include "ptx/device_runtime.h"

#include "base/text.h"
#include "ptx/passes.h"

#define PER_THREAD "_ptsz"

enum { DIM3_BYTES = 12 };

static RuntimeFunction function_called(const PtxInsn *call, const char *name)
{
    static const unsigned argument_counts[] = {
#define RUNTIME(name, spelling, arguments) arguments,
#include "ptx/device_runtime.def"
#undef RUNTIME
    };
    const char *bare = starts_with(name, "__cudaCDP2") ? name + strlen("__cudaCDP2")
                       : starts_with(name, "cuda")     ? name + strlen("cuda")
                                                       : "";
    Slice spelling = {bare, strlen(bare) - (ends_with(bare, PER_THREAD) ? strlen(PER_THREAD) : 0)};
    RuntimeFunction function = 0;

    while (function < RUNTIME_FUNCTION_COUNT &&
           !(slice_is(spelling, runtime_function_name(function) + strlen("cuda")) &&
             insn_sources_at(call, CALL_ARGUMENTS) == argument_counts[function] &&
             insn_sources_at(call, CALL_RESULTS) == 1))
        function++;
    return function;
}

static PtxOperand load_argument(Pass *pass, const PtxInsn *call, PtxSymbol *variable,
                                unsigned offset)
{
    PtxOperand value = new_register(pass, variable->size == 8 ? TYPE_B64 : TYPE_B32);

    emit_frame_load(pass, call, value, variable)->src[0].value = offset;
    return value;
}

/* A conditional handle is the address of its value. */
static void emit_set_conditional(Pass *pass, const PtxInsn *call)
{
    const PtxOperand *arguments = insn_callee(call) + 1;
    PtxInsn store = derived_insn(pass, call, OP_st, TYPE_B32, 0, 2);

    for (unsigned i = 0; i < store.src_count; i++)
        store.src[i] = load_argument(pass, call, arguments[i].symbol, 0);
    store.src[0].is_address = true;
    insn_set_space(&store, SPACE_GLOBAL);
    number_sources(emit(pass, store))->implicit = false;
}

bool lower_runtime_call(Pass *pass, const PtxInsn *call, const char *name)
{
    const PtxOperand *arguments = insn_callee(call) + 1;
    unsigned count = insn_sources_at(call, CALL_ARGUMENTS);
    RuntimeFunction function = function_called(call, name);

    if (strcmp(name, "cudaGraphSetConditional") == 0 && count == 2 &&
        arguments[0].symbol->size == 8 && arguments[1].symbol->size == 4) {
        emit_set_conditional(pass, call);
        return true;
    }
    if (function == RUNTIME_FUNCTION_COUNT)
        return false;
    PtxInsn in = derived_insn(pass, call, OP_runtime, TYPE_NONE, 1, RUNTIME_FIRST_ARGUMENT);
    in.src[0] = immediate(TYPE_B32, function);
    in.src[1] = immediate(TYPE_B32, ends_with(name, PER_THREAD));
    for (const PtxOperand *argument = arguments; argument < arguments + count; argument++)
        for (unsigned at = 0; at < (argument->symbol->size == DIM3_BYTES ? DIM3_BYTES : 1); at += 4)
            append_operand(pass, &in.src, &in.src_count,
                           load_argument(pass, call, argument->symbol, at));
    in.dst[0] = new_register(pass, call->src[0].symbol->size == 8 ? TYPE_B64 : TYPE_B32);
    number_sources(emit(pass, in))->implicit = false;
    emit_frame_store(pass, call, call->src[0].symbol, in.dst[0]);
    return true;
}
