"""Keeping a call in order with the streams of its arrays."""

from collections.abc import Iterable
from ctypes import byref, c_bool, c_void_p

from heddle._library import call

LEGACY = 1  # to CUDA, its array interface and DLPack alike


def is_capturing(stream: int) -> bool:
    answer = c_bool()
    call("stream_is_capturing", c_void_p(stream), byref(answer))
    return answer.value


def choose(streams: Iterable[int]) -> tuple[int, list[int]]:
    """The stream for the work, and the others that it must keep in order with."""
    distinct = list(dict.fromkeys(streams)) or [LEGACY]
    if len(distinct) > 1:
        # Captured work runs when its graph is launched, so it has no order with other streams.
        distinct = [stream for stream in distinct if is_capturing(stream)] or distinct
    return distinct[0], distinct[1:]


def wait(stream: int, earlier: int) -> None:
    call("stream_wait", c_void_p(stream), c_void_p(earlier))


def finish(stream: int) -> None:
    """Waits on the host, unless the work was only captured."""
    if not is_capturing(stream):
        call("synchronize", c_void_p(stream))
