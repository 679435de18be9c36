#include <ATen/ATen.h>
#include <c10/cuda/CUDAStream.h>
#include <torch/csrc/utils/pybind.h>

__global__ void scale_kernel(const float *x, float *out, float factor, int count, int last)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;

    if (i <= last)
        out[i] = factor * x[min(i, count - 1)]; // FAULT: out-of-bounds
}

static at::Tensor scale(const at::Tensor &x, float factor, int last)
{
    at::Tensor out = at::empty_like(x);

    scale_kernel<<<last / 64 + 1, 64, 0, c10::cuda::getCurrentCUDAStream()>>>(
        x.data_ptr<float>(), out.data_ptr<float>(), factor, x.numel(), last);
    return out + 1;
}

PYBIND11_MODULE(TORCH_EXTENSION_NAME, module)
{
    module.def("scale", scale);
}
