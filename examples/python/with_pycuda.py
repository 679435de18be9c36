"""A PyCUDA kernel. With `wrong`, it writes one element too many."""

import sys

import numpy as np
import pycuda.autoinit  # noqa: F401
from pycuda import compiler, driver

SOURCE = f"""#line {sys._getframe().f_lineno + 1} "{__file__}"
__global__ void square(int *out, int n)
{{
    if (threadIdx.x < n)
        out[threadIdx.x] = threadIdx.x * threadIdx.x;
}}
"""

module = compiler.SourceModule(SOURCE)
squares = np.zeros(10, np.int32)
count = np.int32(squares.size + ("wrong" in sys.argv))
module.get_function("square")(driver.Out(squares), count, block=(32, 1, 1))
print(squares.sum())
