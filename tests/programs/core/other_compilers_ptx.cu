// PTX as GCC and Triton write it: numbered parameters, modules that need a link before their
// registers are known, and local arrays and parameters behind 32-bit pointers.
// RUN: check -lcuda
// RUN: run -lcuda --engine jit
#include "../expect.cuh"

#include <cstring>
#include <cuda.h>

#define HEAD ".version 7.7\n.target sm_70\n.address_size 64\n"

static const char *modules[] = {HEAD R"(
.extern .func store(.param .u64 to, .param .u64 value);
.visible .entry k(.param .u64 out) {
    .local .align 8 .b8 first[2048], second[8];
    .reg .b32 %short, %v; .reg .b64 %wide, %generic, %out;
    mov.b32 %short, second;
    st.local.b32 [%short + 4], 7;
    mov.b32 %v, first;
    st.local.b32 [%v + 4], 8;
    cvt.u64.u32 %wide, %short;
    cvta.local.u64 %generic, %wide;
    ld.u32 %wide, [%generic + 4];
    mov.b32 %v, out;
    ld.param.u64 %out, [%v];
    st.u32 [%out], 6;
    cvt.u64.u32 %generic, %v;
    cvta.param.u64 %generic, %generic;
    ld.u64 %out, [%generic];
    {
        .param .u64 %P<2>;
        st.param.u64 [%P0], %out;
        st.param.u64 [%P1], %wide;
        call.uni store, (%P0, %P1);
    }
    ret;
})",
                                HEAD R"(
.visible .func store(.param .u64 to, .param .u64 value) {
    .reg .b64 %to, %value;
    ld.param.u64 %to, [to];
    ld.param.u64 %value, [value];
    st.u32 [%to], %value;
    ret;
})"};

int main()
{
    int *out, result = 0, registers = 0;
    void *arguments[] = {&out}, *image;
    CUlinkState link;
    CUmodule module;
    CUfunction kernel;

    OK(cudaMalloc(&out, sizeof *out));
    OK(cuLinkCreate(0, nullptr, nullptr, &link));
    for (const char *text : modules)
        OK(cuLinkAddData(link, CU_JIT_INPUT_PTX, (void *)text, strlen(text) + 1, "", 0, 0, 0));
    OK(cuLinkComplete(link, &image, nullptr));
    OK(cuModuleLoadData(&module, image));
    OK(cuLinkDestroy(link));
    OK(cuModuleGetFunction(&kernel, module, "k"));
    OK(cuFuncGetAttribute(&registers, CU_FUNC_ATTRIBUTE_NUM_REGS, kernel));
    EXPECT(registers > 4);
    OK(cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr));
    OK(cudaMemcpy(&result, out, sizeof result, cudaMemcpyDeviceToHost));
    EXPECT(result == 7);
    OK(cudaFree(out));
}
