// A padded 3 x 3 convolution by CUTLASS, which uses im2col copies, against its definition.
#include <cute/tensor.hpp>
#include <cutlass/kernel_hardware_info.h>

#include <cutlass/conv/collective/collective_builder.hpp>
#include <cutlass/conv/device/conv_universal_adapter.hpp>
#include <cutlass/conv/kernel/conv_universal.hpp>
#include <cutlass/epilogue/collective/collective_builder.hpp>

namespace conv = cutlass::conv;
namespace epilogue = cutlass::epilogue;
using cute::_1, cute::_2, cute::_64, cute::Shape;
using cutlass::half_t;
using cutlass::arch::OpClassTensorOp, cutlass::arch::Sm90;
using Layout = cutlass::layout::TensorNHWC;

using Tile = Shape<_64, _64, Shape<_64>>;
using Cluster = Shape<_2, _1, _1>;
using Epilogue = epilogue::collective::CollectiveBuilder<
    Sm90, OpClassTensorOp, Tile, Cluster, epilogue::collective::EpilogueTileAuto, float, float,
    half_t, Layout, 8, half_t, Layout, 8, epilogue::TmaWarpSpecialized>::CollectiveOp;
using Mainloop = conv::collective::CollectiveBuilder<
    Sm90, OpClassTensorOp, conv::Operator::kFprop, half_t, Layout, 8, half_t, Layout, 8, float,
    Tile, Cluster, conv::collective::StageCountAutoCarveout<sizeof(Epilogue::SharedStorage)>,
    conv::collective::KernelScheduleAuto>::CollectiveOp;
using Problem = conv::ConvProblemShape<conv::Operator::kFprop, 2>;
using Kernel = conv::kernel::ConvUniversal<Problem, Mainloop, Epilogue>;

constexpr int IMAGES = 2, HEIGHT = 9, WIDTH = 11, CHANNELS = 72, FILTERS = 80;
constexpr int PIXELS = IMAGES * HEIGHT * WIDTH;

static half_t *small_integers(int count, int period)
{
    half_t *values;
    cudaMallocManaged(&values, count * sizeof *values);
    for (int i = 0; i < count; i++)
        values[i] = half_t(i % period - period / 2);
    return values;
}

static float by_definition(const half_t *in, const half_t *filter, int pixel)
{
    float sum = 0;
    for (int tap = 0; tap < 9; tap++) {
        int down = tap / 3 - 1, across = tap % 3 - 1;
        unsigned y = pixel / WIDTH % HEIGHT + down, x = pixel % WIDTH + across;
        for (int c = 0; y < HEIGHT && x < WIDTH && c < CHANNELS; c++)
            sum += float(in[(pixel + down * WIDTH + across) * CHANNELS + c]) *
                   float(filter[tap * CHANNELS + c]);
    }
    return sum;
}

int main()
{
    half_t *in = small_integers(PIXELS * CHANNELS, 5), *out = small_integers(PIXELS * FILTERS, 1);
    half_t *filters = small_integers(FILTERS * 9 * CHANNELS, 7);
    Problem problem(conv::Mode::kCrossCorrelation, {IMAGES, HEIGHT, WIDTH, CHANNELS},
                    {FILTERS, 3, 3, CHANNELS}, {1, 1}, {1, 1}, {1, 1}, {1, 1}, 1);
    Kernel::StrideC stride{};
    int wrong = 0;

    cute::get<0, 0>(stride) = FILTERS;
    cute::get<0, 1>(stride) = FILTERS * WIDTH;
    cute::get<0, 2>(stride) = FILTERS * WIDTH * HEIGHT;
    if (conv::device::ConvUniversalAdapter<Kernel>().run(
            {problem, {in, filters}, {{1.f, 0.f}, nullptr, stride, out, stride}}, nullptr) !=
            cutlass::Status::kSuccess ||
        cudaDeviceSynchronize())
        return 1;
    for (int i = 0; i < PIXELS * FILTERS; i++)
        wrong +=
            float(out[i]) != by_definition(in, filters + i % FILTERS * 9 * CHANNELS, i / FILTERS);
    printf("%d wrong\n", wrong);
    for (half_t *buffer : {in, filters, out})
        cudaFree(buffer);
}
