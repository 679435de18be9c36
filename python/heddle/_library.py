"""Loading libheddle and calling it."""

import ctypes
import functools
import os
from pathlib import Path

NAME = "libheddle.so.0"
TYPES = {"float32": 0, "float64": 1, "complex64": 2, "complex128": 3, "int32": 4, "int64": 5}
HALVES = {"float16": 6, "bfloat16": 7}  # for matmul only


class HeddleError(RuntimeError):
    """A call failed. `status` is the name of the C status, such as HEDDLE_ERROR_POINTER."""

    def __init__(self, status: str, cause: str) -> None:
        super().__init__(cause)
        self.status = status


@functools.cache
def library() -> ctypes.CDLL:
    """The one that $HEDDLE_LIBRARY names, or this tree's, or the system's."""
    package = Path(__file__).resolve().parent
    # In a wheel, an installed tree, or a checkout.
    paths = (package / folder / NAME for folder in ("engine/lib", "../../..", "../../build/lib"))
    nearby = (str(path) for path in paths if path.exists())
    loaded = ctypes.CDLL(os.environ.get("HEDDLE_LIBRARY") or next(nearby, NAME))
    loaded.heddle_status_name.restype = loaded.heddle_last_error.restype = ctypes.c_char_p
    loaded.heddle_fir_output_length.restype = ctypes.c_size_t
    return loaded


def call(name: str, *arguments: object) -> None:
    if status := library()[f"heddle_{name}"](*arguments):
        raise HeddleError(
            library().heddle_status_name(status).decode(), library().heddle_last_error().decode()
        )


def choice(options: dict[str, int], name: str, what: str) -> int:
    if name not in options:
        raise ValueError(f"{what} must be one of {', '.join(options)}, not {name!r}")
    return options[name]
