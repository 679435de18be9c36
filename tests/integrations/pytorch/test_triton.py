import pytest
import torch
import torch.nn.functional as F
import triton
import triton.language as tl
from torch.testing import assert_close
from triton.language.extra import libdevice

import kernels


@pytest.mark.parametrize("columns", [1, 100, 781])
def test_softmax(columns):
    x = torch.randn(37, 800)[:, :columns]
    assert_close(kernels.softmax(x.cuda()).cpu(), x.softmax(1))


def test_layer_norm_and_its_backward_pass():
    def results(norm, device):
        inputs = [each.to(device, copy=True).requires_grad_() for each in given]
        out = norm(*inputs)
        return [each.cpu() for each in (out, *torch.autograd.grad(out.square().sum(), inputs))]

    given = torch.randn(24, 200), torch.randn(200), torch.randn(200)
    expected = results(lambda x, *rest: F.layer_norm(x, (200,), *rest), "cpu")
    assert_close(results(kernels.LayerNorm.apply, "cuda"), expected, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("matmul", [kernels.persistent_matmul, kernels.matmul_with_own_maps])
@pytest.mark.parametrize("dtype", [torch.float16, torch.float8_e4m3fn])
def test_persistent_matmul(matmul, dtype):
    a, b = torch.randn(200, 304).to(dtype), torch.randn(136, 304).to(dtype)
    product = matmul(a.cuda(), b.cuda()).cpu().float()
    assert_close(product, a.float() @ b.float().T, rtol=2e-3, atol=0.1)


def test_flash_attention():
    q, k, v = torch.randn(3, 2, 200, 64).half()
    expected = F.scaled_dot_product_attention(q.float(), k.float(), v.float(), is_causal=True)
    out = kernels.causal_attention(q.cuda(), k.cuda(), v.cuda())
    assert_close(out.cpu().float(), expected, rtol=2e-3, atol=2e-3)


@triton.jit
def apply(x, out, FUNCTION: tl.constexpr):
    i = tl.arange(0, 256)
    tl.store(out + i, FUNCTION(tl.load(x + i)))


@triton.jit
def sine(x):
    return libdevice.sin(x * 1e6)


@triton.jit
def running_sum(x):
    return tl.cumsum(x, 0)


@triton.jit
def in_order(x):
    return tl.sort(x)


@triton.jit
def through_fp8(x):
    return x.to(tl.float32).to(tl.float8e5).to(tl.float32)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
@pytest.mark.parametrize(
    "function, expected",
    [
        (sine, lambda x: (x * 1e6).sin()),
        (running_sum, lambda x: x.cumsum(0)),
        (in_order, lambda x: x.sort().values),
        (through_fp8, lambda x: x.float().to(torch.float8_e5m2).to(x.dtype)),
    ],
)
def test_functions(function, expected, dtype):
    x = torch.randn(256, dtype=dtype)
    out = torch.empty_like(x, device="cuda")
    apply[(1,)](x.cuda(), out, function)
    assert_close(out.cpu(), expected(x))


@triton.jit
def show(x):
    tl.device_print("seen", tl.load(x + tl.arange(0, 32)))


def test_device_print(capfd):
    show[(1,)](torch.arange(100, 132, device="cuda"), num_warps=1)
    torch.cuda.synchronize()
    assert "idx ( 7) seen: 107" in capfd.readouterr().out


def test_a_benchmark_ends():
    x = torch.randn(8, 64, device="cuda")
    assert triton.testing.do_bench(lambda: kernels.softmax(x)) > 0


@triton.jit
def normalize_in_place(x, steps, BLOCK: tl.constexpr):
    values = tl.load(x + tl.arange(0, BLOCK))
    tl.store(x + tl.arange(0, BLOCK), values / tl.sum(values))
    tl.store(steps, tl.load(steps) + 1)


@pytest.mark.parametrize("warps", [1, 4, 8])
@pytest.mark.parametrize("dtype", [torch.float32, torch.float16])
@pytest.mark.parametrize("block", [1, 16, 64, 512])
def test_threads_that_only_repeat_a_load(block, dtype, warps):
    x, steps = torch.ones(block, device="cuda", dtype=dtype), torch.zeros(1, device="cuda")
    normalize_in_place[(1,)](x, steps, block, num_warps=warps)
    assert (x.sum().item(), steps.item()) == (1, 1)


@triton.jit
def rescale(x, scales):
    rows = tl.arange(0, 4)
    at = rows[:, None] * 8 + tl.arange(0, 8)
    values, scale = tl.load(x + at), tl.load(scales + rows)
    tl.store(scales + rows, scale + tl.sum(values, 1))
    tl.store(x + at, values * scale[:, None])


def test_a_load_that_is_made_in_two_layouts():
    x, scales = torch.ones(4, 8, device="cuda"), torch.arange(4.0, device="cuda")
    rescale[(1,)](x, scales)
    assert (x.sum().item(), scales.tolist()) == (48, [8, 9, 10, 11])


@triton.jit
def add_under_lock(x, total, lock, BLOCK: tl.constexpr):
    j = tl.arange(0, BLOCK)
    row = tl.load(x + tl.program_id(0) * BLOCK + j)
    while tl.atomic_cas(lock, 0, 1) == 1:
        pass
    tl.store(total + j, tl.load(total + j) + row)
    tl.debug_barrier()
    tl.atomic_xchg(lock, 0)


def test_a_lock():
    x, total = torch.randn(16, 256, device="cuda"), torch.zeros(256, device="cuda")
    add_under_lock[(16,)](x, total, torch.zeros(1, dtype=torch.int32, device="cuda"), 256)
    assert_close(total, x.sum(0))
