/* Orders blocks so that running the lowest instruction first makes diverged lanes meet again:
 * a block follows all that lead to it, a loop is contiguous and jumps back from its end only, and
 * what follows a loop comes after it. The order that nvcc chose promises none of these. */
#include "ptx/passes.h"

typedef struct Node Node;
typedef VECTOR(Node *) Nodes;

struct Node {
    const PtxInsn *first, *end; /* its instructions, without the label and the branch */
    PtxInsn *branch;
    Node *next; /* where control goes if no branch is taken */
    Nodes targets, predecessors;
    uint32_t entered, left; /* times in the depth-first walk; zero if it cannot be reached */
    size_t followed;
    Node *header; /* of the innermost loop around it, other than its own */
    Nodes members;
    bool is_loop;
    uint32_t index;
};

static Node *add_node(Pass *pass, Nodes *nodes, const PtxInsn *first)
{
    Node *node = NEW(pass->arena, Node);

    node->first = node->end = first;
    PUSH(pass->arena, *nodes, node);
    return node;
}

static Nodes build_graph(Pass *pass)
{
    PtxFunction *function = pass->function;
    Node **labelled = NEW_ARRAY(pass->arena, Node *, function->label_count);
    Nodes nodes = {0};
    Node *node = add_node(pass, &nodes, function->code.items);

    FOR_EACH (in, function->code) {
        PtxEffects effects = insn_effects(in);
        bool always = in->guard.kind == OPERAND_NONE;
        if (in->op == OP_label) {
            node = node->next = labelled[in->guard.index] = add_node(pass, &nodes, in + 1);
            continue;
        }
        if (effects & EFFECT_JUMPS)
            node->branch = in;
        else
            node->end = in + 1;
        if (effects & EFFECT_JUMPS || (effects & EFFECT_ENDS && always)) {
            Node *following = add_node(pass, &nodes, in + 1);
            node->next = always ? NULL : following;
            node = following;
        }
    }
    FOR_EACH (each, nodes) {
        const PtxInsn *branch = (*each)->branch;
        for (unsigned i = 0; branch && i < branch->src_count; i++)
            if (branch->src[i].kind == OPERAND_LABEL)
                PUSH(pass->arena, (*each)->targets, labelled[branch->src[i].index]);
    }
    return nodes;
}

/* Walking to the branch's targets first leaves the block that it skips in front of them. */
static Nodes postorder(Pass *pass, Node *entry)
{
    Nodes stack = {0}, order = {0};
    uint32_t time = 0;

    entry->entered = ++time;
    PUSH(pass->arena, stack, entry);
    while (stack.count) {
        Node *node = stack.items[stack.count - 1];
        size_t edge = node->followed++;
        if (edge > node->targets.count) {
            node->left = ++time;
            PUSH(pass->arena, order, node);
            stack.count--;
            continue;
        }
        Node *successor = edge < node->targets.count ? node->targets.items[edge] : node->next;
        if (successor)
            PUSH(pass->arena, successor->predecessors, node);
        if (successor && !successor->entered) {
            successor->entered = ++time;
            PUSH(pass->arena, stack, successor);
        }
    }
    return order;
}

static bool descends_from(const Node *node, const Node *ancestor)
{
    return node->entered >= ancestor->entered && node->left <= ancestor->left;
}

/* Walks back from the jumps to `header`. Loops inside it have been found already. */
static void find_loop(Pass *pass, Node *header, Nodes *work)
{
    FOR_EACH (from, header->predecessors)
        if (descends_from(*from, header))
            PUSH(pass->arena, *work, *from);
    header->is_loop = work->count > 0;
    while (work->count) {
        Node *node = work->items[--work->count];
        for (int depth = 0; node->header; node = node->header)
            if (++depth > PTX_MAX_NESTING)
                arena_fail(pass->arena, "loops may nest %d deep", PTX_MAX_NESTING);
        if (node == header || !descends_from(node, header))
            continue;
        node->header = header;
        FOR_EACH (from, node->predecessors)
            PUSH(pass->arena, *work, *from);
    }
}

/* Lanes that `continue` early wait at the loop's end for the others. */
static void add_latch(Pass *pass, Node *header, Nodes *order)
{
    Node *last = order->items[order->count - 1];
    bool needed = false;

    FOR_EACH (from, header->predecessors)
        needed |= descends_from(*from, header) && *from != last;
    if (!needed)
        return;
    Node *latch = add_node(pass, order, last->end);
    latch->next = header;
    FOR_EACH (from, header->predecessors) {
        if (!descends_from(*from, header))
            continue;
        if ((*from)->next == header)
            (*from)->next = latch;
        FOR_EACH (target, (*from)->targets)
            *target = *target == header ? latch : *target;
    }
}

static void lay_out(Pass *pass, const Nodes *members, Nodes *order, int depth)
{
    if (depth > PTX_MAX_NESTING)
        arena_fail(pass->arena, "loops may nest %d deep", PTX_MAX_NESTING);
    FOR_EACH (member, *members) {
        PUSH(pass->arena, *order, *member);
        if ((*member)->is_loop) {
            lay_out(pass, &(*member)->members, order, depth + 1);
            add_latch(pass, *member, order);
        }
    }
}

/* Under -G, a `break` or a `return` is a line to stop at, though its jump may lead nowhere. */
static bool is_whole_line(const Pass *pass, const Node *node)
{
    const PtxInsn *jump = node->branch, *before = jump;

    while (before > pass->function->code.items && (before == jump || before->op == OP_label))
        before--;
    return pass->function->body.unit->debug && !node->next && !jump->inlined_call &&
           jump->location && before->location && before->location->line != jump->location->line;
}

static void emit_exits(Pass *pass, Node *node)
{
    PtxInsn *branch = node->branch;
    Node *next = node->next;

    if (branch && branch->op == OP_bra && node->targets.count == 1 &&
        node->targets.items[0]->index == node->index + 1 && !is_whole_line(pass, node)) {
        /* Branch on the opposite condition, and fall into the target. */
        Node *target = node->targets.items[0];
        node->targets.items[0] = next;
        branch->guard.negated = !branch->guard.negated;
        branch = next ? branch : NULL;
        next = target;
    }
    if (branch) {
        for (size_t i = 0; i < node->targets.count; i++)
            branch->src[branch->src_count - node->targets.count + i].index =
                node->targets.items[i]->index;
        emit(pass, *branch);
    }
    if (next && next->index != node->index + 1) {
        PtxInsn jump = derived_insn(pass, &pass->output.items[pass->output.count - 1], OP_bra,
                                    TYPE_NONE, 0, 1);
        jump.guard = (PtxOperand){0};
        jump.src[0] = (PtxOperand){.kind = OPERAND_LABEL, .type = TYPE_U32, .index = next->index};
        emit(pass, jump);
    }
}

void order_blocks(Pass *pass)
{
    Nodes reached = postorder(pass, build_graph(pass).items[0]);
    Nodes work = {0}, outermost = {0}, order = {0};

    FOR_EACH (node, reached)
        find_loop(pass, *node, &work);
    for (size_t i = reached.count; i-- > 0;) {
        Node *node = reached.items[i];
        Nodes *siblings = node->header ? &node->header->members : &outermost;
        PUSH(pass->arena, *siblings, node);
    }
    lay_out(pass, &outermost, &order, 0);
    for (size_t i = 0; i < order.count; i++)
        order.items[i]->index = (uint32_t)i;
    FOR_EACH (each, order) {
        const PtxInsn *near =
            pass->output.count ? &pass->output.items[pass->output.count - 1] : (*each)->first;
        emit(pass, (PtxInsn){.op = OP_label,
                             .guard.index = (*each)->index,
                             .line = near->line,
                             .location = near->location});
        for (const PtxInsn *in = (*each)->first; in < (*each)->end; in++)
            emit(pass, *in);
        emit_exits(pass, *each);
    }
    finish_rewrite(pass);
    pass->function->label_count = (uint32_t)order.count;
    index_blocks(pass);
}

void index_blocks(Pass *pass)
{
    PtxFunction *function = pass->function;

    function->blocks.count = 0;
    for (uint32_t at = 0; at < function->code.count; at++) {
        const PtxInsn *in = &function->code.items[at];
        if (in->op == OP_label)
            PUSH(pass->arena, function->blocks, {.first = at});
        PtxBlock *block = &function->blocks.items[function->blocks.count - 1];
        block->end = at + 1;
        for (unsigned i = 0; i < in->src_count; i++)
            if (in->src[i].kind == OPERAND_LABEL)
                PUSH(pass->arena, block->successors, in->src[i].index);
        bool stops = insn_effects(in) & (EFFECT_JUMPS | EFFECT_ENDS) && !in->guard.kind;
        if (!stops && block->end < function->code.count && in[1].op == OP_label)
            PUSH(pass->arena, block->successors, (uint32_t)function->blocks.count);
    }
}
