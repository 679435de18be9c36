/* How taint passes through `wgmma`: from a row of A to that row of the result, and from a column of
 * B to that column. */
#include "ptx/warpgroup.h"

#include "check/values/lanewise.h"
#include "check/values/values.h"

/* In one row of the result for A, or one column for B. */
static void taint_line(Taints *taints, const Site *site, const WarpgroupProduct *product,
                       MatrixRole role, unsigned line, Taint taint)
{
    const Fragment *d = &product->panel.d;
    unsigned first = role == MATRIX_A ? 0 : line / PANEL_COLUMNS,
             end = role == MATRIX_A ? product->panels : first + 1;

    for (unsigned element = 0; element < d->elements; element++) {
        Cell origin = fragment_origin(d, element);
        unsigned at = element * d->bits;
        FOR_LANES (l) {
            Cell cell = fragment_cell(d, origin, l);
            bool is_in_line =
                role == MATRIX_A ? cell.row == line : cell.column == line % PANEL_COLUMNS;
            for (unsigned panel = first; is_in_line && panel < end; panel++)
                taint_add(taints, site->dst[panel * d->registers + at / 32], l,
                          taint_computed(taint, low_bits(d->bits) << at % 32));
        }
    }
}

static void taint_from_registers(Taints *taints, const Site *site, const WarpgroupProduct *product)
{
    const Fragment *a = &product->panel.a;
    Taint rows[PANEL_ROWS] = {0};

    for (unsigned i = 0; i < a->registers; i++) {
        Cell origin = fragment_origin(a, i * a->run);
        FOR_ACTIVE (l, tainted_lanes(taints, site->src[i])) {
            Taint *row = &rows[fragment_cell(a, origin, l).row];
            *row = taint_join(*row, taint_of(taints, site->src[i], l));
        }
    }
    for (unsigned row = 0; row < PANEL_ROWS; row++)
        if (rows[row].bits)
            taint_line(taints, site, product, MATRIX_A, row, rows[row]);
}

void begin_warpgroup_product(Taints *taints, const Sync *sync)
{
    const Site *site = sync->site;
    WarpgroupProduct product;

    describe_warpgroup_product(site->origin, &product);
    bool accumulates =
        source_value(site, sync->banks, product.accumulates, first_lane(sync->lanes));
    for (unsigned i = 0; i < site->origin->dst_count; i++) {
        FOR_ACTIVE (l, tainted_lanes(taints, site->dst[i])) {
            Taint taint = taint_of(taints, site->dst[i], l);
            taint_set(taints, site->dst[i], l,
                      accumulates ? taint_computed(taint, product.panel.d.bits == 32 ? UINT32_MAX
                                                                                     : taint.bits)
                                  : (Taint){0});
        }
    }
    if (product.factors[MATRIX_A].is_in_registers)
        taint_from_registers(taints, site, &product);
}

void taint_from_piece(Taints *taints, const Site *site, unsigned part,
                      const Taint bytes[MOST_LANE_BYTES])
{
    MatrixRole role = part / MOST_OPERAND_PIECES;
    WarpgroupProduct product;
    unsigned done = UINT32_MAX;

    describe_warpgroup_product(site->origin, &product);
    for (unsigned byte = 0; byte < OPERAND_PIECE_BYTES; byte++) {
        unsigned line = piece_cell(&product.factors[role], product.panel.a.bits,
                                   part % MOST_OPERAND_PIECES, byte)
                            .row;
        if (bytes[byte].bits && line != done)
            taint_line(taints, site, &product, role, done = line, bytes[byte]);
    }
}
