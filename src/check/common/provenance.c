#include "check/common/provenance.h"

#include "check/common/notes.h"

#include <string.h>

static Origins parameter_origin(PointerOrigins *found, uint32_t offset)
{
    unsigned index = 0;

    while (index < found->parameter_count && found->offsets[index] != offset)
        index++;
    if (index == MOST_TRACED_PARAMETERS)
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

static Origins result_origins(PointerOrigins *found, const PtxInsn *in, unsigned result,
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

static void follow_pointers(PointerOrigins *found, const PtxFunction *function, Origins *registers)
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

static const PtxInsn *sole_definition(const PtxFunction *function, uint32_t index)
{
    const PtxInsn *found = NULL;

    FOR_EACH (in, function->code) {
        for (unsigned i = 0; i < in->dst_count; i++) {
            if (in->dst[i].kind != OPERAND_REGISTER || in->dst[i].index != index)
                continue;
            if (found)
                return NULL;
            found = in;
        }
    }
    return found;
}

/* A tensor map starts with its tensor's address, so one among the parameters is like a pointer. */
static Origins map_origins(PointerOrigins *found, const PtxFunction *function,
                           const PtxOperand *map)
{
    enum { LONGEST_CHAIN = 16 };
    uint64_t offset = map->value;

    for (int steps = 0; steps < LONGEST_CHAIN && map->kind == OPERAND_REGISTER; steps++) {
        const PtxInsn *in = sole_definition(function, map->index);
        bool adds = in && in->op == OP_add && in->src[1].kind == OPERAND_IMMEDIATE;
        if (!in || !(adds || in->op == OP_cvta || (in->op == OP_mov && in->src_count == 1)))
            return FROM_ANYTHING;
        map = in->src;
        offset += map->value + (adds ? in->src[1].value : 0);
    }
    return map->kind == OPERAND_SYMBOL && map->symbol->space == SPACE_PARAM
               ? parameter_origin(found, map->symbol->offset + offset)
               : FROM_ANYTHING;
}

/* Zero unless it is a bulk or tensor copy with a side in global memory. */
static Origins copy_origins(PointerOrigins *found, const Site *site, const Origins *registers)
{
    const PtxInsn *in = site->origin;

    if (insn_category(in) != CATEGORY_BULK_COPY && insn_category(in) != CATEGORY_TENSOR_COPY)
        return 0;
    const PtxOperand *address = &in->src[insn_space(in) != SPACE_GLOBAL];
    if (insn_category(in) == CATEGORY_TENSOR_COPY)
        return map_origins(found, site->function, address);
    if (insn_address_space(in, address->position) != SPACE_GLOBAL)
        return 0;
    Origins origins = operand_origins(address, registers);
    return origins ? origins : FROM_ANYTHING;
}

static Origins store_origins(const PtxInsn *in, const Origins *registers)
{
    PtxCategory category = insn_category(in);
    bool writes = insn_effects(in) & EFFECT_WRITES || category == CATEGORY_MATRIX_STORE ||
                  category == CATEGORY_MAP_COPY;

    if (category == CATEGORY_SURFACE_STORE)
        return FROM_SURFACE;
    if (!writes || !in->src_count || !in->src[0].is_address ||
        (insn_space(in) != SPACE_GLOBAL && insn_space(in) != SPACE_GENERIC))
        return FROM_ELSEWHERE;
    Origins origins = operand_origins(&in->src[0], registers);
    return origins ? origins : FROM_ANYTHING;
}

static void add_store(PointerOrigins *found, Origins origins)
{
    for (unsigned i = 0; i < found->store_count; i++)
        if (found->stores[i] == origins)
            return;
    found->stores[found->store_count++] = origins;
}

const PointerOrigins *pointer_origins(const Kernel *kernel)
{
    PointerOrigins *found = kernel->notes[NOTES_POINTERS];
    const PtxFunction *function = NULL;
    Origins *registers = NULL;

    if (found || !(found = calloc(1, sizeof *found + 2 * sizeof(Origins) * kernel->site_count)))
        return found;
    found->addresses = found->stores + kernel->site_count;
    for (const Site *site = kernel->sites; site < kernel->sites + kernel->site_count; site++) {
        if (site->function != function) {
            free(registers);
            function = site->function;
            if ((registers = calloc(function->registers.count + 1, sizeof *registers)))
                follow_pointers(found, function, registers);
        }
        Origins copied = registers ? copy_origins(found, site, registers) : FROM_ANYTHING;
        bool has_map = insn_category(site->origin) == CATEGORY_TENSOR_COPY;
        found->copied |= copied;
        found->addresses[site->index] =
            registers && !has_map && site->origin->src_count && site->origin->src->is_address
                ? operand_origins(site->origin->src, registers)
                : FROM_ANYTHING;
        add_store(found, !registers ? FROM_ANYTHING
                         : has_map && insn_space(site->origin) == SPACE_GLOBAL
                             ? copied
                             : store_origins(site->origin, registers));
    }
    free(registers);
    return keep_note(kernel, NOTES_POINTERS, found);
}

uint64_t traced_parameter(const LaunchInfo *launch, const PointerOrigins *origins, unsigned index)
{
    uint64_t value = 0;

    if (origins->offsets[index] + sizeof value <= launch->kernel->function->parameter_bytes)
        memcpy(&value, launch->parameters + origins->offsets[index], sizeof value);
    return value;
}

void find_parameter_buffers(const LaunchInfo *launch, ParameterBuffers *buffers)
{
    const PointerOrigins *origins = buffers->origins = pointer_origins(launch->kernel);

    buffers->pointers = buffers->at_start = 0;
    for (unsigned i = 0; origins && i < origins->parameter_count; i++) {
        uint64_t value = traced_parameter(launch, origins, i);
        const Allocation *near = launch->allocation_near(value);
        /* Registered ranges that lie side by side may be one array. */
        bool bounds = near && near->usable && near->kind != MEMORY_REGISTERED &&
                      value - near->address <= near->size;
        buffers->of[i] = bounds ? near : NULL;
        buffers->pointers |= (Origins)(near != NULL) << i;
        buffers->at_start |= (Origins)(bounds && value == near->address) << i;
    }
}
