// VkFFT's convolution, which multiplies the spectra between the last forward pass and the first
// inverse one.
#include "../jobs/filter.h"
#include "vkfft.h"

namespace
{

using Lengths = std::vector<size_t>; // rows and columns

// The spectrum of the taps, wrapped around the origin, in the order that the convolution has. VkFFT
// wants a copy for each segment.
DeviceMemory transform_taps(const Filter &filter, const Lengths &period, size_t segments,
                            const Arrays &arrays)
{
    const size_t rows = period[0], columns = period[1];
    const size_t pitch = columns + 2, bytes = rows * pitch * sizeof(float);
    const DeviceMemory spectrum = allocate(bytes * segments);
    const auto wrapped = [&](size_t tap, size_t length) {
        return (tap + length - filter.lead()) % length;
    };
    VkfftApplication vkfft(arrays, period, 1);

    OK(cudaMemset(spectrum.get(), 0, bytes));
    for (size_t row = 0; row < filter.taps.size() / filter.width; row++) {
        std::vector<float> line(columns);
        for (size_t column = 0; column < filter.width; column++)
            line[wrapped(column, columns)] = filter.taps[row * filter.width + column];
        OK(cudaMemcpy((float *)spectrum.get() + wrapped(row, rows) * pitch, line.data(),
                      line.size() * sizeof(float), cudaMemcpyHostToDevice));
    }
    vkfft.configuration.performR2C = true;
    vkfft.configuration.kernelConvolution = true;
    vkfft.configuration.makeForwardPlanOnly = true;
    vkfft.buffer = spectrum.get();
    vkfft.initialize();
    vkfft.run();
    for (size_t copies = 1; copies < segments; copies *= 2)
        OK(cudaMemcpy((char *)spectrum.get() + copies * bytes, spectrum.get(),
                      std::min(copies, segments - copies) * bytes, cudaMemcpyDeviceToDevice));
    OK(cudaDeviceSynchronize());
    return spectrum;
}

// Rows of the input start `step` apart, and `step` outputs of each row are good. VkFFT can convolve
// only into its own padded rows, so two copies gather them.
Work prepare(const Filter &filter, const Lengths &period, size_t step, const Arrays &arrays)
{
    const size_t whole_rows = filter.outputs() / step, rest = filter.outputs() % step;
    const size_t segments = filter.is_image() ? 1 : whole_rows + 1, pitch = period[1] + 2;
    const DeviceMemory spectrum = transform_taps(filter, period, segments, arrays);
    const auto vkfft = std::make_shared<VkfftApplication>(arrays, period, 1);
    VkFFTConfiguration &configuration = vkfft->configuration;

    configuration.performR2C = true;
    configuration.performConvolution = true;
    configuration.coordinateFeatures = segments; // The inverse passes ignore numberBatches.
    configuration.normalize = true;
    configuration.isInputFormatted = true;
    configuration.inputBufferStride[0] = step;
    // Its padding of the other axis reads unwritten memory, so that padding is in the input.
    configuration.performZeropadding[0] = filter.is_image();
    configuration.fft_zeropad_left[0] = step;
    configuration.fft_zeropad_right[0] = period[1];
    vkfft->input = arrays.in;
    vkfft->buffer = arrays.scratch; // A convolution has no other use for it.
    vkfft->kernel = spectrum.get();
    vkfft->initialize();
    return [=, kept = spectrum] {
        float *const from = (float *)arrays.scratch, *const to = (float *)arrays.out;

        vkfft->run();
        OK(cudaMemcpy2DAsync(to, step * sizeof(float), from, pitch * sizeof(float),
                             step * sizeof(float), whole_rows, cudaMemcpyDeviceToDevice));
        OK(cudaMemcpyAsync(to + whole_rows * step, from + whole_rows * pitch, rest * sizeof(float),
                           cudaMemcpyDeviceToDevice));
    };
}

} // namespace

// An image is one transform, padded with zeros. A signal is cut up for overlap-save, and its
// segments are images of one row, since VkFFT has no real convolution in 1D.
std::vector<Side> vkfft_sides(const Filter &filter)
{
    std::vector<Side> sides;
    const auto add = [&](const Lengths &period, size_t step) {
        sides.push_back({"VkFFT", "rows of " + std::to_string(period[1]),
                         std::bind_front(prepare, filter, period, step)});
    };

    if (filter.is_image()) {
        for (size_t margin : {40, 448, 1024}) // These bring 8,192 to lengths with small factors.
            add({filter.lengths[0] + margin, filter.lengths[1] + margin}, filter.lengths[1]);
    } else {
        for (size_t segment : {2048, 4096, 8192})
            add({1, segment}, filter.step(segment));
    }
    return sides;
}
