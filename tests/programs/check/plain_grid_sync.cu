// grid.sync() in a launch that is not cooperative.
// RUN: check
// RUN: check -G
// RUN: run
#include "../expect.cuh"

#include <cooperative_groups.h>

__global__ void meet()
{
    cooperative_groups::this_grid().sync(); // FINDING: launch-config not cooperative
}

int main()
{
    OK(cudaLaunchCooperativeKernel(meet, 2, 64, 0));
    OK(cudaDeviceSynchronize());
    meet<<<2, 64>>>(); // NOTE: launch
    RETURNS(cudaErrorLaunchFailure, cudaDeviceSynchronize());
}
