/* The forms in which a program hands over device code. */
#pragma once

#include "base/file.h"
#include "base/text.h"
#include "driver/core/machine.h"
#include "toolkit/listing.h"

#define FATBIN_MAGIC "\x50\xed\x55\xba"
/* What cuLinkComplete() gives: this line, then PTX texts that each end in a zero, then a zero. */
#define LINKED_HEADER "// Heddle linked PTX, version 1\n"

/* Whether it is the wrapper that nvcc puts in a program. That outlives any use of it. */
bool code_is_wrapper(const void *code);
/* Refuses a file that is shorter than it says it is. */
CUresult code_read_file(const char *path, Blob *code);
/* Takes a wrapper, a fatbin, a cubin, PTX text or linked PTX. */
CUresult code_list(Listing *listing, const void *code, Error *error);
/* Fails if the card would run none of an image's PTX. `name` begins the message. */
bool code_suits_card(const Listing *listing, const char *name, Error *error);
/* Fills `texts`, which has room for each image, with the PTX that suits the card. */
size_t code_texts(const Listing *listing, const char **texts);

/* Reports why Heddle cannot use some code, and returns `result` or "out of memory". */
CUresult code_refuse(const Error *error, CUresult result);

/* The compiler's options. Those that only tune a card's code are checked, and no more. */
typedef struct {
    unsigned count;
    const CUjit_option *names;
    void **values;
} JitOptions;

CUresult jit_options_check(const JitOptions *options);
/* Passes a limit on registers on to where they are counted. */
void jit_options_apply(const JitOptions *options, Listing *listing);
/* Fills in the logs, with `message` as the errors. */
void jit_options_answer(const JitOptions *options, const char *message);
