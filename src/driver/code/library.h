/* Loaded code. A library is read when it is first used, and becomes a module in each context, where
 * each of its kernels becomes a function. */
#pragma once

#include "device/clusters.h"
#include "driver/code/code.h"

typedef struct CUlib_st Library;
typedef struct CUkern_st LibraryKernel;
typedef struct CUmod_st LoadedModule;
typedef struct CUfunc_st Function;

/* Its lock covers its kernels, modules and functions too. */
struct CUlib_st {
    pthread_mutex_t lock;
    const void *wrapper; /* null if the code was read at once */
    const char *path;    /* if it was loaded from a file */
    bool is_private;     /* to the module that cuModuleLoad() made it for */
    Listing listing;
    Module *catalogue; /* belongs to no context: it knows the names, and holds managed variables */
    Arena arena;
    Map kernels; /* by their functions in the catalogue */
    LibraryKernel *last_kernel;
    LoadedModule *modules;
    Library *next;
};

struct CUkern_st {
    Library *library;
    const PtxFunction *ptx; /* in the catalogue */
    Function *functions;
    LibraryKernel *previous;
};

struct CUmod_st {
    Library *library;
    Context *context;
    Module *module;
    LoadedModule *next;
};

struct CUfunc_st {
    LoadedModule *owner;
    LibraryKernel *source;
    PtxFunction *ptx;
    const Kernel *_Atomic kernel; /* null until it is decoded */
    _Atomic uint32_t registers;   /* zero until they are counted */
    KernelNeeds decoded, counted; /* what is known at those two stages */
    uint32_t local_bytes;         /* known once the registers are */
    _Atomic bool has_frames;      /* function_measure_frames() has been called */
    /* What the program may set, by attribute. Through the kernel it sets both, unless it has set
     * the function's own, which a bit then says. */
    _Atomic int settings[CU_FUNC_ATTRIBUTE_MAX], kernel_settings[CU_FUNC_ATTRIBUTE_MAX];
    _Atomic uint64_t own_settings;
    _Atomic uint64_t launches;
    _Atomic int name_fits; /* that of --kernel: 1 or -1, and zero until it is asked */
    Function *next;        /* of the same kernel */
};

/* Reads the code at once, unless it is a wrapper. */
CUresult library_create(const void *code, const char *path, const JitOptions *options,
                        Library **made);
/* As code_refuse(), with the name of its file. */
CUresult library_refuse(const Library *library, const Error *error, CUresult result);
void library_destroy(Library *library);
/* Checks the handle, and reads the code if that is still to do. */
CUresult library_open(Library *library);
CUresult library_module(Library *library, Context *context, LoadedModule **module);
/* Unloads every module of a context that has no work left. */
void libraries_leave(Context *context);

CUresult module_function_of(LoadedModule *module, LibraryKernel *kernel, Function **function);

/* Takes a CUkernel too, for which a null context means the current one. Decodes the function. */
CUresult function_find(Context *context, CUfunction handle, Function **function);
/* It may take a run of ptxas. */
CUresult function_count_registers(Function *function);
KernelNeeds function_needs(const Function *function);
ClusterNeeds function_cluster_needs(const Function *function);
/* Learns from ptxas how much of a card's stack each call takes, as far as it can tell. */
void function_measure_frames(Function *function);
