// A VkFFT application, with everything that its configuration points to.
#pragma once

#include "../race/race.h"

#define VKFFT_BACKEND 1 // CUDA
#include <vkFFT.h>

class VkfftApplication
{
  public:
    VkfftApplication(const Arrays &arrays, const std::vector<size_t> &lengths, size_t batch);
    VkfftApplication(const VkfftApplication &) = delete;
    ~VkfftApplication();

    void initialize();
    void run();

    VkFFTConfiguration configuration = {};
    void *buffer = nullptr, *input = nullptr, *output = nullptr, *kernel = nullptr;

  private:
    VkFFTApplication application = {};
    CUdevice device = 0;
    void *scratch;
    uint64_t scratch_bytes;
    bool is_initialized = false;
};
