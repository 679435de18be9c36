/* Shuffles and votes of a whole warp. */
#include "jit/emit.h"
#include "ptx/shuffle.h"

static void vote(Emitter *e, const Inference *inference)
{
    const PtxInsn *in = e->op->ptx;
    Value ayes = apply(e, LLVMAnd, mask_from_flags(e, read_lanes(e, 0)), e->active);

    write_result(e, 0,
                 insn_has(in, MOD_BALLOT) ? ayes
                 : insn_has(in, MOD_ALL)  ? compare(e, LLVMIntEQ, ayes, e->active)
                                          : compare_number(e, LLVMIntNE, ayes, 0),
                 &inference->result);
}

static void finish_shuffle(Emitter *e, Value values, Value in_range, const Shape *shape)
{
    /* What an exited lane holds is undefined, and must not change between a check and its access.
     */
    write_result(e, 0, LLVMBuildFreeze(e->builder, values, ""), shape);
    if (e->op->ptx->dst_count > 1)
        write_result(e, 1, in_range, shape);
}

static void shuffle_by_constants(Emitter *e, const Inference *inference)
{
    const PtxInsn *in = e->op->ptx;
    PtxModifier way = shuffle_way(in);
    int64_t sources[WARP_SIZE], in_range[WARP_SIZE];

    FOR_LANES (l) {
        int32_t source =
            shuffle_source(way, l, inference->reads[1].value, inference->reads[2].value);
        in_range[l] = source >= 0;
        sources[l] = source >= 0 ? source : (int32_t)l;
    }
    finish_shuffle(e, rearrange(e, read_lanes(e, 0), NULL, sources, WARP_SIZE),
                   constants(e, 1, in_range, WARP_SIZE), &inference->result);
}

static void shuffle(Emitter *e, const Inference *inference)
{
    if (inference->result.width == 1) {
        Value lane = read_source(e, e->op, 1, &inference->reads[1]);
        Value value = element(e, read_lanes(e, 0), apply_number(e, LLVMURem, lane, WARP_SIZE));
        finish_shuffle(e, value, LLVMConstAllOnes(integers(e, 1, 1)), &inference->result);
    } else if (inference->reads[1].constant && inference->reads[2].constant) {
        shuffle_by_constants(e, inference);
    } else {
        call_handler(e, WARP_SIZE, 0);
    }
}

/* A lane may read one that is absent, and then the checkers follow its value. */
static void checked_shuffle(Emitter *e, const Inference *inference)
{
    Label partial = new_label(e), done = new_label(e);

    expect(e, compare_number(e, LLVMIntEQ, e->active, ALL_LANES), partial);
    shuffle(e, inference);
    go_to(e, done);
    place(e, partial);
    call_handler(e, inference->result.width, 0);
    go_to(e, done);
    place(e, done);
}

void emit_collective(Emitter *e, const Inference *inference)
{
    if (e->op->ptx->op == OP_activemask)
        write_result(e, 0, e->active, &inference->result);
    else if (e->op->ptx->op == OP_vote)
        vote(e, inference);
    else if (e->op->ptx->op == OP_shfl && e->plan->observation == OBSERVATION_CHECKS)
        checked_shuffle(e, inference);
    else if (e->op->ptx->op == OP_shfl)
        shuffle(e, inference);
}
