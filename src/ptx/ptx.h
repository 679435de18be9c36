/* Reading PTX. Declarations are read at once, and a function's body when it is first needed.
 * A module is not locked: its user serialises these calls. */
#pragma once

#include "ptx/ir.h"

enum {
    PTX_MAX_NESTING = 256,            /* of scopes, initialisers and loops */
    PTX_MAX_CALL_DEPTH = 1024,        /* of distinct functions */
    PTX_MAX_REGISTERS = 1 << 22,      /* in one function */
    PTX_MAX_ALLOCA_BYTES = 16 * 1024, /* in one call; a sixteenth of it if that may recurse */
    PTX_MAX_FRAME_BYTES = 512 * 1024,
};

/* Adds a unit to a module that starts as zero, and links it with those before it.
 * The text ends in a zero and must outlive the module. */
bool ptx_add_unit(PtxModule *module, const char *text, Error *error);
void ptx_release(PtxModule *module);

/* Null if no unit defines the name. */
PtxSymbol *ptx_find(const PtxModule *module, const char *name);

/* Makes a function, and all that it may call, ready to decode. */
bool ptx_prepare(PtxModule *module, PtxFunction *function, Error *error);

/* What a name stands for in a function that is ready, as debugging information spells it. */
bool ptx_register_named(const PtxFunction *function, const char *name, uint32_t *index);
const PtxSymbol *ptx_variable_named(const PtxFunction *function, const char *name);

/* Gives the address of a variable or function. */
typedef bool PtxResolver(void *context, const PtxSymbol *symbol, uint64_t *address, Error *error);

/* Writes a variable's first value into its zeroed bytes. */
bool ptx_initialize(PtxModule *module, const PtxSymbol *variable, uint8_t *bytes,
                    PtxResolver *resolve, void *context, Error *error);
