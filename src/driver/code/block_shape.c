#include "driver/core/machine.h"

/* PyCUDA calls this before each cuLaunchKernel(), which has a shape of its own. Only cuLaunchGrid()
 * and its kin would use this one, and they say that they are not supported. */
CUresult cuFuncSetBlockShape(CUfunction function, int x, int y, int z)
{
    int most;

    REQUIRE(x > 0 && y > 0 && z > 0);
    return cuFuncGetAttribute(&most, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, function);
}
