/* What a binary holds, as cuobjdump and ptxas tell it. Their answers are cached by content. */
#pragma once

#include "base/arena.h"
#include "base/slice.h"
#include "base/text.h"

#include <stdint.h>

typedef struct {
    const char *text;
    int arch;            /* 90 for sm_90 */
    const char *options; /* for ptxas */
    char suffix;         /* the `a` or `f` of sm_90a or sm_100f, if it has one */
    unsigned image;      /* which of the listing's images it came from */
} ListedPtx;

typedef struct {
    const char *name; /* mangled */
    int arch;
    uint32_t registers, stack, shared, local; /* shared has what the card reserves, as listed */
    uint32_t constant, common_constant;       /* its own banks, and its module's variables */
    uint32_t spill_stores, spill_loads, barriers;
    bool tells_spills; /* ptxas does, and cuobjdump does not */
    unsigned image;
    unsigned cubin; /* which of its dump's cubins it is in */
    bool unlinked;  /* its calls to other files are still open; a dump alone does not tell */
} ListedKernel;

/* The stack that one call of any function takes. Only ptxas tells. */
typedef struct {
    const char *name;
    uint32_t bytes;
} ListedFrame;

/* The zero value is empty. Release its arena to free it. */
typedef struct {
    Arena arena;
    unsigned image_count;
    VECTOR(ListedPtx) ptx;
    VECTOR(ListedKernel) kernels;
    VECTOR(ListedFrame) frames;
    Slice deferred_cubin;
} Listing;

/* Takes a fatbin or a cubin. */
bool listing_add_image(Listing *listing, Slice image, Error *error);
bool listing_add_ptx(Listing *listing, Slice text, Error *error);
/* The cubin that its PTX was made into, which is read if listing_kernel() is ever called. */
bool listing_defer_cubin(Listing *listing, Slice cubin, Error *error);
/* Takes what `cuobjdump -all -ptx -res-usage` printed. */
bool listing_add_dump(Listing *listing, Slice dump, Error *error);

/* Takes any text with what `ptxas -v` printed in it. A kernel of unknown architecture has zero. */
bool listing_add_log(Listing *listing, Slice log, Error *error);
enum { MOST_PTXAS_WORDS = 16 };
/* Appends those of a ListedPtx's options that bear on registers. One may be kept in `limit`. */
void add_ptxas_options(const char *options, Phrase *limit, const char **command, size_t *count);
/* Adds what ptxas says of one kernel of the PTX, or with no name of them all. It compiles for the
 * nearest architecture that it can. */
bool listing_assemble(Listing *listing, const ListedPtx *ptx, const char *name, int arch,
                      Error *error);

/* Of the first "sm_90a" or the like in the text: the number, or zero; and the letter, or zero. */
int arch_named(const char *text, char *suffix);
/* Machine code runs on later cards of the same major version. */
bool runs_on(int built_for, int arch);
bool ptx_suits(const ListedPtx *ptx, int arch);
/* The newest of one image's machine code that a card of this architecture can run; or zero. */
int listing_best_machine_code(const Listing *listing, unsigned image, int arch);
/* The PTX of one image that a card of this architecture would take; or, if all is too new for it,
 * the oldest. Null if the image has no PTX. */
const ListedPtx *listing_best_ptx(const Listing *listing, unsigned image, int arch);
/* Of that PTX, the one that defines this kernel. Null if none does. */
const ListedPtx *listing_ptx_of(const Listing *listing, const char *name, int arch);
/* The text after the kernel's name in its heading. Null if the PTX has no such kernel. */
const char *listed_entry(const ListedPtx *ptx, const char *name);
/* The nearest architecture that today's compiler has. */
int compiler_arch(int arch);
/* The same for some PTX, which may need a later one: "sm_90". */
Phrase ptx_target(const char *text, int arch);
/* Asks ptxas, if no machine code for the architecture was listed. */
bool listing_kernel(Listing *listing, const char *name, int arch, ListedKernel *kernel,
                    Error *error);
