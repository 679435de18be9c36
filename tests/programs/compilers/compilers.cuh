// Making code while the program runs.
#pragma once

#include "../expect.cuh"

#include <cuda.h>
#include <nvJitLink.h>
#include <nvrtc.h>

#include <string>
#include <vector>

using Options = std::vector<const char *>;

// Source text whose lines are numbered as they are in this file.
#define QUOTED(number) #number
#define FROM_LINE(number) "#line " QUOTED(number) " \"" __FILE__ "\"\n"
#define HERE FROM_LINE(__LINE__)

template <class Handle, class Measure, class Fetch>
std::string fetched(Handle handle, Measure measure, Fetch fetch)
{
    size_t size;
    OK(measure(handle, &size));
    std::string bytes(size, 0);
    OK(fetch(handle, bytes.data()));
    return bytes;
}

inline std::string compiled(const char *source, nvJitLinkInputType form, Options options = {})
{
    nvrtcProgram program;
    options.insert(options.begin(), form == NVJITLINK_INPUT_LTOIR ? "-dlto" : "-w");
    if (options.size() == 1 || options[1] != std::string("-arch=sm_80"))
        options.push_back("-arch=sm_90");
    OK(nvrtcCreateProgram(&program, source, "made.cu", 0, nullptr, nullptr));
    OK(nvrtcCompileProgram(program, options.size(), options.data()));
    std::string code =
        form == NVJITLINK_INPUT_CUBIN ? fetched(program, nvrtcGetCUBINSize, nvrtcGetCUBIN)
        : form == NVJITLINK_INPUT_PTX ? fetched(program, nvrtcGetPTXSize, nvrtcGetPTX)
                                      : fetched(program, nvrtcGetLTOIRSize, nvrtcGetLTOIR);
    OK(nvrtcDestroyProgram(&program));
    return code;
}

struct Unit {
    const char *source;
    nvJitLinkInputType form;
};

inline std::string linked(std::vector<Unit> units, Options options = {})
{
    nvJitLinkHandle link;
    options.push_back("-arch=sm_90");
    OK(nvJitLinkCreate(&link, options.size(), options.data()));
    for (Unit unit : units) {
        std::string code = compiled(unit.source, unit.form, {"-rdc=true"});
        OK(nvJitLinkAddData(link, unit.form, code.data(), code.size(), "unit"));
    }
    OK(nvJitLinkComplete(link));
    std::string cubin = fetched(link, nvJitLinkGetLinkedCubinSize, nvJitLinkGetLinkedCubin);
    OK(nvJitLinkDestroy(&link));
    return cubin;
}

// Runs `fill` on eight elements, and gives their sum.
inline int sum_filled(const void *code, unsigned threads = 8)
{
    CUmodule module;
    CUfunction fill;
    int *values, host[8], sum = 0;
    void *arguments[] = {&values};

    OK(cudaMalloc(&values, sizeof host));
    OK(cuModuleLoadData(&module, code));
    OK(cuModuleGetFunction(&fill, module, "fill"));
    OK(cuLaunchKernel(fill, 1, 1, 1, threads, 1, 1, 0, nullptr, arguments, nullptr));
    OK(cudaMemcpy(host, values, sizeof host, cudaMemcpyDeviceToHost));
    OK(cuModuleUnload(module));
    OK(cudaFree(values));
    for (int value : host)
        sum += value;
    return sum;
}
