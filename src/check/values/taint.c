#include "check/values/taint.h"
#include "check/common/notes.h"

#include <stdlib.h>

enum { MOST_RESULTS = 8 };

/* Numbers the registers from 1, by their refs. The first entry, that of the sink, holds the count.
 */
static const uint32_t *register_numbers(const Kernel *kernel)
{
    uint32_t *numbers = kernel->notes[NOTES_REGISTERS], count = 0;

    if (numbers || !(numbers = calloc(kernel->register_bytes / sizeof(Mask), sizeof *numbers)))
        return numbers;
    for (const Site *site = kernel->sites; site < kernel->sites + kernel->site_count; site++)
        for (unsigned i = 0; i < site->origin->dst_count; i++)
            if (site->dst[i] && !numbers[site->dst[i] / sizeof(Mask)])
                numbers[site->dst[i] / sizeof(Mask)] = ++count;
    numbers[0] = count + 1;
    return keep_note(kernel, NOTES_REGISTERS, numbers);
}

void taints_clear(Taints *taints)
{
    for (uint32_t i = 0; taints->count && i <= taints->numbers[0]; i++)
        taints->registers[i].lanes = 0;
    taints->count = 0;
}

static TaintedRegister *register_at(const Taints *taints, Ref ref)
{
    return &taints->registers[taints->numbers[ref / sizeof(Mask)]];
}

Taint taint_of(const Taints *taints, Ref ref, unsigned lane)
{
    return tainted_lanes(taints, ref) >> lane & 1 ? register_at(taints, ref)->of[lane] : (Taint){0};
}

void taint_remove(Taints *taints, Ref ref, Mask lanes)
{
    if (tainted_lanes(taints, ref) & lanes)
        taints->count -= !(register_at(taints, ref)->lanes &= ~lanes);
}

void taint_set(Taints *taints, Ref ref, unsigned lane, Taint taint)
{
    if (!taint.bytes || !ref) {
        taint_remove(taints, ref, lane_bit(lane));
        return;
    }
    if (!taints->registers && (taints->numbers = register_numbers(taints->kernel)))
        taints->registers = calloc(taints->numbers[0] + 1, sizeof(TaintedRegister));
    if (!taints->registers)
        return;
    TaintedRegister *target = register_at(taints, ref);
    taints->count += !target->lanes;
    target->lanes |= lane_bit(lane);
    target->of[lane] = taint;
}

typedef struct {
    const Taints *taints;
    const Trace *trace;
    const PtxInsn *in;
    unsigned lane;
} Lane;

static uint8_t all_bytes(PtxType type)
{
    return (1U << MAX(MIN(type_bytes(type), 8), 1)) - 1;
}

static Taint source(const Lane *at, unsigned index)
{
    Taint taint = taint_of(at->taints, at->trace->site->src[index], at->lane);

    taint.bytes &= all_bytes(at->in->src[index].type);
    return taint;
}

static uint64_t value(const Lane *at, unsigned index)
{
    const void *lanes = traced_operand(at->trace, at->trace->site->src[index]);
    PtxClass class = type_class(at->in->src[index].type);

    return class == CLASS_PRED ? -(uint64_t)(*(const Mask *)lanes >> at->lane & 1)
           : class == CLASS_32 ? ((const uint32_t *)lanes)[at->lane]
                               : ((const uint64_t *)lanes)[at->lane];
}

static uint64_t undefined_bits(const Lane *at, unsigned index)
{
    uint64_t bits = 0;

    FOR_ACTIVE (byte, source(at, index).bytes)
        bits |= UINT64_C(0xff) << 8 * byte;
    return bits;
}

static uint8_t first_state(const Lane *at, unsigned from)
{
    for (unsigned i = from; i < at->in->src_count; i++)
        if (source(at, i).bytes)
            return source(at, i).state;
    return 0;
}

static Taint computed(const Lane *at)
{
    uint8_t state = first_state(at, 0);
    return (Taint){state ? UINT8_MAX : 0, state | COMPUTED};
}

/* A carry only moves up, so a field can be added to below padding. */
static Taint carried(const Lane *at)
{
    uint8_t bytes = source(at, 0).bytes | source(at, 1).bytes;
    return (Taint){bytes | -bytes, first_state(at, 0) | COMPUTED};
}

/* A floating-point zero does not count: it lets a NaN through. */
static bool is_defined_zero(const Lane *at, unsigned index)
{
    return type_is_integer(at->in->types[0]) && !source(at, index).bytes && !value(at, index);
}

/* Moving whole bytes about is still copying: it is how a compiler packs and unpacks a struct. */
static Taint from_bits(const Lane *at, uint64_t bits)
{
    Taint taint = {0, first_state(at, 0)};

    for (unsigned byte = 0; byte < 8; byte++, bits >>= 8) {
        taint.bytes |= ((uint8_t)bits != 0) << byte;
        taint.state |= (uint8_t)bits != 0 && (uint8_t)bits != UINT8_MAX ? COMPUTED : 0;
    }
    return taint;
}

static uint64_t ones(uint64_t count)
{
    return count < 64 ? (UINT64_C(1) << count) - 1 : UINT64_MAX;
}

static uint64_t moved_bits(const Lane *at)
{
    uint64_t first = undefined_bits(at, 0), bits = 0;

    switch (at->in->op) {
    case OP_shl:
        return value(at, 1) < 64 ? first << value(at, 1) : 0;
    case OP_shr:
        return value(at, 1) < 64 ? first >> value(at, 1) : 0;
    case OP_bfe:
        return first >> value(at, 1) % 64 & ones(value(at, 2));
    case OP_bfi:
        bits = ones(value(at, 3)) << value(at, 2) % 64;
        return (first << value(at, 2) % 64 & bits) | (undefined_bits(at, 1) & ~bits);
    case OP_shf:
        first |= undefined_bits(at, 1) << 32;
        return insn_has(at->in, MOD_L) ? first << value(at, 2) % 32 >> 32
                                       : first >> value(at, 2) % 32;
    default:
        first |= undefined_bits(at, 1) << 32;
        for (unsigned byte = 0; byte < 4; byte++)
            bits |= (first >> (value(at, 2) >> 4 * byte & 7) * 8 & 0xff) << 8 * byte;
        return bits;
    }
}

/* Definedness is kept by the byte, so setting a bit field counts as setting the bytes it lies in.
 */
static uint64_t whole_bytes(uint64_t bits)
{
    for (unsigned shift = 0; shift < 64; shift += 8)
        if ((uint8_t)(bits >> shift) != UINT8_MAX)
            bits &= ~(UINT64_C(0xff) << shift);
    return bits;
}

/* A defined zero decides an `and`, and a defined one an `or`. An `and` that keeps the top bit is
 * clearing a field, where one that does not is reading it. */
static Taint logic(const Lane *at)
{
    uint64_t flip = at->in->op == OP_or ? UINT64_MAX : 0, a = undefined_bits(at, 0),
             b = undefined_bits(at, 1);
    uint64_t bits = (a & b) | (a & (value(at, 1) ^ flip)) | (b & (value(at, 0) ^ flip));
    bool clears_field =
        at->in->op == OP_and && at->in->src[1].kind == OPERAND_IMMEDIATE && bits > (a ^ bits);

    return from_bits(at, clears_field ? whole_bytes(bits) : bits);
}

/* Shifting a field down must not smear the padding above it into it. */
static Taint shifted(const Lane *at)
{
    bool partly_defined = source(at, 0).bytes != all_bytes(at->in->src[0].type);
    return from_bits(at, partly_defined ? whole_bytes(moved_bits(at)) : moved_bits(at));
}

static Taint moved(const Lane *at, unsigned result)
{
    const PtxInsn *in = at->in;
    Taint packed = {0, first_state(at, 0)};

    if (in->dst_count == in->src_count)
        return source(at, result);
    for (unsigned i = 0; i < in->src_count; i++)
        packed.bytes |= source(at, i).bytes << i * type_bytes(in->src[i].type);
    packed.bytes >>= result * type_bytes(in->dst[result].type);
    return packed;
}

static Taint result_taint(const Lane *at, unsigned result)
{
    const PtxInsn *in = at->in;

    switch (in->op) {
    case OP_mov:
    case OP_cvta:
        return moved(at, result);
    case OP_cvt:
        return type_is_integer(in->types[0]) && type_is_integer(in->types[1]) ? source(at, 0)
                                                                              : computed(at);
    case OP_selp:
        return source(at, 2).bytes ? (Taint){UINT8_MAX, source(at, 2).state | COMPUTED}
                                   : source(at, !value(at, 2));
    case OP_add:
    case OP_sub:
        return type_is_integer(in->types[0]) ? carried(at) : computed(at);
    case OP_mul:
        return is_defined_zero(at, 0) || is_defined_zero(at, 1) ? (Taint){0} : computed(at);
    case OP_and:
    case OP_or:
        return logic(at);
    case OP_shl:
    case OP_shr:
    case OP_bfe:
        return first_state(at, 1) ? computed(at) : shifted(at);
    case OP_bfi:
        return first_state(at, 2) ? computed(at) : from_bits(at, whole_bytes(moved_bits(at)));
    case OP_shf:
    case OP_prmt:
        return first_state(at, 2) ? computed(at) : from_bits(at, moved_bits(at));
    default:
        return computed(at);
    }
}

void taint_propagate(Taints *taints, const Trace *trace, Mask tainted)
{
    const PtxInsn *in = trace->site->origin;
    unsigned count = MIN(in->dst_count, MOST_RESULTS);
    Taint results[MOST_RESULTS];

    FOR_ACTIVE (l, tainted) {
        for (unsigned i = 0; i < count; i++) {
            results[i] = result_taint(&(Lane){taints, trace, in, l}, i);
            results[i].bytes &= all_bytes(in->dst[i].type);
        }
        for (unsigned i = 0; i < count; i++)
            taint_set(taints, trace->site->dst[i], l, results[i]);
    }
    for (unsigned i = 0; i < in->dst_count; i++)
        taint_remove(taints, trace->site->dst[i], trace->active & ~tainted);
}
