"""A kernel through NVRTC and cuda-bindings. With `wrong`, it is told that there are too many elements."""

import ctypes
import sys
from typing import Any

import numpy as np
from cuda.bindings import driver, nvrtc

# The directive makes findings name this file's lines.
SOURCE = f"""#line {sys._getframe().f_lineno + 1} "{__file__}"
extern "C" __global__ void square(int *out, int n)
{{
    if (threadIdx.x < n)
        out[threadIdx.x] = threadIdx.x * threadIdx.x;
}}
"""


def check(outcome: tuple[Any, ...]) -> Any:
    status, *results = outcome
    if status.value:
        sys.exit(f"failed: {status.name}")
    return results[0] if results else None


program = check(nvrtc.nvrtcCreateProgram(SOURCE.encode(), b"square.cu", 0, [], []))
check(nvrtc.nvrtcCompileProgram(program, 1, [b"--gpu-architecture=sm_90"]))
cubin = b" " * check(nvrtc.nvrtcGetCUBINSize(program))
check(nvrtc.nvrtcGetCUBIN(program, cubin))

check(driver.cuInit(0))
check(driver.cuCtxSetCurrent(check(driver.cuDevicePrimaryCtxRetain(check(driver.cuDeviceGet(0))))))
square = check(driver.cuModuleGetFunction(check(driver.cuModuleLoadData(cubin)), b"square"))

squares = np.zeros(10, np.int32)
buffer = check(driver.cuMemAlloc(squares.nbytes))
arguments = (int(buffer), squares.size + ("wrong" in sys.argv)), (ctypes.c_void_p, ctypes.c_int)
check(driver.cuLaunchKernel(square, 1, 1, 1, 32, 1, 1, 0, 0, arguments, 0))
check(driver.cuMemcpyDtoH(squares, buffer, squares.nbytes))
check(driver.cuMemFree(buffer))
print(squares.sum())
