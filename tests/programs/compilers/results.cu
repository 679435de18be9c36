// Cubins from NVRTC, nvJitLink and ptxas run as their PTX. results.out is from an H100.
// RUN: check -lcuda -lnvrtc -lnvJitLink
// NOT SANITIZED: NVIDIA's compilers leak
#include "compilers.cuh"

#include <fstream>
#include <sstream>
#include <unistd.h>

const auto CUBIN = NVJITLINK_INPUT_CUBIN, PTX = NVJITLINK_INPUT_PTX, LTOIR = NVJITLINK_INPUT_LTOIR;
const char *whole = R"(extern "C" __global__ void fill(int *x) { x[threadIdx.x] = threadIdx.x; })";
const char *caller = R"(extern __device__ int square(int);
    extern "C" __global__ void fill(int *x) { x[threadIdx.x] = square(threadIdx.x); })";
const char *callee = "__device__ int square(int x) { return x * x; }";
const char *hungry = R"(extern "C" __global__ void fill(float *x, int n) {
    float kept[64];
    for (int i = 0; i < 64; i++) kept[i] = x[i * n];
    for (int lap = 0; lap < n; lap++)
        for (int i = 0; i < 64; i++) kept[i] = kept[i] * kept[(i + 7) % 64] + lap;
    for (int i = 0; i < 64; i++) x[i * n] = kept[i]; })";

static std::string assembled(const std::string &ptx, const std::string &options)
{
    char folder[] = "/tmp/cubins-XXXXXX";
    EXPECT(mkdtemp(folder));
    std::string in = std::string(folder) + "/in.ptx", out = std::string(folder) + "/out.cubin";
    std::ofstream(in) << ptx.c_str();
    OK(system(("ptxas " + options + " " + in + " -o " + out).c_str()));
    std::stringstream cubin;
    cubin << std::ifstream(out).rdbuf();
    OK(unlink(in.c_str()) || unlink(out.c_str()) || rmdir(folder));
    return cubin.str();
}

static int registers_in(const std::string &cubin)
{
    CUlibrary library;
    CUkernel kernel;
    int count;

    OK(cuLibraryLoadData(&library, cubin.data(), nullptr, nullptr, 0, nullptr, nullptr, 0));
    OK(cuLibraryGetKernel(&kernel, library, "fill"));
    OK(cuKernelGetAttribute(&count, CU_FUNC_ATTRIBUTE_NUM_REGS, kernel, 0));
    OK(cuLibraryUnload(library));
    return count;
}

static int sum_linked_by_driver()
{
    CUlinkState link;
    void *code;

    OK(cuLinkCreate(0, nullptr, nullptr, &link));
    for (const char *source : {caller, callee}) {
        std::string cubin = compiled(source, CUBIN, {"-rdc=true"});
        OK(cuLinkAddData(link, CU_JIT_INPUT_CUBIN, cubin.data(), cubin.size(), "unit", 0, 0, 0));
    }
    OK(cuLinkComplete(link, &code, nullptr));
    int sum = sum_filled(code);
    OK(cuLinkDestroy(link));
    return sum;
}

int main()
{
    printf("NVRTC %d\n", sum_filled(compiled(whole, CUBIN).data()));
    printf("NVRTC with -G %d\n", sum_filled(compiled(whole, CUBIN, {"-G"}).data()));
    printf("ptxas %d\n", sum_filled(assembled(compiled(whole, PTX), "--gpu-name=sm_90a").data()));
    printf("ptxas from older PTX %d\n",
           sum_filled(assembled(compiled(whole, PTX, {"-arch=sm_80"}), "-arch sm_90").data()));
    printf("PTX and a cubin %d\n", sum_filled(linked({{caller, PTX}, {callee, CUBIN}}).data()));
    printf("optimised %d\n",
           sum_filled(linked({{caller, LTOIR}, {callee, LTOIR}}, {"-lto"}).data()));
    printf("partly optimised %d\n",
           sum_filled(linked({{caller, LTOIR}, {callee, PTX}}, {"-lto"}).data()));
    printf("the driver's linker %d\n", sum_linked_by_driver());
    printf("registers %d, capped %d\n", registers_in(compiled(hungry, CUBIN)),
           registers_in(compiled(hungry, CUBIN, {"-maxrregcount=40"})));
}
