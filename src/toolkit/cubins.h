/* What each cubin was made from. The virtual GPU cannot run a cubin, so when one is made under
 * Heddle its sources go into the cache, under a digest of its bytes, which stay as they are. */
#pragma once

#include "base/file.h"

#include <stdint.h>
#include <stdio.h>

typedef enum {
    SOURCE_TARGET,  /* the architecture of the machine code, as in "sm_90a" */
    SOURCE_PTX,     /* text */
    SOURCE_BINARY,  /* a fatbin, an object or an archive, which may hold PTX */
    SOURCE_MISSING, /* why a part has no PTX */
} CubinSourceKind;

typedef struct {
    CubinSourceKind kind;
    Slice bytes; /* a zero follows them */
} CubinSource;

bool is_cubin(Slice bytes);
bool is_ptx(Slice bytes);
/* As far as its ELF tables say that it reaches, since the API passes no size. */
Slice cubin_bytes(const void *cubin);

/* A list of sources that is being written. */
typedef struct {
    FILE *out;
    Blob written;
} CubinSources;

/* False if memory runs out. */
bool sources_begin(CubinSources *sources);
void sources_add(CubinSources *sources, CubinSourceKind kind, Slice bytes);
/* By what the bytes are. A cubin gives its own sources. */
void sources_add_input(CubinSources *sources, Slice input);
/* Keeps the list for this cubin, and frees it. */
void sources_end(CubinSources *sources, const void *cubin);

bool sources_load(Slice cubin, Blob *list);
/* Takes the first off what is left of a list. False at its end. */
bool sources_next(Slice *rest, CubinSource *source);
