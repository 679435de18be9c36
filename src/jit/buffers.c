/* Guesses which parameter's buffer each access stays in. A wrong guess costs only time: the check
 * fails, and the interpreter takes over. */
#include "jit/plan.h"

enum { SHARING_DISTANCE = 128, SHARING_BYTES = 128 };

static Register *buffer_of(const Plan *plan, const PtxOperand *operand)
{
    return operand->kind == OPERAND_REGISTER ? plan->registers[operand->index].buffer : NULL;
}

static Register *buffer_of_result(const Plan *plan, const Operation *op, Register *result)
{
    const PtxInsn *in = op->ptx;

    switch (op->action) {
    case DO_PARAMETER:
        return result->class == CLASS_64 && is_recomputed(result) ? result : NULL;
    case DO_COPY:
    case DO_SUBTRACT:
        return buffer_of(plan, &in->src[0]);
    case DO_ADD: {
        Register *left = buffer_of(plan, &in->src[0]), *right = buffer_of(plan, &in->src[1]);
        return left && right ? NULL : left ? left : right;
    }
    case DO_MULTIPLY:
        return in->src_count == 3 ? buffer_of(plan, &in->src[2]) : NULL;
    default:
        return NULL;
    }
}

static bool writes_register(const PtxInsn *in, uint32_t index)
{
    for (unsigned i = 0; i < in->dst_count; i++)
        if (in->dst[i].kind == OPERAND_REGISTER && in->dst[i].index == index)
            return true;
    return false;
}

static bool may_share_check(const Operation *op)
{
    return op->buffer && !op->is_checked_earlier && !op->ptx->guard.kind;
}

static void share_check(const Plan *plan, Operation *first)
{
    const Operation *end = plan->operations + plan->stretches.items[first->stretch].end;
    uint32_t base = first->ptx->src->index, bytes = first->insn->bytes;

    for (Operation *op = first + 1;
         op < MIN(end, first + SHARING_DISTANCE) && !writes_register(op[-1].ptx, base); op++) {
        uint64_t beyond = op->insn->displacement - first->insn->displacement;
        if (may_share_check(op) && op->ptx->src->index == base && op->insn->bytes == bytes &&
            beyond % bytes == 0 && beyond <= SHARING_BYTES) {
            op->is_checked_earlier = true;
            first->also_checks = MAX(first->also_checks, (uint32_t)beyond);
        }
    }
}

void guess_buffers(Plan *plan)
{
    const Operation *end = plan->operations + plan->operation_count;

    for (Operation *op = plan->operations; op < end; op++) {
        const PtxInsn *in = op->ptx;
        if ((op->action == DO_LOAD || op->action == DO_STORE) && insn_space(in) == SPACE_GLOBAL)
            op->buffer = buffer_of(plan, in->src);
        if (op->buffer)
            op->buffer->widest_access = MAX(op->buffer->widest_access, op->insn->bytes);
        for (const PtxOperand *result = in->dst; result < in->dst + in->dst_count; result++)
            if (result->kind == OPERAND_REGISTER)
                plan->registers[result->index].buffer =
                    buffer_of_result(plan, op, &plan->registers[result->index]);
    }
    for (Operation *op = plan->operations; op < end; op++)
        if (may_share_check(op))
            share_check(plan, op);
}
