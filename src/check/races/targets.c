#include "check/races/targets.h"

#include "check/common/notes.h"

#include <string.h>

/* What a 64-bit value may be a pointer into: a bit for each parameter, and then these. */
typedef uint64_t Origins;

#define FROM_PARAMETERS ((UINT64_C(1) << MOST_TARGET_PARAMETERS) - 1)
#define FROM_VARIABLE (UINT64_C(1) << 60)
#define FROM_SURFACE (UINT64_C(1) << 61)
#define FROM_ELSEWHERE (UINT64_C(1) << 62) /* shared or local memory, or the heap */
#define FROM_ANYTHING (UINT64_C(1) << 63)

typedef struct {
    unsigned parameter_count, store_count;
    uint32_t offsets[MOST_TARGET_PARAMETERS];
    Origins stores[]; /* the different ones */
} Provenance;

static Origins parameter_origin(Provenance *found, uint32_t offset)
{
    unsigned index = 0;

    while (index < found->parameter_count && found->offsets[index] != offset)
        index++;
    if (index == MOST_TARGET_PARAMETERS)
        return FROM_ANYTHING;
    found->parameter_count = MAX(found->parameter_count, index + 1);
    found->offsets[index] = offset;
    return UINT64_C(1) << index;
}

static Origins operand_origins(const PtxOperand *operand, const Origins *registers)
{
    if (operand->kind == OPERAND_REGISTER)
        return registers[operand->index];
    if (operand->kind == OPERAND_SYMBOL)
        return operand->symbol->space == SPACE_GLOBAL ? FROM_VARIABLE : FROM_ELSEWHERE;
    return operand->kind == OPERAND_FRAME ? FROM_ELSEWHERE : 0;
}

static Origins result_origins(Provenance *found, const PtxInsn *in, unsigned result,
                              const Origins *registers)
{
    const PtxOperand *first = in->src;
    Origins origins = 0;

    if (in->op == OP_ld && first->kind == OPERAND_SYMBOL && first->symbol->space == SPACE_PARAM)
        return parameter_origin(found, first->symbol->offset + first->value + UINT64_C(8) * result);
    if (in->op == OP_malloc || in->op == OP_alloca)
        return FROM_ELSEWHERE;
    if (insn_effects(in) != EFFECT_PURE || (in->op == OP_mov && in->src_count > 1))
        return FROM_ANYTHING;
    /* What has been scaled is an index. */
    if (in->op == OP_mul || in->op == OP_shl || in->op == OP_shr || in->op == OP_div ||
        in->op == OP_rem)
        return 0;
    for (unsigned i = in->op == OP_mad ? 2 : 0; i < in->src_count; i++)
        origins |= operand_origins(&in->src[i], registers);
    return in->op == OP_cvta && !origins ? FROM_ANYTHING : origins;
}

static void follow_pointers(Provenance *found, const PtxFunction *function, Origins *registers)
{
    for (bool changed = true; changed;) {
        changed = false;
        FOR_EACH (in, function->code) {
            for (unsigned i = 0; i < in->dst_count; i++) {
                const PtxOperand *to = &in->dst[i];
                if (to->kind != OPERAND_REGISTER ||
                    type_class(function->registers.items[to->index]) != CLASS_64)
                    continue;
                Origins added = result_origins(found, in, i, registers) & ~registers[to->index];
                registers[to->index] |= added;
                changed |= added != 0;
            }
        }
    }
}

static Origins store_origins(const PtxInsn *in, const Origins *registers)
{
    PtxCategory category = insn_category(in);
    bool writes = insn_effects(in) & EFFECT_WRITES || category == CATEGORY_MATRIX_STORE;

    if (category == CATEGORY_SURFACE_STORE)
        return FROM_SURFACE;
    if (!writes || !in->src_count || !in->src[0].is_address ||
        (insn_space(in) != SPACE_GLOBAL && insn_space(in) != SPACE_GENERIC))
        return FROM_ELSEWHERE;
    Origins origins = operand_origins(&in->src[0], registers);
    return origins ? origins : FROM_ANYTHING;
}

static void add_store(Provenance *found, Origins origins)
{
    for (unsigned i = 0; i < found->store_count; i++)
        if (found->stores[i] == origins)
            return;
    found->stores[found->store_count++] = origins;
}

static const Provenance *kernel_provenance(const Kernel *kernel)
{
    Provenance *found = kernel->notes[NOTES_TARGETS];
    const PtxFunction *function = NULL;
    Origins *registers = NULL;

    if (found || !(found = calloc(1, sizeof *found + kernel->site_count * sizeof(Origins))))
        return found;
    for (const Site *site = kernel->sites; site < kernel->sites + kernel->site_count; site++) {
        if (site->function != function) {
            free(registers);
            function = site->function;
            if ((registers = calloc(function->registers.count + 1, sizeof *registers)))
                follow_pointers(found, function, registers);
        }
        add_store(found, registers ? store_origins(site->origin, registers) : FROM_ANYTHING);
    }
    free(registers);
    return keep_note(kernel, NOTES_TARGETS, found);
}

void find_targets(const LaunchInfo *launch, Targets *targets)
{
    const Provenance *found = kernel_provenance(launch->kernel);
    Origins written = 0, pointers = 0, nulls = 0;

    targets->count = 0;
    for (unsigned i = 0; found && i < found->store_count; i++)
        written |= found->stores[i];
    for (unsigned i = 0; found && i < found->parameter_count; i++) {
        uint64_t value;
        if (!(written >> i & 1) ||
            found->offsets[i] + sizeof value > launch->kernel->function->parameter_bytes)
            continue;
        memcpy(&value, launch->parameters + found->offsets[i], sizeof value);
        const Allocation *allocation = launch->allocation_near(value);
        if (allocation)
            targets->serials[targets->count++] = allocation->serial;
        pointers |= (Origins)(allocation != NULL) << i;
        nulls |= (Origins)(value == 0) << i;
    }
    targets->everything = !found || written & FROM_ANYTHING;
    targets->variables = written & FROM_VARIABLE;
    targets->arrays = written & FROM_SURFACE;
    /* A pointer that was moved out of its allocation before it was passed may lead anywhere. */
    for (unsigned i = 0; found && i < found->store_count; i++)
        targets->everything |=
            !(found->stores[i] & (pointers | ~FROM_PARAMETERS)) && found->stores[i] & ~nulls;
}

bool is_target(const Targets *targets, const Allocation *allocation)
{
    if (allocation->kind == MEMORY_CONSTANT)
        return false;
    for (unsigned i = 0; i < targets->count; i++)
        if (targets->serials[i] == allocation->serial)
            return true;
    return targets->everything || allocation->kind == MEMORY_HEAP ||
           (targets->variables && allocation->name) ||
           (targets->arrays && allocation->kind == MEMORY_ARRAY);
}
