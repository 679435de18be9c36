#include "unit.h"

#include "toolkit/rewrite.h"

#include <string.h>

#define ADDED " -cudart=shared -g -lineinfo"

static const struct {
    const char *given, *wanted;
} cases[] = {
    {"nvcc a.cu", "nvcc a.cu" ADDED},
    {"nvcc -g -arch sm_86 a.cu --cudart static", "nvcc a.cu -arch=sm_86" ADDED},
    {"nvcc -arch=all-major -G -cudart none", "nvcc -G -arch=sm_90 -cudart=none -g"},
    {"nvcc -gencode=arch=compute_60,code=[sm_60,lto_60] -dlto", "nvcc -arch=sm_75" ADDED},
    {"nvcc -Xcompiler -g -Xptxas -arch", "nvcc -Xcompiler -g -Xptxas -arch" ADDED},
    {"nvcc -cubin -o a.cubin a.cu", "nvcc -fatbin -o a.cubin a.cu" ADDED},
    {"cc -c a.cpp", "cc -c a.cpp -g1"},
    {"cc -g3 -c a.cpp", "cc -g3 -c a.cpp"},
    {"nvcc -gencode arch=compute_90a,code=compute_90a",
     "nvcc -gencode=arch=compute_90a,code=[sm_90a,compute_90a]" ADDED},
    {"clang++ a.cu", "clang++ a.cu -g1 --cuda-include-ptx=all"},
    {"nvcc -arch=sm_120f", "nvcc -gencode=arch=compute_120f,code=[sm_120f,compute_120f]" ADDED},
    {"clang++ -g -c -x cuda --offload-arch=sm_80 a.cpp",
     "clang++ -g -c -x cuda --offload-arch=sm_80 a.cpp --cuda-include-ptx=all"},
    {"clang++ -gcc-toolchain /x a.cpp", "clang++ -gcc-toolchain /x a.cpp -g1"},
    {"gcc -foffload=nvptx-none a.o", "gcc -foffload=nvptx-none a.o -g1"},
    {"cc --version", "cc --version"},
    {"ld -s -lcudart_static /x/libcufft_static.a -lcudadevrt",
     "ld -lcudart /x/libcufft.so -lcudadevrt --allow-shlib-undefined -L/own -rpath-link=/own"},
};

static Strings rewrite(Arena *arena, Strings command)
{
    return strcmp(command.items[0], "nvcc") == 0 ? rewrite_nvcc(arena, &command, 0)
           : strcmp(command.items[0], "ld") == 0 ? rewrite_linker(arena, &command, "/own")
                                                 : rewrite_host_compiler(arena, &command);
}

static const char *joined(Arena *arena, Strings command)
{
    const char *text = "";

    FOR_EACH (word, command)
        text = arena_format(arena, "%s %s", text, *word);
    return text + 1;
}

static void check_cases(void *arena)
{
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Strings command = {0};
        for (char *rest = arena_format(arena, "%s", cases[i].given); rest;)
            PUSH(arena, command, strsep(&rest, " "));
        /* A tool starts again until its arguments stop changing. */
        for (int round = 0; round < 2; round++) {
            command = rewrite(arena, command);
            assert_string_equal(joined(arena, command), cases[i].wanted);
        }
    }
}

static void one_rewrite_is_enough(void **state)
{
    Arena arena = {0};
    Error error;

    assert_true(arena_try(&arena, &error, check_cases, &arena));
    arena_release(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(one_rewrite_is_enough)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
