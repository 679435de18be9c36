#include "race/race.h"

#include <cub/device/device_reduce.cuh>
#include <heddle/linalg.h>

static Work prepare_cub(int count, const Arrays &arrays)
{
    float *const x = (float *)arrays.in, *const sum = (float *)arrays.out;
    size_t bytes = 0;

    OK(cub::DeviceReduce::Sum(nullptr, bytes, x, sum, count));
    return [=, scratch = allocate(bytes)]() mutable {
        OK(cub::DeviceReduce::Sum(scratch.get(), bytes, x, sum, count));
    };
}

static Work prepare_heddle(int count, const Arrays &arrays)
{
    return [=] { OK(heddle_sum(HEDDLE_F32, count, arrays.in, arrays.out, nullptr)); };
}

int main()
{
    std::vector<Row> rows;

    for (int power : {16, 20, 24, 28}) {
        const size_t count = shrunk(1 << power);
        rows.push_back({
            .job = "f32 sum",
            .size = "2^" + std::to_string(power),
            .real = Real::f32,
            .inputs = count,
            .outputs = 1,
            .tolerance = 1e-3,
            .sides = {{"CUB", "", std::bind_front(prepare_cub, count)},
                      {HEDDLE, "", std::bind_front(prepare_heddle, count)}},
            .times_lone_calls = true,
        });
    }
    return race(rows);
}
