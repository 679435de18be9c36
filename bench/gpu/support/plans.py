"""libheddle's FFT and FIR plans for CuPy arrays, through the library that $HEDDLE_LIBRARY names."""

import ctypes
import os
from collections.abc import Callable, Sequence
from ctypes import c_bool, c_int, c_size_t, c_void_p
from typing import Any

Array = Any  # of CuPy, which has no type information
Work = Callable[[], object]

FORWARD, INVERSE, REAL_FORWARD, REAL_INVERSE, DCT_II, DCT_III = range(6)
FULL, SAME, VALID = range(3)
TYPES = {"float32": 0, "float64": 1, "complex64": 2, "complex128": 3}

library = ctypes.CDLL(os.environ["HEDDLE_LIBRARY"])
library.heddle_last_error.restype = ctypes.c_char_p


class FftDescription(ctypes.Structure):
    _fields_ = (
        ("kind", c_int),
        ("type", c_int),
        ("rank", c_int),
        ("length", c_size_t * 3),
        ("batch", c_size_t),
        ("scaling", c_int),
        ("layouts", c_size_t * 8),
        ("reserved", c_size_t * 4),
    )


class FirDescription(ctypes.Structure):
    _fields_ = (
        ("type", c_int),
        ("rank", c_int),
        ("length", c_size_t * 2),
        ("batch", c_size_t),
        ("tap_count", c_size_t * 2),
        ("taps", c_void_p),
        ("separable", c_bool),
        ("mode", c_int),
        ("method", c_int),
        ("reserved", c_size_t * 4),
    )


def must(status: int) -> None:
    if status != 0:
        raise RuntimeError(library.heddle_last_error().decode())


def planned(name: str, description: ctypes.Structure, source: Array, result: Array) -> Work:
    plan = c_void_p()
    must(getattr(library, f"{name}_plan")(ctypes.byref(plan), ctypes.byref(description)))
    run = getattr(library, name)
    return lambda: must(run(plan, c_void_p(source.data.ptr), c_void_p(result.data.ptr), None))


def transform(kind: int, lengths: Sequence[int], source: Array, result: Array) -> Work:
    """The first axis of both arrays is the batch."""
    dtype = TYPES[source.dtype.name]
    description = FftDescription(kind, dtype, len(lengths), tuple(lengths), len(source))
    return planned("heddle_fft", description, source, result)


def convolution(taps: Array, mode: int, source: Array, result: Array) -> Work:
    host = taps.get()
    description = FirDescription(
        TYPES[source.dtype.name],
        host.ndim,
        source.shape,
        1,
        host.shape,
        host.ctypes.data,
        mode=mode,
    )
    return planned("heddle_fir", description, source, result)
