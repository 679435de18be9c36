"""Operators, or forms of them, that PyTorch has only for a card."""

from collections.abc import Callable
from typing import Any

import torch

from heddle_hooks.pytorch.views import CPU, Arguments, replaced

aten = torch.ops.aten
OwnKernel = Callable[[Any, Arguments], Any]

KERNELS: dict[str, OwnKernel] = {}


def implements(names: str) -> Callable[[OwnKernel], OwnKernel]:
    def register(kernel: OwnKernel) -> OwnKernel:
        KERNELS.update(dict.fromkeys(names.split(), kernel))
        return kernel

    return register


def summing_type(tensor: Any) -> Any:
    return torch.promote_types(tensor.dtype, torch.float32)


def into(out: Any, result: Any) -> Any:
    return result if out is None else out.resize_(result.shape).copy_(result)


@implements("_softmax _log_softmax")
def softmax(op: Any, a: Arguments) -> Any:
    return op(
        **a | {"self": a["self"].float(), "half_to_float": False} if a["half_to_float"] else a
    )


@implements("_softmax_backward_data _log_softmax_backward_data")
def softmax_backward(op: Any, a: Arguments) -> Any:
    if a["input_dtype"] == a["grad_output"].dtype or "out" in a or "grad_input" in a:
        return op(**a)
    wide = replaced(torch.Tensor, lambda tensor: tensor.to(summing_type(tensor)), a)
    return op(**wide | {"input_dtype": wide["output"].dtype}).to(a["input_dtype"])


@implements(" ".join(f"{n}.dtype {n}.dtype_out" for n in ("mm", "bmm", "addmm", "baddbmm")))
def product_of_type(op: Any, a: Arguments) -> Any:
    wide = replaced(torch.Tensor, lambda tensor: tensor.to(summing_type(tensor)), a)
    given = {name: value for name, value in wide.items() if name not in ("out", "out_dtype")}
    return into(a.get("out"), op.overloadpacket.default(**given).to(a["out_dtype"]))


@implements("_scaled_mm")
def scaled_product(op: Any, a: Arguments) -> Any:
    if a["scale_a"].shape != (len(a["self"]), 1) or a["scale_b"].shape != (1, a["mat2"].shape[1]):
        return op(**a)
    product = a["self"].float() @ a["mat2"].float() * a["scale_a"] * a["scale_b"]
    product += 0 if a["bias"] is None else a["bias"]
    return into(a.get("out"), product.to(a["out_dtype"] or a["self"].dtype))


@implements("convolution _convolution convolution_backward")
def convolution(op: Any, a: Arguments) -> Any:
    """Compiled graphs count on the strides that a card gives."""
    formats = {4: torch.channels_last, 5: torch.channels_last_3d}
    wanted = torch.contiguous_format
    for tensor in a["input"], a["weight"]:
        if torch._prims_common.suggest_memory_format(tensor) != torch.contiguous_format:
            wanted = formats[tensor.dim()]
    return replaced(
        torch.Tensor,
        lambda t: t.contiguous(memory_format=wanted) if t.dim() == a["weight"].dim() else t,
        op(**a),
    )


@implements("histc")
def histogram(op: Any, a: Arguments) -> Any:
    if a["self"].is_floating_point():
        return op(**a)
    counts = torch.histc(a["self"].double(), a["bins"], a["min"], a["max"])
    return into(a.get("out"), counts.to(a["self"].dtype))


def kept_by_dropout(shape: Any, probability: float, generator: Any) -> Any:
    return torch.rand(shape, generator=generator, dtype=torch.float32, device=CPU) >= probability


@implements("native_dropout")
def dropout(op: Any, a: Arguments) -> Any:
    tensor, p = a["input"], 0 if a["train"] is False else a["p"]
    kept = torch.empty_like(tensor, dtype=torch.bool)
    kept.copy_(kept_by_dropout(tensor.shape, p, a["generator"]))
    return tensor * kept * (1 / (1 - p) if p < 1 else 0), kept


def rms_parts(a: Arguments) -> tuple[Any, list[int]]:
    return a["input"].to(summing_type(a["input"])), list(range(-len(a["normalized_shape"]), 0))


@implements("_fused_rms_norm")
def rms_norm(op: Any, a: Arguments) -> Any:
    x, dims = rms_parts(a)
    epsilon = torch.finfo(x.dtype).eps if a["eps"] is None else a["eps"]
    rstd = torch.rsqrt(x.square().mean(dims, keepdim=True) + epsilon)
    y = x * rstd if a["weight"] is None else x * rstd * a["weight"]
    return y.to(a["input"].dtype).contiguous(), rstd


@implements("_fused_rms_norm_backward")
def rms_norm_backward(op: Any, a: Arguments) -> Any:
    x, dims = rms_parts(a)
    weight, grad, unit = a["weight"], a["grad_out"].to(x.dtype), x * a["rstd"]
    scaled = grad if weight is None else grad * weight
    of_input = (scaled - unit * (scaled * unit).mean(dims, keepdim=True)) * a["rstd"]
    wants_input, wants_weight = a["output_mask"]
    return (
        of_input.to(a["input"].dtype).contiguous() if wants_input else None,
        (grad * unit).sum_to_size(weight.shape).to(weight.dtype) if wants_weight else None,
    )


def biased_gates(a: Arguments) -> list[Any]:
    return [
        a[f"{side}_gates"] + (0 if a[f"{side}_bias"] is None else a[f"{side}_bias"])
        for side in ("input", "hidden")
    ]


@implements("_thnn_fused_lstm_cell")
def lstm_cell(op: Any, a: Arguments) -> Any:
    i, f, g, o = torch.add(*biased_gates(a)).chunk(4, 1)
    i, f, g, o = i.sigmoid(), f.sigmoid(), g.tanh(), o.sigmoid()
    cell = f * a["cx"] + i * g
    return o * cell.tanh(), cell, torch.cat([i, f, g, o], 1)


@implements("_thnn_fused_lstm_cell_backward_impl")
def lstm_cell_backward(op: Any, a: Arguments) -> Any:
    i, f, g, o = a["workspace"].chunk(4, 1)
    of_hidden, of_cell = (0 if a[name] is None else a[name] for name in ("grad_hy", "grad_cy"))
    squashed = a["cy"].tanh()
    of_cell = of_cell + of_hidden * o * (1 - squashed**2)
    of_i, of_f = of_cell * g * i * (1 - i), of_cell * a["cx"] * f * (1 - f)
    of_g, of_o = of_cell * i * (1 - g**2), of_hidden * squashed * o * (1 - o)
    gates = torch.cat([of_i, of_f, of_g, of_o], 1)
    return gates, of_cell * f, gates.sum(0) if a["has_bias"] else None


@implements("_thnn_fused_gru_cell")
def gru_cell(op: Any, a: Arguments) -> Any:
    (ir, iz, inew), (hr, hz, hnew) = (gates.chunk(3, 1) for gates in biased_gates(a))
    r, z = (ir + hr).sigmoid(), (iz + hz).sigmoid()
    new = (inew + r * hnew).tanh()
    return new + z * (a["hx"] - new), torch.cat([r, z, new, a["hx"], hnew], 1)


@implements("_thnn_fused_gru_cell_backward")
def gru_cell_backward(op: Any, a: Arguments) -> Any:
    (r, z, new, hx, hnew), grad = a["workspace"].chunk(5, 1), a["grad_hy"]
    of_z, of_new = grad * (hx - new) * z * (1 - z), grad * (1 - z) * (1 - new**2)
    of_r = of_new * hnew * r * (1 - r)
    sides = [torch.cat([of_r, of_z, last], 1) for last in (of_new, of_new * r)]
    return *sides, grad * z, *(side.sum(0) if a["has_bias"] else None for side in sides)
