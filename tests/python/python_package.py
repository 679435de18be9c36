"""The Python package's ways of reading arrays, and its refusals. test_package.py runs this."""

import unittest
from types import SimpleNamespace
from unittest import mock

import heddle
import numpy as np
from fake_arrays import Exported, OnDevice
from numpy.testing import assert_allclose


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

    def test_masks_are_refused(self):
        x, taps = self.x, self.x[0, :3]
        hidden = np.ma.masked_greater(x, 0.5)
        on_host = SimpleNamespace(__array_interface__=x.__array_interface__ | {"mask": x > 0.5})
        on_device = OnDevice(x, mask=OnDevice(x > 0.5))
        for attempt in [
            lambda: heddle.sum(hidden),
            lambda: heddle.dot(x, on_host),
            lambda: heddle.dct(on_device, out=OnDevice(x)),
            lambda: heddle.dct(x, out=hidden),
            lambda: heddle.matmul(x[:, :4].copy(), hidden),
            lambda: heddle.Filter(np.ma.masked_equal(taps, 0), x.shape),
            lambda: heddle.SparseMatrix(hidden[0, :1], np.int32([0]), np.int32([0, 1]), (1, 1)),
        ]:
            self.assertRaisesRegex(ValueError, "has a mask", attempt)

    def test_a_mask_of_none_is_no_mask(self):
        out = heddle.sum(OnDevice(self.x, mask=None), out=OnDevice(np.zeros((), np.float32)))
        self.assertEqual(out.fetch(), 127.5)


def described_as(array, typestr, dtype):
    fields = array.__array_interface__ | {"typestr": typestr}
    return SimpleNamespace(__array_interface__=fields, dtype=dtype, array=array)


def bfloat16_bits(array):
    return (array.astype(np.float32).view(np.uint32) >> 16).astype(np.uint16)


class Halves(unittest.TestCase):
    a = np.arange(9).reshape(3, 3)
    # Each has its HeddleType, and makes an array from NumPy's bits.
    forms = (
        (6, lambda bits: bits),
        (6, OnlyDlpack),
        (7, lambda bits: described_as(bits, "<V2", "bfloat16")),
        (7, lambda bits: described_as(bits, "<f2", "torch.bfloat16")),
        (7, lambda bits: Exported(bits, kind=4)),
    )

    def bits(self, element, array):
        return array.astype(np.float16) if element == 6 else bfloat16_bits(array)

    def test_matmul_passes_the_type(self):
        for element, form in self.forms:
            a, out = (form(self.bits(element, self.a)) for _ in range(2))
            with mock.patch("heddle._operands.call") as call:
                heddle.matmul(a, a, out=out)
            self.assertEqual(call.call_args.args[1]._obj.type, element)

    def test_other_functions_refuse_them(self):
        for element, form in self.forms:
            a = form(self.bits(element, self.a))
            words = f"only matmul takes {'float16' if element == 6 else 'bfloat16'}"
            for function, *arguments in [
                (heddle.sum, a),
                (heddle.dot, a, a),
                (heddle.rfft, a),
                (heddle.Filter, a, (4, 4)),
                (heddle.SparseMatrix, a, np.zeros(9, np.int32), np.int32([0, 9]), (1, 1)),
            ]:
                self.assertRaisesRegex(TypeError, words, function, *arguments)

    def test_lookalikes_are_refused(self):
        half, bits = self.a.astype(np.float16), bfloat16_bits(self.a)
        for other in (
            bits.view("V2"),
            described_as(bits, ">V2", "bfloat16"),
            Exported(half, lanes=2),
        ):
            self.assertRaisesRegex(TypeError, "elements must be", heddle.matmul, other, other)
        self.assertRaisesRegex(ValueError, "b must be", heddle.matmul, half, Exported(bits, kind=4))


unittest.main()
