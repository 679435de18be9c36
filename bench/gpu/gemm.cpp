#include "jobs/gemm.h"

int main()
{
    return race(gemm_rows("GEMM", {F32, F64, C32, C64}, SQUARES));
}
