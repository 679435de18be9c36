/* The instructions of a pass. */
#include "kernels/fft/model/load.h"
#include "kernels/fft/stages.h"

void load_add_items(Load *load, double items, double flops, double instructions, double accesses)
{
    double warps = warps_for(items);

    flops *= load->point_bytes / (2 * sizeof(float));
    load->flops += warps * flops;
    load->other_instructions += warps * (instructions + accesses);
    load->wavefronts += warps * accesses * WARP_SIZE * load->point_bytes / LINE_BYTES;
    load->thread_instructions += ceil(items / load->threads) * (flops + instructions + accesses);
}

static void add_shared_stage(Load *load, double butterflies, int prime, double conflicts)
{
    int parts = heddle_fft_sharers(prime, (int)load->point_bytes), pairs = prime / 2;
    int own_pairs = DIVIDE_UP(pairs, parts);
    double flops_before = load->flops;

    load_add_items(load, butterflies * parts, pairs * (4.0 * own_pairs + 6), 30 + 12 * own_pairs,
                   conflicts * prime + pairs + own_pairs);
    load->shared_prime_flops += load->flops - flops_before;
    load->flops = flops_before;
}

static void add_stages(Load *load, const Tiling *tiling)
{
    const HeddleFftShape *shape = &tiling->stages;
    int last = shape->stages - 1, directions = tiling->method == BY_STAGES ? 1 : 2;

    for (int stage = 0; stage <= last; stage++) {
        int radix = shape->radix[stage], kept = stage == 0 ? shape->rows : radix;
        double butterflies = (double)tiling->lines * stage_butterflies(shape, stage);
        double twiddles = stage < last && radix > 1 ? 8 * (kept - 1.5) : 0;
        double accesses = (stage > 0 ? radix : 0) + (stage < last ? kept : 0);
        if (is_shared_stage(shape, stage))
            add_shared_stage(load, butterflies, radix, tiling->conflicts[stage]);
        else
            load_add_items(load, butterflies,
                           directions * (butterfly_instructions(radix) + twiddles),
                           directions * (6 + 3 * stage),
                           directions * (accesses * tiling->conflicts[stage] + (twiddles > 0)));
        load->barriers += directions;
    }
}

/* Gathering and emitting, and the factors that come from tables. */
static void add_ends(Load *load, const Tiling *tiling, double points)
{
    const Pass *pass = &tiling->pass;
    const Transform *whole = &pass->whole;
    double unpadded = (double)whole->points / (double)whole->padded;
    double chirps = is_chirped(whole) ? (pass->opens + pass->closes) * unpadded : 0;
    double tables = chirps + (tiling->method != BY_STAGES) + tabulates_twiddles(pass);
    double reordering = tiling->method != BY_RADER ? 0 : tiling->lines < 8 ? 7 : 4;

    load_add_items(load, points, 3 + 4 * tables + 5 * is_cosine(whole->kind),
                   2 + reordering + 5 * is_odd_real(whole) + 2 * is_chirped(whole),
                   tables + reordering / 2);
    load->table_bytes += points * tables * load->point_bytes;
}

void load_add_pass(Load *load, const Tiling *tiling)
{
    const Pass *pass = &tiling->pass;
    double points = (double)(tiling->lines * pass->factor);

    add_stages(load, tiling);
    add_ends(load, tiling, points);
    if (has_weights(pass) && is_halved(&pass->whole)) {
        bool untangles_pairs = pass->spacing == 1 && needs_mirror(pass);
        load_add_items(load, points, untangles_pairs ? 7 : 14, 6, pass->spacing > 1 ? 4 : 3);
        load->barriers += pass->closes;
    }
    if (pass->span && !tabulates_twiddles(pass)) {
        load_add_items(load, points, 8, 1, 2);
        load_add_items(load, 2.0 * low_twiddles((int)pass->factor) * (double)tiling->lines, 40, 20,
                       1);
    }
}
