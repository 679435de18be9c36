"""The Python package among streams and cards. test_package.py runs this under `heddle check`,
which reports any access that is out of order, whether or not it changes a result.
"""

import contextlib
import ctypes
import itertools
import unittest
from ctypes import byref, c_void_p
from unittest import mock

import heddle
import numpy as np
from fake_arrays import Exported, OnDevice
from numpy.testing import assert_allclose

driver = ctypes.CDLL("libcuda.so.1")
LEGACY, PER_THREAD, NON_BLOCKING = 1, 2, 1
X = np.arange(16, dtype=np.float32).reshape(4, 4)
SCALAR = np.zeros((), np.float32)
CSR = np.float32([2, 3]), np.int32([3, 1]), np.int32([0, 1, 2])


def cu(name, *arguments):
    words = (c_void_p(each) if isinstance(each, int) else each for each in arguments)
    assert driver[f"cu{name}"](*words) == 0, name


def created(name, *arguments):
    handle = c_void_p()
    cu(name, byref(handle), *arguments)
    return handle.value


def use_card(card):
    cu("CtxSetCurrent", created("DevicePrimaryCtxRetain", card))


def reset_card():
    cu("DevicePrimaryCtxReset_v2", 0)
    use_card(0)


def new_stream():
    return created("StreamCreate", NON_BLOCKING)


def wait(stream, earlier):
    event = created("EventCreate", 0)
    cu("EventRecord", event, earlier)
    cu("StreamWaitEvent", stream, event, 0)


@contextlib.contextmanager
def captured(stream):
    """Launches the graph afterwards."""
    graph = c_void_p()
    cu("StreamBeginCapture_v2", stream, 0)
    yield
    cu("StreamEndCapture", stream, byref(graph))
    cu("GraphLaunch", created("GraphInstantiateWithFlags", graph, 0), stream)


class Owned(OnDevice):
    """Its owner fills it in a stream of its own."""

    def __init__(self, array, stream=None):
        self.stream, self.source = stream or new_stream(), OnDevice(array)
        super().__init__(np.zeros_like(array), stream=self.stream)

    def write(self):
        cu("MemcpyDtoDAsync_v2", self.address, self.source.address, self.size, self.stream)
        return self

    def by_interface(self):
        return self

    def by_dlpack(self):
        return Exported(self.host, self.address.value, on_export=lambda to: wait(to, self.stream))


FORMS = Owned.by_interface, Owned.by_dlpack


class Streams(unittest.TestCase):
    def setUp(self):
        use_card(0)

    def check(self, function, inputs, wanted):
        """For each mix of protocols, with a write in each array's stream before and after."""
        for forms in itertools.product(FORMS, repeat=len(inputs) + 1):
            arrays = [Owned(array) for array in (*inputs, np.zeros_like(wanted))]
            *given, out = (form(each.write()) for form, each in zip(forms, arrays, strict=True))
            function(*given, out=out)
            for array in arrays[:-1]:
                array.write()
            assert_allclose(arrays[-1].fetch(arrays[-1].stream), wanted, atol=1e-4)

    def test_every_function_keeps_order(self):
        self.check(heddle.sum, [X], X.sum())
        self.check(heddle.dot, [X, X], (X * X).sum())
        self.check(heddle.matmul, [X, X], X @ X)
        self.check(heddle.dct, [X], heddle.dct(X))
        self.check(heddle.Filter(np.float32([2]), X.shape), [X], 2 * X)
        self.check(heddle.SparseMatrix(*CSR, (2, 4)).multiply, [X[0]], np.float32([6, 3]))

    def test_a_sparse_matrix_waits_for_all_three_arrays(self):
        for forms in itertools.product([*FORMS, lambda array: array.source.host], repeat=3):
            arrays = [Owned(array) for array in CSR]
            given = [form(each.write()) for form, each in zip(forms, arrays, strict=True)]
            matrix = heddle.SparseMatrix(*given, (2, 4))
            for array in arrays:
                array.write()
            assert_allclose(matrix @ X[0], [6, 3])

    def test_default_streams(self):
        for streams in itertools.permutations([LEGACY, PER_THREAD, new_stream()]):
            x, y, out = map(Owned, (X, X, SCALAR), streams)
            heddle.dot(x.write(), y.write(), out=out.write())
            y.write()
            self.assertEqual(out.fetch(out.stream), (X * X).sum())
            cu("CtxSynchronize")

    def test_an_array_with_no_stream_is_the_default_streams(self):
        out = heddle.sum(Owned(X).write(), out=OnDevice(SCALAR, stream=None))
        self.assertEqual(out.fetch(), X.sum())

    def test_stream_0_is_refused(self):
        self.assertRaisesRegex(ValueError, "stream 0", heddle.sum, OnDevice(X, stream=0))

    def test_two_streams_of_one_capture(self):
        x, y, out = Owned(X), Owned(X), OnDevice(SCALAR)
        with captured(x.stream):
            wait(y.stream, x.stream)
            heddle.dot(x.write(), y.write(), out=out)
            y.write()
            wait(x.stream, y.stream)
        self.assertEqual(out.fetch(x.stream), (X * X).sum())

    def test_the_work_goes_to_the_stream_that_is_capturing(self):
        x, y = OnDevice(X, stream=new_stream()), Owned(X)
        out = Owned(SCALAR, y.stream)
        with captured(y.stream):
            heddle.dot(x, y.write(), out=out.by_dlpack())
        self.assertEqual(out.fetch(y.stream), (X * X).sum())

    def test_a_filter_may_outlive_its_streams(self):
        double, x = heddle.Filter(np.float32([2]), X.shape), Owned(X)
        out = double(x.write(), out=OnDevice(X, stream=x.stream))
        cu("StreamDestroy_v2", x.stream)
        del double
        cu("CtxSynchronize")
        assert_allclose(out.fetch(), 2 * X)


class Cards(unittest.TestCase):
    def setUp(self):
        use_card(0)

    def test_transforms_follow_the_context(self):
        wanted = heddle.dct(X)
        for change in lambda: use_card(1), lambda: use_card(0), reset_card:
            change()
            assert_allclose(heddle.dct(X), wanted)
            assert_allclose(heddle.dct(OnDevice(X), out=OnDevice(X)).fetch(), wanted)

    def test_another_cards_array_is_refused(self):
        use_card(1)
        y = Owned(X)
        use_card(0)
        with self.assertRaisesRegex(heddle.HeddleError, "on card 1, but the current card is 0"):
            heddle.dot(OnDevice(X), y, out=OnDevice(SCALAR))

    def objects(self):
        return [heddle.Filter(X[1], (4,)), heddle.SparseMatrix(*CSR, (2, 4)).multiply]

    def free_bytes(self):
        return created("MemGetInfo_v2", byref(c_void_p()))

    def test_objects_stay_with_their_card(self):
        before, objects = self.free_bytes(), self.objects()
        use_card(1)
        while objects:
            self.assertRaisesRegex(heddle.HeddleError, "not current", objects.pop(), X[0])
        use_card(0)
        self.objects()
        self.assertEqual(self.free_bytes(), before)

    def test_objects_from_before_a_reset_free_nothing(self):
        objects = self.objects()
        reset_card()
        with mock.patch("heddle._contexts.library") as library:
            while objects:
                self.assertRaisesRegex(heddle.HeddleError, "not current", objects.pop(), X[0])
        self.assertEqual(library.mock_calls, [])


cu("Init", 0)
unittest.main()
