"""What computes an operator on the CPU."""

import re
from collections.abc import Callable
from typing import Any

import torch

from heddle_hooks import driver
from heddle_hooks.pytorch import attention, card_only
from heddle_hooks.pytorch.views import CPU, Arguments, each, replaced

Kernel = Callable[[Arguments], Any]

OWN_KERNELS = card_only.KERNELS | attention.KERNELS
NARROW = {
    torch.float16: torch.float32,
    torch.bfloat16: torch.float32,
    torch.complex32: torch.complex64,
}
# A card sums these in float, and most CPUs take a hundred times as long in anything narrower.
PRODUCTS = set(
    "_addmm_activation addbmm addbmm_ addmm addmm_ addmv addmv_ baddbmm baddbmm_ bmm convolution "
    "_convolution convolution_backward dot mm vdot".split()
)
CPU_KEYS = "CPU CompositeExplicitAutograd CompositeExplicitAutogradNonFunctional".split()
LACKS_TYPE = re.compile(r"(not implemented for '|dtype |of type: )(Half|BFloat16|ComplexHalf)")


def widened(kernel: Kernel, arguments: Arguments, mutated: list[str]) -> Any:
    narrow = next(
        t.dtype for t in each(torch.Tensor, list(arguments.values())) if t.dtype in NARROW
    )
    narrow = torch.float16 if narrow.is_complex else narrow
    wide = replaced(torch.Tensor, lambda t: t.to(NARROW.get(t.dtype, t.dtype)), arguments)
    returned = kernel(wide)
    originals = {}
    for name in mutated:
        pairs = zip(
            each(torch.Tensor, arguments[name]), each(torch.Tensor, wide[name]), strict=True
        )
        for original, result in pairs:
            if original.shape != result.shape:
                original.resize_(result.shape)
            originals[id(result)] = original.copy_(result)
    types = {torch.float32: narrow, torch.complex64: torch.complex32}
    return replaced(
        torch.Tensor,
        lambda t: originals[id(t)] if id(t) in originals else t.to(types.get(t.dtype, t.dtype)),
        returned,
    )


def with_numbers_as_tensors(arguments: Arguments, names: list[str]) -> Arguments:
    """Python is given a number where C++ had a tensor that stood for one."""
    numbers = [name for name in names if isinstance(arguments[name], int | float | complex)]
    if not numbers:
        return arguments
    partners = each(torch.Tensor, [arguments[name] for name in names])
    partner = next((t for t in partners if t.dtype != torch.bool), partners[0])
    return arguments | {
        name: torch.tensor(arguments[name], device=CPU, dtype=wide_type(arguments[name])).to(
            torch.result_type(partner, arguments[name])
        )
        for name in numbers
    }


def wide_type(number: Any) -> Any:
    return {float: torch.float64, complex: torch.complex128}.get(type(number))


def unsupported(overload: Any) -> Kernel:
    def refuse(arguments: Arguments) -> None:
        driver.say_unsupported(f"PyTorch's operator {overload.name()}".encode())
        raise NotImplementedError(f"Heddle does not support {overload.name()}, which needs a card")

    return refuse


def plain_kernel(overload: Any, name: str) -> Kernel:
    if own := OWN_KERNELS.get(overload.name().removeprefix("aten::"), OWN_KERNELS.get(name)):
        return lambda arguments: own(overload, arguments)
    if not any(
        torch._C._dispatch_has_kernel_for_dispatch_key(overload.name(), k) for k in CPU_KEYS
    ):
        return unsupported(overload)
    if torch._C._should_allow_numbers_as_tensors(name):
        return lambda arguments: overload(**arguments)
    tensors = [each.name for each in overload._schema.arguments if str(each.type) == "Tensor"]
    return lambda arguments: overload(**with_numbers_as_tensors(arguments, tensors))


def kernel_for(overload: Any, name: str, mutated: list[str]) -> Kernel:
    plain = plain_kernel(overload, name)

    def product(arguments: Arguments) -> Any:
        types = {tensor.dtype for tensor in each(torch.Tensor, list(arguments.values()))}
        if not any(dtype.is_floating_point or dtype.is_complex for dtype in types):
            raise NotImplementedError(f'"{name}_cuda" not implemented for {types.pop()}')
        if len(types) == 1 and types <= NARROW.keys() and "out_dtype" not in arguments:
            return widened(plain, arguments, mutated)
        return plain(arguments)

    def general(arguments: Arguments) -> Any:
        try:
            return plain(arguments)
        except RuntimeError as error:
            # A card's solvers have no narrow types either.
            if not LACKS_TYPE.search(str(error)) or "linalg" in name:
                raise
        return widened(plain, arguments, mutated)

    return product if name in PRODUCTS else general
