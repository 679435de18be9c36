/* Where each register is live. Each is traced back from its uses, so the cost follows the length
 * of the lifetimes rather than registers times blocks. */
#include "ptx/passes.h"

typedef VECTOR(uint32_t) Indices;

typedef struct {
    Indices needed_by, set_by; /* blocks that read it before any write, and that write it */
} Mentions;

typedef struct {
    Pass *pass;
    Lifetime *lifetimes;
    Mentions *mentions;
    Indices *predecessors, work;
    uint32_t *sets, *live_in; /* for each block, the last register traced that it holds true of */
} Tracing;

static void extend(Lifetime *lifetime, uint32_t at)
{
    lifetime->first = lifetime->used ? MIN(lifetime->first, at) : at;
    lifetime->last = MAX(lifetime->last, at);
    lifetime->used = true;
}

static bool ends_with_block(const Indices *blocks, uint32_t block)
{
    return blocks->count && blocks->items[blocks->count - 1] == block;
}

static void mention(Tracing *tracing, const PtxOperand *operand, uint32_t block, uint32_t at,
                    bool overwrites)
{
    if (operand->kind != OPERAND_REGISTER)
        return;
    Mentions *mentions = &tracing->mentions[operand->index];
    Indices *list = overwrites ? &mentions->set_by : &mentions->needed_by;
    extend(&tracing->lifetimes[operand->index], at);
    if (!ends_with_block(&mentions->set_by, block) && !ends_with_block(list, block))
        PUSH(tracing->pass->arena, *list, block);
}

static void scan_block(Tracing *tracing, uint32_t index)
{
    const PtxFunction *function = tracing->pass->function;
    const PtxBlock *block = &function->blocks.items[index];

    FOR_EACH (successor, block->successors)
        PUSH(tracing->pass->arena, tracing->predecessors[*successor], index);
    for (uint32_t at = block->first; at < block->end; at++) {
        const PtxInsn *in = &function->code.items[at];
        mention(tracing, &in->guard, index, at, false);
        for (unsigned i = 0; i < in->src_count; i++)
            mention(tracing, &in->src[i], index, at, false);
        /* A guarded write may leave the old value. */
        for (unsigned i = 0; i < in->dst_count; i++)
            mention(tracing, &in->dst[i], index, at, !in->guard.kind);
    }
}

static void trace(Tracing *tracing, uint32_t reg)
{
    const PtxBlock *blocks = tracing->pass->function->blocks.items;
    Lifetime *lifetime = &tracing->lifetimes[reg];
    uint32_t stamp = reg + 1;

    FOR_EACH (block, tracing->mentions[reg].set_by)
        tracing->sets[*block] = stamp;
    FOR_EACH (block, tracing->mentions[reg].needed_by)
        PUSH(tracing->pass->arena, tracing->work, *block);
    while (tracing->work.count) {
        uint32_t block = tracing->work.items[--tracing->work.count];
        if (tracing->live_in[block] == stamp)
            continue;
        tracing->live_in[block] = stamp;
        extend(lifetime, blocks[block].first);
        lifetime->read_unset |= block == 0;
        FOR_EACH (before, tracing->predecessors[block]) {
            extend(lifetime, blocks[*before].end - 1);
            if (tracing->sets[*before] != stamp)
                PUSH(tracing->pass->arena, tracing->work, *before);
        }
    }
}

Lifetime *find_lifetimes(Pass *pass)
{
    size_t registers = pass->function->registers.count, blocks = pass->function->blocks.count;
    Tracing tracing = {.pass = pass,
                       .lifetimes = NEW_ARRAY(pass->arena, Lifetime, registers),
                       .mentions = NEW_ARRAY(pass->arena, Mentions, registers),
                       .predecessors = NEW_ARRAY(pass->arena, Indices, blocks),
                       .sets = NEW_ARRAY(pass->arena, uint32_t, blocks),
                       .live_in = NEW_ARRAY(pass->arena, uint32_t, blocks)};

    for (uint32_t block = 0; block < blocks; block++)
        scan_block(&tracing, block);
    for (uint32_t reg = 0; reg < registers; reg++)
        trace(&tracing, reg);
    return tracing.lifetimes;
}

/* Otherwise they would hold what the last block left, and runs would differ. */
void zero_unset_registers(Pass *pass)
{
    const PtxCode *code = &pass->function->code;
    const Lifetime *lifetimes = find_lifetimes(pass);

    emit(pass, code->items[0]);
    for (uint32_t reg = 0; reg < pass->function->registers.count; reg++) {
        PtxOperand unset = register_operand(pass, reg);
        if (lifetimes[reg].read_unset)
            emit_unary(pass, &code->items[0], OP_mov, unset, immediate(unset.type, 0))->unset =
                true;
    }
    for (size_t at = 1; at < code->count; at++)
        emit(pass, code->items[at]);
    finish_rewrite(pass);
    index_blocks(pass);
}
