/* A result's bit is tainted only if a tainted bit could change it. That is exact for logic, shifts
 * and comparisons of integers; a sum's taint moves upwards; anything else taints the whole result.
 */
#include "check/values/lanewise.h"

#include "ptx/type_sets.h"

enum { MOST_RESULTS = 4 };

typedef struct {
    const Taints *taints;
    const Trace *trace;
    const PtxInsn *in;
    unsigned lane;
} Lane;

static uint64_t type_bits(PtxType type)
{
    return low_bits(type ? ptx_type_bits[type] : 64);
}

uint64_t extended_bits(uint64_t bits, PtxType type)
{
    bits &= type_bits(type);
    return type_is_signed(type) && bits >> (ptx_type_bits[type] - 1) ? bits | ~type_bits(type)
                                                                     : bits;
}

static uint64_t value(const Lane *at, unsigned index)
{
    return index < at->in->src_count
               ? source_value(at->trace->site, at->trace->banks, index, at->lane)
               : 0;
}

static Taint source(const Lane *at, unsigned index)
{
    if (index >= at->in->src_count)
        return (Taint){0};
    Taint taint = taint_of(at->taints, at->trace->site->src[index], at->lane);
    taint.bits &= type_bits(at->in->src[index].type);
    return taint.bits ? taint : (Taint){0};
}

static Taint sources_from(const Lane *at, unsigned first)
{
    Taint all = {0};

    for (unsigned i = first; i < at->in->src_count; i++)
        all = taint_join(all, source(at, i));
    return all;
}

static Taint computed(const Lane *at)
{
    return taint_computed(sources_from(at, 0), UINT64_MAX);
}

/* Work on a field that leaves the padding beside it as it was has not computed with the padding. */
static Taint changed(const Lane *at, Taint from, uint64_t bits)
{
    uint64_t all = type_bits(at->in->dst->type);

    return (bits & all) == from.bits && from.bits != all ? from : taint_computed(from, bits);
}

static Taint carried(const Lane *at, Taint from)
{
    return changed(at, from, from.bits | -from.bits);
}

static Taint sum(const Lane *at)
{
    Taint a = source(at, 0), b = source(at, 1), result = carried(at, taint_join(a, b));

    result.term = at->in->op == OP_add ? a.term + b.term : a.term - b.term;
    return result.term ? result : (Taint){0};
}

static bool is_defined_zero(const Lane *at, unsigned index)
{
    return !source(at, index).bits && !(value(at, index) & type_bits(at->in->src[index].type));
}

static Taint integer_product(const Lane *at)
{
    if (is_defined_zero(at, 0) || is_defined_zero(at, 1))
        return carried(at, source(at, 2));
    return insn_has(at->in, MOD_LO) ? carried(at, sources_from(at, 0)) : computed(at);
}

Taint logic_taint(unsigned table, const Taint taints[3], const uint64_t values[3])
{
    uint64_t can_be[2] = {0};
    Taint result = {0};

    for (unsigned row = 0; row < 8; row++) {
        uint64_t possible = UINT64_MAX;
        for (unsigned i = 0; i < 3; i++)
            possible &= taints[i].bits | (row >> (2 - i) & 1 ? values[i] : ~values[i]);
        can_be[table >> row & 1] |= possible;
    }
    for (unsigned i = 0; i < 3; i++)
        result =
            taint_join(result, (Taint){taints[i].bits & can_be[0] & can_be[1], taints[i].mark});
    return result;
}

/* Moving whole bytes about is still copying: it is how a compiler packs and unpacks a struct. */
static bool has_whole_bytes(uint64_t bits)
{
    return bits == (bits & UINT64_C(0x0101010101010101)) * 0xff;
}

/* An `and` that keeps the top bit is clearing a field, where one that does not is reading it. */
static Taint logic(const Lane *at, unsigned table)
{
    Taint taint = logic_taint(table, (Taint[]){source(at, 0), source(at, 1), source(at, 2)},
                              (uint64_t[]){value(at, 0), value(at, 1), value(at, 2)});
    uint64_t all = type_bits(at->in->dst->type), before = sources_from(at, 0).bits;
    bool clears = table == TABLE_AND && taint.bits != before;

    if (all == 1 || table == TABLE_XOR)
        return changed(at, taint, taint.bits);
    if (clears && (taint.bits > all / 2 || before != all || has_whole_bytes(taint.bits)))
        taint.mark |= MARK_FIELD;
    else if (clears || taint.bits == all)
        taint.mark |= table == TABLE_AND ? MARK_COMPUTED : MARK_MERGED;
    else if (table != TABLE_AND && !has_whole_bytes(taint.bits))
        taint.mark |= MARK_MERGED;
    return taint;
}

static uint64_t shifted_right(uint64_t bits, PtxType type, uint64_t count)
{
    if (type_is_signed(type))
        return (uint64_t)((int64_t)extended_bits(bits, type) >> MIN(count, 63));
    return count < 64 ? bits >> count : 0;
}

static uint64_t extracted(const Lane *at, uint64_t bits)
{
    PtxType type = at->in->types[0];
    uint64_t length = (uint8_t)value(at, 2),
             field = shifted_right(bits, type, (uint8_t)value(at, 1)) & low_bits(length);

    return type_is_signed(type) && length && length < 64 && field >> (length - 1)
               ? field | ~low_bits(length)
               : field;
}

static uint64_t permuted(const Lane *at, uint64_t bits)
{
    uint64_t result = 0;

    for (unsigned byte = 0; byte < 4; byte++) {
        unsigned choice = value(at, 2) >> 4 * byte & 15;
        uint64_t chosen = bits >> choice % 8 * 8 & 0xff;
        result |= (choice < 8 ? chosen : (chosen >> 7) * 0xff) << 8 * byte;
    }
    return result;
}

static uint64_t moved_bits(const Lane *at)
{
    uint64_t first = source(at, 0).bits, both = first | source(at, 1).bits << 32;
    uint64_t count = insn_has(at->in, MOD_CLAMP) ? MIN(value(at, 2), 32) : value(at, 2) % 32;

    switch (at->in->op) {
    case OP_shl:
        return value(at, 1) < 64 ? first << value(at, 1) : 0;
    case OP_shr:
        return shifted_right(first, at->in->types[0], value(at, 1));
    case OP_bfe:
        return extracted(at, first);
    case OP_shf:
        return insn_has(at->in, MOD_L) ? both << count >> 32 : both >> count;
    default:
        return permuted(at, both);
    }
}

/* The sources from `control` on say how the bits move. */
static Taint rearranged(const Lane *at, unsigned control)
{
    Taint taint = {moved_bits(at) & type_bits(at->in->dst->type), sources_from(at, 0).mark};
    bool has_mode = at->in->op == OP_prmt && !modifiers_are_empty(&at->in->modifiers);

    if (sources_from(at, control).bits || has_mode)
        return computed(at);
    if (!has_whole_bytes(taint.bits) && source(at, 0).bits == type_bits(at->in->src[0].type))
        taint.mark |= MARK_COMPUTED;
    return taint;
}

static Taint inserted(const Lane *at)
{
    Taint part = source(at, 0), whole = source(at, 1);
    uint64_t position = (uint8_t)value(at, 2);
    uint64_t field = position < 64 ? low_bits((uint8_t)value(at, 3)) << position : 0;

    if (sources_from(at, 2).bits)
        return computed(at);
    return taint_join((Taint){part.bits << position % 64 & field, part.mark},
                      (Taint){whole.bits & ~field, whole.mark | MARK_FIELD});
}

static Taint reversed(const Lane *at)
{
    unsigned width = ptx_type_bits[at->in->types[0]];
    Taint from = source(at, 0);

    return (Taint){reversed_bits(from.bits) >> (64 - width), from.mark | MARK_COMPUTED};
}

static Taint highest_one(const Lane *at)
{
    uint64_t unknown = source(at, 0).bits,
             ones = value(at, 0) & type_bits(at->in->types[0]) & ~unknown;

    return ones > unknown && !type_is_signed(at->in->types[0]) ? (Taint){0} : computed(at);
}

static Taint moved(const Lane *at, unsigned result)
{
    const PtxInsn *in = at->in;
    unsigned start = result * ptx_type_bits[in->dst[result].type];
    Taint packed = {0};

    if (in->dst_count == in->src_count)
        return source(at, result);
    for (unsigned i = 0; i < in->src_count; i++)
        packed = taint_join(packed,
                            (Taint){source(at, i).bits << i * ptx_type_bits[in->src[i].type] % 64,
                                    source(at, i).mark});
    packed.bits >>= start % 64;
    return packed;
}

static Taint selected(const Lane *at)
{
    bool alike = !source(at, 0).bits && !source(at, 1).bits && value(at, 0) == value(at, 1);

    return source(at, 2).bits && !alike ? taint_computed(source(at, 2), UINT64_MAX)
                                        : source(at, !value(at, 2));
}

/* Whether two integers compare alike whatever their tainted bits hold. */
static bool is_decided(const Lane *at)
{
    const PtxInsn *in = at->in;
    PtxType type = in->src[0].type;
    uint64_t all = type_bits(type), bias = type_is_signed(type) ? all / 2 + 1 : 0, least[2],
             most[2];

    for (unsigned i = 0; i < 2; i++) {
        least[i] = ((value(at, i) & all) ^ bias) & ~source(at, i).bits;
        most[i] = least[i] | source(at, i).bits;
    }
    if (insn_has(in, MOD_EQ) || insn_has(in, MOD_NE))
        return (least[0] ^ least[1]) & ~(source(at, 0).bits | source(at, 1).bits);
    if (insn_has(in, MOD_LT) || insn_has(in, MOD_LO) || insn_has(in, MOD_GE) ||
        insn_has(in, MOD_HS))
        return most[0] < least[1] || least[0] >= most[1];
    return most[0] <= least[1] || least[0] > most[1];
}

static Taint compared(const Lane *at)
{
    if (sources_from(at, 0).mark & MARK_TESTABLE)
        return (Taint){0};
    if (type_is_integer(at->in->src[0].type) && is_decided(at))
        return taint_computed(source(at, 2), UINT64_MAX);
    return computed(at);
}

/* Whether the operation makes an ordinary number of a NaN or an infinity in this source, as clamps,
 * masks and sigmoids are meant to. `sign` is that of the element. */
static bool absorbs(const Lane *at, unsigned index, Mark mark, uint64_t sign)
{
    const PtxInsn *in = at->in;
    bool is_infinite = mark & MARK_INFINITE, is_negative = value(at, index) & sign;

    if (!(mark & MARK_TESTABLE))
        return false;
    if (insn_has(in, MOD_SAT) || insn_has(in, MOD_SATFINITE))
        return true;
    switch (in->op) {
    case OP_min:
    case OP_max:
        return is_infinite ? is_negative == (in->op == OP_max) : !insn_has(in, MOD_KEEP_NAN);
    case OP_ex2:
        return is_infinite && is_negative;
    case OP_tanh:
        return is_infinite;
    case OP_rcp:
    case OP_div:
        return mark & MARK_EXPONENTIAL && index + 1 == in->src_count;
    default:
        return false;
    }
}

/* The halves of a pair go their own ways. A conversion to one fills the upper half first. */
static Taint real(const Lane *at)
{
    const TypeSet pairs = F16X2 | BF16X2 | PAIRS;
    const PtxInsn *in = at->in;
    bool gives_pair = type_is_among(in->types[0], pairs);
    Taint result = {0};

    for (unsigned i = 0; i < in->src_count; i++) {
        bool takes_pair = type_is_among(in->src[i].type, pairs);
        for (unsigned half = 0; half <= takes_pair; half++) {
            uint64_t element =
                takes_pair ? UINT64_C(0xffff) << 16 * half : type_bits(in->src[i].type);
            uint64_t reached = !gives_pair          ? UINT64_MAX
                               : takes_pair         ? element
                               : in->src_count == 2 ? UINT32_C(0xffff0000) >> 16 * i
                                                    : UINT32_MAX;
            Taint taint = {source(at, i).bits & element, source(at, i).mark};
            if (taint.bits && !absorbs(at, i, taint.mark, element & ~(element >> 1)))
                result = taint_join(result, taint_computed(taint, reached));
        }
    }
    return result;
}

static Taint with_sign_of_first(const Lane *at)
{
    uint64_t magnitude = type_bits(at->in->types[0]) >> 1;
    Taint sign = source(at, 0), rest = source(at, 1);

    sign.bits &= sign.mark & MARK_TESTABLE ? 0 : ~magnitude;
    rest.bits &= magnitude;
    return taint_computed(taint_join(rest, sign), rest.bits | sign.bits);
}

static Taint of_integers(const Lane *at)
{
    switch (at->in->op) {
    case OP_add:
    case OP_sub:
        return insn_has(at->in, MOD_SAT) ? computed(at) : sum(at);
    case OP_mul:
    case OP_mad:
        return integer_product(at);
    case OP_cvt:
        if (!type_is_integer(at->in->types[1]) || insn_has(at->in, MOD_SAT))
            return computed(at);
        return (Taint){extended_bits(source(at, 0).bits, at->in->types[1]), source(at, 0).mark};
    case OP_shl:
    case OP_shr:
    case OP_bfe:
        return rearranged(at, 1);
    case OP_shf:
    case OP_prmt:
        return rearranged(at, 2);
    case OP_bfi:
        return inserted(at);
    case OP_brev:
        return reversed(at);
    case OP_clz:
    case OP_bfind:
        return highest_one(at);
    default:
        return computed(at);
    }
}

static Taint result_taint(const Lane *at, unsigned result)
{
    switch (at->in->op) {
    case OP_mov:
    case OP_cvta:
        return moved(at, result);
    case OP_selp:
        return selected(at);
    case OP_and:
        return logic(at, TABLE_AND);
    case OP_or:
        return logic(at, TABLE_OR);
    case OP_xor:
    case OP_not:
        return logic(at, TABLE_XOR);
    case OP_lop3:
        return result ? computed(at) : logic(at, (uint8_t)value(at, 3));
    case OP_setp:
    case OP_set:
    case OP_testp:
        return compared(at);
    case OP_copysign:
        return with_sign_of_first(at);
    default:
        return type_is_integer(at->in->types[0]) ? of_integers(at) : real(at);
    }
}

void propagate_lanewise(Taints *taints, const Trace *trace, Mask tainted)
{
    const PtxInsn *in = trace->site->origin;
    unsigned count = MIN(in->dst_count, MOST_RESULTS);
    Taint results[MOST_RESULTS];

    FOR_ACTIVE (l, tainted) {
        for (unsigned i = 0; i < count; i++) {
            results[i] = result_taint(&(Lane){taints, trace, in, l}, i);
            results[i].bits = extended_bits(results[i].bits, in->dst[i].type);
        }
        for (unsigned i = 0; i < count; i++)
            taint_set(taints, trace->site->dst[i], l, results[i]);
    }
    for (unsigned i = 0; i < in->dst_count; i++)
        taint_remove(taints, trace->site->dst[i], trace->active & ~tainted);
}
