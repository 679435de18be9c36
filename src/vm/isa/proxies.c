/* Proxy fences, and the instructions that change a tensor map. Every proxy is one path to memory
 * here, so a fence is only told of. */
#include "device/tensor_map.h"
#include "vm/isa/lane_io.h"

#include <stddef.h>

typedef struct {
    PtxModifier name;
    uint8_t offset, bytes;
    uint8_t count; /* of axes, if it has one for each */
    bool is_count; /* and so is kept less one */
} Field;

#define FIELD(member) offsetof(TensorMap, member), sizeof(((TensorMap *)0)->member)

static const Field fields[] = {
    {MOD_GLOBAL_ADDRESS, FIELD(address)},
    {MOD_RANK, FIELD(rank)},
    {MOD_BOX_DIM, FIELD(box[0]), MAX_TENSOR_RANK, true},
    {MOD_GLOBAL_DIM, FIELD(extents[0]), MAX_TENSOR_RANK, true},
    {MOD_GLOBAL_STRIDE, FIELD(strides[0]), MAX_TENSOR_RANK - 1},
    {MOD_ELEMENT_STRIDE, FIELD(steps[0]), MAX_TENSOR_RANK, true},
    {MOD_ELEMTYPE, FIELD(type)},
    {MOD_INTERLEAVE_LAYOUT, FIELD(interleave)},
    {MOD_SWIZZLE_MODE, FIELD(swizzle)},
    {MOD_FILL_MODE, FIELD(fill)},
};

/* PTX numbers three of the types otherwise than the driver does. */
static uint64_t tensor_type(uint64_t code)
{
    return code == 8 ? TENSOR_F32_FTZ : code == 9 ? TENSOR_F64 : code == 10 ? TENSOR_BF16 : code;
}

static Step replace(Warp *w, const Insn *in, Mask active)
{
    const Field *field = in->extra;
    const PtxInsn *origin = in->site->origin;
    uint64_t addresses[WARP_SIZE];
    uint8_t values[WARP_SIZE * sizeof(uint64_t)];

    generic_addresses(w, in->src[0], in->displacement + in->mode, insn_space(origin), addresses);
    FOR_ACTIVE (l, active) {
        uint64_t value = source_lane(w, in, origin->src_count - 1, l) - field->is_count;
        value = field->name == MOD_ELEMTYPE ? tensor_type(value) : value;
        memcpy(values + (size_t)l * field->bytes, &value, field->bytes);
    }
    store_lanes(w, in, addresses, active, field->bytes, values);
    return warp_continue(w, in);
}

static Step no_such_axis(Warp *w, const Insn *in, Mask active)
{
    return STEP_NEXT;
}

static Handler *select_replace(Decoding *d)
{
    const Field *field = fields;

    while (field < fields + COUNT_OF(fields) && !take(d, field->name))
        field++;
    take_space(d);
    if (field == fields + COUNT_OF(fields) || !take(d, MOD_TILE) || !take(d, MOD_B1024) ||
        d->ptx->src_count != 2U + (field->count != 0))
        return NULL;
    uint64_t axis = field->count ? d->ptx->src[1].value : 0;
    d->insn->extra = field;
    d->insn->mode = field->offset + axis * field->bytes;
    return axis && axis >= field->count ? no_such_axis : replace;
}

static Step fence(Warp *w, const Insn *in, Mask active)
{
    uint64_t addresses[WARP_SIZE] = {0};

    if (in->mode)
        generic_addresses(w, in->src[0], in->displacement, SPACE_GENERIC, addresses);
    for (Mask left = active, same; left; left &= ~same) {
        uint64_t address = addresses[first_lane(left)];
        same = 0;
        FOR_ACTIVE (l, left)
            same |= addresses[l] == address ? lane_bit(l) : 0;
        warp_tell(w, (Sync){SYNC_PROXY_FENCE, in->site, .lanes = same, .address = address});
    }
    return STEP_NEXT;
}

/* Each lane takes a word; the first takes those of lanes that have left. */
static Step copy_and_fence(Warp *w, const Insn *in, Mask party)
{
    uint64_t to[WARP_SIZE], from[WARP_SIZE];
    uint32_t words[WARP_SIZE];
    unsigned first = first_lane(party);

    source_addresses(w, in, 0, in->extra, to);
    source_addresses(w, in, 1, in->extra, from);
    uint64_t destination = to[first], source = from[first];
    for (Mask left = ALL_LANES, lanes = party; left; lanes = lane_bit(first)) {
        FOR_ACTIVE (l, lanes) {
            unsigned word = left >> l & 1 ? l : first_lane(left);
            to[l] = destination + word * sizeof *words;
            from[l] = source + word * sizeof *words;
            left &= ~lane_bit(word);
        }
        load_lanes(w, in, from, lanes, sizeof *words, words);
        store_lanes(w, in, to, lanes, sizeof *words, words);
    }
    warp_tell(w, (Sync){SYNC_PROXY_FENCE, in->site, .lanes = party});
    return warp_continue(w, in);
}

Handler *select_proxy(Decoding *d)
{
    if (d->ptx->op == OP_tensormap_replace)
        return select_replace(d);
    take_space(d);
    take_ordering(d);
    take(d, MOD_PROXY);
    if (d->ptx->op == OP_fence_proxy) {
        d->insn->mode = d->ptx->src_count;
        return fence;
    }
    d->insn->extra = d->displacements;
    d->insn->inner = copy_and_fence;
    return take(d, MOD_SECOND_SPACE) && take(d, MOD_SYNC) && take(d, MOD_ALIGNED) &&
                   d->ptx->src[2].value == TENSOR_MAP_BYTES
               ? converge_warp
               : NULL;
}
