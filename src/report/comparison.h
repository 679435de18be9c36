/* What has changed between two profiles, as one JSON document. */
#pragma once

#include "base/error.h"
#include "base/text.h"

#include <jansson.h>
#include <stdio.h>

/* What can be held to a tolerance. More of each is worse. */
typedef enum { GATE_TIME, GATE_BANK_CONFLICTS, GATE_SECTORS, GATE_REGISTERS, GATE_COUNT } Gate;

extern const char *const gate_names[GATE_COUNT];

typedef struct {
    bool is_set, is_named; /* named: the user asked for this one, so it must be in both reports */
    double percent;
} Tolerance;

/* comparison.c */

/* Null, with the cause, unless the file is the report of a profile. */
json_t *read_profile(const char *path, Error *error);
/* Adds the document's members. False if a named tolerance has nothing to apply to. */
bool compare_profiles(json_t *document, const json_t *before, const json_t *after,
                      const Tolerance tolerances[GATE_COUNT], Error *error);

/* comparison_text.c */

/* These four take a kernel, or the total. */
bool has_changed(const json_t *compared);
/* The figures that have. */
json_t *changes_table(const json_t *compared);
/* Empty if what limits it has not changed. */
Phrase say_new_limit(const json_t *compared);
/* "transpose<0>, which was transpose". */
Phrase say_compared(const json_t *compared);
/* How many kernels have not changed, and whether a tolerance is exceeded. */
Phrase say_outcome(const json_t *document);
void comparison_print(const json_t *document, FILE *out);

/* html/comparison.c */
bool comparison_write_html(const json_t *document, const char *path, Error *error);
