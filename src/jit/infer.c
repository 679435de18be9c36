/* The shape of an operation's result, from those of its sources. */
#include "jit/plan.h"
#include "vm/memory/addresses.h"

static const Shape uniform = {.width = 1}, varying = {.width = WARP_SIZE};

bool is_relocated(const PtxOperand *operand)
{
    const PtxSymbol *symbol = operand->symbol;

    return symbol && (symbol->space == SPACE_GLOBAL || symbol->space == SPACE_CONST);
}

Shape source_shape(const Plan *plan, const Operation *op, unsigned source)
{
    const PtxOperand *operand = &op->ptx->src[source];
    bool names_shared = operand->symbol && operand->symbol->space == SPACE_SHARED;
    uint64_t value = 0;

    if (operand->kind == OPERAND_REGISTER)
        return plan->registers[operand->index].shape;
    if (is_relocated(operand) && !operand->is_address)
        return uniform;
    if (operand->kind != OPERAND_FRAME)
        memcpy(&value, plan->program->constants + op->insn->site->src[source] - 1,
               type_class(operand->type) == CLASS_64 ? 8 : 4);
    Shape shape = shape_constant(value);
    if (names_shared)
        shape.object =
            shared_number((uint32_t)(value + (operand->is_address ? op->insn->displacement : 0)));
    if (names_shared && plan->in_cluster) {
        shape.constant = false;
        shape.zeros = MIN(shape.zeros, SHARED_RANK_SHIFT);
    }
    return shape;
}

uint64_t displacement_of(const Operation *op, unsigned source)
{
    return source ? ((const uint64_t *)op->insn->extra)[source] : op->insn->displacement;
}

Shape address_shape(const Plan *plan, const Operation *op, unsigned source)
{
    Shape shape = source_shape(plan, op, source);
    Extent extent = shape_extent(&shape, 0, WARP_SIZE);
    bool bases_will_do = extent.low > -SHARED_REACH && extent.high < SHARED_REACH;

    FOR_LANES (l)
        bases_will_do &= shape.offsets[l] % op->insn->bytes == 0;
    return bases_will_do ? shape : shape_flattened(&shape, plan->rows);
}

bool guard_varies(const Plan *plan, const Operation *op)
{
    return op->ptx->guard.kind && plan->registers[op->ptx->guard.index].shape.width > 1;
}

bool widens(const Operation *op)
{
    const PtxType *types = op->ptx->types;

    return op->action == DO_RESIZE ? type_bytes(types[0]) > type_bytes(types[1])
                                   : op->action == DO_MULTIPLY && insn_has(op->ptx, MOD_WIDE);
}

static unsigned result_bits(const Operation *op)
{
    return widens(op) || type_class(op->ptx->types[0]) == CLASS_64 ? 64 : 32;
}

/* A widened value keeps its offsets only while adding them does not wrap. Unless that is certain,
 * the code checks it. */
static bool keeps_offsets(const Plan *plan, const Operation *op, const Shape *reads,
                          unsigned source)
{
    bool by_constant = op->ptx->src_count > 1 && source < 2 && reads[1 - source].constant;
    bool never_carries = shape_never_carries(&reads[source]);

    if (widens(op) && source < 2 && plan->cautious && !never_carries)
        return false;
    switch (op->action) {
    case DO_COPY:
    case DO_ADD:
    case DO_SUBTRACT:
    case DO_NEGATE:
    case DO_RESIZE:
        return true;
    case DO_MULTIPLY:
        return source == 2 || by_constant;
    case DO_SHIFT_LEFT:
    case DO_SHIFT_RIGHT:
        return source == 0 && by_constant && reads[1].value < result_bits(op) &&
               (op->action == DO_SHIFT_LEFT || never_carries);
    case DO_AND:
    case DO_OR:
    case DO_XOR:
        return by_constant && never_carries;
    default:
        return false;
    }
}

/* The operation on the part of each source that is known: a constant, or a lane's offset. */
static uint64_t known_part(const Operation *op, const Shape *reads, unsigned lane)
{
    uint64_t known[MAX_READS] = {0};

    for (unsigned i = 0; i < op->ptx->src_count; i++) {
        known[i] = reads[i].constant ? reads[i].value : (uint64_t)reads[i].offsets[lane];
        if (reads[i].constant && widens(op) && type_is_signed(op->ptx->src[i].type) && i < 2)
            known[i] = (uint64_t)(int32_t)known[i];
    }
    switch (op->action) {
    case DO_ADD:
        return known[0] + known[1];
    case DO_SUBTRACT:
        return known[0] - known[1];
    case DO_NEGATE:
        return -known[0];
    case DO_MULTIPLY:
        return known[0] * known[1] + known[2];
    case DO_SHIFT_LEFT:
        return known[0] << known[1] % 64;
    case DO_SHIFT_RIGHT:
        return known[0] >> known[1] % 64;
    case DO_AND:
        return known[0] & known[1];
    case DO_OR:
        return known[0] | known[1];
    case DO_XOR:
        return known[0] ^ known[1];
    default:
        return known[0];
    }
}

static unsigned result_zeros(const Operation *op, const Shape *reads)
{
    unsigned a = reads[0].zeros, b = op->ptx->src_count > 1 ? reads[1].zeros : MOST_ZEROS;
    unsigned shift = op->ptx->src_count > 1 && reads[1].constant ? MIN(reads[1].value, 64) : 0;

    switch (op->action) {
    case DO_MULTIPLY:
        return MIN(a + b, op->ptx->src_count > 2 ? reads[2].zeros : MOST_ZEROS);
    case DO_SHIFT_LEFT:
        return MIN(a + shift, MOST_ZEROS);
    case DO_SHIFT_RIGHT:
        return reads[1].constant && a > shift ? a - shift : 0;
    case DO_AND:
        return MAX(a, b);
    default:
        return MIN(a, b);
    }
}

static uint32_t result_object(const Operation *op, const Shape *reads)
{
    switch (op->action) {
    case DO_COPY:
    case DO_RESIZE:
        return reads[0].object;
    case DO_ADD:
        return reads[0].object && reads[1].object ? 0 : reads[0].object | reads[1].object;
    case DO_SUBTRACT:
        return reads[1].object ? 0 : reads[0].object;
    case DO_MULTIPLY:
        return op->ptx->src_count > 2 ? reads[2].object : 0;
    default:
        return 0;
    }
}

static void infer_lanewise(const Plan *plan, const Operation *op, Inference *inference)
{
    Shape *reads = inference->reads, *result = &inference->result;
    unsigned count = op->ptx->src_count, width = 1;

    for (unsigned i = 0; i < count; i++) {
        if (!keeps_offsets(plan, op, reads, i))
            reads[i] = shape_flattened(&reads[i], plan->rows);
        width = MAX(width, reads[i].width);
    }
    if (width > 1 && op->ptx->dst[0].type == TYPE_PRED)
        width = WARP_SIZE;
    for (unsigned i = 0; i < count; i++)
        reads[i] = shape_split(&reads[i], width);
    *result = op->action == DO_COPY ? reads[0] : (Shape){.width = width};
    if (op->action == DO_COPY || op->action > DO_XOR)
        return;
    result->zeros = result_zeros(op, reads);
    result->object = result_object(op, reads);
    FOR_LANES (l) {
        uint64_t offset = known_part(op, reads, l) - known_part(op, reads, 0);
        result->offsets[l] = result_bits(op) == 64 ? (int64_t)offset : (int32_t)offset;
    }
}

static Shape special_shape(const Plan *plan, PtxSpecial special)
{
    uint32_t sizes[] = {plan->block.x, plan->block.y, plan->block.z};

    if (special <= SPECIAL_TID_Z)
        return plan->thread_ids[special - SPECIAL_TID_X];
    if (special <= SPECIAL_NTID_Z)
        return shape_constant(sizes[special - SPECIAL_NTID_X]);
    if (is_lane_mask(special) && !plan->lane_by_lane)
        return varying;
    return special == SPECIAL_LANEID && !plan->lane_by_lane
               ? shape_of_thread_id((Dim3){WARP_SIZE, 1, 1}, 0)
               : uniform;
}

/* A generic address may lead to the stacks, where each lane has bytes of its own. */
static Shape loaded_shape(const Plan *plan, const Operation *op, const Shape *address)
{
    if (insn_space(op->ptx) == SPACE_GENERIC || insn_space(op->ptx) == SPACE_LOCAL)
        return varying;
    return (Shape){.width = shape_flattened(address, plan->rows).width};
}

static bool broadcasts(const Operation *op, const Shape *reads)
{
    return insn_has(op->ptx, MOD_IDX) && shape_is_uniform(&reads[1]) && reads[2].constant &&
           reads[2].value == WARP_SIZE - 1;
}

void infer(const Plan *plan, const Operation *op, Inference *inference)
{
    const PtxInsn *in = op->ptx;
    bool all_uniform = true;

    for (unsigned i = 0; i < in->src_count; i++) {
        Shape shape = source_shape(plan, op, i);
        inference->result.width = 0;
        if (!shape.width)
            return;
        all_uniform &= shape_is_uniform(&shape) && in->src[i].kind != OPERAND_SPECIAL;
        if (i < MAX_READS)
            inference->reads[i] = shape;
    }
    if (op->action == DO_SPECIAL)
        inference->result = special_shape(plan, in->src[0].index);
    else if (op->action == DO_PARAMETER || op->action == DO_BARRIER)
        inference->result = uniform;
    else if (op->action < DO_LOAD)
        infer_lanewise(plan, op, inference);
    else if (op->action == DO_LOAD)
        inference->result = loaded_shape(plan, op, &inference->reads[0]);
    else if (op->action == DO_COLLECTIVE)
        inference->result =
            in->op != OP_shfl || broadcasts(op, inference->reads) ? uniform : varying;
    else
        inference->result = all_uniform && insn_effects(in) == EFFECT_PURE ? uniform : varying;
}
