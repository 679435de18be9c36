/* How taint passes between registers and memory. */
#include "check/checkers.h"
#include "check/common/flow.h"
#include "check/values/lanewise.h"
#include "check/values/values.h"
#include "ptx/fragments.h"

/* An access, with the shadow of what it touches. That is null if there is no taint there. */
typedef struct {
    ValueSlot *slot;
    const Access *access;
    Taints *taints;
    ValueShadow *shadow;
} Touch;

static size_t offset_of(const Touch *touch, unsigned lane)
{
    return touch->access->base + touch->access->offsets[lane];
}

ALWAYS_INLINE Mask find_tainted(const Access *access, const uint8_t *bits, uint8_t clean,
                                uint32_t bytes)
{
    uint8_t untainted[MOST_LANE_BYTES];
    Mask lanes = 0;

    memset(untainted, clean, sizeof untainted);
    FOR_ACTIVE (l, access->active)
        if (UNLIKELY(memcmp(bits + access->offsets[l], untainted, bytes) != 0))
            lanes |= lane_bit(l);
    return lanes;
}

/* The bytes that a contiguous access covers, if its lanes have no gaps; else zero. */
static size_t unbroken_bytes(const Access *access)
{
    return access->contiguous && !(access->active & (access->active + 1))
               ? count_lanes(access->active) * access->bytes
               : 0;
}

static Mask lanes_with_taint(const Touch *touch)
{
    const Access *access = touch->access;
    const uint8_t *bits = touch->shadow->bits + access->base, *first = bits + access->offsets[0];
    uint8_t clean = touch->shadow->clean;
    size_t unbroken = unbroken_bytes(access);

    if (unbroken && *first == clean && memcmp(first, first + 1, unbroken - 1) == 0)
        return 0;
    return access->bytes == 4 ? find_tainted(access, bits, clean, 4)
           : access->bytes == 8
               ? find_tainted(access, bits, clean, 8)
               : find_tainted(access, bits, clean, MIN(access->bytes, MOST_LANE_BYTES));
}

static Mask tainted_reads(const Touch *touch)
{
    Mask lanes = touch->shadow ? lanes_with_taint(touch) : 0;

    if (LIKELY(!lanes) || !touch->shadow->host_writes)
        return lanes;
    FOR_ACTIVE (l, lanes)
        learn_host_writes(touch->shadow, offset_of(touch, l), touch->access->bytes);
    return lanes_with_taint(touch);
}

static void define(const Touch *touch)
{
    const Access *access = touch->access;

    if (!touch->shadow ||
        (access->space == SPACE_SHARED && is_shared_defined(touch->slot->peers[access->owner])))
        return;
    uint8_t *bits = touch->shadow->bits + access->base, clean = touch->shadow->clean;
    size_t unbroken = unbroken_bytes(access);
    if (unbroken)
        memset(bits + access->offsets[0], clean, unbroken);
    else if (access->bytes == 4)
        FOR_ACTIVE (l, access->active)
            memset(bits + access->offsets[l], clean, 4);
    else
        FOR_ACTIVE (l, access->active)
            memset(bits + access->offsets[l], clean, access->bytes);
}

/* The first load of bits that nothing wrote is their source. */
static Taint read_taint(const Touch *touch, unsigned lane, unsigned first, unsigned size)
{
    const Access *access = touch->access;
    Taint taint = shadow_read(touch->shadow, offset_of(touch, lane) + first, size);

    if (taint.bits && !taint.mark)
        taint.mark = slot_mark(touch->slot,
                               (Source){SOURCE_MEMORY, access->site,
                                        .thread = access_thread(access, lane), .lane = lane},
                               access);
    return taint;
}

/* For bytes that define() has cleaned. */
static void write_taint(Touch *touch, unsigned lane, unsigned first, unsigned size, Taint taint)
{
    const Access *access = touch->access;
    size_t at = offset_of(touch, lane) + first;

    if (!(taint.bits &= low_bits(8 * size)))
        return;
    if (!touch->shadow && access->allocation)
        touch->shadow = allocation_shadow(access->allocation, true);
    if (!touch->shadow)
        return;
    shadow_write(touch->shadow, at, size, taint);
    if (access->space == SPACE_SHARED)
        touch->slot->peers[access->owner]->shared_defined = 0;
    if (access->allocation && access->allocation->kind != MEMORY_HEAP)
        add_use(touch->slot,
                (LaunchUse){USE_STORED, taint.mark, access->site, .allocation = access->allocation,
                            .low = at - first, .high = at - first + access->bytes});
}

static void load(const Touch *touch)
{
    const Site *site = touch->access->site;
    const PtxInsn *in = site->origin;
    unsigned size = touch->access->bytes / in->dst_count;

    FOR_ACTIVE (l, tainted_reads(touch)) {
        for (unsigned i = 0; i < in->dst_count; i++) {
            Taint taint = read_taint(touch, l, i * size, size);
            taint.bits = extended_bits(taint.bits, in->types[0]);
            taint_set(touch->taints, site->dst[i], l, taint);
        }
    }
}

static void print(const Touch *touch)
{
    FOR_ACTIVE (l, tainted_reads(touch))
        add_use(touch->slot,
                (LaunchUse){USE_PRINTED, read_taint(touch, l, 0, touch->access->bytes).mark,
                            touch->access->site});
}

/* The first source that is data, and not a place. */
static unsigned first_stored(const PtxInsn *in)
{
    return insn_sources_at(in, in->src[0].position);
}

static void store(Touch *touch)
{
    const Site *site = touch->access->site;
    unsigned count = insn_sources_at(site->origin, 1), size = touch->access->bytes / count;
    const Ref *values = site->src + first_stored(site->origin);

    for (unsigned i = 0; i < count; i++)
        FOR_ACTIVE (l, tainted_lanes(touch->taints, values[i]) & touch->access->active)
            write_taint(touch, l, i * size, size, taint_of(touch->taints, values[i], l));
}

/* Which bytes reach which result depends on the format, so only a wholly tainted texel counts. */
static void load_texels(const Touch *touch)
{
    const Access *access = touch->access;
    bool gathers = access->site->origin->op == OP_tld4;
    unsigned end =
        gathers ? access->part + 1 : MIN(access->site->origin->dst_count, TEXEL_CHANNELS);

    FOR_ACTIVE (l, tainted_reads(touch)) {
        if (memchr(touch->shadow->bits + offset_of(touch, l), touch->shadow->clean, access->bytes))
            continue;
        Taint taint = {UINT32_MAX, read_taint(touch, l, 0, 1).mark};
        for (unsigned i = gathers ? access->part : 0; i < end; i++)
            taint_add(touch->taints, access->site->dst[i], l, taint);
    }
}

static void move_rows(Touch *touch, bool loads)
{
    const Site *site = touch->access->site;

    FOR_ACTIVE (l, loads ? tainted_reads(touch) : touch->access->active) {
        for (unsigned column = 0; column < SQUARE_SIDE; column++) {
            RegisterPart at = halfword_of(site->origin, l, column);
            Taint taint = loads ? read_taint(touch, l, 2 * column, 2)
                                : taint_of(touch->taints, site->src[1 + at.index], at.lane);
            if (loads)
                taint_add(touch->taints, site->dst[at.index], at.lane,
                          (Taint){taint.bits << at.shift, taint.mark});
            else
                write_taint(touch, l, 2 * column, 2, (Taint){taint.bits >> at.shift, taint.mark});
        }
    }
}

/* A fragment may hold each element more than once. */
static void move_fragment(Touch *touch, bool loads)
{
    const Access *access = touch->access;
    Mask lanes = loads ? tainted_reads(touch) : access->active;
    Fragment fragment;

    if (!lanes || !describe_moved_fragment(access->site->origin, &fragment))
        return;
    unsigned width = MAX(fragment.bits, 32), first = access->part * fragment.bits;
    FOR_ACTIVE (l, lanes) {
        Taint taint =
            loads ? read_taint(touch, l, 0, access->bytes)
                  : taint_of(touch->taints, access->site->src[fragment.first + first / width], l);
        if (!loads)
            write_taint(touch, l, 0, access->bytes,
                        (Taint){taint.bits >> first % width, taint.mark});
        for (unsigned at = first; loads && at < fragment.registers * width;
             at += fragment.elements * fragment.bits)
            taint_add(touch->taints, access->site->dst[at / width], l,
                      (Taint){taint.bits << at % width, taint.mark});
    }
}

static void move_matrix(Touch *touch, bool loads)
{
    PtxOp op = touch->access->site->origin->op;

    if (op == OP_ldmatrix || op == OP_stmatrix)
        move_rows(touch, loads);
    else
        move_fragment(touch, loads);
}

/* A copy that is partly filled with zeros reads byte by byte. */
static void begin_copy(const Touch *touch)
{
    ValueSlot *slot = touch->slot;
    const Access *access = touch->access;

    FOR_ACTIVE (l, tainted_reads(touch)) {
        if (!(slot->copying >> l & 1))
            memset(slot->copied[l], 0, sizeof slot->copied[l]);
        slot->copying |= lane_bit(l);
        for (unsigned byte = 0; byte < access->bytes; byte++)
            slot->copied[l][(slot->bytes_copied[l] + byte) % MOST_LANE_BYTES] =
                read_taint(touch, l, byte, 1);
    }
    FOR_ACTIVE (l, access->bytes == 1 ? access->active : 0)
        slot->bytes_copied[l]++;
}

static void end_copy(Touch *touch)
{
    ValueSlot *slot = touch->slot;
    const Access *access = touch->access;

    FOR_ACTIVE (l, slot->copying & access->active)
        for (unsigned byte = 0; byte < access->bytes; byte++)
            write_taint(touch, l, byte, 1, slot->copied[l][byte]);
    if (!access->async || !access->async->is_repeated)
        slot->copying &= ~access->active;
    memset(slot->bytes_copied, 0, sizeof slot->bytes_copied);
}

/* A reduction mixes each element's bits. A tensor's type is not known here, so a word stands in. */
static void end_reduction(Touch *touch)
{
    ValueSlot *slot = touch->slot;
    const Access *access = touch->access;
    unsigned size = MIN(access->bytes, 4);

    FOR_ACTIVE (l, (slot->copying & access->active) | tainted_reads(touch)) {
        for (unsigned first = 0; first < access->bytes; first += size) {
            Taint taint = touch->shadow ? read_taint(touch, l, first, size) : (Taint){0};
            for (unsigned byte = first; slot->copying >> l & 1 && byte < first + size; byte++)
                taint = taint_join(taint, slot->copied[l][byte]);
            write_taint(touch, l, first, size, taint_computed(taint, UINT64_MAX));
        }
    }
    slot->copying &= ~access->active;
}

static void load_pieces(const Touch *touch)
{
    Taint bytes[MOST_LANE_BYTES];

    FOR_ACTIVE (l, tainted_reads(touch)) {
        for (unsigned byte = 0; byte < MOST_LANE_BYTES; byte++)
            bytes[byte] = read_taint(touch, l, byte, 1);
        taint_from_piece(touch->taints, touch->access->site, touch->access->part + l, bytes);
    }
}

static bool is_finite_half(uint64_t bits)
{
    return (bits & 0x7fff) < 0x7c00;
}

static uint16_t half_at(const Access *access, unsigned lane, unsigned half)
{
    return __atomic_load_n((const uint16_t *)(access->data + access->offsets[lane]) + half,
                           __ATOMIC_RELAXED);
}

static void begin_half_sum(ValueSlot *slot, const Access *access)
{
    slot->half_sum = access;
    for (unsigned half = 0; half < access->bytes / 2; half++) {
        slot->finite_sums[half] = 0;
        FOR_ACTIVE (l, access->active)
            if (is_finite_half(half_at(access, l, half)) &&
                is_finite_half(source_value(access->site, access->banks, 1, l) >> 16 * half))
                slot->finite_sums[half] |= lane_bit(l);
    }
}

/* What a word holds after an atomic. Whether a compare-and-swap swaps is a branch. */
static Taint updated(const Touch *touch, unsigned lane, Taint old, Taint operand)
{
    const Access *access = touch->access;
    const PtxInsn *in = access->site->origin;
    bool is_and = insn_has(in, MOD_AND);

    if (insn_has(in, MOD_EXCH))
        return operand;
    if (insn_has(in, MOD_CAS)) {
        Taint compared = taint_join(old, operand),
              swapped = taint_of(touch->taints, access->site->src[2], lane);
        return compared.bits ? taint_computed(compared, UINT64_MAX) : swapped;
    }
    if (!is_and && !insn_has(in, MOD_OR))
        return taint_computed(taint_join(old, operand), UINT64_MAX);
    uint64_t values[3] = {0, source_value(access->site, access->banks, 1, lane)};
    memcpy(values, access->data + access->offsets[lane], access->bytes);
    Taint taint = logic_taint(is_and ? TABLE_AND : TABLE_OR, (Taint[3]){old, operand}, values);
    taint.mark |= is_and ? MARK_FIELD : MARK_MERGED;
    return taint;
}

/* The elements of a vector are updated one by one. */
static void update(Touch *touch)
{
    const Access *access = touch->access;
    const Site *site = access->site;
    const PtxInsn *in = site->origin;
    unsigned count = insn_sources_at(in, in->src[1].position), size = MIN(access->bytes / count, 8);
    Mask lanes = tainted_reads(touch);

    if ((in->types[0] == TYPE_F16 || in->types[0] == TYPE_F16X2) && count == 1 &&
        is_checked(KIND_ARITHMETIC))
        begin_half_sum(touch->slot, access);
    for (unsigned i = 1; i < in->src_count; i++)
        lanes |= tainted_lanes(touch->taints, site->src[i]) & access->active;
    for (unsigned i = 0; i < in->dst_count; i++)
        taint_remove(touch->taints, site->dst[i], access->active & ~lanes);
    FOR_ACTIVE (l, lanes) {
        for (unsigned i = 0; i < count; i++) {
            Taint old = touch->shadow ? read_taint(touch, l, i * size, size) : (Taint){0};
            Taint result = updated(touch, l, old, taint_of(touch->taints, site->src[1 + i], l));
            if (old.bits && !(result.bits & low_bits(8 * size)))
                shadow_write(touch->shadow, offset_of(touch, l) + (size_t)i * size, size,
                             (Taint){0});
            write_taint(touch, l, i * size, size, result);
            if (i < in->dst_count)
                taint_set(touch->taints, site->dst[i], l, old);
        }
    }
}

ValueShadow *global_shadow(Allocation *allocation, AccessKind kind)
{
    ValueShadow *shadow = allocation_shadow(allocation, false);

    if (UNLIKELY(shadow && shadow->unread) && kind == ACCESS_LOAD)
        retract_stored(shadow);
    return shadow;
}

static ValueShadow *shadow_of(ValueSlot *slot, const Access *access)
{
    WarpValues *warp = &slot->warps[access->warp];
    bool stores = access->kind != ACCESS_LOAD;

    if (access->space == SPACE_SHARED) {
        ValueSlot *owner = slot->peers[access->owner];
        return is_shared_defined(owner) && !stores ? NULL : &owner->shared;
    }
    if (access->space == SPACE_LOCAL) {
        warp->has_stored |= stores;
        return &warp->stacks;
    }
    return global_shadow(access->allocation, access->kind);
}

bool loads_taint(ValueSlot *slot, const Access *access)
{
    return tainted_reads(&(Touch){slot, access, .shadow = shadow_of(slot, access)});
}

static void follow_store(Touch *touch, Flow flow)
{
    define(touch);
    if (flow == FLOW_COPIED)
        end_copy(touch);
    else if (flow == FLOW_STORED && touch->taints->count)
        store(touch);
    else if (flow == FLOW_MATRIX_STORED && touch->taints->count)
        move_matrix(touch, false);
}

/* Its unused bytes need not have been written. */
static bool is_tensor_map(const Access *access)
{
    return !access->async && insn_category(access->site->origin) == CATEGORY_TENSOR_COPY;
}

static void follow_load(Touch *touch, Flow flow)
{
    if (flow == FLOW_LOADED)
        load(touch);
    else if (flow == FLOW_MATRIX_LOADED)
        move_matrix(touch, true);
    else if (flow == FLOW_FETCHED)
        load_texels(touch);
    else if (flow == FLOW_COLLECTIVE)
        load_pieces(touch);
    else if (flow == FLOW_COPIED && !is_tensor_map(touch->access))
        begin_copy(touch);
    else if (flow == FLOW_PRINTED)
        print(touch);
}

void end_half_sum(ValueSlot *slot)
{
    const Access *access = slot->half_sum;
    Touch touch = {slot, access, .shadow = shadow_of(slot, access)};

    slot->half_sum = NULL;
    for (unsigned half = 0; half < access->bytes / 2; half++) {
        FOR_ACTIVE (l, slot->finite_sums[half]) {
            if (is_finite_half(half_at(access, l, half)) ||
                (touch.shadow && read_taint(&touch, l, 2 * half, 2).bits))
                continue;
            Mark mark = slot_mark(
                slot,
                (Source){SOURCE_OVERFLOW, access->site, .thread = access->warp * WARP_SIZE + l},
                NULL);
            write_taint(&touch, l, 2 * half, 2,
                        (Taint){UINT16_MAX, mark | MARK_COMPUTED | MARK_INFINITE});
        }
    }
}

void follow_access(ValueSlot *slot, const Access *access)
{
    Touch touch = {slot, access, &slot->warps[access->warp].taints, shadow_of(slot, access)};

    if (access->kind == ACCESS_LOAD && !touch.shadow)
        return;
    Flow flow = flow_of(access->site->origin);
    if (access->kind == ACCESS_LOAD)
        follow_load(&touch, flow);
    else if (access->kind == ACCESS_STORE)
        follow_store(&touch, flow);
    else if (flow == FLOW_UPDATED && insn_is_async(access->site->origin) == (access->async != NULL))
        update(&touch);
    else if (flow == FLOW_COPIED && access->async)
        end_reduction(&touch);
    else
        define(&touch);
}
