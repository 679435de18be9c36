"""What an operator's schema says of its arguments, and the few things that it leaves out."""

from typing import Any

import torch

from heddle_hooks.pytorch.footprints import FOOTPRINTS
from heddle_hooks.pytorch.kernels import kernel_for
from heddle_hooks.pytorch.views import Arguments, each

# They replace the elements of `self` that they touch, unless they are asked to accumulate.
OVERWRITERS = set(
    "_foreach_copy_ _foreach_zero_ _index_put_impl_ bernoulli_ cauchy_ copy_ exponential_ fill_ "
    "geometric_ index_copy_ index_fill_ log_normal_ masked_fill_ masked_scatter_ normal_ put_ "
    "random_ scatter_ uniform_ zero_".split()
)
# Their results are copies of elements, and a copy of padding is no mistake.
MOVERS = set(
    "_foreach_copy_ _index_put_impl_ cat copy_ flip gather index index_copy index_copy_ "
    "index_select masked_scatter_ masked_select put_ roll scatter scatter_ take tril triu "
    "where".split()
)
# As on a card, these wait for their stream, since the host needs what they find.
WAITERS = set(
    "_unique _unique2 bincount equal masked_select nonzero unique_consecutive unique_dim "
    "unique_dim_consecutive".split()
)
# Arguments that a card takes from the host's memory.
ON_HOST = {
    "index": {"indices"},
    "_index_put_impl_": {"indices", "values"},
    "_ctc_loss": {"targets", "input_lengths", "target_lengths"},
    "_ctc_loss_backward": {"targets", "input_lengths", "target_lengths"},
}


class Operator:
    def __init__(self, overload: Any) -> None:
        schema = overload._schema
        self.name: str = schema.name.removeprefix("aten::")
        self.title: bytes = schema.name.encode()
        self.names = [each.name for each in schema.arguments]
        self.defaults = {a.name: a.default_value for a in schema.arguments if a.has_default_value()}
        self.outs = [each.name for each in schema.arguments if each.is_out]
        self.mutated = [a.name for a in schema.arguments if a.alias_info and a.alias_info.is_write]
        self.is_random = (
            "generator" in self.names or torch.Tag.nondeterministic_seeded in overload.tags
        )
        self.is_pointwise = torch.Tag.pointwise in overload.tags
        self.is_mover = self.name in MOVERS
        self.footprint = FOOTPRINTS.get(self.name)
        self.kernel = kernel_for(overload, self.name, self.mutated)

    def bind(self, positional: tuple[Any, ...], named: Arguments) -> Arguments:
        return self.defaults | dict(zip(self.names, positional, strict=False)) | named

    def written(self, arguments: Arguments) -> list[str]:
        if self.name == "native_batch_norm" and arguments["training"]:
            return [*self.mutated, "running_mean", "running_var"]
        return self.mutated

    def unread(self, arguments: Arguments) -> list[str]:
        accumulates = arguments.get("accumulate") or arguments.get("reduce")
        is_scaled_away = "alpha" in arguments and arguments.get("beta") == 0
        if is_scaled_away or (self.name in OVERWRITERS and not accumulates):
            return [*self.outs, "self"]
        return self.outs

    def waits(self, arguments: Arguments) -> bool:
        if self.name == "index":
            indices = each(torch.Tensor, arguments["indices"])
            return any(index.dtype in (torch.bool, torch.uint8) for index in indices)
        if self.name == "repeat_interleave":
            return arguments["output_size"] is None
        return self.name in WAITERS

    def draws(self, arguments: Arguments) -> bool:
        return self.is_random and arguments.get("dropout_p") != 0

    def device(self, arguments: Arguments) -> Any:
        """Refuses a mixture of devices as a card would, though the CPU could take it."""
        tensors = [(n, t) for n, value in arguments.items() for t in each(torch.Tensor, value)]
        device: Any = next((t.device for _, t in tensors if t.is_cuda), arguments.get("device"))
        if device.index is None:
            device = torch.device("cuda", torch.cuda.current_device())
        for name, tensor in tensors:
            if tensor.device == device or self.name.startswith("_foreach"):
                continue
            is_scalar = tensor.dim() == 0 and name not in self.mutated
            if not tensor.is_cpu or not (is_scalar or name in ON_HOST.get(self.name, ())):
                raise RuntimeError(
                    "Expected all tensors to be on the same device, but found at least two "
                    f"devices, {device} and {tensor.device}! (`{name}` of aten::{self.name})"
                )
        return device
