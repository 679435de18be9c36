#include "jobs/transform.h"

int main()
{
    std::vector<Row> rows;

    for (size_t length : {8, 1000, 1024, 4096, 1 << 16})
        rows.push_back(transform_row(HEDDLE_DCT_II, Real::f32, {length}));
    rows.push_back(transform_row(HEDDLE_DCT_III, Real::f32, {1024}));
    rows.push_back(transform_row(HEDDLE_DCT_II, Real::f32, {8192, 8192}));
    return race(rows);
}
