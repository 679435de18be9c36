"""Reading a DLPack capsule. It is borrowed, not consumed, so its own destructor releases it."""

import ctypes
from ctypes import POINTER, c_int32, c_int64, c_uint8, c_uint16, c_uint64, c_void_p
from typing import Any

from heddle._interface import Interface

HOST_DEVICES = {1, 3}  # plain and pinned memory
CUDA_DEVICES = {2, 13}  # device and managed memory
KINDS = {0: "i", 1: "u", 2: "f", 5: "c"}
BFLOAT = 4


class Tensor(ctypes.Structure):
    _fields_ = [
        ("data", c_void_p),
        ("device", c_int32 * 2),
        ("rank", c_int32),
        ("kind", c_uint8),
        ("bits", c_uint8),
        ("lanes", c_uint16),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("offset", c_uint64),
    ]


tensor_in = ctypes.PYFUNCTYPE(POINTER(Tensor), ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def describe(array: Any, stream: int) -> Interface:
    """The producer makes this stream wait for its own work on the array."""
    device = array.__dlpack_device__()[0]
    if device not in HOST_DEVICES | CUDA_DEVICES:
        raise TypeError(f"the array is on a device of DLPack type {device}, which is not CUDA")
    on_device = device in CUDA_DEVICES
    capsule = array.__dlpack__(stream=stream) if on_device else array.__dlpack__()
    tensor = tensor_in(capsule, b"dltensor").contents
    size = tensor.bits * tensor.lanes // 8
    strides = [step * size for step in tensor.strides[: tensor.rank]] if tensor.strides else None
    kind = KINDS.get(tensor.kind, "V") if tensor.lanes == 1 else "V"
    fields = {
        "data": ((tensor.data or 0) + tensor.offset, False),
        "shape": tensor.shape[: tensor.rank],
        "strides": strides,
        "typestr": f"<{kind}{size}",
        "capsule": capsule,
    }
    is_bfloat16 = (tensor.kind, tensor.bits, tensor.lanes) == (BFLOAT, 16, 1)
    return Interface(fields, on_device, is_bfloat16=is_bfloat16)
