"""Puts the CPU in the place of each of PyTorch's own kernels. They are replaced in the dispatcher,
so every thread, autograd, compiled graphs and C++ extensions all reach them."""

import functools
import warnings
from collections.abc import Callable
from typing import Any

import torch

from heddle_hooks.pytorch import calls, deferring, layouts
from heddle_hooks.pytorch.isolation import isolated
from heddle_hooks.pytorch.operators import Operator

# They launch no kernel. Nor does a view.
KEPT = set(
    "_efficientzerotensor _fused_sdp_choice _local_scalar_dense _use_cudnn_ctc_loss "
    "_use_miopen_ctc_loss empty empty_strided is_set_to record_stream resize_ set_".split()
)
# Code for all devices that launches kernels without the dispatcher, or would choose among them.
COMPOSITES = "convolution _convolution".split()

library = torch.library.Library("aten", "IMPL")


def overload_named(name: str) -> Any:
    packet, _, overload = name.partition(".")
    return getattr(getattr(torch.ops.aten, packet), overload or "default")


@functools.cache
def operator_named(name: str) -> Operator:
    return Operator(overload_named(name))


def on_cpu(name: str, /, *positional: Any, **named: Any) -> Any:
    with isolated():
        operator = operator_named(name)
        return calls.call_operator(operator, operator.bind(positional, named))


def on_copies(name: str, /, *positional: Any, **named: Any) -> Any:
    with isolated():
        return layouts.call_on_copies(overload_named(name), positional, named)


def is_plain_copy(target: Any, source: Any) -> bool:
    return all(
        tensor.is_contiguous()
        and not (tensor.is_conj() or tensor.is_neg() or tensor._is_zerotensor())
        for tensor in (target, source)
    ) and (target.dtype, target.shape) == (source.dtype, source.shape)


def copy(target: Any, source: Any, non_blocking: bool = False) -> Any:
    """PyTorch's own code does all that is a memcpy, and comes back here for the rest."""
    with isolated():
        if not isinstance(source, torch.Tensor):
            return target.fill_(source)
        if target.is_cuda and source.is_cuda and not is_plain_copy(target, source):
            if target.device != source.device:
                source = source.resolve_conj().resolve_neg().contiguous().to(target.device)
            return on_cpu("copy_", target, source)
        keys = torch._C.DispatchKeySet(torch._C.DispatchKey.CPU)
        return torch.ops.aten.copy_.default.redispatch(keys, target, source, non_blocking)


def hide_from_dynamo(*functions: Callable[..., Any]) -> None:
    """It would try to compile them when they are called between two of its graphs."""
    frames = torch._C._dynamo.eval_frame
    for function in functions:
        if hasattr(frames, "set_code_exec_strategy"):
            skip = frames._FrameAction.SKIP
            frames.set_code_exec_strategy(function.__code__, frames._FrameExecStrategy(skip, skip))
        else:  # before 2.7
            frames.skip_code(function.__code__)


def registered_for(key: str) -> list[str]:
    names = torch._C._dispatch_get_registrations_for_dispatch_key(key)
    return [name.removeprefix("aten::") for name in names if name.startswith("aten::")]


def register_operators() -> None:
    kernels: dict[tuple[str, str], Callable[..., Any]] = {("copy_", "CUDA"): copy}
    for name in registered_for("CUDA") + COMPOSITES:
        if name.partition(".")[0] not in KEPT and not overload_named(name).is_view:
            kernels[name, "CUDA"] = functools.partial(on_cpu, name)
    for key, wanted in layouts.BY_KEY.items():
        for name in registered_for(key):
            if name.partition(".")[0] in wanted:
                kernels[name, key] = functools.partial(on_copies, name)
    # It is a kernel that spins, and order here owes nothing to time.
    torch._C._cuda_sleep = lambda cycles: None
    hide_from_dynamo(on_cpu, on_copies, copy, deferring.run_deferred)
    overriding = {"allow_override": True} if torch.__version__ >= "2.8" else {}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # that a kernel is being replaced
        for (name, key), kernel in kernels.items():
            library.impl(name, kernel, key, **overriding)
