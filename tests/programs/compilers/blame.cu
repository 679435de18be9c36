// A fault in code that was compiled at run time has its line, though no option asked for lines.
// RUN: check -lcuda -lnvrtc -lnvJitLink
// NOT SANITIZED: NVIDIA's compilers leak
#include "compilers.cuh"

// clang-format off
const char *whole = HERE R"(
    extern "C" __global__ void fill(int *x) { x[threadIdx.x] = 1; } // ERROR: out-of-bounds element 8
)";
const char *caller = R"(extern __device__ void put(int *);
    extern "C" __global__ void fill(int *x) { put(x); })";
const char *callee = HERE R"(
    __device__ void put(int *x) { x[threadIdx.x] = 2; } // ERROR: out-of-bounds element 8
)";
// clang-format on

int main()
{
    const auto LTOIR = NVJITLINK_INPUT_LTOIR;

    EXPECT(sum_filled(compiled(whole, NVJITLINK_INPUT_CUBIN).data(), 9) == 8);
    EXPECT(sum_filled(linked({{caller, LTOIR}, {callee, LTOIR}}, {"-lto"}).data(), 9) == 16);
}
