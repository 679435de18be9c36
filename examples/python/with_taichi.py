"""Sums ten squares with Taichi."""

from typing import Any

import taichi as ti

ti.init(arch=ti.cuda, enable_fallback=False, log_level=ti.ERROR)
Array: Any = ti.types.ndarray()


@ti.kernel  # type: ignore[untyped-decorator]
def square(out: Array):  # type: ignore[no-untyped-def]
    for i in out:
        out[i] = i * i


squares = ti.ndarray(ti.i32, 10)
square(squares)
print(squares.to_numpy().sum())
