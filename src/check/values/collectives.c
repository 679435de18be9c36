/* How taint passes between a warp's lanes: in shuffles, votes and matrix instructions. */
#include "check/checkers.h"
#include "check/values/lanewise.h"
#include "check/values/values.h"
#include "ptx/fragments.h"
#include "ptx/shuffle.h"

static void shuffle(ValueSlot *slot, Taints *taints, const Sync *sync)
{
    const Site *site = sync->site;
    PtxModifier way = shuffle_way(site->origin);
    Taint results[WARP_SIZE];

    FOR_ACTIVE (l, sync->lanes) {
        int32_t from = shuffle_source(way, l, (uint32_t)source_value(site, sync->banks, 1, l),
                                      (uint32_t)source_value(site, sync->banks, 2, l));
        Taint choice =
            taint_join(taint_of(taints, site->src[1], l), taint_of(taints, site->src[2], l));
        if (choice.bits)
            results[l] = taint_computed(choice, UINT32_MAX);
        else if (from < 0 || sync->lanes >> from & 1)
            results[l] = taint_of(taints, site->src[0], from < 0 ? l : (unsigned)from);
        else if (is_checked(KIND_WARP_SYNC))
            results[l] = (Taint){
                UINT32_MAX, MARK_COMPUTED | slot_mark(slot,
                                                      (Source){SOURCE_ABSENT_LANE, site,
                                                               .thread = sync->warp * WARP_SIZE + l,
                                                               .absent_lane = from},
                                                      NULL)};
        else
            results[l] = (Taint){0};
    }
    FOR_ACTIVE (l, sync->lanes)
        taint_set(taints, site->dst[0], l, results[l]);
    if (site->origin->dst_count > 1)
        taint_remove(taints, site->dst[1], sync->lanes);
}

/* A lane that surely agrees decides `any`, and one that surely does not decides `all`. */
static void vote(Taints *taints, const Sync *sync)
{
    const Site *site = sync->site;
    const PtxInsn *in = site->origin;
    Mask unsure = 0, ayes = 0;
    Taint all = {0};

    FOR_ACTIVE (l, sync->lanes) {
        Taint taint = taint_of(taints, site->src[0], l);
        taint.bits &= low_bits(ptx_type_bits[in->src[0].type]);
        all = taint_join(all, taint);
        unsure |= taint.bits ? lane_bit(l) : 0;
        ayes |= source_value(site, sync->banks, 0, l) ? lane_bit(l) : 0;
    }
    Mask deciding = in->op != OP_vote       ? 0
                    : insn_has(in, MOD_ANY) ? ayes
                    : insn_has(in, MOD_ALL) ? ~ayes
                                            : 0;
    uint64_t bits = insn_has(in, MOD_BALLOT)           ? unsure
                    : deciding & sync->lanes & ~unsure ? 0
                                                       : UINT32_MAX;
    for (unsigned i = 0; i < in->dst_count; i++)
        FOR_ACTIVE (l, sync->lanes)
            taint_set(taints, site->dst[i], l, taint_computed(all, bits));
}

static void transpose(Taints *taints, const Site *site)
{
    Taint results[WARP_SIZE] = {0};

    for (unsigned from = 0; from < 2 * WARP_SIZE; from++) {
        unsigned to = from % 8 * 8 + from / 8;
        Taint taint = taint_of(taints, site->src[0], from / 2);
        taint.bits = (taint.bits >> from % 2 * 16 & UINT16_MAX) << to % 2 * 16;
        results[to / 2] = taint_join(results[to / 2], taint);
    }
    FOR_LANES (l)
        taint_set(taints, site->dst[0], l, results[l]);
}

/* A factor of a product, with a bit for each column of each of its rows. */
typedef struct {
    uint64_t tainted[MAX_MATRIX_SIDE][MAX_MATRIX_DEPTH / 64];
    uint64_t zero[MAX_MATRIX_SIDE][MAX_MATRIX_DEPTH / 64]; /* surely, and so are its products */
    Mark marks[MAX_MATRIX_SIDE];
} Factor;

static Taint element_taint(const Taints *taints, const Site *site, const Fragment *fragment,
                           unsigned element, unsigned lane)
{
    RegisterPart at = element_part(fragment, element, 0);
    Taint taint = taint_of(taints, site->src[at.index], lane);

    return (Taint){taint.bits >> at.shift & low_bits(fragment->bits), taint.mark};
}

/* A floating-point zero does not count: it lets a NaN through. */
static void read_factor(const Taints *taints, const Sync *sync, const Fragment *fragment,
                        Factor *factor)
{
    bool zeros_count =
        sync->site->origin->types[0] == TYPE_S32 && !insn_has(sync->site->origin, MOD_XOR);

    memset(factor, 0, sizeof *factor);
    for (unsigned element = 0; element < fragment->elements; element++) {
        Cell origin = fragment_origin(fragment, element);
        RegisterPart at = element_part(fragment, element, 0);
        FOR_LANES (l) {
            Cell cell = fragment_cell(fragment, origin, l);
            Taint taint = element_taint(taints, sync->site, fragment, element, l);
            uint64_t bit = UINT64_C(1) << cell.column % 64;
            if (taint.bits) {
                factor->tainted[cell.row][cell.column / 64] |= bit;
                factor->marks[cell.row] = taint.mark;
            } else if (zeros_count &&
                       !(source_value(sync->site, sync->banks, at.index, l) >> at.shift &
                         low_bits(fragment->bits))) {
                factor->zero[cell.row][cell.column / 64] |= bit;
            }
        }
    }
}

static Taint reaching(const Factor *factor, unsigned row, const Factor *other, unsigned other_row)
{
    Taint taint = {0, factor->marks[row]};

    for (unsigned i = 0; i < MAX_MATRIX_DEPTH / 64; i++)
        taint.bits |= factor->tainted[row][i] & ~other->zero[other_row][i];
    return taint;
}

/* Puts a sparse A's columns in their places. Those that it lacks meet nothing of B's. */
static void spread_columns(const Sync *sync, const Fragment *fragment, Factor *a)
{
    const PtxInsn *in = sync->site->origin;
    uint32_t metadata[WARP_SIZE];
    Factor packed = *a;

    FOR_LANES (l)
        metadata[l] = (uint32_t)source_value(sync->site, sync->banks, in->src_count - 2, l);
    memset(a->tainted, 0, sizeof a->tainted);
    memset(a->zero, UINT8_MAX, sizeof a->zero);
    for (unsigned row = 0; row < fragment->rows; row++) {
        for (unsigned held = 0; held < fragment->columns; held++) {
            unsigned column = dense_column(
                fragment, metadata, (unsigned)in->src[in->src_count - 1].value, (Cell){row, held});
            a->tainted[row][column / 64] |= (packed.tainted[row][0] >> held & 1) << column % 64;
            a->zero[row][column / 64] &= ~((~packed.zero[row][0] >> held & 1) << column % 64);
        }
    }
}

static void multiply(Taints *taints, const Sync *sync)
{
    const Site *site = sync->site;
    Taint results[MOST_FRAGMENT_REGISTERS][WARP_SIZE] = {0};
    ProductFragments product;
    Factor a, b;

    describe_product(site->origin, &product);
    read_factor(taints, sync, &product.a, &a);
    read_factor(taints, sync, &product.b, &b);
    if (is_sparse_product(site->origin))
        spread_columns(sync, &product.a, &a);
    for (unsigned element = 0; element < product.d.elements; element++) {
        Cell origin = fragment_origin(&product.d, element);
        RegisterPart at = element_part(&product.d, element, 0);
        FOR_LANES (l) {
            Cell cell = fragment_cell(&product.d, origin, l);
            Taint taint = taint_join(reaching(&a, cell.row, &b, cell.column),
                                     reaching(&b, cell.column, &a, cell.row));
            taint = taint_join(taint, element_taint(taints, site, &product.c, element, l));
            results[at.index][l] = taint_join(
                results[at.index][l], taint_computed(taint, low_bits(product.d.bits) << at.shift));
        }
    }
    for (unsigned i = 0; i < product.d.registers; i++)
        FOR_ACTIVE (l, sync->lanes)
            taint_set(taints, site->dst[i], l, results[i][l]);
}

void follow_collective(ValueSlot *slot, const Sync *sync)
{
    Taints *taints = &slot->warps[sync->warp].taints;
    const PtxInsn *in = sync->site->origin;
    Mask tainted = 0;

    if (!sync->banks) {
        if (taints->count)
            count_unchecked("shuffles and votes that lanes made from different places, after which "
                            "their undefined values were not followed");
        taints_clear(taints);
        return;
    }
    for (unsigned i = 0; i < in->src_count; i++)
        tainted |= tainted_lanes(taints, sync->site->src[i]);
    if (in->op == OP_shfl)
        shuffle(slot, taints, sync);
    else if (!tainted)
        for (unsigned i = 0; i < in->dst_count; i++)
            taint_remove(taints, sync->site->dst[i], sync->lanes);
    else if (in->op == OP_wgmma)
        begin_warpgroup_product(taints, sync);
    else if (in->op == OP_movmatrix)
        transpose(taints, sync->site);
    else if (insn_category(in) == CATEGORY_MATRIX_MULTIPLY)
        multiply(taints, sync);
    else
        vote(taints, sync);
    *sync->wants_trace = taints->count;
}
