"""The Python package's ways of reading arrays, and its refusals. test_package.py runs this."""

import ctypes
import unittest

import heddle
import numpy as np
from heddle._library import call
from numpy.testing import assert_allclose


class OnDevice:
    def __init__(self, array):
        self.host, self.address = array.copy(), ctypes.c_void_p()
        self.size = ctypes.c_size_t(array.nbytes)
        call("allocate", ctypes.byref(self.address), self.size)
        call("upload", self.address, ctypes.c_void_p(self.host.ctypes.data), self.size, None)
        self.__cuda_array_interface__ = array.__array_interface__ | {
            "data": (self.address.value, False)
        }

    def fetch(self):
        call("download", ctypes.c_void_p(self.host.ctypes.data), self.address, self.size, None)
        return self.host


class OnlyDlpack:
    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


class Arrays(unittest.TestCase):
    x = np.arange(256, dtype=np.float32).reshape(4, 64) / 256

    def test_device_arrays_are_used_in_place(self):
        out = OnDevice(np.zeros((), np.float32))
        self.assertIs(heddle.sum(OnDevice(self.x), out=out), out)
        self.assertEqual(out.fetch(), 127.5)

    def test_dlpack(self):
        out = np.zeros((), np.float32)
        heddle.max(OnlyDlpack(self.x[1:3]), out=OnlyDlpack(out))
        self.assertEqual(out, self.x[2, -1])

    def test_integers_widen(self):
        big = np.full(3, 2**30, np.int32)
        self.assertEqual(heddle.dot(big, big), 3 * 2**60)

    def test_norms(self):
        z = self.x.astype(np.complex64)
        assert_allclose(heddle.fft(z, norm="forward"), np.fft.fft(z, norm="forward"), atol=1e-6)
        assert_allclose(heddle.idct(heddle.dct(self.x)), self.x, atol=1e-5)

    def test_refusals(self):
        x = self.x
        for error, words, function, *arguments in [
            (ValueError, "contiguous", heddle.sum, x.T),
            (ValueError, "contiguous", heddle.sum, OnlyDlpack(x[:, ::2])),
            (TypeError, "elements must be", heddle.sum, x.astype(">f4")),
            (TypeError, "not an array", heddle.sum, [1.0]),
            (TypeError, "pass out", heddle.sum, OnDevice(x)),
            (ValueError, "all be on the device", heddle.dot, x, OnDevice(x)),
            (ValueError, "b must be", heddle.matmul, x, x),
            (TypeError, "takes complex64", heddle.fft, x),
        ]:
            self.assertRaisesRegex(error, words, function, *arguments)
        with self.assertRaises(heddle.HeddleError) as caught:
            heddle.SparseMatrix(
                np.ones(1), np.array([5], np.int32), np.array([0, 1], np.int32), (1, 2)
            )
        self.assertEqual(caught.exception.status, "HEDDLE_ERROR_INDEX")


unittest.main()
