"""Triton's kernels, for frameworks.py. Each verifies its result, and prints its times as JSON."""

import json
import sys
import time
from typing import Any

import torch
import triton
import triton.language as tl

SIDE, TILE = 1024, 128


@triton.jit  # type: ignore[untyped-decorator]
def add(x, y, out, n, BLOCK: tl.constexpr):  # type: ignore[no-untyped-def]
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out + i, tl.load(x + i, i < n) + tl.load(y + i, i < n), i < n)


@triton.jit  # type: ignore[untyped-decorator]
def multiply(a, b, c, n, TILE: tl.constexpr, DEPTH: tl.constexpr):  # type: ignore[no-untyped-def]
    rows = tl.program_id(0) * TILE + tl.arange(0, TILE)[:, None]
    columns = tl.program_id(1) * TILE + tl.arange(0, TILE)[None, :]
    total = tl.zeros((TILE, TILE), tl.float32)
    for start in range(0, n, DEPTH):
        k = start + tl.arange(0, DEPTH)
        left, right = tl.load(a + rows * n + k[None, :]), tl.load(b + k[:, None] * n + columns)
        total = tl.dot(left, right, total)
    tl.store(c + rows * n + columns, total)


def small() -> dict[str, float]:
    x, y = torch.randn(2, 1000, device="cuda")
    out = torch.empty_like(x)
    add[(4,)](x, y, out, 1000, 256)
    assert torch.equal(out, x + y)
    return {}


def matmul() -> dict[str, float]:
    a, b = torch.randn(2, SIDE, SIDE, device="cuda", dtype=torch.float16)
    arguments: Any = a, b, torch.empty_like(a), SIDE, TILE, 64
    grid, seconds = (SIDE // TILE, SIDE // TILE), []
    # Triton's own start, which is the same on a card.
    multiply.warmup(*arguments, grid=grid)
    for _ in range(4):
        start = time.perf_counter()
        multiply[grid](*arguments)
        torch.cuda.synchronize()
        seconds.append(time.perf_counter() - start)
    torch.testing.assert_close(arguments[2], a @ b, rtol=2e-3, atol=0.02)
    return {"first": seconds[0], "best": min(seconds)}


if __name__ == "__main__":
    print(json.dumps({"small": small, "matmul": matmul}[sys.argv[1]]()))
