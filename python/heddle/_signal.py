"""Transforms and filters, with SciPy's conventions. The structures mirror heddle/signal.h."""

import ctypes
import functools
import math
from ctypes import byref, c_bool, c_int, c_size_t, c_void_p
from typing import Literal

from heddle import _contexts
from heddle._arrays import Array, Shape
from heddle._library import call, choice, library
from heddle._operands import Operands

Norm = Literal["backward", "forward", "ortho"]
FORWARD, INVERSE, REAL_FORWARD, REAL_INVERSE, DCT_II, DCT_III = range(6)
MAX_RANK = 3
COMPLEX_OF = {"float32": "complex64", "float64": "complex128"}
REAL_OF = {wide: real for real, wide in COMPLEX_OF.items()}
MODES = {"full": 0, "same": 1, "valid": 2, "causal": 3}


class FftDescription(ctypes.Structure):
    _fields_ = [
        ("kind", c_int),
        ("type", c_int),
        ("rank", c_int),
        ("length", c_size_t * MAX_RANK),
        ("batch", c_size_t),
        ("scaling", c_int),
        ("layouts_and_reserved", c_size_t * 12),
    ]


@functools.cache
def _plan(
    kind: int, element: int, lengths: Shape, batch: int, scaling: int, context: int
) -> c_void_p:
    """A plan belongs to the context that is current, which is there only as a key."""
    plan = c_void_p()
    call(
        "fft_plan",
        byref(plan),
        byref(FftDescription(kind, element, len(lengths), lengths, batch, scaling)),
    )
    return plan


def _transform(
    kind: int, x: Array, rank: int, norm: Norm, out: Array | None, n: int | None = None
) -> Array:
    operands = Operands(x, out=out)
    (view,) = operands.inputs
    takes = REAL_OF if kind in (FORWARD, INVERSE, REAL_INVERSE) else COMPLEX_OF
    if view.dtype not in takes:
        raise TypeError(f"this transform takes {' or '.join(takes)}, not {view.dtype}")
    if not 1 <= rank <= min(MAX_RANK, len(view.shape)):
        raise ValueError(f"rank must be from 1 to {MAX_RANK}, and at most the array's dimensions")
    *outer, last = view.shape
    full, shape, dtype = view.shape, view.shape, view.dtype
    if kind == REAL_FORWARD:
        shape, dtype = (*outer, last // 2 + 1), takes[dtype]
    elif kind == REAL_INVERSE:
        full = shape = (*outer, 2 * (last - 1) if n is None else n)
        view.require("x", (*outer, full[-1] // 2 + 1), dtype)
        dtype = takes[dtype]
    is_inverse = kind in (INVERSE, REAL_INVERSE, DCT_III)
    scaling = choice({"backward": is_inverse, "forward": not is_inverse, "ortho": 2}, norm, "norm")
    plan = _plan(
        kind, view.type, full[-rank:], math.prod(full[:-rank]), scaling, _contexts.current()
    )
    return operands.run("fft", plan, view, operands.result(shape, dtype))


def fft(x: Array, rank: int = 1, *, norm: Norm = "backward", out: Array | None = None) -> Array:
    """Transforms the last `rank` axes; the others are the batch. So do the functions below."""
    return _transform(FORWARD, x, rank, norm, out)


def ifft(x: Array, rank: int = 1, *, norm: Norm = "backward", out: Array | None = None) -> Array:
    return _transform(INVERSE, x, rank, norm, out)


def rfft(x: Array, rank: int = 1, *, norm: Norm = "backward", out: Array | None = None) -> Array:
    return _transform(REAL_FORWARD, x, rank, norm, out)


def irfft(
    x: Array,
    rank: int = 1,
    *,
    n: int | None = None,
    norm: Norm = "backward",
    out: Array | None = None,
) -> Array:
    """`n` is the length of the result's last axis, which is even unless it is given."""
    return _transform(REAL_INVERSE, x, rank, norm, out, n)


def dct(x: Array, rank: int = 1, *, norm: Norm = "backward", out: Array | None = None) -> Array:
    """The DCT of type II."""
    return _transform(DCT_II, x, rank, norm, out)


def idct(x: Array, rank: int = 1, *, norm: Norm = "backward", out: Array | None = None) -> Array:
    return _transform(DCT_III, x, rank, norm, out)


class FirDescription(ctypes.Structure):
    _fields_ = [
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
    ]


class Filter:
    """Convolves the last axes of arrays of one shape with taps of one or two dimensions."""

    def __init__(
        self, taps: Array, shape: Shape, mode: Literal["full", "same", "valid", "causal"] = "full"
    ) -> None:
        (view,) = Operands(taps).inputs
        rank = len(view.shape)
        if view.on_device or not 1 <= rank <= min(2, len(shape)):
            raise ValueError("taps must be a host array of 1 or 2 dimensions, no more than shape's")
        self.shape, self.dtype, self._plan = tuple(shape), view.dtype, c_void_p()
        batch, lengths = self.shape[:-rank], self.shape[-rank:]
        given = FirDescription(view.type, rank, lengths, math.prod(batch), view.shape, view.pointer)
        given.mode = choice(MODES, mode, "mode")
        call("fir_plan", byref(self._plan), byref(given))
        output = (library().heddle_fir_output_length(self._plan, axis) for axis in range(rank))
        self.output_shape: Shape = (*batch, *output)
        _contexts.destroy_with(self, "fir_destroy", self._plan)

    def __call__(self, x: Array, *, out: Array | None = None) -> Array:
        operands = Operands(x, out=out)
        view = operands.inputs[0].require("x", self.shape, self.dtype)
        return operands.run("fir", self._plan, view, operands.result(self.output_shape, self.dtype))
