/* heddle-generate EFFORT: turns the bitcode on standard input into an object file. LLVM cannot be
 * stopped half way, but a process can, so a program that ends need not wait for a long job. */
#include "base/process.h"
#include "jit/generate.h"

#include <llvm-c/BitReader.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static LLVMMemoryBufferRef generate_from_input(Effort effort, Error *error)
{
    LLVMMemoryBufferRef bitcode;
    LLVMModuleRef module;
    char *problem = NULL;
    Host host = {0};

    if (LLVMCreateMemoryBufferWithSTDIN(&bitcode, &problem) ||
        LLVMParseBitcode2(bitcode, &module)) {
        fail(error, "the input is not bitcode");
        return NULL;
    }
    return describe_host(&host, error) ? generate(&host, module, effort, error) : NULL;
}

int main(int count, char **arguments)
{
    Error error;
    unsigned long effort = count == 2 ? strtoul(arguments[1], NULL, 10) : EFFORT_COUNT;

    if (effort >= EFFORT_COUNT) {
        fputs("heddle-generate is run by Heddle's compiled engine\n", stderr);
        return EXIT_FAILURE;
    }
    /* Nobody should wait for this process to close the program's files. */
    syscall(SYS_close_range, STDERR_FILENO + 1, UINT_MAX, 0);
    LLVMMemoryBufferRef object = generate_from_input(effort, &error);
    if (!object)
        fputs(error.message, stderr);
    _exit(object && process_answer(buffer_slice(object)) ? EXIT_SUCCESS : EXIT_FAILURE);
}
