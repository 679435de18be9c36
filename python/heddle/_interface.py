"""What an array says of itself, by any protocol."""

from typing import Any, NamedTuple


class Interface(NamedTuple):
    fields: dict[str, Any]  # in the form of __array_interface__
    on_device: bool
    stream: int | None = None  # its owner's, if that is known
    is_bfloat16: bool = False  # which no typestr says
