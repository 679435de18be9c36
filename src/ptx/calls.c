/* Calls: those that the driver answers, what the others may reach, and what recursion clobbers. */
#include "base/text.h"
#include "ptx/parser.h"
#include "ptx/passes.h"

static const struct {
    const char *name;
    PtxOp op;
    unsigned results, arguments;
} driver_functions[] = {
    {"vprintf", OP_printf, 1, 2},
    {"__assertfail", OP_assert, 0, 5},
    {"malloc", OP_malloc, 1, 1},
    {"free", OP_free, 0, 1},
};

static PtxOperand register_for(Pass *pass, const PtxSymbol *variable)
{
    return new_register(pass, variable->size >= 8 ? TYPE_B64 : TYPE_B32);
}

static void emit_driver_call(Pass *pass, const PtxInsn *call, PtxOp op)
{
    const PtxOperand *arguments = insn_callee(call) + 1;
    PtxInsn in = derived_insn(pass, call, op, TYPE_NONE, insn_sources_at(call, CALL_RESULTS),
                              insn_sources_at(call, CALL_ARGUMENTS));

    for (unsigned i = 0; i < in.src_count; i++) {
        in.src[i] = register_for(pass, arguments[i].symbol);
        emit_frame_load(pass, call, in.src[i], arguments[i].symbol);
    }
    if (in.dst_count)
        in.dst[0] = register_for(pass, call->src[0].symbol);
    emit(pass, in)->implicit = false;
    if (in.dst_count)
        emit_frame_store(pass, call, call->src[0].symbol, in.dst[0]);
}

static PtxOp driver_op(const PtxInsn *call, const char *name)
{
    for (size_t i = 0; i < COUNT_OF(driver_functions); i++)
        if (strcmp(name, driver_functions[i].name) == 0 &&
            insn_sources_at(call, CALL_RESULTS) == driver_functions[i].results &&
            insn_sources_at(call, CALL_ARGUMENTS) == driver_functions[i].arguments)
            return driver_functions[i].op;
    return OP_unknown;
}

static Phrase why_missing(const char *name)
{
    if (starts_with(name, "__cudaCDP2"))
        return phrase("cuda%s, from a kernel", name + strlen("__cudaCDP2"));
    return starts_with(name, "cuda")
               ? phrase("%s, from a kernel", name)
               : phrase("no PTX defines the function %s", demangled(name).text);
}

void lower_driver_calls(Pass *pass)
{
    FOR_EACH (in, pass->function->code) {
        const PtxSymbol *callee = in->op == OP_call ? insn_callee(in)->symbol : NULL;
        if (!callee || (callee->defined && callee->function && !callee->function->is_kernel)) {
            emit(pass, *in);
        } else if (driver_op(in, callee->name) != OP_unknown) {
            emit_driver_call(pass, in, driver_op(in, callee->name));
        } else if (!lower_runtime_call(pass, in, callee->name)) {
            refuse_insn(pass, emit(pass, *in), why_missing(callee->name).text);
        }
    }
    finish_rewrite(pass);
}

static void add_callee(Pass *pass, Map *seen, PtxFunction *callee)
{
    Slice key = {(const char *)&callee->symbol, sizeof(void *)};

    if (map_get(seen, key))
        return;
    map_put(pass->arena, seen, key, callee);
    PUSH(pass->arena, pass->function->callees, callee);
}

void list_callees(Pass *pass)
{
    Map seen = {0};
    bool indirect = false;

    FOR_EACH (in, pass->function->code) {
        if (in->op == OP_call && insn_callee(in)->symbol)
            add_callee(pass, &seen, insn_callee(in)->symbol->function);
        else if (in->op == OP_call)
            indirect = true;
    }
    if (!indirect)
        return;
    find_address_taken(pass->module);
    FOR_EACH (target, pass->module->address_taken)
        add_callee(pass, &seen, *target);
}

static bool may_reenter(const Pass *pass, const PtxInsn *call)
{
    const PtxSymbol *callee = insn_callee(call)->symbol;

    return callee ? callee->function->may_recurse || callee->function->stage == PTX_READING
                  : pass->function->may_recurse;
}

/* A predicate travels as a word. */
static void emit_save(Pass *pass, const PtxInsn *call, PtxOperand value, PtxSymbol *place)
{
    if (value.type == TYPE_PRED) {
        PtxInsn select = derived_insn(pass, call, OP_selp, TYPE_B32, 1, 3);
        select.src[0] = immediate(TYPE_B32, 1);
        select.src[1] = immediate(TYPE_B32, 0);
        select.src[2] = value;
        value = select.dst[0] = new_register(pass, TYPE_B32);
        number_sources(emit(pass, select))->guard = (PtxOperand){0};
    }
    emit_frame_store(pass, call, place, value)->guard = (PtxOperand){0};
}

static void emit_restore(Pass *pass, const PtxInsn *call, PtxOperand value, PtxSymbol *place)
{
    PtxOperand word = value.type == TYPE_PRED ? new_register(pass, TYPE_B32) : value;

    emit_frame_load(pass, call, word, place)->guard = (PtxOperand){0};
    if (value.type == TYPE_PRED) {
        PtxInsn test = derived_insn(pass, call, OP_setp, TYPE_B32, 1, 2);
        modifiers_add(&test.modifiers, MOD_NE);
        test.dst[0] = value;
        test.src[0] = word;
        test.src[1] = immediate(TYPE_B32, 0);
        number_sources(emit(pass, test))->guard = (PtxOperand){0};
    }
}

typedef struct {
    PtxOperand value;
    PtxSymbol *place;
} Saved;

/* A function's registers have one home, so a call that may come back to it saves the live ones. */
void save_across_recursion(Pass *pass)
{
    PtxFunction *function = pass->function;
    uint32_t area = ROUND_UP(function->frame_bytes, 8), count = (uint32_t)function->registers.count;
    VECTOR(Saved) saved = {0};

    if (!function->may_recurse)
        return;
    const Lifetime *lifetimes = find_lifetimes(pass);
    for (uint32_t at = 0; at < function->code.count; at++) {
        const PtxInsn *in = &function->code.items[at];
        bool clobbers = in->op == OP_call && may_reenter(pass, in);
        saved.count = 0;
        for (uint32_t r = 0; clobbers && r < count; r++) {
            if (!lifetimes[r].used || lifetimes[r].first > at || lifetimes[r].last < at)
                continue;
            PtxOperand value = register_operand(pass, r);
            if (value.type != TYPE_PRED)
                value.type = type_class(value.type) == CLASS_64 ? TYPE_B64 : TYPE_B32;
            uint32_t offset = area + 8 * (uint32_t)saved.count;
            PUSH(pass->arena, saved, {value, new_local(pass, "saved register", offset, 8)});
            function->frame_bytes = MAX(function->frame_bytes, offset + 8);
        }
        FOR_EACH (entry, saved)
            emit_save(pass, in, entry->value, entry->place);
        emit(pass, *in);
        FOR_EACH (entry, saved)
            emit_restore(pass, in, entry->value, entry->place);
    }
    finish_rewrite(pass);
    index_blocks(pass);
}
