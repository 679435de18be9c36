// f64 y = A x beside cuSPARSE. Neither side's conversion or analysis is timed.
#include "race/race.h"

#include <cusparse.h>
#include <heddle/linalg.h>

#include <algorithm>
#include <random>

struct Csr {
    std::vector<int> starts{0}, columns;
    std::vector<double> values;

    int rows() const
    {
        return starts.size() - 1;
    }
};

static std::mt19937_64 engine;
static std::uniform_real_distribution<double> uniform(0, 1);

static Csr stencil(int side)
{
    Csr csr;
    for (int row = 0; row < side * side * side; row++) {
        for (int point = 0; point < 27; point++) {
            int x = row % side + point % 3 - 1, y = row / side % side + point / 3 % 3 - 1;
            int z = row / side / side + point / 9 - 1;
            if (std::min({x, y, z}) >= 0 && std::max({x, y, z}) < side) {
                csr.columns.push_back((z * side + y) * side + x);
                csr.values.push_back(uniform(engine) - 0.5);
            }
        }
        csr.starts.push_back(csr.columns.size());
    }
    return csr;
}

// Row lengths follow a Pareto law of index 1.2, and the columns are uniformly random.
static Csr power_law(int rows)
{
    Csr csr;
    for (int row = 0; row < rows; row++) {
        int length = std::min<double>(3 * pow(1 - uniform(engine), -1 / 1.2), rows / 4);
        for (int i = 0; i < length; i++) {
            csr.columns.push_back((i + uniform(engine)) * (rows - 1) / length);
            csr.values.push_back(uniform(engine) - 0.5);
        }
        csr.starts.push_back(csr.columns.size());
    }
    return csr;
}

// `describe` makes cuSPARSE's matrix of the three arrays.
template <class Describe>
static Work prepare_cusparse(const Csr &host, int rows, const Arrays &arrays, bool is_csr,
                             Describe describe)
{
    const DeviceMemory starts = upload(host.starts), columns = upload(host.columns);
    const DeviceMemory values = upload(host.values);
    cusparseHandle_t handle;
    cusparseSpMatDescr_t matrix;
    cusparseDnVecDescr_t x, y;
    size_t bytes;

    OK(cusparseCreate(&handle));
    OK(describe(&matrix, starts.get(), columns.get(), values.get(), CUSPARSE_INDEX_32I,
                CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, CUDA_R_64F));
    OK(cusparseCreateDnVec(&x, rows, arrays.in, CUDA_R_64F));
    OK(cusparseCreateDnVec(&y, rows, arrays.out, CUDA_R_64F));

    const auto call = [=, kept = std::tuple(starts, columns, values)](auto function, auto last) {
        const double one = 1, zero = 0;
        OK(function(handle, CUSPARSE_OPERATION_NON_TRANSPOSE, &one, matrix, x, &zero, y, CUDA_R_64F,
                    CUSPARSE_SPMV_ALG_DEFAULT, last));
    };
    call(cusparseSpMV_bufferSize, &bytes);
    const DeviceMemory buffer = allocate(bytes);
    if (is_csr)
        call(cusparseSpMV_preprocess, buffer.get());
    return [=] { call(cusparseSpMV, buffer.get()); };
}

static Work prepare_csr(const Csr &csr, const Arrays &arrays)
{
    return prepare_cusparse(csr, csr.rows(), arrays, true, [&](auto matrix, auto... rest) {
        return cusparseCreateCsr(matrix, csr.rows(), csr.rows(), csr.values.size(), rest...);
    });
}

// The rows must fill whole slices.
static Work prepare_sliced_ell(const Csr &csr, const Arrays &arrays)
{
    const int height = 32;
    Csr sliced;

    for (int first = 0; first < csr.rows(); first += height) {
        for (int row = first; row < first + height; row++) {
            size_t place = sliced.starts.back() + row - first;
            for (int at = csr.starts[row]; at < csr.starts[row + 1]; at++, place += height) {
                if (place >= sliced.columns.size()) {
                    sliced.columns.resize(sliced.columns.size() + height, -1);
                    sliced.values.resize(sliced.columns.size());
                }
                sliced.columns[place] = csr.columns[at];
                sliced.values[place] = csr.values[at];
            }
        }
        sliced.starts.push_back(sliced.columns.size());
    }
    return prepare_cusparse(sliced, csr.rows(), arrays, false, [&](auto matrix, auto... rest) {
        return cusparseCreateSlicedEll(matrix, csr.rows(), csr.rows(), csr.values.size(),
                                       sliced.values.size(), height, rest...);
    });
}

static Work prepare_heddle(const Csr &csr, std::shared_ptr<HeddleSparseInfo> info,
                           const Arrays &arrays)
{
    const HeddleSparseInput input = {
        .type = HEDDLE_F64,
        .rows = csr.rows(),
        .columns = csr.rows(),
        .entries = long(csr.values.size()),
        .row_indices = csr.starts.data(),
        .column_indices = csr.columns.data(),
        .values = csr.values.data(),
    };
    HeddleSparse *made;

    OK(heddle_sparse_from_csr(&input, &made, nullptr));
    const std::shared_ptr<HeddleSparse> matrix(made, heddle_sparse_destroy);
    OK(heddle_sparse_info(made, info.get()));
    return [=] { OK(heddle_spmv(matrix.get(), 1, arrays.in, 0, arrays.out, nullptr)); };
}

static Row spmv_row(const char *name, const Csr &csr, bool suits_ell)
{
    const size_t rows = csr.rows();
    const auto info = std::make_shared<HeddleSparseInfo>();
    Row row = {
        .job = "f64 SpMV",
        .size = name,
        .real = Real::f64,
        .inputs = rows,
        .outputs = rows,
        .tolerance = 1e-13,
        .sides = {{HEDDLE, "", std::bind_front(prepare_heddle, std::cref(csr), info)},
                  {"cuSPARSE CSR", "", std::bind_front(prepare_csr, std::cref(csr))}},
        .least_bytes = [=] { return info->device_bytes + 2.0 * sizeof(double) * rows; },
    };

    if (suits_ell)
        row.add({{"cuSPARSE sliced ELL", "", std::bind_front(prepare_sliced_ell, std::cref(csr))}});
    return row;
}

int main()
{
    const Csr regular = stencil(shrunk(128, 16)), skewed = power_law(shrunk(1 << 21, 4096));

    return race({spmv_row("27-point stencil on 128^3", regular, true),
                 spmv_row("power law, 2^21 rows", skewed, false)});
}
