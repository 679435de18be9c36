/* ptxas fuses a `mul` with the `add` or `sub` that uses it, where neither names a rounding mode.
 * The product is then not rounded, so results differ unless Heddle does the same.
 *
 * A product is fused only if all its uses are such sums in its own run of straight code; moves and
 * negations on the way do not matter. A sum of two products takes the one with fewer uses, or else
 * its first. The other is then needed rounded, and is not fused into any later sum. */
#include "ptx/passes.h"
#include "ptx/type_sets.h"

typedef struct {
    uint32_t at, uses;
    bool rounded;    /* something needs its rounded value */
    bool overtaken;  /* a factor's register is written before a sum that uses it */
    bool has_copies; /* which are not removed, and so still read it */
    PtxOperand factors[2];
} Product;

typedef struct {
    Product *product;
    bool negated;
} Term;

typedef struct {
    Term term;           /* what it holds */
    uint32_t written_at; /* most recently, in the walk */
    bool crosses_runs;   /* some run reads it before writing it */
} Register;

typedef struct {
    Product *own;  /* of a `mul` */
    Term terms[2]; /* of a sum; once it has chosen, only the fused one is left */
} Note;

typedef struct {
    Pass *pass;
    Register *registers;
    Note *notes;
    uint32_t run_start;
} Fusing;

static bool is_unrounded(const PtxInsn *in)
{
    return type_is_among(in->types[0], REALS) && in->dst_count == 1 && in->src_count == 2 &&
           in->dst[0].kind == OPERAND_REGISTER && !insn_has(in, MOD_RN) && !insn_has(in, MOD_RZ) &&
           !insn_has(in, MOD_RM) && !insn_has(in, MOD_RP);
}

static bool agrees_with(const Fusing *fusing, const PtxInsn *in, const Product *product)
{
    const PtxInsn *mul = &fusing->pass->function->code.items[product->at];

    return mul->types[0] == in->types[0] && insn_has(mul, MOD_FTZ) == insn_has(in, MOD_FTZ);
}

static Term read_source(Fusing *fusing, const PtxOperand *source)
{
    if (source->kind != OPERAND_REGISTER)
        return (Term){0};
    Register *held = &fusing->registers[source->index];
    held->crosses_runs |= held->written_at <= fusing->run_start;
    return held->written_at > fusing->run_start ? held->term : (Term){0};
}

static void note_use_in_sum(Fusing *fusing, Product *product)
{
    product->uses++;
    for (int i = 0; i < 2; i++)
        product->overtaken |=
            product->factors[i].kind == OPERAND_REGISTER &&
            fusing->registers[product->factors[i].index].written_at >= product->at;
}

/* Returns what the instruction passes on to its result. */
static Term read_sources(Fusing *fusing, const PtxInsn *in, Note *note)
{
    bool is_sum = (in->op == OP_add || in->op == OP_sub) && is_unrounded(in);
    bool is_copy = (in->op == OP_mov || (in->op == OP_neg && in->types[0] != TYPE_BF16X2)) &&
                   !in->guard.kind && in->src_count == 1 && in->dst_count == 1;

    for (unsigned i = 0; i < in->src_count; i++) {
        Term term = read_source(fusing, &in->src[i]);
        if (!term.product)
            continue;
        if (is_copy && (in->op == OP_mov || agrees_with(fusing, in, term.product))) {
            term.product->has_copies = true;
            return (Term){term.product, term.negated != (in->op == OP_neg)};
        }
        if (is_sum && agrees_with(fusing, in, term.product) &&
            (i == 0 || note->terms[0].product != term.product)) {
            note_use_in_sum(fusing, term.product);
            note->terms[i] = term;
        } else {
            term.product->rounded = true;
        }
    }
    return (Term){0};
}

static void walk_insn(Fusing *fusing, uint32_t at)
{
    const PtxInsn *in = &fusing->pass->function->code.items[at];
    Note *note = &fusing->notes[at];
    Term result = read_sources(fusing, in, note);

    if (in->op == OP_mul && is_unrounded(in) && !in->guard.kind && !insn_has(in, MOD_SAT)) {
        result.product = note->own = NEW(fusing->pass->arena, Product);
        *note->own = (Product){.at = at, .factors = {in->src[0], in->src[1]}};
    }
    for (unsigned i = 0; i < in->dst_count; i++) {
        /* A guarded write may leave the old value. */
        Product *old = in->guard.kind ? read_source(fusing, &in->dst[i]).product : NULL;
        if (old)
            old->rounded = true;
        if (in->dst[i].kind == OPERAND_REGISTER) {
            fusing->registers[in->dst[i].index].term = result;
            fusing->registers[in->dst[i].index].written_at = at;
        }
    }
}

/* Notes the products that registers still hold as a run ends. */
static void end_run(Fusing *fusing, uint32_t end, Term *survivors)
{
    for (uint32_t at = fusing->run_start; at < end; at++) {
        const PtxInsn *in = &fusing->pass->function->code.items[at];
        if (in->dst_count && in->dst[0].kind == OPERAND_REGISTER &&
            fusing->registers[in->dst[0].index].written_at == at)
            survivors[at] = fusing->registers[in->dst[0].index].term;
    }
    fusing->run_start = end;
}

/* ptxas has turned these into branches or calls by the time that it fuses. */
static bool ends_run(const PtxInsn *in)
{
    switch (in->op) {
    case OP_div:
    case OP_rem:
        if (type_is_integer(in->types[0]))
            return in->dst[0].type != TYPE_U32 && in->src[1].kind != OPERAND_IMMEDIATE;
        return !insn_has(in, MOD_APPROX) && !insn_has(in, MOD_FULL);
    case OP_rcp:
    case OP_sqrt:
        return !insn_has(in, MOD_APPROX);
    case OP_rsqrt:
        return in->types[0] == TYPE_F64 && !insn_has(in, MOD_FTZ);
    default:
        return false;
    }
}

static void find_uses(Fusing *fusing)
{
    const PtxFunction *function = fusing->pass->function;
    const PtxBlock *blocks = function->blocks.items;
    uint32_t *entries = NEW_ARRAY(fusing->pass->arena, uint32_t, function->blocks.count);
    Term *survivors = NEW_ARRAY(fusing->pass->arena, Term, function->code.count);

    FOR_EACH (block, function->blocks)
        FOR_EACH (successor, block->successors)
            entries[*successor]++;
    for (uint32_t i = 0; i < function->blocks.count; i++) {
        if (i > 0 && (entries[i] > 1 || blocks[i - 1].successors.count != 1 ||
                      blocks[i - 1].successors.items[0] != i))
            end_run(fusing, blocks[i].first, survivors);
        for (uint32_t at = blocks[i].first; at < blocks[i].end; at++) {
            if (ends_run(&function->code.items[at]))
                end_run(fusing, at, survivors);
            walk_insn(fusing, at);
        }
    }
    end_run(fusing, (uint32_t)function->code.count, survivors);
    for (uint32_t at = 0; at < function->code.count; at++)
        if (survivors[at].product &&
            fusing->registers[function->code.items[at].dst[0].index].crosses_runs)
            survivors[at].product->rounded = true;
}

static uint32_t cost_of(Term term)
{
    return term.product && !term.product->rounded ? term.product->uses : UINT32_MAX;
}

/* Leaves the sum one term at most, unless none has as few uses as this. */
static void choose_term(Note *note, uint32_t most_uses)
{
    int side = cost_of(note->terms[1]) < cost_of(note->terms[0]);
    uint32_t cost = cost_of(note->terms[side]);

    if (cost > most_uses)
        return;
    if (note->terms[1 - side].product)
        note->terms[1 - side].product->rounded = true;
    note->terms[1 - side] = (Term){0};
    if (cost == UINT32_MAX)
        note->terms[side] = (Term){0};
}

static PtxOperand through(Pass *pass, const PtxInsn *like, PtxOp op, PtxOperand value)
{
    PtxOperand result = new_register(pass, value.type);

    emit_unary(pass, like, op, result, value)->guard = (PtxOperand){0};
    return result;
}

static void emit_product(Pass *pass, const PtxInsn *in, Product *product)
{
    for (int i = 0; product->overtaken && i < 2; i++)
        product->factors[i] = through(pass, in, OP_mov, product->factors[i]);
    if (product->rounded || product->has_copies || !product->uses)
        emit(pass, *in);
}

static void emit_fused(Pass *pass, const PtxInsn *sum, Term term, int side)
{
    PtxInsn fused = derived_insn(pass, sum, OP_fma, sum->types[0], 1, 3);
    bool subtracts = sum->op == OP_sub;

    fused.implicit = false;
    fused.modifiers = sum->modifiers;
    modifiers_add(&fused.modifiers, MOD_RN);
    fused.dst[0] = sum->dst[0];
    fused.src[0] = term.product->factors[0];
    fused.src[1] = term.product->factors[1];
    fused.src[2] = sum->src[1 - side];
    if (term.negated != (subtracts && side == 1))
        fused.src[0] = through(pass, sum, OP_neg, fused.src[0]);
    if (subtracts && side == 0)
        fused.src[2] = through(pass, sum, OP_neg, fused.src[2]);
    number_sources(emit(pass, fused));
}

void fuse_multiply_add(Pass *pass)
{
    PtxFunction *function = pass->function;

    if (function->body.unit->debug)
        return;
    Fusing fusing = {pass, NEW_ARRAY(pass->arena, Register, function->registers.count),
                     NEW_ARRAY(pass->arena, Note, function->code.count)};
    Note *note = fusing.notes;
    find_uses(&fusing);
    for (size_t at = 0; at < function->code.count; at++)
        choose_term(&note[at], 1);
    for (size_t at = 0; at < function->code.count; at++)
        choose_term(&note[at], UINT32_MAX);
    FOR_EACH (in, function->code) {
        int side = note->terms[1].product != NULL;
        if (note->own)
            emit_product(pass, in, note->own);
        else if (note->terms[side].product)
            emit_fused(pass, in, note->terms[side], side);
        else
            emit(pass, *in);
        note++;
    }
    finish_rewrite(pass);
    index_blocks(pass);
}
