// One pass in one trip through memory.
//
// FIRST      its PassShape
// WORK       the points of shared memory that its lines take
// BLOCKS     how many should fit on a multiprocessor
#include "kernels/fft/ends.cuh"

constexpr PassShape SHAPE = FIRST;

extern "C" __global__ void __launch_bounds__(THREADS, BLOCKS)
    fft_pass(const PassArguments arguments)
{
    extern __shared__ __align__(128) Point work[];
    const Pass<SHAPE> pass(arguments, work, work + WORK);

    with_input(pass, arguments, work, [&](auto source, auto after_loads) {
        with_output(pass, arguments, work, [&](auto sink, auto before_stores) {
            pass.run(source, after_loads, sink, before_stores);
        });
    });
}
