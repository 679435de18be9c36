"""Where a tensor lies on the virtual GPU, and a CPU tensor over those very bytes."""

import ctypes
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch

from heddle_hooks import driver

CPU = torch.device("cpu")
AnyBytes = ctypes.c_char * (1 << 47)
Arguments = dict[str, Any]


@dataclass(slots=True)
class View:
    """It does not keep the tensor alive, as work in a stream or a graph does not."""

    base: int
    storage_bytes: int
    offset: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    dtype: Any
    is_conj: bool
    is_neg: bool

    @classmethod
    def of(cls, tensor: Any) -> "View":
        storage = tensor.untyped_storage()
        layout = tensor.storage_offset(), tuple(tensor.shape), tensor.stride(), tensor.dtype
        return cls(storage.data_ptr(), storage.nbytes(), *layout, tensor.is_conj(), tensor.is_neg())

    @property
    def is_empty(self) -> bool:
        return 0 in self.shape

    def alias(self, storages: dict[int, Any]) -> Any:
        """Views of one storage get one, so that the operator sees them overlap."""
        if self.is_empty:
            return torch.empty_strided(self.shape, self.strides, dtype=self.dtype, device=CPU)
        if self.base not in storages:
            memory = AnyBytes.from_address(driver.bytes_at(self.base) or self.base)
            whole = torch.frombuffer(memory, dtype=torch.uint8, count=self.storage_bytes)
            storages[self.base] = whole.untyped_storage()
        alias = torch.empty(0, dtype=self.dtype, device=CPU)
        alias.set_(storages[self.base], self.offset, self.shape, self.strides)
        torch._C._set_conj(alias, self.is_conj)
        torch._C._set_neg(alias, self.is_neg)
        return alias

    def new_flags(self) -> Any:
        """A false flag for each element, laid out as the elements are."""
        span = 1 + sum(
            (size - 1) * step for size, step in zip(self.shape, self.strides, strict=True)
        )
        return torch.zeros(span, dtype=torch.bool, device=CPU).as_strided(self.shape, self.strides)

    def operand(self, name: str, use: int, touched: Any = None) -> driver.Operand:
        size, numbers = self.dtype.itemsize, ctypes.c_int64 * len(self.shape)
        return driver.Operand(
            name.encode(),
            use,
            self.base + self.offset * size,
            size,
            len(self.shape),
            numbers(*self.shape),
            numbers(*self.strides),
            None if touched is None else touched.data_ptr(),
        )


def each(kind: type, value: Any) -> list[Any]:
    """Those of this kind in an argument or a result, in order."""
    if isinstance(value, list | tuple):
        return [found for item in value for found in each(kind, item)]
    return [value] if isinstance(value, kind) else []


def replaced(kind: type, change: Callable[[Any], Any], value: Any) -> Any:
    """An argument, a result, or all the arguments, with those of this kind changed."""
    if isinstance(value, kind):
        return change(value)
    if isinstance(value, dict):
        return {name: replaced(kind, change, item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        items = [replaced(kind, change, item) for item in value]
        return items if isinstance(value, list) else tuple(items)
    return value
