"""Other libraries' arrays, seen without a copy."""

import math
import sys
from ctypes import c_void_p
from typing import Any

from heddle import _dlpack, _streams
from heddle._interface import Interface
from heddle._library import HALVES, TYPES

Array = Any
Shape = tuple[int, ...]
DTYPES = {"<f4": "float32", "<f8": "float64", "<c8": "complex64", "<c16": "complex128"}
DTYPES |= {"<i4": "int32", "<i8": "int64", "<f2": "float16"}
BFLOAT16_TYPESTRS = {"<V2", "|V2", "<f2"}
# NumPy's, PyTorch's and Astropy's, whose interfaces leave the mask out.
MASKED_CLASSES = {"MaskedArray", "MaskedTensor", "MaskedNDArray"}
MASK_REFUSAL = "the array has a mask, which Heddle cannot apply: pass one with the gaps filled"


def family_of(array: Array) -> str:
    """The package of the array's class, or of the class that it derives from."""
    packages = [kind.__module__.partition(".")[0] for kind in type(array).__mro__]
    return next((name for name in packages if name in ("numpy", "cupy", "torch")), packages[0])


def is_dense(shape: Shape, strides: Shape | None, element_size: int) -> bool:
    if strides is None or 0 in shape:
        return True
    return all(
        length == 1 or stride == element_size * math.prod(shape[axis + 1 :])
        for axis, (length, stride) in enumerate(zip(shape, strides, strict=True))
    )


def _stream_of(array: Array, fields: dict[str, Any]) -> int:
    stream = fields.get("stream")
    if family_of(array) == "torch":
        stream = sys.modules["torch"].cuda.current_stream(array.device).cuda_stream
    elif stream == 0:
        raise ValueError("__cuda_array_interface__ forbids stream 0: it must be None, 1 or 2")
    # An owner that names no stream has no work pending, but its next goes to the default one.
    return stream or _streams.LEGACY


def interface_of(array: Array) -> Interface | None:
    """None for an array that has only DLPack."""
    if any(kind.__name__ in MASKED_CLASSES for kind in type(array).__mro__):
        raise ValueError(MASK_REFUSAL)
    if family_of(array) == "torch" and (array.is_conj() or array.is_neg()):
        raise ValueError("the tensor is a lazy view: call resolve_conj() or resolve_neg()")
    if fields := getattr(array, "__cuda_array_interface__", None):
        stream = _stream_of(array, fields)
    elif fields := getattr(array, "__array_interface__", None):
        stream = None
    elif hasattr(array, "__dlpack__"):
        return None
    else:
        raise TypeError(f"a {type(array).__name__} is not an array")
    if fields.get("mask") is not None:
        raise ValueError(MASK_REFUSAL)
    may_be_bfloat16 = fields["typestr"] in BFLOAT16_TYPESTRS
    is_bfloat16 = may_be_bfloat16 and str(getattr(array, "dtype", "")).endswith("bfloat16")
    return Interface(fields, stream is not None, stream, is_bfloat16)


def empty_like(array: Array, shape: Shape, dtype: str) -> Array:
    family = family_of(array)
    if family == "torch":
        return array.new_empty(shape, dtype=getattr(sys.modules[family], dtype))
    if family in ("numpy", "cupy"):
        return sys.modules[family].empty(shape, dtype)
    raise TypeError(f"pass out=: Heddle cannot make a new {type(array).__name__}")


class View:
    def __init__(self, array: Array, interface: Interface | None, work_stream: int) -> None:
        self.array = array
        interface = interface or _dlpack.describe(array, work_stream)
        self._fields, self.on_device, self.stream, is_bfloat16 = interface
        address, self.is_read_only = self._fields["data"]
        self.pointer = c_void_p(address)
        self.shape: Shape = tuple(self._fields["shape"])
        element = self._fields["typestr"]
        if element not in DTYPES and not is_bfloat16:
            raise TypeError(
                f"elements must be one of {', '.join(TYPES)}, or for matmul "
                f"{' or '.join(HALVES)}, not {element}"
            )
        self.dtype = "bfloat16" if is_bfloat16 else DTYPES[element]
        self.type = (HALVES if self.dtype in HALVES else TYPES)[self.dtype]
        if not is_dense(self.shape, self._fields.get("strides"), int(element[2:])):
            raise ValueError("the array is not C-contiguous: pass a contiguous copy")

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def require(self, name: str, shape: Shape, dtype: str) -> "View":
        if (self.shape, self.dtype) != (shape, dtype):
            raise ValueError(f"{name} must be {dtype} {shape}, not {self.dtype} {self.shape}")
        return self
