#include "jobs/filter.h"

#include <heddle/signal.h>

#include <random>

static Work prepare_heddle(const Filter &filter, const Arrays &arrays)
{
    const HeddleFirDescription description = {
        .type = HEDDLE_F32,
        .rank = int(filter.lengths.size()),
        .length = {filter.lengths[0], filter.is_image() ? filter.lengths[1] : 0},
        .batch = 1,
        .tap_count = {filter.width, filter.is_image() ? filter.width : 0},
        .taps = filter.taps.data(),
        .mode = filter.is_image() ? HEDDLE_FIR_SAME : HEDDLE_FIR_VALID,
    };
    HeddleFirPlan *made;

    OK(heddle_fir_plan(&made, &description));
    const std::shared_ptr<HeddleFirPlan> plan(made, heddle_fir_destroy);
    return [plan, arrays] { OK(heddle_fir(plan.get(), arrays.in, arrays.out, nullptr)); };
}

static Row filter_row(std::vector<size_t> lengths, size_t width, const std::string &size)
{
    Filter filter = {lengths, width};
    std::mt19937 engine;

    filter.taps.resize(filter.is_image() ? width * width : width);
    for (float &tap : filter.taps)
        tap = std::uniform_real_distribution<float>(-1, 1)(engine);

    const size_t samples = filter.is_image() ? filter.outputs() : lengths[0];
    const size_t zeros = filter.is_image() ? WIDEST_MARGIN * lengths[1] : 2 * LONGEST_SEGMENT;
    Row row = {
        .job = filter.is_image() ? "2D FIR, f32" : "FIR, f32",
        .size = size + " taps",
        .real = Real::f32,
        .inputs = samples + zeros,
        .outputs = filter.outputs(),
        .tolerance = 1e-5,
        .sides = {{HEDDLE, "", std::bind_front(prepare_heddle, filter)}},
        .scratch_bytes = 8 * sizeof(float) * (samples + zeros),
        .amend_input =
            [=](void *in) { OK(cudaMemset((float *)in + samples, 0, zeros * sizeof(float))); },
        .least_bytes = [=] { return 2.0 * sizeof(float) * samples; },
    };

    row.add(cufftdx_sides(filter));
    row.add(vkfft_sides(filter));
    return row;
}

int main()
{
    std::vector<Row> rows;

    for (size_t width : {16, 64, 256, 1024})
        rows.push_back(
            filter_row({shrunk(1 << 26, 20000)}, width, "2^26 samples, " + std::to_string(width)));
    for (size_t width : {3, 5, 15}) {
        const std::string side = std::to_string(width);
        rows.push_back(
            filter_row({shrunk(8192, 512), 8192}, width, "8,192 x 8,192, " + side + " x " + side));
    }
    return race(rows);
}
