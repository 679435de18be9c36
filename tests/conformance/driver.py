"""Runs PTX through the driver API: NVIDIA's, or Heddle's."""

import ctypes
from ctypes import byref, c_size_t, c_uint64, c_void_p
from typing import NamedTuple

BUFFER_BYTES = 1 << 22


class Case(NamedTuple):
    """A kernel `NAME(in, out)`. It reads `inputs`, laid end to end, and writes to zeroed memory."""

    name: str
    ptx: str
    inputs: tuple
    output_bytes: int
    blocks: int
    threads: int


class DriverError(Exception):
    pass


def module_text(cases):
    head = ".version 9.0\n.target sm_90a\n.address_size 64\n"
    return head + "".join(case.ptx.replace("NAME", f"k{i}") for i, case in enumerate(cases))


class Gpu:
    def __init__(self, library="libcuda.so.1"):
        self.library = ctypes.CDLL(str(library))
        context = c_void_p()
        self.input, self.output = c_uint64(), c_uint64()
        self.uploaded = None
        self.call("cuInit", 0)
        self.call("cuDevicePrimaryCtxRetain", byref(context), 0)
        self.call("cuCtxSetCurrent", context)
        for buffer in self.input, self.output:
            self.call("cuMemAlloc_v2", byref(buffer), c_size_t(BUFFER_BYTES))

    def call(self, name, *arguments):
        status = getattr(self.library, name)(*arguments)
        if status:
            raise DriverError(f"{name} returned {status}")

    def upload(self, to, data):
        self.call("cuMemcpyHtoD_v2", to, data, c_size_t(len(data)))

    def load(self, image):
        module = c_void_p()
        self.call("cuModuleLoadData", byref(module), image)
        return module

    def launch(self, module, index, case):
        function = c_void_p()
        self.call("cuModuleGetFunction", byref(function), module, f"k{index}".encode())
        if case.inputs != self.uploaded:
            self.upload(self.input, b"".join(case.inputs) or b"\0")
            self.uploaded = case.inputs
        self.upload(self.output, bytes(case.output_bytes))
        parameters = (c_void_p * 2)(ctypes.addressof(self.input), ctypes.addressof(self.output))
        shape = (case.blocks, 1, 1, case.threads, 1, 1)
        self.call("cuLaunchKernel", function, *shape, 0, None, parameters, None)
        result = ctypes.create_string_buffer(case.output_bytes)
        self.call("cuMemcpyDtoH_v2", result, self.output, c_size_t(case.output_bytes))
        return result.raw

    def run(self, cases):
        """Yields what each case wrote."""
        module = self.load(module_text(cases).encode())
        for index, case in enumerate(cases):
            try:
                yield self.launch(module, index, case)
            except DriverError as error:
                raise DriverError(f"{case.name}: {error}") from None
        self.call("cuModuleUnload", module)
