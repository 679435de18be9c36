#include "toolkit/library_files.h"

#include "base/file.h"
#include "base/map.h"
#include "base/settings.h"
#include "base/text.h"

#include <fnmatch.h>
#include <stdlib.h>

#define PYTEST_LANDMARK "assertion/rewrite.py"

/* Python's own library may have the installed packages inside it. */
static bool holds_packages(const char *folder)
{
    return fnmatch("@(site|dist)-packages", path_name(folder), FNM_EXTMATCH) == 0;
}

static bool lies_in_library(const char *file)
{
    /* A file that only the top folder of each library has. */
    static const char *const landmarks[] = {
        "crt/host_runtime.h",             /* the toolkit */
        "block/block_radix_rank.cuh",     /* CUB */
        "system/cuda/execution_policy.h", /* Thrust */
        "std/__cccl/compiler.h",          /* libcu++ */
        "bits/stl_vector.h",              /* libstdc++ */
        "__memory/allocator.h",           /* libc++ */
        "__clang_cuda_runtime_wrapper.h", /* clang */
        "stdint-gcc.h",                   /* GCC */
        "gtest-printers.h",               /* GoogleTest, and then its sources */
        "gtest-internal-inl.h",
        "_collections_abc.py",                /* Python */
        "detail/pybind11_namespace_macros.h", /* pybind11 */
        "_inductor/compile_fx.py",            /* PyTorch, and then what torch.compile writes */
        "generated-under-heddle",
        "language/semantic.py",      /* Triton */
        "cudadrv/devicearray.py",    /* numba-cuda */
        "cuda/pycuda-helpers.hpp",   /* PyCUDA */
        "lang/kernel_impl.py",       /* Taichi */
        "pytorch/inductor_cache.py", /* Heddle's hooks */
        PYTEST_LANDMARK,
    };

    for (Path folder = path_parent(file);
         strcmp(folder.text, "/") != 0 && !holds_packages(folder.text);
         folder = path_parent(folder.text))
        for (size_t i = 0; i < COUNT_OF(landmarks); i++)
            if (folder_holds(folder.text, landmarks[i]))
                return true;
    return false;
}

/* For a program that was built elsewhere: is there such a header in the toolkit here? */
static bool has_twin_in_toolkit(const char *file)
{
    const char *toolkit = getenv(SETTING_TOOLKIT);

    for (const char *tail = file; toolkit && (tail = strstr(tail, "/include/")); tail++)
        if (folder_holds(toolkit, tail) ||
            folder_holds(toolkit, path_format("include/cccl/%s", tail + strlen("/include/")).text))
            return true;
    return false;
}

static bool judge(const char *file)
{
    static const char built_elsewhere[] = "*/@(include/c++|libgomp|libgcc|libgfortran|newlib)/*";
    static const char made_by_python[] = "<@(frozen |eval_with_key)*";
    Path real;
    bool exists = realpath(file, real.text);

    if (starts_with(exists ? real.text : file, "/usr/include/") ||
        fnmatch(made_by_python, file, FNM_EXTMATCH) == 0)
        return true;
    /* Python code that is made as a program runs may take its name from its maker's file. */
    return exists || (file[0] == '/' && strstr(file, ".py:"))
               ? lies_in_library(exists ? real.text : file)
               : has_twin_in_toolkit(file) || fnmatch(built_elsewhere, file, FNM_EXTMATCH) == 0;
}

bool is_library_file(const char *file)
{
    static Arena arena;
    static Map verdicts;
    bool is_new, *verdict = map_obtain(&arena, &verdicts, slice_of(file), sizeof *verdict, &is_new);

    if (is_new)
        *verdict = file[0] && judge(file);
    return verdict && *verdict;
}

bool is_test_runners_file(const char *file)
{
    return is_library_file(file) && folder_holds(path_parent(file).text, PYTEST_LANDMARK);
}
