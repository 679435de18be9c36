"""Arrays that speak only one protocol, for the tests of the Python package."""

import ctypes

from heddle._dlpack import Tensor
from heddle._library import call

new_capsule = ctypes.PYFUNCTYPE(
    ctypes.py_object, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p
)(("PyCapsule_New", ctypes.pythonapi))
CAPSULE_NAME = b"dltensor"


class OnDevice:
    def __init__(self, array, **fields):
        self.host, self.address = array.copy(), ctypes.c_void_p()
        self.size = ctypes.c_size_t(array.nbytes)
        call("allocate", ctypes.byref(self.address), self.size)
        call("upload", self.address, ctypes.c_void_p(self.host.ctypes.data), self.size, None)
        fields["data"] = (self.address.value, False)
        self.__cuda_array_interface__ = array.__array_interface__ | fields

    def fetch(self, stream=None):
        host = ctypes.c_void_p(self.host.ctypes.data)
        call("download", host, self.address, self.size, ctypes.c_void_p(stream))
        return self.host


class Exported:
    """DLPack for a NumPy array, or for its copy at an address on the device."""

    def __init__(self, array, address=None, kind=None, lanes=1, on_export=None):
        self.array, self.on_export = array, on_export
        self.tensor = Tensor(
            address or array.ctypes.data,
            (2 if address else 1, 0),
            array.ndim,
            {"i": 0, "f": 2}[array.dtype.kind] if kind is None else kind,
            8 * array.itemsize,
            lanes,
            (ctypes.c_int64 * array.ndim)(*array.shape),
        )

    def __dlpack_device__(self):
        return tuple(self.tensor.device)

    def __dlpack__(self, stream=None):
        if self.on_export:
            self.on_export(stream)
        return new_capsule(ctypes.addressof(self.tensor), CAPSULE_NAME, None)
