#include "bench/race.h"
#include "bench/sparse_matrix.h"

#include <math.h>

enum { STENCIL_POINTS = 27, PARALLEL_FROM = 20000, LAST_VIRTUAL_ENTRIES = 20000000 };

typedef struct {
    const Bench *bench;
    SparseMatrix matrix;
    HeddleSparse *on_device;
    double *x, *cpu_y, *host_y, *device_x, *device_y;
} Product;

/* The grid is as near a cube as powers of two allow. */
static SparseMatrix stencil(int rows)
{
    int side = 1 << (int)log2(cbrt(rows) + 0.5);
    size_t most = (size_t)rows * STENCIL_POINTS;
    SparseMatrix matrix = {rows,
                           rows,
                           0,
                           trial_host((rows + 1) * sizeof(int32_t)),
                           trial_host(most * sizeof(int32_t)),
                           trial_random(HEDDLE_F64, most)};

    for (int row = 0; row < rows; row++) {
        for (int point = 0; point < STENCIL_POINTS; point++) {
            int x = row % side + point % 3 - 1, y = row / side % side + point / 3 % 3 - 1;
            int column = ((row / side / side + point / 9 - 1) * side + y) * side + x;
            if (MIN(x, y) >= 0 && MAX(x, y) < side && column >= 0 && column < rows)
                matrix.column_of[matrix.entries++] = column;
        }
        matrix.starts[row + 1] = matrix.entries;
    }
    return matrix;
}

static void prepare_vectors(Product *job, bool on_gpu)
{
    const SparseMatrix *matrix = &job->matrix;
    HeddleSparseInput input = {HEDDLE_F64,      HEDDLE_SPARSE_AUTO, matrix->rows,
                               matrix->columns, matrix->entries,    0,
                               matrix->starts,  matrix->column_of,  matrix->values};

    job->x = trial_random(HEDDLE_F64, matrix->columns);
    job->cpu_y = trial_host(matrix->rows * sizeof(double));
    if (on_gpu) {
        must(heddle_sparse_from_csr(&input, &job->on_device, NULL));
        job->host_y = trial_host(matrix->rows * sizeof(double));
        job->device_x = trial_upload(job->x, matrix->columns * sizeof(double));
        job->device_y = trial_device(matrix->rows * sizeof(double));
    }
}

static void prepare_stencil(void *state, size_t size, bool on_gpu)
{
    Product *job = state;

    job->matrix = stencil((int)size);
    prepare_vectors(job, on_gpu);
}

static void prepare_file(void *state, size_t size, bool on_gpu)
{
    static const char *const formats[] = {[HEDDLE_SPARSE_ELL] = "ELL",
                                          [HEDDLE_SPARSE_SLICED_ELL] = "sliced ELL",
                                          [HEDDLE_SPARSE_HYBRID] = "hybrid"};
    Product *job = state;
    HeddleSparseInfo info;

    prepare_vectors(job, on_gpu);
    if (on_gpu) {
        must(heddle_sparse_info(job->on_device, &info));
        json_object_set_new(json_object_get(job->bench->report, "matrix"), "format",
                            json_string(formats[info.format]));
    }
}

static void on_cpu(void *state)
{
    const Product *job = state;
    const SparseMatrix *matrix = &job->matrix;

#pragma omp parallel for schedule(guided, 64) if (matrix->entries >= PARALLEL_FROM)
    for (int row = 0; row < matrix->rows; row++) {
        double sum = 0;
#pragma omp simd reduction(+ : sum)
        for (int at = matrix->starts[row]; at < matrix->starts[row + 1]; at++)
            sum += matrix->values[at] * job->x[matrix->column_of[at]];
        job->cpu_y[row] = sum;
    }
}

static void on_gpu(void *state)
{
    const Product *job = state;
    must(heddle_spmv(job->on_device, 1, job->device_x, 0, job->device_y, NULL));
}

static void with_transfers(void *state)
{
    const Product *job = state;
    must(heddle_spmv_host(job->on_device, 1, job->x, 0, job->host_y));
}

static double error(void *state)
{
    const Product *job = state;
    const double *y = trial_download(job->device_y, job->matrix.rows * sizeof(double));

    return relative_error(HEDDLE_F64, y, job->cpu_y, job->matrix.rows) +
           relative_error(HEDDLE_F64, job->host_y, job->cpu_y, job->matrix.rows);
}

static void release(void *state)
{
    must(heddle_sparse_destroy(((Product *)state)->on_device));
}

static void describe(const Bench *bench, const SparseMatrix *matrix)
{
    double sum = 0;

    for (int i = 0; i < matrix->entries; i++)
        sum += matrix->values[i];
    bench_print(bench, "%s: %s by %s, with %s entries\n", bench->argument,
                grouped(matrix->rows).text, grouped(matrix->columns).text,
                grouped(matrix->entries).text);
    json_object_set_new(bench->report, "matrix",
                        json_pack("{si si si so?}", "rows", matrix->rows, "columns",
                                  matrix->columns, "entries", matrix->entries, "sum",
                                  json_real(sum)));
}

static void run(const Bench *bench)
{
    Product job = {bench};
    Race race = {"f64 SpMV with a 27-point stencil",
                 "a CSR loop",
                 "rows",
                 .first_size = 1 << 9,
                 .last_size = 1 << 21,
                 .growth = 4,
                 .last_virtual_size = 1 << 17,
                 .tolerance = 1e-12,
                 .state = &job,
                 prepare_stencil,
                 on_cpu,
                 on_gpu,
                 with_transfers,
                 error,
                 release};

    if (bench->argument) {
        bench_progress("Reading %s", bench->argument);
        job.matrix = matrix_market_read(bench->argument);
        describe(bench, &job.matrix);
        race.title = "f64 SpMV";
        race.size_name = "entries";
        race.first_size = race.last_size = job.matrix.entries;
        race.last_virtual_size = LAST_VIRTUAL_ENTRIES;
        race.prepare = prepare_file;
    }
    race_run(bench, &race);
    if (bench->argument)
        sparse_matrix_free(&job.matrix);
}

BENCH_JOB(spmv, 40, "[FILE.mtx]", "a sparse matrix, which stays on the card, times a vector", run)
