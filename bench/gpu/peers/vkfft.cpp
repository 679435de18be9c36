#include "vkfft.h"

#include <algorithm>

VkfftApplication::VkfftApplication(const Arrays &arrays, const std::vector<size_t> &lengths,
                                   size_t batch)
    : scratch(arrays.scratch), scratch_bytes(arrays.scratch_bytes)
{
    configuration.device = &device;
    configuration.FFTdim = lengths.size();
    std::reverse_copy(lengths.begin(), lengths.end(), configuration.size);
    configuration.numberBatches = batch;
    configuration.disableSetLocale = true; // for threads
    configuration.userTempBuffer = true;
    configuration.tempBuffer = &scratch;
    configuration.tempBufferSize = &scratch_bytes;
    configuration.buffer = &buffer;
    configuration.inputBuffer = &input;
    configuration.outputBuffer = &output;
    configuration.kernel = &kernel;
}

VkfftApplication::~VkfftApplication()
{
    if (is_initialized)
        deleteVkFFT(&application);
}

// It transforms Bluestein's chirp in the scratch memory, which other threads may be doing too. So
// it is lent its own for now: VkFFT follows the pointer again at each launch.
void VkfftApplication::initialize()
{
    const size_t longest = *std::max_element(configuration.size, std::end(configuration.size));
    const size_t padded_chirp_bytes = 4 * longest * sizeof(double2);
    const DeviceMemory lent = allocate(padded_chirp_bytes);
    void *const shared = scratch;

    scratch = lent.get();
    OK(initializeVkFFT(&application, configuration));
    is_initialized = true;
    scratch = shared;
}

void VkfftApplication::run()
{
    VkFFTLaunchParams as_configured = {};
    OK(VkFFTAppend(&application, configuration.makeInversePlanOnly ? 1 : -1, &as_configured));
}
