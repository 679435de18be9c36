"""Calls of Heddle's driver. src/driver/operators.h describes them."""

import ctypes
from ctypes import POINTER, c_bool, c_char_p, c_int, c_int64, c_size_t, c_uint32, c_uint64, c_void_p

READ, BOUNDS_ONLY, WRITE = range(3)
SUCCESS, ILLEGAL_ADDRESS, FAILED_ASSERTION = 0, 700, 710


class Turn(ctypes.Structure):
    _fields_ = [("name", c_char_p), ("stream", c_void_p), ("device", c_int), ("routine", c_void_p)]


class Operand(ctypes.Structure):
    _fields_ = [
        ("name", c_char_p),
        ("use", c_int),
        ("address", c_uint64),
        ("element_size", c_uint32),
        ("rank", c_uint32),
        ("sizes", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("touched", c_void_p),
        ("undefined", c_void_p),
        ("mark", c_uint32),
        ("is_testable", c_bool),
        ("is_moved", c_bool),
    ]


Callback = ctypes.CFUNCTYPE(c_int, c_void_p, c_uint64)

_library = ctypes.CDLL("libcuda.so.1")

can_run_now = _library.heddle_operator_can_run
can_run_now.argtypes, can_run_now.restype = [POINTER(Turn)], c_bool

use_operands = _library.heddle_operator_use
use_operands.argtypes = [POINTER(Turn), POINTER(Operand), c_size_t]

defer = _library.heddle_operator_defer
defer.argtypes = [POINTER(Turn), Callback, c_uint64]

count_operator = _library.heddle_operator_count

bytes_at = _library.heddle_routine_bytes
bytes_at.argtypes, bytes_at.restype = [c_uint64], c_void_p

say_unsupported = _library.heddle_say_unsupported
say_unsupported.argtypes = [c_char_p]

count_unchecked = _library.heddle_count_unchecked
count_unchecked.argtypes = [c_char_p]

keep_ptx = _library.heddle_cubin_keep_ptx
keep_ptx.argtypes = [c_char_p, c_size_t, c_char_p]
