/* The words for a tainted value that was used. */
#pragma once

#include "check/values/sources.h"

/* A source, as it is remembered. */
typedef struct {
    Source source;
    Finding base; /* its kernel, thread and places */
    const char *call;
    bool may_be_padding;
} Provenance;

Provenance provenance_of(const Source *source);
Finding finding_of_use(const Provenance *from, const ValueUse *use);
