/* Copies between a box in shared memory and the part of a tensor that coordinates pick out. */
#include "device/tensor_map.h"
#include "ptx/formats.h"
#include "vm/isa/mover.h"
#include "vm/memory/addresses.h"
#include "vm/memory/allocator.h"

#include <string.h>

enum { BOX_ALIGN = 128, GATHERED_ROWS = 4, NAN_FILL = 0x7ff7 };

typedef struct {
    Mover mover;
    Tensor tensor;
    bool loads;
    uint64_t box;   /* its generic address */
    uint32_t bytes; /* that the copy has covered so far */
    uint32_t next;  /* the offset in the box, before swizzling, of the next row */
    int64_t start[MAX_TENSOR_RANK];
    /* Unless they are null, rows go straight from the tensor, at this offset in it, to the box. */
    uint8_t *box_data;
    const uint8_t *tensor_data;
    int64_t first_offset;
} TensorCopy;

static bool is_allocated(uint64_t address, unsigned bytes)
{
    const Allocation *allocation = memory_find(address);

    return allocation && allocation_holds(allocation, address, bytes);
}

/* One piece of the box, and so many bytes at this offset in the tensor. */
static void add_piece(TensorCopy *copy, uint64_t offset, unsigned bytes)
{
    uint64_t in_box = swizzled(copy->box + copy->next, swizzle_span(copy->tensor.swizzle));
    uint64_t in_tensor = copy->tensor.address + offset;

    /* A card stores whole pieces, even past the end of a row. Past its buffer, nothing can tell. */
    if (!copy->loads && bytes % PIECE_BYTES && is_allocated(in_tensor, PIECE_BYTES))
        bytes = PIECE_BYTES;
    mover_add(&copy->mover, copy->loads ? in_box : in_tensor, copy->loads ? in_tensor : in_box,
              bytes, copy->loads);
    copy->next += PIECE_BYTES;
    copy->bytes += PIECE_BYTES;
}

/* The offset of a row of the tensor; or -1 if it has no such row. */
static int64_t row_offset(const Tensor *tensor, const int64_t at[MAX_TENSOR_RANK])
{
    uint64_t offset = 0;

    for (unsigned axis = 1; axis < tensor->rank; axis++) {
        if ((uint64_t)at[axis] >= tensor->extents[axis])
            return -1;
        offset += at[axis] * tensor->strides[axis];
    }
    return (int64_t)(offset & INT64_MAX);
}

/* With interleaving, the first axis counts groups of channels and not elements. */
static int64_t unit_bytes(const Tensor *tensor)
{
    return tensor->interleave ? interleave_bytes(tensor->interleave)
                              : tensor_element_bytes(tensor->type);
}

static void add_run(TensorCopy *copy, const int64_t at[MAX_TENSOR_RANK], int64_t bytes)
{
    int64_t row = row_offset(&copy->tensor, at), unit = unit_bytes(&copy->tensor);
    int64_t end = row < 0 ? 0 : (int64_t)copy->tensor.extents[0] * unit;

    for (int64_t first = at[0] * unit; first < at[0] * unit + bytes; first += PIECE_BYTES)
        add_piece(copy, (uint64_t)row + first,
                  first < 0 || first >= end ? 0 : MIN(end - first, PIECE_BYTES));
}

static void load_row(TensorCopy *copy, const int64_t at[MAX_TENSOR_RANK], uint32_t bytes)
{
    const uint8_t *from =
        copy->tensor_data +
        (row_offset(&copy->tensor, at) + at[0] * unit_bytes(&copy->tensor) - copy->first_offset);
    uint64_t box = copy->box, to = box + copy->next;
    unsigned span = swizzle_span(copy->tensor.swizzle);
    uint8_t *data = copy->box_data;

    for (uint32_t done = 0; done < bytes; done += PIECE_BYTES)
        memcpy(data + (swizzled(to + done, span) - box), from + done, PIECE_BYTES);
    copy->next += bytes;
    copy->bytes += bytes;
}

/* A row that is narrower than its swizzle still takes the whole span. */
static void add_row(TensorCopy *copy, const int64_t at[MAX_TENSOR_RANK])
{
    const Tensor *tensor = &copy->tensor;

    if (tensor->interleave) {
        add_run(copy, at, unit_bytes(tensor));
        return;
    }
    if (copy->box_data)
        load_row(copy, at, tensor->box[0] * unit_bytes(tensor));
    else
        add_run(copy, at, tensor->box[0] * unit_bytes(tensor));
    copy->next = ROUND_UP(copy->next, swizzle_span(tensor->swizzle));
}

/* A plain load that lies wholly inside its tensor is checked once. */
static void find_data(TensorCopy *copy)
{
    const Tensor *tensor = &copy->tensor;
    const Mover *mover = &copy->mover;
    uint64_t row_bytes = tensor->box[0] * unit_bytes(tensor), spanned = row_bytes;
    uint64_t box_bytes = ROUND_UP(row_bytes, swizzle_span(tensor->swizzle));

    if (!copy->loads || tensor->interleave || mover->ranks || mover->convert)
        return;
    for (unsigned axis = 0; axis < tensor->rank; axis++) {
        if (copy->start[axis] < 0 ||
            (uint64_t)copy->start[axis] + tensor->box[axis] > tensor->extents[axis])
            return;
        spanned += axis ? (tensor->box[axis] - 1) * tensor->strides[axis] : 0;
        box_bytes *= axis ? DIVIDE_UP(tensor->box[axis], tensor->steps[axis]) : 1;
    }
    copy->first_offset = row_offset(tensor, copy->start) + copy->start[0] * unit_bytes(tensor);
    copy->tensor_data = unwatched_bytes(mover->w, mover->in, tensor->address + copy->first_offset,
                                        spanned, ACCESS_LOAD, PIECE_BYTES);
    if (copy->tensor_data)
        copy->box_data =
            unwatched_bytes(mover->w, mover->in, copy->box, box_bytes, ACCESS_STORE, PIECE_BYTES);
}

static void walk_box(TensorCopy *copy)
{
    const Tensor *tensor = &copy->tensor;
    int64_t at[MAX_TENSOR_RANK];
    unsigned axis = 0;

    find_data(copy);
    memcpy(at, copy->start, sizeof at);
    while (axis < tensor->rank && !copy->mover.has_failed) {
        add_row(copy, at);
        for (axis = !tensor->interleave; axis < tensor->rank; axis++) {
            bool is_groups = tensor->interleave && axis == tensor->rank - 2;
            if (!is_groups &&
                (at[axis] += tensor->steps[axis]) < copy->start[axis] + tensor->box[axis])
                break;
            at[axis] = copy->start[axis];
        }
    }
}

/* The coordinates are a column and the rows. */
static void walk_rows(TensorCopy *copy)
{
    for (unsigned row = 1; row <= GATHERED_ROWS; row++)
        add_row(copy, (int64_t[MAX_TENSOR_RANK]){copy->start[0], copy->start[row]});
}

/* Pixels follow each other within the corners, from one image on into the next. */
static void walk_pixels(TensorCopy *copy, const int64_t offsets[MAX_TENSOR_RANK - 2])
{
    const Tensor *tensor = &copy->tensor;
    unsigned first = !tensor->interleave, count = tensor->rank - 2, axis;
    int64_t *at = copy->start, moved[MAX_TENSOR_RANK];

    for (unsigned pixel = 0; pixel < tensor->box[1] && !copy->mover.has_failed; pixel++) {
        memcpy(moved, at, sizeof moved);
        for (axis = 0; axis < count; axis++)
            moved[first + axis] += offsets[axis];
        add_row(copy, moved);
        for (axis = 0; axis < count; axis++) {
            if ((at[first + axis] += tensor->steps[first + axis]) <
                (int64_t)tensor->extents[first + axis] + tensor->upper[axis])
                break;
            at[first + axis] = tensor->lower[axis];
        }
        at[tensor->rank - 1] += axis == count ? tensor->steps[tensor->rank - 1] : 0;
    }
}

static uint32_t to_tf32(uint32_t word)
{
    return isnan(bits_float(word)) ? CANONICAL_NAN >> 13 << 13
                                   : (word + 0xfff + (word >> 13 & 1)) >> 13 << 13;
}

static bool choose_update(TensorCopy *copy)
{
    static const PtxType types[TENSOR_TYPE_COUNT] = {
        [TENSOR_U32] = TYPE_U32,  [TENSOR_S32] = TYPE_S32,     [TENSOR_U64] = TYPE_U64,
        [TENSOR_S64] = TYPE_S64,  [TENSOR_F16] = TYPE_F16,     [TENSOR_BF16] = TYPE_BF16,
        [TENSOR_F32] = TYPE_F32,  [TENSOR_F64] = TYPE_F64,     [TENSOR_F32_FTZ] = TYPE_F32,
        [TENSOR_TF32] = TYPE_F32, [TENSOR_TF32_FTZ] = TYPE_F32};
    const PtxModifiers *named = &copy->mover.in->site->origin->modifiers;
    TensorType type = copy->tensor.type;
    const Operation *operation = find_operation(named, types[type]);

    if (!operation && type_is_integer(types[type]))
        operation = find_operation(named, type_bytes(types[type]) == 8 ? TYPE_B64 : TYPE_B32);
    if (operation)
        copy->mover.update =
            bulk_update(operation, type == TENSOR_F32_FTZ || type == TENSOR_TF32_FTZ);
    return operation;
}

static bool read_map(Warp *w, const Insn *in, unsigned lane, uint64_t address, Tensor *tensor)
{
    TensorMap map;
    bool is_out_of_reach = space_of(address) == SPACE_LOCAL || space_of(address) == SPACE_SHARED;

    if (is_out_of_reach || address % TENSOR_MAP_ALIGN) {
        warp_misuse(w, in, lane_bit(lane),
                    is_out_of_reach ? MISUSE_MAP_SPACE : MISUSE_MAP_ALIGNMENT,
                    address % TENSOR_MAP_ALIGN);
        return false;
    }
    for (unsigned at = 0; at < sizeof map; at += PIECE_BYTES) {
        const uint8_t *piece = lane_access(w, in, lane, address + at, ACCESS_LOAD, PIECE_BYTES);
        if (!piece)
            return false;
        memcpy(map.bytes + at, piece, PIECE_BYTES);
    }
    warp_tell(w,
              (Sync){SYNC_TENSOR_MAP_USED, in->site, .lanes = lane_bit(lane), .address = address});
    *tensor = tensor_decode(&map);
    return true;
}

/* `value` is what was wrong. */
static Misuse misuse_of(TensorCopy *copy, unsigned rank, uint64_t *value)
{
    const Tensor *tensor = &copy->tensor;
    const PtxInsn *in = copy->mover.in->site->origin;
    BrokenRule rule;

    if (!tensor_is_valid(tensor, copy->mover.w->launch->info.card->shared_per_multiprocessor,
                         &rule))
        return MISUSE_MAP_FIELDS;
    if ((*value = tensor->rank) != rank ||
        tensor->is_im2col != (insn_has(in, MOD_IM2COL) || insn_has(in, MOD_IM2COL_NO_OFFSETS)))
        return MISUSE_MAP_FORM;
    if ((*value = copy->box % BOX_ALIGN))
        return MISUSE_BOX_ALIGNMENT;
    if ((*value = (uint64_t)(copy->start[0] * unit_bytes(tensor)) % PIECE_BYTES))
        return MISUSE_BOX_COLUMN;
    for (*value = 0; !copy->loads && *value < rank; ++*value)
        if (copy->start[*value] < 0)
            return MISUSE_BOX_START;
    return in->op == OP_cp_reduce_tensor && !choose_update(copy) ? MISUSE_REDUCTION : MISUSE_NONE;
}

/* The mode is the rank. A load names the box first, and a store the map and its coordinates. */
static void copy_for_lane(Warp *w, const Insn *in, unsigned lane)
{
    const BulkForm *form = in->extra;
    TensorCopy copy = {.loads = form->mbarrier};
    uint64_t addresses[WARP_SIZE], wrong = 0;
    int64_t offsets[MAX_TENSOR_RANK - 2] = {0};

    source_addresses(w, in, copy.loads, form->displacements, addresses);
    if (!read_map(w, in, lane, addresses[lane], &copy.tensor) ||
        !mover_start(&copy.mover, w, in, lane))
        return;
    source_addresses(w, in, copy.loads ? 0 : 1 + in->mode, form->displacements, addresses);
    copy.box = addresses[lane];
    for (unsigned axis = 0; axis + 1 < insn_sources_at(in->site->origin, copy.loads); axis++)
        copy.start[axis] = (int32_t)source_lane(w, in, copy.loads + 1 + axis, lane);
    for (unsigned axis = 0; insn_has(in->site->origin, MOD_IM2COL) && axis < in->mode - 2; axis++)
        offsets[axis] = (uint16_t)source_lane(w, in, form->mbarrier + 1 + axis, lane);
    Misuse misuse = misuse_of(&copy, in->mode, &wrong);
    if (misuse) {
        warp_misuse(w, in, lane_bit(lane), misuse, wrong);
        return;
    }
    copy.mover.element_bytes = tensor_element_bytes(copy.tensor.type);
    copy.mover.fill = copy.tensor.fill ? NAN_FILL : 0;
    copy.mover.convert = copy.loads && copy.tensor.type >= TENSOR_TF32 ? to_tf32 : NULL;
    if (copy.tensor.is_im2col)
        walk_pixels(&copy, offsets);
    else
        insn_has(in->site->origin, MOD_GATHER) ? walk_rows(&copy) : walk_box(&copy);
    mover_finish(&copy.mover, copy.bytes);
}

static Step cp_tensor(Warp *w, const Insn *in, Mask active)
{
    FOR_ACTIVE (l, active)
        copy_for_lane(w, in, l);
    return warp_continue(w, in);
}

static Step prefetch(Warp *w, const Insn *in, Mask active)
{
    return STEP_NEXT;
}

static bool take_any_reduction(Decoding *d)
{
    const Operation *operation = find_operation(&d->left, TYPE_U32);

    operation = operation ? operation : find_operation(&d->left, TYPE_B32);
    return operation && take(d, operation->name);
}

Handler *select_tensor(Decoding *d)
{
    static const PtxModifier ranks[] = {MOD_ONE_D, MOD_TWO_D, MOD_THREE_D, MOD_FOUR_D, MOD_FIVE_D};
    const PtxInsn *in = d->ptx;
    bool loads = insn_space(in) == SPACE_SHARED;
    unsigned rank = 1;

    while (rank <= MAX_TENSOR_RANK && !take(d, ranks[rank - 1]))
        rank++;
    d->insn->mode = rank;
    if (in->op == OP_cp_tensor_prefetch) {
        take_space(d);
        take(d, MOD_TILE);
        take(d, MOD_IM2COL);
        return prefetch;
    }
    bool is_im2col =
        !take(d, MOD_TILE) && rank >= 3 && take(d, loads ? MOD_IM2COL : MOD_IM2COL_NO_OFFSETS);
    unsigned coordinates = loads && rank == 2 && take(d, MOD_GATHER) ? 1 + GATHERED_ROWS : rank;
    if (rank > MAX_TENSOR_RANK || insn_sources_at(in, loads) != 1 + coordinates ||
        (in->op == OP_cp_reduce_tensor && (loads || !take_any_reduction(d))))
        return NULL;
    return take_bulk_form(d, 0, loads && is_im2col ? rank - 2 : 0) ? cp_tensor : NULL;
}
