/* Makes the report from the records that a program's processes send, and prints each finding as
 * soon as it stands. */
#pragma once

#include "base/channel.h"
#include "base/file.h"
#include "report/suppressions.h"

#include <stdio.h>

typedef struct {
    const Board *board;
    const Suppressions *suppressions;
    bool is_strict; /* warnings fail, and no suppression is built in */
    /* A program in the cache goes by the name of its source. Both may be null. */
    const char *built_program, *source;
    FILE *out;
} GatherSettings;

typedef struct Gathering Gathering;

/* Null if memory runs out. */
Gathering *gathering_start(GatherSettings settings);
/* The caller frees the answer, which few records have. */
Blob gathering_add(Gathering *gathering, Slice record);
/* The findings that it has printed. */
size_t gathering_count(const Gathering *gathering);
/* Frees it, and gives the report. */
json_t *gathering_finish(Gathering *gathering);

/* Counts, in a finished report, something that was not checked in full. */
void coverage_add_unchecked(json_t *report, const char *what, json_int_t count);
