"""The arrays of one call, and the stream that it goes to."""

from ctypes import c_void_p

from heddle import _streams
from heddle._arrays import Array, Shape, View, empty_like, interface_of
from heddle._library import HALVES, call


class Operands:
    def __init__(self, *inputs: Array, out: Array | None = None, takes_halves: bool = False):
        arrays = inputs if out is None else (*inputs, out)
        # A DLPack producer is told our stream, so that is chosen before any of them is read.
        interfaces = [interface_of(array) for array in arrays]
        self.stream, self._other_streams = _streams.choose(
            each.stream for each in interfaces if each and each.stream
        )
        self._views = [View(*pair, self.stream) for pair in zip(arrays, interfaces, strict=True)]
        for view in self._views:
            if view.dtype in HALVES and not takes_halves:
                raise TypeError(f"only matmul takes {view.dtype}: convert the array to float32")
        self.inputs = self._views[: len(inputs)]
        self._out = None if out is None else self._views[-1]

    def result(self, shape: Shape, dtype: str) -> View:
        """`out` if it fits, or a new array of the first input's kind, and so of its stream."""
        if self._out is None:
            array = empty_like(self.inputs[0].array, shape, dtype)
            return View(array, interface_of(array), self.stream)
        if self._out.require("out", shape, dtype).is_read_only:
            raise ValueError("out is read-only")
        return self._out

    def await_producers(self) -> None:
        for other in self._other_streams:
            _streams.wait(self.stream, other)

    def _hold_back_owners(self) -> None:
        for other in self._other_streams:
            _streams.wait(other, self.stream)
        # DLPack does not say which stream will next read, write or free the array.
        if any(view.stream is None for view in self._views):
            _streams.finish(self.stream)

    def run(self, name: str, *arguments: object) -> Array:
        """Calls the device form or the host form, as suits the views, and returns the last one."""
        views = [each for each in arguments if isinstance(each, View)]
        passed = [each.pointer if isinstance(each, View) else each for each in arguments]
        if not any(view.on_device for view in views):
            call(f"{name}_host", *passed)
        elif all(view.on_device for view in views):
            self.await_producers()
            call(name, *passed, c_void_p(self.stream))
            self._hold_back_owners()
        else:
            raise ValueError("the arrays must all be on the device, or all on the host")
        return views[-1].array
