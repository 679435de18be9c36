#include "jobs/gemm.h"

int main()
{
    return race(gemm_rows("GEMM", {F16, BF16}, HALF_SQUARES));
}
