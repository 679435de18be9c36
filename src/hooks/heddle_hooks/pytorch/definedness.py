"""Which results of an operator depend on undefined elements. It is run again with other values in
their places, and the results that change are those. So no operator needs a rule of its own."""

import math
from collections.abc import Callable
from typing import Any

import torch

from heddle_hooks.pytorch.views import CPU, Arguments, replaced

# By the id of an argument: its undefined elements.
Holes = dict[int, Any]


def probes_for(dtype: Any, is_pointwise: bool) -> tuple[Any, ...]:
    if dtype.is_floating_point or dtype.is_complex:
        return 0, math.nan, torch.finfo(dtype).max, torch.finfo(dtype).min
    if dtype == torch.bool or not is_pointwise:
        return 0, 1, 0, 1  # they may be indices, which not every operator checks
    return 0, 1, torch.iinfo(dtype).max, torch.iinfo(dtype).min


def bytes_of(tensor: Any) -> Any:
    """With a last dimension for the bytes of each element."""
    flat = torch.empty(tensor.numel(), dtype=tensor.dtype, device=CPU)
    flat.view(tensor.shape).copy_(tensor)
    return flat.view(torch.uint8).view(*tensor.shape, tensor.element_size())


def changing(
    run: Callable[[Arguments], list[Any]], arguments: Arguments, holes: Holes, is_pointwise: bool
) -> list[Any] | None:
    """Flags for each of the tensors that `run` gives. None if all of them depend on the holes, as
    when those decide a shape or an address."""

    def outcome(number: int) -> list[Any]:
        # Every run is on copies, since rounding may depend on alignment.
        def filled(tensor: Any) -> Any:
            if id(tensor) not in holes:
                return tensor.clone()
            value = probes_for(tensor.dtype, is_pointwise)[number]
            probe = torch.full((), value, dtype=tensor.dtype, device=CPU)
            return torch.where(holes[id(tensor)], probe, tensor)

        return [bytes_of(result) for result in run(replaced(torch.Tensor, filled, arguments))]

    try:
        first = outcome(0)
        flags = [torch.zeros(each.shape[:-1], dtype=torch.bool, device=CPU) for each in first]
        for number in range(1, 4):
            for changed, a, b in zip(flags, first, outcome(number), strict=True):
                if a.shape != b.shape:
                    return None
                changed |= (a != b).any(-1)
    except (IndexError, RuntimeError, ValueError):
        return None
    return flags


def not_finite(result: Any) -> Any:
    """A NaN or an infinity is a value that the program can test for, and matters while it lasts."""
    if result.is_floating_point():
        return ~result.float().isfinite()
    return torch.zeros(result.shape, dtype=torch.bool, device=CPU)
