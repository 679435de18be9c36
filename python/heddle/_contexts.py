"""Plans and sparse matrices belong to the CUDA context that they were made in."""

import contextlib
import weakref
from ctypes import byref, c_uint64, c_void_p

from heddle._library import HeddleError, call, library

# By context. The collector may run a finalizer at any point, so a lock could deadlock.
_dropped: dict[int, list[tuple[str, c_void_p]]] = {}


def current() -> int:
    """A number that differs for each card, and after a reset."""
    identity = c_uint64()
    call("context_id", byref(identity))
    return identity.value


def _destroy_dropped() -> None:
    """Only the current context's: after a reset, their addresses may be someone else's."""
    with contextlib.suppress(HeddleError, IndexError):
        waiting = _dropped.get(current(), [])
        while waiting:
            destroy, handle = waiting.pop()
            # If it has device memory, freeing that waits for the work that still uses it.
            library()[f"heddle_{destroy}"](handle)


def _drop(context: int, destroy: str, handle: c_void_p) -> None:
    _dropped.setdefault(context, []).append((destroy, handle))
    _destroy_dropped()


def destroy_with(owner: object, destroy: str, handle: c_void_p) -> None:
    """Passes a new handle to this function once its owner has gone and its context is current."""
    weakref.finalize(owner, _drop, current(), destroy, handle)
    _destroy_dropped()
