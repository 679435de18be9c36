"""Triton kernels as people write them, each with the function that launches it."""

import torch
import triton
import triton.language as tl
from triton.tools.tensor_descriptor import TensorDescriptor


@triton.jit
def softmax_rows(x, out, rows, columns, stride, BLOCK: tl.constexpr):
    for row in tl.range(tl.program_id(0), rows, tl.num_programs(0), num_stages=2):
        j = tl.arange(0, BLOCK)
        values = tl.load(x + row * stride + j, mask=j < columns, other=-float("inf"))
        powers = tl.exp(values - tl.max(values))
        tl.store(out + row * columns + j, powers / tl.sum(powers), mask=j < columns)


def softmax(x):
    out = torch.empty(x.shape, device=x.device, dtype=x.dtype)
    softmax_rows[(8,)](x, out, *x.shape, x.stride(0), triton.next_power_of_2(x.shape[1]))
    return out


@triton.jit
def normalize_row(x, weight, bias, out, means, scales, columns, BLOCK: tl.constexpr):
    row, j = tl.program_id(0), tl.arange(0, BLOCK)
    inside = j < columns
    values = tl.load(x + row * columns + j, inside, 0).to(tl.float32)
    mean = tl.sum(values) / columns
    centred = tl.where(inside, values - mean, 0)
    scale = tl.rsqrt(tl.sum(centred * centred) / columns + 1e-5)
    tl.store(means + row, mean)
    tl.store(scales + row, scale)
    result = centred * scale * tl.load(weight + j, inside) + tl.load(bias + j, inside)
    tl.store(out + row * columns + j, result, inside)


@triton.jit
def normalize_row_backward(
    grad, x, weight, means, scales, of_x, of_weight, of_bias, columns, BLOCK: tl.constexpr
):
    row, j = tl.program_id(0), tl.arange(0, BLOCK)
    inside, at = j < columns, row * columns + j
    scale, incoming = tl.load(scales + row), tl.load(grad + at, inside, 0)
    unit = tl.where(inside, (tl.load(x + at, inside, 0) - tl.load(means + row)) * scale, 0)
    scaled = incoming * tl.load(weight + j, inside, 0)
    correction = (unit * tl.sum(unit * scaled) + tl.sum(scaled)) / columns
    tl.store(of_x + at, (scaled - correction) * scale, inside)
    tl.atomic_add(of_weight + j, incoming * unit, inside)
    tl.atomic_add(of_bias + j, incoming, inside)


class LayerNorm(torch.autograd.Function):
    @staticmethod
    def forward(context, x, weight, bias):
        rows, columns = x.shape
        out, means, scales = torch.empty_like(x), x.new_empty(rows), x.new_empty(rows)
        block = triton.next_power_of_2(columns)
        normalize_row[(rows,)](x, weight, bias, out, means, scales, columns, block)
        context.save_for_backward(x, weight, means, scales)
        return out

    @staticmethod
    def backward(context, grad):
        x, weight, means, scales = context.saved_tensors
        rows, columns = x.shape
        results = torch.empty_like(x), torch.zeros_like(weight), torch.zeros_like(weight)
        normalize_row_backward[(rows,)](
            grad.contiguous(),
            *context.saved_tensors,
            *results,
            columns,
            triton.next_power_of_2(columns),
        )
        return results


@triton.jit
def multiply_tiles(a, b, c, M, N, K, SIDE: tl.constexpr, DEPTH: tl.constexpr):
    across = tl.cdiv(N, SIDE)
    for tile in tl.range(
        tl.program_id(0), tl.cdiv(M, SIDE) * across, tl.num_programs(0), flatten=True
    ):
        m, n = tile // across * SIDE, tile % across * SIDE
        total = tl.zeros((SIDE, SIDE), tl.float32)
        for k in range(tl.cdiv(K, DEPTH)):
            total = tl.dot(a.load([m, k * DEPTH]), b.load([n, k * DEPTH]).T, total)
        c.store([m, n], total.to(c.dtype))


def persistent_matmul(a, b):
    """a times the transpose of b, by a few programs that each take many tiles."""
    c = torch.empty(len(a), len(b), device=a.device, dtype=torch.float16)
    maps = [TensorDescriptor.from_tensor(each, [64, 64]) for each in (a, b, c)]
    multiply_tiles[(3,)](*maps, *c.shape, a.shape[1], 64, 64, num_stages=3)
    return c


@triton.jit
def multiply_with_own_maps(a, b, c, M, N, K, SIDE: tl.constexpr):
    multiply_tiles(
        tl.make_tensor_descriptor(a, [M, K], [K, 1], [SIDE, SIDE]),
        tl.make_tensor_descriptor(b, [N, K], [K, 1], [SIDE, SIDE]),
        tl.make_tensor_descriptor(c, [M, N], [N, 1], [SIDE, SIDE]),
        M,
        N,
        K,
        SIDE,
        SIDE,
    )


def matmul_with_own_maps(a, b):
    triton.set_allocator(lambda size, *_: torch.empty(size, dtype=torch.int8, device="cuda"))
    c = torch.empty(len(a), len(b), device=a.device, dtype=torch.float16)
    multiply_with_own_maps[(3,)](a, b, c, *c.shape, a.shape[1], 64)
    return c


@triton.autotune(
    [triton.Config({"ROWS": rows}, num_warps=warps) for rows, warps in ((64, 4), (128, 8))],
    key=["length"],
)
@triton.jit
def attend(q, k, v, out, length, scale, WIDTH: tl.constexpr, ROWS: tl.constexpr):
    head = tl.program_id(1) * length * WIDTH
    i, d = tl.program_id(0) * ROWS + tl.arange(0, ROWS), tl.arange(0, WIDTH)
    queries = tl.load(q + head + i[:, None] * WIDTH + d, i[:, None] < length, 0)
    top, total = tl.full((ROWS,), -float("inf"), tl.float32), tl.zeros((ROWS,), tl.float32)
    sums = tl.zeros((ROWS, WIDTH), tl.float32)
    for start in range(0, min((tl.program_id(0) + 1) * ROWS, length), 64):
        j = start + tl.arange(0, 64)
        at, inside = head + j[:, None] * WIDTH + d, j[:, None] < length
        scores = tl.dot(queries, tl.load(k + at, inside, 0).T) * scale
        scores = tl.where(j <= i[:, None], scores, -float("inf"))
        new_top = tl.maximum(top, tl.max(scores, 1))
        weights, decay = tl.exp(scores - new_top[:, None]), tl.exp(top - new_top)
        total, top = total * decay + tl.sum(weights, 1), new_top
        sums = tl.dot(weights.to(queries.dtype), tl.load(v + at, inside, 0), sums * decay[:, None])
    tl.store(out + head + i[:, None] * WIDTH + d, sums / total[:, None], i[:, None] < length)


def causal_attention(q, k, v):
    heads, length, width = q.shape
    out = torch.empty_like(q)
    attend[lambda tuned: (triton.cdiv(length, tuned["ROWS"]), heads)](
        q, k, v, out, length, width**-0.5, width
    )
    return out
