#include "jobs/transform.h"

int main()
{
    std::vector<Row> rows;

    for (size_t length : {64, 256, 1000, 1024, 4096, 1 << 13, 10007, 1 << 14, 1 << 15, 1 << 16,
                          1 << 17, 1 << 18, 1 << 20, 1 << 24})
        rows.push_back(transform_row(HEDDLE_FFT_FORWARD, Real::f32, {length}));
    for (size_t length : {1024, 1 << 20})
        rows.push_back(transform_row(HEDDLE_FFT_FORWARD, Real::f64, {length}, 1 << 25));
    for (size_t length : {1024, 4096, 1 << 16, 1 << 20})
        rows.push_back(transform_row(HEDDLE_FFT_REAL_FORWARD, Real::f32, {length}));
    for (size_t length : {1024, 1 << 16, 1 << 20})
        rows.push_back(transform_row(HEDDLE_FFT_REAL_INVERSE, Real::f32, {length}));
    for (size_t side : {4096, 8192})
        rows.push_back(transform_row(HEDDLE_FFT_FORWARD, Real::f32, {side, side}, side * side));
    for (HeddleFftKind kind : {HEDDLE_FFT_FORWARD, HEDDLE_FFT_REAL_FORWARD})
        rows.push_back(transform_row(kind, Real::f32, {64, 64, 64}));
    return race(rows);
}
