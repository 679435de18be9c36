// RUN: check -lcurand
#include "../arrays.cuh"
#include "../expect.cuh"

#include <curand.h>

static curandGenerator_t generator;
static float *numbers, on_host[8];

ABANDONS_HANDLES

// A fault spoils the context, as it does on a card.
static void start_afresh(curandRngType_t type = CURAND_RNG_PSEUDO_DEFAULT)
{
    cudaGetLastError();
    OK(cudaDeviceReset());
    OK(curandCreateGenerator(&generator, type));
    numbers = *new Array<float>(8);
}

static void use_new_stream()
{
    cudaStream_t stream;

    OK(cudaStreamCreate(&stream));
    OK(curandSetStream(generator, stream));
}

int main()
{
    start_afresh();
    curandGenerateNormal(generator, numbers, 7, 0, 1); // FINDING: launch-config come in pairs
    curandGenerateUniform(generator, numbers, 32);     // ERROR: out-of-bounds as 32 numbers
    start_afresh();
    curandGenerateUniform(generator, numbers, -1UL); // ERROR: out-of-bounds its output
    start_afresh();
    curandGenerateUniform(generator, on_host, 8); // ERROR: host-pointer-on-device its output
    start_afresh();
    OK(curandGenerateUniform(generator, numbers + 1, 4));
    curandGenerateNormal(generator, numbers + 1, 4, 0, 1); // ERROR: misaligned in pairs

    // A Sobol generator keeps no state on the card, so streams may share it.
    start_afresh(CURAND_RNG_QUASI_SOBOL32);
    for (int half = 0; half < 2; half++) {
        use_new_stream();
        OK(curandGenerateUniform(generator, numbers + 4 * half, 4));
    }
    start_afresh();
    for (int half = 0; half < 2; half++) {
        use_new_stream();
        OK(curandGenerateUniform(generator, numbers + 4 * half, 4)); // FINDING: stream-race state
    }
    OK(cudaDeviceReset());
}
