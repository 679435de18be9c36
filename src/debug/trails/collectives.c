/* How trails pass between lanes: in shuffles, votes and products of matrices. */
#include "check/common/registers.h"
#include "debug/trails/tracer.h"
#include "ptx/shuffle.h"

typedef struct {
    Tracer *tracer;
    TrailGraph *graph;
    uint32_t warp;
    const Site *site;
} Party;

void begin_collective(Tracer *tracer, const Trace *step)
{
    WarpTrails *warp = &tracer->warps[step->warp];
    const Site *site = step->site;
    const PtxInsn *in = site->origin;

    FOR_ACTIVE (l, step->active) {
        warp->collectives[l] = site;
        if (in->op == OP_bar_red)
            tracer->votes =
                trail_mix(&tracer->cluster->graph, tracer->votes,
                          trail_in(tracer, step->warp, site->src[in->src_count - 1], l), 0);
        if (in->op != OP_shfl)
            continue;
        int32_t from = shuffle_source(shuffle_way(in), l, source_value(site, step->banks, 1, l),
                                      source_value(site, step->banks, 2, l));
        warp->shuffled_from[l] = from < 0 ? l : (unsigned)from;
    }
    warp->voters |= in->op == OP_bar_red ? step->active : 0;
}

static Trail own_source(const Party *party, unsigned index, unsigned lane)
{
    const Site *site = party->tracer->warps[party->warp].collectives[lane];

    return trail_in(party->tracer, party->warp, site->src[index], lane);
}

static void set_own_results(const Party *party, Mask lanes, const Trail results[WARP_SIZE])
{
    FOR_ACTIVE (l, lanes) {
        const Site *site = party->tracer->warps[party->warp].collectives[l];
        for (unsigned i = 0; i < site->origin->dst_count; i++)
            set_trail(party->tracer, party->warp, site->dst[i], l, i ? 0 : results[l]);
    }
}

static void shuffle(const Party *party, Mask lanes)
{
    Trail results[WARP_SIZE];

    FOR_ACTIVE (l, lanes) {
        unsigned from = party->tracer->warps[party->warp].shuffled_from[l];
        results[l] = trail_chosen(party->graph, lanes >> from & 1 ? own_source(party, 0, from) : 0,
                                  own_source(party, 1, l));
    }
    set_own_results(party, lanes, results);
}

static void give_to_all(const Party *party, Mask lanes, Trail trail)
{
    Trail results[WARP_SIZE];

    FOR_LANES (l)
        results[l] = trail;
    set_own_results(party, lanes, results);
}

static void vote(const Party *party, Mask lanes)
{
    Trail all = 0;

    FOR_ACTIVE (l, lanes)
        all = trail_mix(party->graph, all, own_source(party, 0, l), 0);
    give_to_all(party, lanes, all);
}

static void end_barrier_vote(Tracer *tracer, Mask warps)
{
    Party party = {tracer, &tracer->cluster->graph};

    FOR_ACTIVE (index, warps) {
        party.warp = index;
        give_to_all(&party, tracer->warps[index].voters, tracer->votes);
        tracer->warps[index].voters = 0;
    }
    tracer->votes = 0;
}

static void transpose(const Party *party)
{
    TrailByte bytes[2 * WARP_SIZE][2];
    Trail results[WARP_SIZE];

    for (unsigned from = 0; from < 2 * WARP_SIZE; from++)
        for (unsigned byte = 0; byte < 2; byte++)
            bytes[from % SQUARE_SIDE * SQUARE_SIDE + from / SQUARE_SIDE][byte] =
                (TrailByte){trail_in(party->tracer, party->warp, party->site->src[0], from / 2),
                            from % 2 * 2 + byte};
    FOR_LANES (l)
        results[l] = trail_of_bytes(party->graph, (TrailByte *)bytes + 4 * l, sizeof(uint32_t));
    set_own_results(party, ALL_LANES, results);
}

static unsigned element_bytes(const Fragment *fragment)
{
    return DIVIDE_UP(fragment->bits, 8);
}

static Trail element_trail(const Party *party, const Ref *registers, const Fragment *fragment,
                           unsigned element, unsigned lane)
{
    RegisterPart part = element_part(fragment, element, lane);

    return trail_slice(party->graph,
                       trail_in(party->tracer, party->warp, registers[part.index], lane),
                       part.shift / 8, element_bytes(fragment));
}

/* Each element of a result needs a whole row of A, and of B, whose rows are the result's columns.
 */
static void read_rows(const Party *party, const Fragment *factor, Trail *rows)
{
    for (unsigned element = 0; element < factor->elements; element++) {
        Cell origin = fragment_origin(factor, element);
        FOR_LANES (l) {
            Trail *row = &rows[fragment_cell(factor, origin, l).row];
            *row = trail_mix(party->graph, *row,
                             element_trail(party, party->site->src, factor, element, l), 0);
        }
    }
}

/* C is among the given registers, which may be the results too. */
static void write_product(const Party *party, const Ref *sums, const Fragment *c, const Fragment *d,
                          const Trail *rows, const Trail *columns)
{
    Trail results[2 * MOST_FRAGMENT_REGISTERS];

    FOR_LANES (l) {
        for (unsigned element = 0; element < d->elements; element++) {
            Cell cell = fragment_cell(d, fragment_origin(d, element), l);
            results[element] = trail_mix(party->graph, element_trail(party, sums, c, element, l),
                                         rows[cell.row], columns[cell.column]);
        }
        for (unsigned element = 0; element < d->elements; element++) {
            RegisterPart part = element_part(d, element, l);
            Ref result = party->site->dst[part.index];
            set_trail(party->tracer, party->warp, result, l,
                      part.shift ? trail_splice(party->graph,
                                                trail_in(party->tracer, party->warp, result, l),
                                                sizeof(uint32_t), part.shift / 8, element_bytes(d),
                                                results[element])
                                 : results[element]);
        }
    }
}

static void multiply(const Party *party)
{
    Trail rows[MAX_MATRIX_SIDE] = {0}, columns[MAX_MATRIX_SIDE] = {0};
    ProductFragments product;

    describe_product(party->site->origin, &product);
    read_rows(party, &product.a, rows);
    read_rows(party, &product.b, columns);
    write_product(party, party->site->src, &product.c, &product.d, rows, columns);
}

/* Its operands in shared memory are read after this. */
static void begin_warpgroup_product(const Party *party, const Sync *sync)
{
    Tracer *tracer = party->tracer;
    WarpgroupProduct product;

    describe_warpgroup_product(party->site->origin, &product);
    tracer->product = party->site;
    tracer->product_warp = party->warp;
    memset(tracer->product_lines, 0, sizeof tracer->product_lines);
    if (product.factors[MATRIX_A].is_in_registers)
        read_rows(party, &product.panel.a, tracer->product_lines[MATRIX_A]);
    if (!source_value(party->site, sync->banks, product.accumulates, first_lane(sync->lanes)))
        for (unsigned i = 0; i < party->site->origin->dst_count; i++)
            register_trails(tracer, party->warp, party->site->dst[i])->lanes = 0;
}

void trace_product_piece(Tracer *tracer, unsigned part, const TrailByte *bytes)
{
    TrailGraph *graph = &tracer->cluster->graph;
    MatrixRole role = part / MOST_OPERAND_PIECES;
    WarpgroupProduct product;

    describe_warpgroup_product(tracer->product->origin, &product);
    const WarpgroupFactor *factor = &product.factors[role];
    unsigned size = factor->is_transposed ? 2 : WIDEST_VALUE;
    for (unsigned at = 0; at < OPERAND_PIECE_BYTES; at += size) {
        Cell cell = piece_cell(factor, product.panel.a.bits, part % MOST_OPERAND_PIECES, at);
        Trail *line = &tracer->product_lines[role][cell.row];
        *line = trail_mix(graph, *line, trail_of_bytes(graph, bytes + at, size), 0);
    }
}

void tracer_end_step(Tracer *tracer)
{
    Party party = {tracer, &tracer->cluster->graph, tracer->product_warp, tracer->product};
    WarpgroupProduct product;

    if (!tracer->product)
        return;
    tracer->product = NULL;
    describe_warpgroup_product(party.site->origin, &product);
    for (unsigned panel = 0; panel < product.panels; panel++) {
        Fragment d = panel_fragment(product.panel.d, panel);
        write_product(&party, party.site->dst, &d, &d, tracer->product_lines[MATRIX_A],
                      tracer->product_lines[MATRIX_B] + panel * PANEL_COLUMNS);
    }
}

void tracer_sync(Tracer *tracer, const Sync *sync)
{
    Party party = {tracer, &tracer->cluster->graph, sync->warp, sync->site};

    if (sync->kind == SYNC_RELEASE)
        end_barrier_vote(tracer, sync->lanes);
    if (sync->kind != SYNC_COLLECTIVE)
        return;
    PtxCategory category = insn_category(sync->site->origin);
    if (category == CATEGORY_SHUFFLE)
        shuffle(&party, sync->lanes);
    else if (category == CATEGORY_VOTE)
        vote(&party, sync->lanes);
    else if (category == CATEGORY_MATRIX_TRANSPOSE && sync->lanes == ALL_LANES)
        transpose(&party);
    else if (category == CATEGORY_MATRIX_MULTIPLY)
        multiply(&party);
    else if (category == CATEGORY_WARPGROUP_MULTIPLY)
        begin_warpgroup_product(&party, sync);
}
