// A bad call is an error even when it is the program's first, and nothing has started CUDA.
// RUN: check -lcufft
#include <cufft.h>

int main()
{
    cufftHandle plan;

    return cufftPlan1d(&plan, 0, CUFFT_C2C, 1); // FINDING: launch-config the length of axis 0 is 0
}
