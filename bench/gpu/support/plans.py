"""libheddle's FFT and FIR plans for CuPy arrays, without the Python package's time for each call."""

import ctypes
from collections.abc import Callable, Sequence
from ctypes import c_void_p
from typing import Any

from heddle._library import TYPES, call
from heddle._signal import MODES, FftDescription, FirDescription

Array = Any  # of CuPy, which has no type information
Work = Callable[[], object]


def planned(name: str, description: ctypes.Structure, source: Array, result: Array) -> Work:
    plan = c_void_p()
    call(f"{name}_plan", ctypes.byref(plan), ctypes.byref(description))
    return lambda: call(name, plan, c_void_p(source.data.ptr), c_void_p(result.data.ptr), None)


def transform(kind: int, lengths: Sequence[int], source: Array, result: Array) -> Work:
    """The first axis of both arrays is the batch."""
    dtype = TYPES[source.dtype.name]
    description = FftDescription(kind, dtype, len(lengths), tuple(lengths), len(source))
    return planned("fft", description, source, result)


def convolution(taps: Array, mode: str, source: Array, result: Array) -> Work:
    host = taps.get()
    description = FirDescription(
        TYPES[source.dtype.name],
        host.ndim,
        source.shape,
        1,
        host.shape,
        host.ctypes.data,
        mode=MODES[mode],
    )
    return planned("fir", description, source, result)
