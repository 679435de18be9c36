import torch
from torch.utils.cpp_extension import load_inline

SOURCE = """
#include <ATen/core/Tensor.h>
#include <torch/library.h>

__global__ void rotate(float *x)
{
    __shared__ float copy[64];
    copy[threadIdx.x] = x[threadIdx.x];
    x[threadIdx.x] = copy[(threadIdx.x + 32) % 64]; // FAULT: shared-race
}

TORCH_LIBRARY(own, library)
{
    library.def("rotate", [](at::Tensor x) { rotate<<<1, 64>>>(x.data_ptr<float>()); });
}
"""

load_inline("rotation", "", SOURCE, is_python_module=False, no_implicit_headers=True)
torch.ops.own.rotate(torch.arange(64.0, device="cuda"))
