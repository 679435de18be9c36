#include "support.h"

#include <float.h>
#include <math.h>

enum { MAX_ROWS = 400, MAX_COLUMNS = 70000, MAX_ENTRIES = 1200000 };

/* Both forms at once. No entry is in column 0, where x holds a NaN. */
typedef struct {
    int rows, columns, entries;
    int32_t starts[MAX_ROWS + 1], row_of[MAX_ENTRIES], column_of[MAX_ENTRIES];
    double values[MAX_ENTRIES];
} Matrix;

static Matrix matrix;

static int even(int row)
{
    return 5;
}

static int ragged(int row)
{
    return (int)random_below(20);
}

static int with_long_rows(int row)
{
    return row == 7 ? 2500 : row % 50 == 3 ? 40 + row : (int)random_below(6);
}

/* Enough for panels of x, beside rows that are too short or too dense for them. */
static int mostly_long(int row)
{
    return row == 7 ? 20000 : row % 4 == 0 ? row % 40 : 3000 + (int)random_below(1500);
}

static void make(int rows, int columns, int (*length_of)(int row))
{
    matrix.rows = rows;
    matrix.columns = columns;
    matrix.entries = 0;
    for (int row = 0; row < rows; row++) {
        for (int left = length_of(row); left > 0; left--, matrix.entries++) {
            matrix.row_of[matrix.entries] = row;
            matrix.column_of[matrix.entries] = 1 + (int)random_below(columns - 1);
            matrix.values[matrix.entries] = (float)random_uniform();
        }
        matrix.starts[row + 1] = matrix.entries;
    }
}

static HeddleSparseInput csr_input(HeddleSparseFormat format)
{
    return (HeddleSparseInput){HEDDLE_F64,     format,           matrix.rows,
                               matrix.columns, matrix.entries,   0,
                               matrix.starts,  matrix.column_of, matrix.values};
}

static void expect_product(const double *x, double alpha, double beta, const double *before,
                           const double *after, double epsilon)
{
    for (int row = 0; row < matrix.rows; row++) {
        long double wanted = beta != 0 ? beta * before[row] : 0, size = fabsl(wanted);
        for (int at = matrix.starts[row]; alpha != 0 && at < matrix.starts[row + 1]; at++) {
            long double term = (long double)alpha * matrix.values[at] * x[matrix.column_of[at]];
            wanted += term;
            size += fabsl(term);
        }
        if (!(fabsl(after[row] - wanted) <= 4 * epsilon * size))
            fail_msg("row %d is %g, not %Lg", row, after[row], wanted);
    }
}

static void check_products(const HeddleSparse *sparse, double alpha, double beta)
{
    static double x[MAX_COLUMNS] = {NAN};
    double before[MAX_ROWS], after[MAX_ROWS];

    for (int i = 1; i < matrix.columns; i++)
        x[i] = alpha != 0 ? random_uniform() : NAN;
    for (int i = 0; i < matrix.rows; i++)
        before[i] = beta != 0 ? random_uniform() : NAN;
    OnDevice on_x = to_device(x, matrix.columns * sizeof *x, sizeof *x);
    OnDevice on_y = to_device(before, matrix.rows * sizeof *x, sizeof *x);
    OK(heddle_spmv(sparse, alpha, on_x.at, beta, on_y.at, NULL));
    from_device(after, on_y);
    from_device(NULL, on_x);
    expect_product(x, alpha, beta, before, after, DBL_EPSILON);
    OK(heddle_spmv_host(sparse, alpha, x, beta, before));
    assert_memory_equal(before, after, matrix.rows * sizeof *x);
}

static HeddleSparseInfo check_format(HeddleSparseFormat format)
{
    HeddleSparseInput input = csr_input(format);
    HeddleSparse *sparse;
    HeddleSparseInfo info;

    OK(heddle_sparse_from_csr(&input, &sparse, NULL));
    check_products(sparse, 1, 0);
    check_products(sparse, -0.5, 2);
    check_products(sparse, 0, 3);
    OK(heddle_sparse_info(sparse, &info));
    OK(heddle_sparse_destroy(sparse));
    return info;
}

static void the_format_follows_the_row_lengths(void **state)
{
    make(333, 1000, even);
    assert_int_equal(check_format(HEDDLE_SPARSE_AUTO).format, HEDDLE_SPARSE_ELL);
    make(333, 1000, ragged);
    assert_int_equal(check_format(HEDDLE_SPARSE_AUTO).format, HEDDLE_SPARSE_SLICED_ELL);
    make(333, MAX_COLUMNS, with_long_rows);
    HeddleSparseInfo info = check_format(HEDDLE_SPARSE_AUTO);
    assert_int_equal(info.format, HEDDLE_SPARSE_HYBRID);
    assert_in_range(info.stored_entries, matrix.entries, matrix.entries * 11 / 10);
}

static void long_scattered_rows_take_short_indices(void **state)
{
    make(MAX_ROWS, MAX_COLUMNS, mostly_long);
    HeddleSparseInfo info = check_format(HEDDLE_SPARSE_AUTO);
    assert_int_equal(info.format, HEDDLE_SPARSE_HYBRID);
    assert_in_range(info.device_bytes, matrix.entries * 10, matrix.entries * 11);
}

static void any_format_holds_any_matrix(void **state)
{
    make(37, MAX_COLUMNS, with_long_rows);
    assert_int_equal(check_format(HEDDLE_SPARSE_ELL).stored_entries, 64 * 2500);
    assert_int_equal(check_format(HEDDLE_SPARSE_SLICED_ELL).format, HEDDLE_SPARSE_SLICED_ELL);
    make(1, 2, even);
    assert_int_equal(check_format(HEDDLE_SPARSE_HYBRID).format, HEDDLE_SPARSE_HYBRID);
}

static void f32_coo_from_the_device_in_any_order(void **state)
{
    static int32_t rows[MAX_ENTRIES], columns[MAX_ENTRIES];
    static float values[MAX_ENTRIES];
    enum { SIDE = 100, PRIME = 19997 };
    float x[SIDE], y[SIDE];
    double wide_x[SIDE], wide_y[SIDE];
    HeddleSparse *sparse;

    make(SIDE, SIDE, with_long_rows);
    for (int i = 0; i < matrix.entries; i++) {
        int from = i * PRIME % matrix.entries;
        rows[i] = matrix.row_of[from] + 1;
        columns[i] = matrix.column_of[from] + 1;
        values[i] = (float)matrix.values[from];
    }
    OnDevice on_rows = to_device(rows, matrix.entries * sizeof *rows, 0);
    HeddleSparseInput input = {HEDDLE_F32, HEDDLE_SPARSE_AUTO, SIDE,    SIDE,  matrix.entries,
                               1,          on_rows.at,         columns, values};
    OK(heddle_sparse_from_coo(&input, &sparse, NULL));
    from_device(NULL, on_rows);
    for (int i = 0; i < SIDE; i++)
        wide_x[i] = x[i] = (float)random_uniform();
    OK(heddle_spmv_host(sparse, 1, x, 0, y));
    OK(heddle_sparse_destroy(sparse));
    for (int i = 0; i < SIDE; i++)
        wide_y[i] = y[i];
    expect_product(wide_x, 1, 0, NULL, wide_y, FLT_EPSILON);
}

static void empty_matrices_are_valid(void **state)
{
    const int sizes[][2] = {{0, 0}, {0, 2}, {2, 0}, {2, 2}};

    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        HeddleSparseInput input = {HEDDLE_F64, .rows = sizes[i][0], .columns = sizes[i][1]};
        HeddleSparse *sparse;
        double x[] = {NAN, NAN}, y[] = {1, 2};
        OK(heddle_sparse_from_coo(&input, &sparse, NULL));
        OK(heddle_spmv_host(sparse, 1, x, 3, y));
        assert_true(y[1] == (input.rows ? 6 : 2));
        OK(heddle_sparse_destroy(sparse));
    }
}

static void bad_input_is_named(void **state)
{
    const int32_t starts[] = {0, 2, 3}, columns[] = {0, 1, 1}, far[] = {0, 2, 1}, few[] = {0, 1, 2};
    double values[] = {1, 2, 3};
    const HeddleSparseInput good = {HEDDLE_F64, HEDDLE_SPARSE_AUTO, 2, 2, 3, 0, starts, columns,
                                    values};
    HeddleSparseInput bad;
    HeddleSparse *sparse = NULL;

#define WITH(change) (bad = good, bad.change, heddle_sparse_from_csr(&bad, &sparse, NULL))
    REFUSED(HEDDLE_ERROR_INDEX, "column_indices[1] is 2", WITH(column_indices = far));
    REFUSED(HEDDLE_ERROR_INDEX, "row_indices[2] is 1", WITH(row_indices = far));
    REFUSED(HEDDLE_ERROR_INDEX, "runs from 0 to 2", WITH(row_indices = few));
    REFUSED(HEDDLE_ERROR_INDEX, "outside 1 to 2", WITH(index_base = 1));
    REFUSED(HEDDLE_ERROR_INDEX, "row_indices[1] is 2",
            heddle_sparse_from_coo(&good, &sparse, NULL));
    REFUSED(HEDDLE_ERROR_POINTER, "values is null", WITH(values = NULL));
    REFUSED(HEDDLE_ERROR_ARGUMENT, "rows is negative", WITH(rows = -2));
    REFUSED(HEDDLE_ERROR_UNSUPPORTED, "2^31", WITH(entries = (int64_t)1 << 31));
    REFUSED(HEDDLE_ERROR_ARGUMENT, "type", WITH(type = HEDDLE_C64));
    assert_null(sparse);

    OK(heddle_sparse_from_csr(&good, &sparse, NULL));
    OnDevice y = to_device(values, sizeof values, 0);
    REFUSED(HEDDLE_ERROR_POINTER, "host pointer", heddle_spmv(sparse, 1, values, 0, y.at, NULL));
    REFUSED(HEDDLE_ERROR_POINTER, "overlap", heddle_spmv(sparse, 1, y.at, 0, y.at, NULL));
    from_device(values, y);
    assert_true(values[0] == 1 && values[1] == 2);
    OK(heddle_sparse_destroy(sparse));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_format_follows_the_row_lengths),
        cmocka_unit_test(long_scattered_rows_take_short_indices),
        cmocka_unit_test(any_format_holds_any_matrix),
        cmocka_unit_test(f32_coo_from_the_device_in_any_order),
        cmocka_unit_test(empty_matrices_are_valid),
        cmocka_unit_test(bad_input_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
