#include "../jobs/transform.h"
#include "vkfft.h"

namespace
{

// Zero is VkFFT's own choice.
struct Tuning {
    const char *name;
    int coalesced_bytes, threads, uses_tables;
};

Work prepare(const Transform &transform, Tuning tuning, const Arrays &arrays)
{
    const auto vkfft =
        std::make_shared<VkfftApplication>(arrays, transform.lengths, transform.batch);
    const bool is_inverse = transform.kind == HEDDLE_FFT_REAL_INVERSE;
    VkFFTConfiguration &configuration = vkfft->configuration;

    configuration.doublePrecision = transform.real == Real::f64;
    configuration.performR2C = !transform.is_complex() && !transform.is_cosine();
    if (transform.is_cosine())
        configuration.performDCT = transform.kind == HEDDLE_DCT_II ? 2 : 3;
    configuration.makeForwardPlanOnly = !is_inverse;
    configuration.makeInversePlanOnly = is_inverse;
    configuration.coalescedMemory = tuning.coalesced_bytes;
    configuration.aimThreads = tuning.threads;
    configuration.useLUT = tuning.uses_tables;
    // Out of place, its "input" is the dense real array in both directions.
    configuration.isInputFormatted = true;
    configuration.inverseReturnToInputBuffer = is_inverse;
    vkfft->input = is_inverse ? arrays.out : arrays.in;
    vkfft->buffer = is_inverse ? arrays.in : arrays.out;
    vkfft->initialize();
    return [vkfft] { vkfft->run(); };
}

} // namespace

// pyvkfft's tuner varies coalescedMemory on CUDA, which matters where a pass has strides.
std::vector<Side> vkfft_sides(const Transform &transform)
{
    const bool may_have_strides = transform.lengths.size() > 1 || transform.points() > 8192;
    std::vector<Tuning> tunings = {{""}, {"useLUT", 0, 0, 1}};
    std::vector<Side> sides;

    if (may_have_strides) {
        tunings.push_back({"coalescedMemory 64", 64});
        tunings.push_back({"coalescedMemory 128", 128});
    } else {
        tunings.push_back({"aimThreads 256", 0, 256});
    }
    for (Tuning tuning : tunings)
        sides.push_back({"VkFFT", tuning.name, std::bind_front(prepare, transform, tuning)});
    return sides;
}
