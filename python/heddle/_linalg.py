"""Reductions and matrix products. The structures mirror heddle/linalg.h."""

import ctypes
import math
from ctypes import byref, c_double, c_int, c_int64, c_size_t, c_void_p

from heddle import _contexts
from heddle._arrays import Array
from heddle._library import call
from heddle._operands import Operands


def _reduce(name: str, out: Array | None, *arrays: Array) -> Array:
    operands = Operands(*arrays, out=out)
    x, *others = operands.inputs
    for y in others:
        y.require("y", x.shape, x.dtype)
    widens = x.dtype == "int32" and name in ("sum", "dot")
    result = operands.result((), "int64" if widens else x.dtype)
    return operands.run(name, x.type, c_size_t(x.size), x, *others, result)


def sum(x: Array, *, out: Array | None = None) -> Array:
    """The sum of all elements, as an array of no dimensions. It is the same on every run."""
    return _reduce("sum", out, x)


def min(x: Array, *, out: Array | None = None) -> Array:
    return _reduce("min", out, x)


def max(x: Array, *, out: Array | None = None) -> Array:
    return _reduce("max", out, x)


def dot(x: Array, y: Array, *, out: Array | None = None) -> Array:
    """The sum of the products of the elements of two arrays of one shape."""
    return _reduce("dot", out, x, y)


class Gemm(ctypes.Structure):
    _fields_ = [
        ("type", c_int),
        ("ops", c_int * 2),
        ("sizes", c_int64 * 4),
        ("leading", c_int64 * 3),
        ("strides", c_int64 * 3),
        ("scalars", c_double * 4),
    ]


def matmul(a: Array, b: Array, *, out: Array | None = None) -> Array:
    """a @ b over the last two axes. A plain matrix on either side is shared by the whole batch."""
    operands = Operands(a, b, out=out, takes_halves=True)
    left, right = operands.inputs
    if len(left.shape) < 2 or len(right.shape) < 2:
        raise ValueError("a and b must each have at least two dimensions")
    (m, k), n = left.shape[-2:], right.shape[-1]
    batch = left.shape[:-2] or right.shape[:-2]
    right.require("b", (*(right.shape[:-2] and batch), k, n), left.dtype)
    result = operands.result((*batch, m, n), left.dtype)
    # Read by columns, each row-major matrix is its transpose, and (a b)' = b' a'.
    strides = (k * n * (len(right.shape) > 2), m * k * (len(left.shape) > 2), m * n)
    leading = (n or 1, k or 1, n or 1)
    gemm = Gemm(left.type, (0, 0), (n, m, k, math.prod(batch)), leading, strides, (1, 0, 0, 0))
    return operands.run("gemm", byref(gemm), right, left, result)


class SparseInput(ctypes.Structure):
    _fields_ = [
        ("type", c_int),
        ("format", c_int),
        ("sizes", c_int64 * 3),
        ("index_base", c_int),
        ("arrays", c_void_p * 3),
    ]


class SparseMatrix:
    """A copy on the device of a CSR matrix with int32 indices. `matrix @ x` multiplies."""

    def __init__(
        self, values: Array, indices: Array, offsets: Array, shape: tuple[int, int]
    ) -> None:
        operands = Operands(values, indices, offsets)
        entries, columns, starts = operands.inputs
        arrays = (
            starts.require("offsets", (shape[0] + 1,), "int32"),
            columns.require("indices", (entries.size,), "int32"),
            entries,
        )
        pointers = tuple(view.pointer for view in arrays)
        given = SparseInput(entries.type, 0, (*shape, entries.size), 0, pointers)
        self.shape, self.dtype, self._handle = shape, entries.dtype, c_void_p()
        operands.await_producers()
        # It has read the arrays when it returns, so their owners need not wait.
        call("sparse_from_csr", byref(given), byref(self._handle), c_void_p(operands.stream))
        _contexts.destroy_with(self, "sparse_destroy", self._handle)

    def multiply(self, x: Array, *, out: Array | None = None) -> Array:
        operands = Operands(x, out=out)
        vector = operands.inputs[0].require("x", self.shape[1:], self.dtype)
        result = operands.result(self.shape[:1], self.dtype)
        return operands.run("spmv", self._handle, c_double(1), vector, c_double(0), result)

    __matmul__ = multiply
