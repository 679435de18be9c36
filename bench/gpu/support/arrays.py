"""Drawing and comparing CuPy arrays."""

import math

import cupy as cp

from support.plans import Array


def random(shape: tuple[int, ...], dtype: str = "float32") -> Array:
    parts = cp.random.standard_normal(
        (*shape, 2 if "complex" in dtype else 1), cp.finfo(dtype).dtype
    )
    return parts.view(dtype).reshape(shape)


def relative_error(got: Array, wanted: Array) -> float:
    return math.sqrt((abs(got - wanted) ** 2).sum() / (abs(wanted) ** 2).sum())
