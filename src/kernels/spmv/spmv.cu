// y = alpha A x + beta y. A warp takes a slice, with a lane for each row, or a segment of a long
// row. Nothing is added atomically, so each run gives the same bits.
//
// Macros: T, the element.
#include "kernels/core/device.cuh"
#include "kernels/spmv/layout.cuh"

constexpr int IN_FLIGHT = 14, BLOCKS_PER_SM = 6;

// For launches that start early; see LaunchShape.
inline void let_next_kernel_start()
{
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.launch_dependents;");
#endif
}

inline void wait_for_earlier_kernel()
{
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

struct Update {
    T *y;
    T alpha, beta;

    void operator()(int row, T product) const
    {
        y[row] = beta == 0 ? alpha * product : fma(alpha, product, beta * y[row]);
    }
};

// Every 32nd entry, up to `count` of them. Padding never reads x, which may hold a NaN. The matrix
// is used once, so it is loaded in the way that leaves the caches to x.
template <class Column, class X>
T multiply_entries(const T *values, const Column *columns, int count, X x)
{
    constexpr Column PADDING = Column(-1);
    T sum = 0;

    for (; count > 0; count -= IN_FLIGHT) {
        Column column[IN_FLIGHT];
        T value[IN_FLIGHT];
#pragma unroll
        for (int i = 0; i < IN_FLIGHT; i++) {
            column[i] = i < count ? __ldcs(columns + i * WARP_SIZE) : PADDING;
            value[i] = i < count ? __ldcs(values + i * WARP_SIZE) : 0;
        }
#pragma unroll
        for (int i = 0; i < IN_FLIGHT; i++)
            sum = fma(value[i], column[i] == PADDING ? 0 : x(column[i]), sum);
        columns += IN_FLIGHT * WARP_SIZE;
        values += IN_FLIGHT * WARP_SIZE;
    }
    return sum;
}

inline T add_lanes(T value)
{
    for (int distance = WARP_SIZE / 2; distance > 0; distance /= 2)
        value += __shfl_xor_sync(ALL_LANES, value, distance);
    return value;
}

struct InMemory {
    const T *x;

    T operator()(int column) const
    {
        return __ldg(x + column);
    }
};

inline const T *values_of(const SparseSlices &all, SparseSlice slice, int lane)
{
    return static_cast<const T *>(all.values) + size_t(slice.first_value) * SLICE_ROWS + lane;
}

inline const unsigned short *columns_of(const SparseSlices &all, SparseSlice slice)
{
    return all.columns + size_t(slice.first_column) * SLICE_ROWS;
}

inline void multiply_slice(const SparseSlices &all, int index, int lane, const T *x, Update update)
{
    const SparseSlice slice = all.slices[index];
    const T *values = values_of(all, slice, lane);
    const unsigned short *columns = columns_of(all, slice);
    const int place = index * SLICE_ROWS + lane;

    if (place >= all.row_count)
        return;
    const int row = all.rows ? all.rows[place] : place;
    update(row,
           slice.base == WIDE_COLUMNS
               ? multiply_entries(values, reinterpret_cast<const int *>(columns) + lane,
                                  slice.width, InMemory{x})
               : multiply_entries(values, columns + lane, slice.width, InMemory{x + slice.base}));
}

inline void multiply_segment(const SparseLayout &matrix, int index, int lane, const T *x,
                             Update update, T *partials)
{
    const SparseSegment segment = matrix.segments[index];
    const size_t start = size_t(segment.start) + lane;
    const T sum = add_lanes(multiply_entries(
        static_cast<const T *>(matrix.long_values) + start, matrix.long_columns + start,
        divide_up(segment.length - lane, WARP_SIZE), InMemory{x}));
    if (lane > 0)
        return;
    if (segment.partial == NO_PARTIAL)
        update(segment.row, sum);
    else
        partials[segment.partial] = sum;
}

inline int warp_in_grid()
{
    return blockIdx.x * (SPMV_THREADS / WARP_SIZE) + threadIdx.x / WARP_SIZE;
}

// The segments take longest, so they start first.
extern "C" __global__ void __launch_bounds__(SPMV_THREADS, BLOCKS_PER_SM)
    spmv(const SparseLayout matrix, double alpha, const T *x, double beta, T *y, T *partials)
{
    const int warp = warp_in_grid(), lane = threadIdx.x % WARP_SIZE;
    const Update update{y, T(alpha), T(beta)};

    let_next_kernel_start();
    if (warp < matrix.segment_count)
        multiply_segment(matrix, warp, lane, x, update, partials);
    else if (warp - matrix.segment_count < matrix.short_rows.count)
        multiply_slice(matrix.short_rows, warp - matrix.segment_count, lane, x, update);
    // If this started beside multiply_panels(), it must not end before it.
    if (blockIdx.x == gridDim.x - 1)
        wait_for_earlier_kernel();
}

extern "C" __global__ void __launch_bounds__(PANEL_THREADS)
    multiply_panels(const SparseLayout matrix, const T *x, T *partials)
{
    extern __shared__ T staged[];
    const SparsePanel panel = matrix.panels[blockIdx.x];
    const SparseSlices &pieces = matrix.pieces;
    const int lane = threadIdx.x % WARP_SIZE, step = panel.step * (PANEL_THREADS / WARP_SIZE);
    int index = panel.first_slice + threadIdx.x / WARP_SIZE * panel.step;
    SparseSlice next = pieces.slices[smaller(index, panel.end_slice - 1)];

    let_next_kernel_start();
#pragma unroll 16
    for (int i = threadIdx.x; i < panel.columns; i += PANEL_THREADS)
        staged[i] = __ldg(x + panel.first_column + i);
    __syncthreads();
    for (; index < panel.end_slice; index += step) {
        const SparseSlice slice = next;
        const int partial = __ldcs(pieces.rows + size_t(index) * SLICE_ROWS + lane);
        const int base = slice.base - panel.first_column;
        next = pieces.slices[smaller(index + step, panel.end_slice - 1)];
        const T sum =
            multiply_entries(values_of(pieces, slice, lane), columns_of(pieces, slice) + lane,
                             slice.width, [&](int column) { return staged[base + column]; });
        if (partial != NO_PARTIAL)
            partials[partial] = sum;
    }
}

extern "C" __global__ void __launch_bounds__(SPMV_THREADS)
    join_split_rows(const SparseLayout matrix, double alpha, double beta, T *y, const T *partials)
{
    const int warp = warp_in_grid(), lane = threadIdx.x % WARP_SIZE;
    T sum = 0;

    if (warp >= matrix.split_count)
        return;
    const SparseSplitRow split = matrix.split_rows[warp];
    wait_for_earlier_kernel();
#pragma unroll 8
    for (int i = lane; i < split.partials; i += WARP_SIZE)
        sum += partials[split.first_partial + i];
    sum = add_lanes(sum);
    if (lane == 0)
        Update{y, T(alpha), T(beta)}(split.row, sum);
}

// For alpha = 0.
extern "C" __global__ void __launch_bounds__(SPMV_THREADS) scale(int rows, double beta, T *y)
{
    const u32 row = blockIdx.x * SPMV_THREADS + threadIdx.x;

    if (row < rows)
        Update{y, 0, T(beta)}(row, 0);
}
