"""Row sums with the wrong stride, for the debugger."""

import torch
import triton
import triton.language as tl


@triton.jit
def twice(values):
    return values * 2  # in the callee


@triton.jit
def row_sums(x, out, columns, stride, BLOCK: tl.constexpr):
    row, j = tl.program_id(0), tl.arange(0, BLOCK)
    values = tl.load(x + row * stride + j, mask=j < columns, other=0.0)  # the load
    tl.store(out + row, tl.sum(twice(values.to(tl.float32))))


x = torch.arange(400, device="cuda", dtype=torch.float16)
out = torch.empty(4, device="cuda")
row_sums[(4,)](x, out, 100, 96, BLOCK=128)
print(out.tolist())
