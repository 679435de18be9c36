/* A plan's tables: the weights of kinds.cuh, twiddles, and Bluestein's and Rader's. */
#include "kernels/core/memory.h"
#include "kernels/fft/host_fft.h"
#include "kernels/fft/route.h"

#include <stdlib.h>

/* Fills the table for the pass that reads it. */
typedef HeddleStatus Fill(const Pass *pass, double complex *values);

static size_t weight_parts(const Pass *pass)
{
    return is_cosine(pass->whole.kind) ? 2 : 1;
}

static size_t weight_count(const Pass *pass)
{
    return pass->spacing + pass->whole.points / pass->spacing + 1;
}

static HeddleStatus fill_weights(const Pass *pass, double complex *values)
{
    for (size_t i = 0; i < weight_count(pass); i++, values += weight_parts(pass)) {
        bool is_phase = i < pass->spacing;
        size_t k = is_phase ? i : (i - pass->spacing) * pass->spacing;
        values[0] = unit_root(k, pass->whole.length) * (is_phase ? 1 : -I);
        if (is_cosine(pass->whole.kind))
            values[1] = unit_root(k, 4 * pass->whole.length);
    }
    return HEDDLE_OK;
}

/* Since 2 j k = j^2 + k^2 - (k - j)^2, a transform of any length is a convolution with a chirp. */
static double complex chirp(const Transform *whole, size_t j)
{
    return unit_root(j * j, 2 * whole->points);
}

static HeddleStatus fill_chirp(const Pass *pass, double complex *values)
{
    for (size_t j = 0; j < pass->whole.points; j++)
        values[j] = chirp(&pass->whole, j);
    return HEDDLE_OK;
}

/* The chirp's spectrum, with the frequencies of each of the pass's lines side by side. */
static HeddleStatus fill_response(const Pass *pass, double complex *values)
{
    const Transform *whole = &pass->whole;
    size_t lines = whole->padded / pass->factor;
    double complex *spectrum = calloc(whole->padded, sizeof *spectrum);

    if (!spectrum)
        return OUT_OF_HOST_MEMORY();
    for (size_t j = 0; j < whole->points; j++) {
        double complex value = conj(chirp(whole, j)) / (double)whole->padded;
        if (j < transform_outputs(whole))
            spectrum[j] = value;
        if (j > 0)
            spectrum[whole->padded - j] = value;
    }
    HeddleStatus status = host_fft(spectrum, whole->padded);
    for (size_t k = 0; k < whole->padded; k++)
        values[k % lines * pass->factor + k / lines] = spectrum[k];
    free(spectrum);
    return status;
}

/* The powers of a generator of the prime, from the 0th to the one that is 1 again. */
static void fill_powers(size_t prime, uint16_t powers[])
{
    powers[0] = 1;
    for (size_t generator = 2, order = 0; order != prime - 1; generator++) {
        order = 0;
        do
            powers[order + 1] = powers[order] * generator % prime;
        while (powers[++order] != 1);
    }
}

/* The spectrum of the roots, in the order of the generator's inverse. */
static HeddleStatus fill_rader_response(const Pass *pass, double complex *values)
{
    size_t length = pass->factor - 1;
    uint16_t powers[pass->factor];

    fill_powers(pass->factor, powers);
    for (size_t i = 0; i < length; i++)
        values[i] = unit_root(powers[length - i], pass->factor) / (double)length;
    return host_fft(values, length);
}

static HeddleStatus fill_twiddles(const Pass *pass, double complex *values)
{
    size_t phases = pass->span / pass->factor;

    for (size_t i = 0; i < pass->span; i++)
        values[i] = unit_root(i / phases * (i % phases), pass->span);
    return HEDDLE_OK;
}

typedef struct {
    void **items;
    int *count;
} Tables;

static HeddleStatus add_table(Tables tables, const Pass *pass, Fill *fill, size_t count,
                              const void **table)
{
    double complex *values = calloc(count, sizeof *values);
    void **slot = &tables.items[(*tables.count)++];
    HeddleStatus status = values ? fill(pass, values) : OUT_OF_HOST_MEMORY();

    if (status == HEDDLE_OK)
        status = complex_table_create(values, count, pass->whole.real_bytes, slot);
    free(values);
    *table = *slot;
    return status;
}

static HeddleStatus add_rader_tables(Tables tables, Pass *pass)
{
    uint16_t powers[pass->factor];
    void **slot = &tables.items[(*tables.count)++];

    fill_powers(pass->factor, powers);
    TRY(table_create(powers, sizeof powers, slot));
    pass->order = *slot;
    return add_table(tables, pass, fill_rader_response, pass->factor - 1, &pass->response);
}

/* The chirp is made for the opening pass, and serves the closing one too. */
static HeddleStatus add_tables(Tables tables, Tiling *tiling, const void **chirp)
{
    Pass *pass = &tiling->pass;
    Transform *whole = &pass->whole;

    if (has_weights(pass))
        TRY(add_table(tables, pass, fill_weights, weight_count(pass) * weight_parts(pass),
                      &whole->weights));
    if (pass->opens && is_chirped(whole))
        TRY(add_table(tables, pass, fill_chirp, whole->points, chirp));
    whole->chirp = *chirp;
    if (tabulates_twiddles(pass))
        TRY(add_table(tables, pass, fill_twiddles, pass->span, &pass->twiddles));
    if (tiling->method == CONVOLUTION)
        return add_table(tables, pass, fill_response, whole->padded, &pass->response);
    return tiling->method == BY_RADER ? add_rader_tables(tables, pass) : HEDDLE_OK;
}

HeddleStatus fft_add_tables(Route *route, void *tables[], int *table_count)
{
    const void *chirp = NULL;

    for (Trip *trip = route->trips; trip < route->trips + route->trip_count; trip++)
        for (int i = 0; i < trip->pass_count; i++)
            TRY(add_tables((Tables){tables, table_count}, &trip->tilings[i], &chirp));
    return HEDDLE_OK;
}
