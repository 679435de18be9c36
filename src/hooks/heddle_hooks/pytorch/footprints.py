"""The elements that an indexed operator touches. Work in another stream may use the rest, which
also stay undefined if they were."""

from collections.abc import Callable
from typing import Any

import torch

from heddle_hooks.pytorch.views import CPU, Arguments, View

Marker = Callable[[Any, Arguments], Any]


def by_indices(flags: Any, a: Arguments) -> None:
    torch.ops.aten.index_put_(flags, a["indices"], torch.tensor(True, device=CPU))


def by_slices(flags: Any, a: Arguments) -> None:
    flags.index_fill_(a["dim"], a["index"].flatten().long(), True)


def by_rows(flags: Any, a: Arguments) -> None:
    flags.index_fill_(0, a["indices"].flatten().long(), True)


def by_elements(flags: Any, a: Arguments) -> None:
    flags.scatter_(a["dim"], a["index"].long(), True)


def by_flat_indices(flags: Any, a: Arguments) -> None:
    flags.put_(a["index"], torch.ones_like(a["index"], dtype=torch.bool))


def by_mask(flags: Any, a: Arguments) -> None:
    flags.masked_fill_(a["mask"], True)


# For an operator: the argument that it uses a part of, and what marks that part.
FOOTPRINTS: dict[str, tuple[str, Marker]] = {
    name: (argument, marker)
    for argument, marker, names in [
        ("self", by_indices, "index _index_put_impl_"),
        ("self", by_slices, "index_select index_add_ index_copy_ index_fill_ index_reduce_"),
        ("self", by_elements, "gather scatter_ scatter_add_ scatter_reduce_"),
        ("self", by_flat_indices, "take put_"),
        ("self", by_mask, "masked_fill_ masked_scatter_"),
        ("weight", by_rows, "_embedding_bag _embedding_bag_forward_only"),
    ]
    for name in names.split()
}


def footprint(view: View, marker: Marker, arguments: Arguments) -> Any:
    """None for all of it: where its elements overlap, or the operator is about to refuse."""
    flags = view.new_flags()
    if any(size > 1 and not step for size, step in zip(view.shape, view.strides, strict=True)):
        return None
    try:
        marker(flags, arguments)
    except (IndexError, RuntimeError):
        return None
    return flags
