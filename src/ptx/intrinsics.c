/* With -G, each intrinsic is a function that all its callers share. Inlining them gives every use
 * an instruction of its own, which a finding can blame on the caller's line. */
#include "ptx/intrinsics.h"

#include "base/text.h"
#include "ptx/parser.h"

enum { LONGEST_INTRINSIC = 96, DEEPEST_INTRINSIC = 6 };

static bool is_in_toolkit(const char *file)
{
    return strstr(file, "/include/") &&
           (strstr(file, "/cuda") || strstr(file, "/bin/../") || strstr(file, "/nvidia/") ||
            starts_with(file, "/usr/include/"));
}

static bool holds_intrinsics(const char *file)
{
    static const char *const starts[] = {"/include/sm_",
                                         "/include/device_",
                                         "/include/surface_",
                                         "/include/texture_",
                                         "/include/cuda_fp16",
                                         "/include/cuda_bf16",
                                         "/include/cuda_pipeline_",
                                         "/include/crt/mma.",
                                         "/include/cooperative_groups"};

    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (strstr(file, starts[i]))
            return is_in_toolkit(file);
    return false;
}

/* They come from a few of the toolkit's headers, or have no source at all. */
static bool is_intrinsic(const PtxFunction *body)
{
    FOR_EACH (in, body->code)
        if (in->location && !holds_intrinsics(in->location->file))
            return false;
    return body->code.count <= LONGEST_INTRINSIC;
}

/* A fresh copy of the body, with variables of its own. Null if it is no intrinsic. */
static PtxFunction *read_intrinsic(Pass *pass, const PtxInsn *call, Map *others)
{
    const PtxSymbol *symbol = insn_callee(call)->symbol;
    const PtxFunction *callee = symbol && symbol->defined ? symbol->function : NULL;
    size_t symbols = pass->module->symbols.count;

    if (!callee || callee->is_kernel || !callee->body.unit->debug ||
        map_get(others, slice_of(symbol->name)) ||
        callee->results.count != insn_sources_at(call, CALL_RESULTS) ||
        callee->parameters.count != insn_sources_at(call, CALL_ARGUMENTS))
        return NULL;
    PtxFunction *body = NEW(pass->arena, PtxFunction);
    *body = (PtxFunction){.symbol = callee->symbol,
                          .results = callee->results,
                          .parameters = callee->parameters,
                          .body = callee->body};
    parse_body(pass->module, body);
    bool fits = is_intrinsic(body) &&
                pass->function->registers.count + body->registers.count <= PTX_MAX_REGISTERS;
    if (fits && symbols == pass->module->symbols.count)
        return body;
    map_put(pass->arena, others, slice_of(symbol->name), body);
    return NULL;
}

typedef struct {
    const PtxInsn *call;
    const PtxFunction *body;
    uint32_t first_register, first_label;
} Inlining;

static void move_operand(const Inlining *inlining, PtxOperand *operand)
{
    const PtxFunction *body = inlining->body;

    operand->index += operand->kind == OPERAND_REGISTER ? inlining->first_register
                      : operand->kind == OPERAND_LABEL  ? inlining->first_label
                                                        : 0;
    for (size_t i = 0; i < body->results.count; i++)
        if (operand->symbol == body->results.items[i])
            operand->symbol = inlining->call->src[i].symbol;
    for (size_t i = 0; i < body->parameters.count; i++)
        if (operand->symbol == body->parameters.items[i])
            operand->symbol = insn_callee(inlining->call)[1 + i].symbol;
}

static const SourceLine *inlined_at(Pass *pass, const SourceLine *own, const SourceLine *call)
{
    if (!own || !call)
        return call;
    SourceLine *line = NEW(pass->arena, SourceLine);
    *line = (SourceLine){own->file, own->line, own->column, call};
    return line;
}

static void emit_body(Pass *pass, const PtxInsn *call, const PtxFunction *body)
{
    PtxFunction *function = pass->function;
    Inlining inlining = {call, body, (uint32_t)function->registers.count, function->label_count};
    uint32_t end = function->label_count + body->label_count;
    const PtxInsn *outermost =
        call->inlined_call ? call->inlined_call : arena_copy(pass->arena, call, sizeof *call);

    function->label_count = end + 1;
    FOR_EACH (type, body->registers)
        PUSH(pass->arena, function->registers, *type);
    FOR_EACH (local, body->locals)
        PUSH(pass->arena, function->locals, *local);
    FOR_EACH (in, body->code) {
        in->guard.index += in->op == OP_label ? inlining.first_label : inlining.first_register;
        for (unsigned i = 0; i < in->dst_count; i++)
            move_operand(&inlining, &in->dst[i]);
        for (unsigned i = 0; i < in->src_count; i++)
            move_operand(&inlining, &in->src[i]);
        if (in->op == OP_ret) {
            *in = derived_insn(pass, in, OP_bra, TYPE_NONE, 0, 1);
            in->src[0] = (PtxOperand){.kind = OPERAND_LABEL, .type = TYPE_U32, .index = end};
        }
        in->location = inlined_at(pass, in->location, call->location);
        in->merged = call->merged;
        in->inlined_call = outermost;
        emit(pass, *in);
    }
    emit(pass, (PtxInsn){.op = OP_label, .guard.index = end});
}

static bool is_users(const PtxInsn *in)
{
    return in->op != OP_label && in->location && !in->merged && !is_in_toolkit(in->location->file);
}

/* With -G, code that nvcc had to inline does not say where. Its caller is taken to be the user's
 * line before it in its block, or else the one after it, unless that is the closing brace. */
static void guess_callers(Pass *pass)
{
    PtxInsn *end = pass->function->code.items + pass->function->code.count;
    const SourceLine *caller = NULL, *latest = NULL;

    for (PtxInsn *in = pass->function->code.items, *next = in; in < end; in++) {
        while (next < end && (next < in || !is_users(next)))
            next++;
        if (is_users(in))
            caller = latest = in->location;
        if (!caller && next < end)
            caller = next->op == OP_ret && latest ? latest : next->location;
        if (caller && in->location && is_in_toolkit(in->location->file) &&
            !in->location->inlined_at)
            in->location = inlined_at(pass, in->location, caller);
        if (in->op == OP_bra && is_users(in))
            caller = NULL;
    }
}

void inline_intrinsics(Pass *pass)
{
    Map others = {0};
    bool changed = pass->function->body.unit->debug;

    if (changed)
        guess_callers(pass);
    for (int depth = 0; changed && depth < DEEPEST_INTRINSIC; depth++) {
        changed = false;
        FOR_EACH (in, pass->function->code) {
            const PtxFunction *body =
                in->op == OP_call && !in->guard.kind ? read_intrinsic(pass, in, &others) : NULL;
            if (body)
                emit_body(pass, in, body);
            else
                emit(pass, *in);
            changed |= body != NULL;
        }
        finish_rewrite(pass);
    }
}
