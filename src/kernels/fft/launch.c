/* Compiles and launches the kernel of a trip. */
#include "kernels/core/occupancy.h"
#include "kernels/fft/trip.h"
#include "kernels/fft/tuning.h"

#include <stdlib.h>

static const char *walk_name(bool across)
{
    return across ? "Walk::across_lines" : "Walk::along_line";
}

/* Where a pass finds its points by their place in the whole line, the phase adds no offset. A count
 * that the kernel can do without is left out, so that any batch shares one kernel. */
static void print_dimensions(FILE *out, const Pass *pass)
{
    for (int i = 0; i < pass->dimension_count; i++) {
        Dimension dimension = pass->dimensions[i];
        bool is_counted = !dimension.holds_batch && (i == 0 || i + 1 < pass->dimension_count);
        if (dimension.phase && (pass->opens || has_mirror_lines(pass)))
            dimension.in = 0;
        if (dimension.phase && pass->closes)
            dimension.out = 0;
        fprintf(out, "{%zu,%zu,%zu,%zu},", is_counted ? dimension.count : 0, dimension.in,
                dimension.out, dimension.phase);
    }
}

static size_t phase_step(const Pass *pass)
{
    for (int i = 0; has_mirror_lines(pass) && i < pass->dimension_count; i++)
        if (pass->dimensions[i].phase)
            return pass->dimensions[i].in;
    return 0;
}

static void print_stages(FILE *out, const HeddleFftShape *shape)
{
    fprintf(out, "{%d,%d,{", shape->points, shape->stages);
    for (int stage = 0; stage < shape->stages; stage++)
        fprintf(out, "%d,", shape->radix[stage]);
    fprintf(out, "},%d,%d,%d,%d}", shape->shared_prime, shape->rows, shape->row_pitch,
            shape->line_pitch);
}

/* A PassShape of shape.cuh. */
static void print_shape(FILE *out, const Tiling *tiling)
{
    static const char *const kinds[] = {"COMPLEX", "FROM_REAL", "TO_REAL", "DCT_II", "DCT_III"};
    static const char *const methods[] = {"BY_STAGES", "BY_RADER", "CONVOLUTION"};
    const Pass *pass = &tiling->pass;
    const Transform *whole = &pass->whole;

    fprintf(out, "{.kind=%s,.length=%zu,.points=%zu,.padded=%zu,.factor=%zu,", kinds[whole->kind],
            whole->length, whole->points, whole->padded, pass->factor);
    fprintf(out, ".opens=%d,.closes=%d,.spacing=%zu,.method=%s,", pass->opens, pass->closes,
            pass->spacing, methods[tiling->method]);
    fprintf(out, ".span=%zu,.tabulates_twiddles=%d,.halved_factor=%zu,", pass->span,
            tabulates_twiddles(pass), pass->halved_factor);
    fprintf(out, ".in_step=%zu,.out_step=%zu,.phase_step=%zu,",
            pass->in_step / (pass->opens ? pass->spacing : 1),
            pass->out_step / (pass->closes ? pass->spacing : 1), phase_step(pass));
    fprintf(out, ".lines=%zu,.stages=", tiling->lines);
    print_stages(out, &tiling->stages);
    fprintf(
        out,
        ",.staged_in=%zu,.staged_out=%zu,.loads=%s,.stores=%s,.dimension_count=%d,.dimensions={",
        tiling->staged_in, tiling->staged_out, walk_name(tiling->loads_across),
        walk_name(tiling->stores_across), pass->dimension_count);
    print_dimensions(out, pass);
    fputs("}}", out);
}

/* Reals can move in pairs only if every line starts at an even element. */
static bool pairs_are_aligned(const Pass *pass)
{
    bool reads_pairs = pass->opens && pass->whole.kind == FROM_REAL;
    bool writes_pairs = pass->closes && pass->whole.kind == TO_REAL;

    for (int i = 0; is_halved(&pass->whole) && i < pass->dimension_count; i++) {
        const Dimension *dimension = &pass->dimensions[i];
        if (dimension->count > 1 && !dimension->phase &&
            ((reads_pairs && dimension->in % 2) || (writes_pairs && dimension->out % 2)))
            return false;
    }
    return true;
}

/* Where blocks share a stretch of the input, all of it must be asked for before the first starts.
 */
static size_t blocks_ahead(const Trip *trip)
{
    const Tiling *tiling = &trip->tilings[0];
    const Pass *pass = &tiling->pass;
    size_t bytes = tiling->lines * pass_elements_in(pass) * pass_reals_in(pass) *
                   pass->whole.real_bytes / (pass->opens ? pass->spacing : 1);
    bool shares = tiling->loads_across && fft_trip_share(trip) > 0;

    return DIVIDE_UP(PREFETCH_BYTES, MAX(bytes, 1)) +
           (shares ? DIVIDE_UP(pass->dimensions[0].count, tiling->lines) : 0);
}

static void print_defines(FILE *out, const Trip *trip, bool aligned)
{
    for (int i = 0; i < trip->pass_count; i++) {
        fputs(i == 0 ? "FIRST=" : " SECOND=", out);
        print_shape(out, &trip->tilings[i]);
        aligned &= pairs_are_aligned(&trip->tilings[i].pass);
    }
    fprintf(out, " REAL=%s ALIGNED=%d THREADS=%u BLOCKS=%zu",
            trip->tilings[0].pass.whole.real_bytes == sizeof(float) ? "float" : "double", aligned,
            trip->threads, trip->resident_blocks);
    fprintf(out, " CLUSTER=%zu WORK=%zu HELD_BYTES=%d SHARE=%zu AHEAD=%zu", trip->cluster,
            trip->work_points, HELD_BYTES, trip->prefetches ? fft_trip_share(trip) : 0,
            trip->prefetches ? blocks_ahead(trip) : 0);
}

HeddleStatus fft_trip_kernel(Gpu *gpu, const Trip *trip, bool aligned, CUfunction *kernel)
{
    KernelName name = trip->pass_count == 1 ? (KernelName){"kernels/fft/single.cu", "fft_pass"}
                                            : (KernelName){"kernels/fft/pair.cu", "fft_pair"};
    char *defines = NULL;
    size_t size;
    FILE *out = open_memstream(&defines, &size);

    if (!out)
        return OUT_OF_HOST_MEMORY();
    print_defines(out, trip, aligned);
    fclose(out);
    name.defines = defines;
    HeddleStatus status = kernel_get(gpu, name, kernel);
    free(defines);
    if (status == HEDDLE_OK && trip->cluster > PORTABLE_CLUSTER)
        return CU(cuFuncSetAttribute, *kernel, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED,
                  1);
    return status;
}

static size_t count_for(Dimension dimension, size_t items, size_t batch)
{
    return dimension.holds_batch ? dimension.count / batch * items : dimension.count;
}

size_t fft_trip_blocks(const Trip *trip, size_t items, size_t batch)
{
    const Tiling *tiling = &trip->tilings[0];
    size_t blocks =
        DIVIDE_UP(count_for(tiling->pass.dimensions[0], items, batch), tiling_steps(tiling));

    for (int i = 1; i < tiling->pass.dimension_count; i++)
        blocks *= count_for(tiling->pass.dimensions[i], items, batch);
    return blocks;
}

/* The blocks that share a stretch of the input take equal parts of it, whichever they read. */
size_t fft_trip_share(const Trip *trip)
{
    const Tiling *tiling = &trip->tilings[0];
    const Pass *pass = &tiling->pass;
    const Dimension *lines = &pass->dimensions[0];
    size_t element_bytes = pass_reals_in(pass) * pass->whole.real_bytes,
           elements = pass_elements_in(pass);
    bool takes_whole_items =
        pass->dimension_count == 1 && pass->in_step == 1 && lines->in == elements;
    bool shares_items = pass->opens && pass->dimension_count == 2 && lines->phase &&
                        pass->in_step == pass->spacing && pass->dimensions[1].in == elements;

    if (takes_whole_items)
        return tiling->lines * elements * element_bytes / 16 * 16;
    return shares_items && elements * element_bytes <= PREFETCH_BYTES
               ? elements * element_bytes / DIVIDE_UP(lines->count, tiling->lines) / 16 * 16
               : 0;
}

HeddleStatus fft_trip_launch(const Gpu *gpu, const Trip *trip, CUfunction kernel,
                             char *const buffers[], size_t items, size_t batch, CUstream stream)
{
    PassArguments arguments[COUNT_OF(trip->tilings)];
    LaunchShape shape = {{(unsigned)fft_trip_blocks(trip, items, batch)},
                         {trip->threads},
                         trip->shared_bytes,
                         stream,
                         shared_percent(gpu, trip->resident_blocks, trip->shared_bytes)};
    size_t in_bytes = shape.grid[0] * fft_trip_share(trip);

    for (int i = 0; i < trip->pass_count; i++) {
        const Pass *pass = &trip->tilings[i].pass;
        arguments[i] =
            (PassArguments){.in = buffers[pass->from],
                            .out = buffers[pass->to],
                            .weights = pass->whole.weights,
                            .chirp = pass->whole.chirp,
                            .response = pass->response,
                            .order = pass->order,
                            .twiddles = pass->twiddles,
                            .in_bytes = in_bytes,
                            .scale = pass->whole.scale,
                            .sign = pass->whole.sign,
                            .first_cosine = pass->whole.first_cosine,
                            .lines = (unsigned)count_for(pass->dimensions[0], items, batch)};
    }
    return kernel_launch(kernel, shape, ARGUMENTS(&arguments[0], &arguments[1]));
}
