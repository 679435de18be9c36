/* What the rules of advice share. */
#pragma once

#include "base/geometry.h"
#include "findings/json_values.h"
#include "profile/causes.h"
#include "profile/figures.h"

typedef struct {
    json_t *advice;
    const json_t *card, *kernel;
} Adviser;

/* advice.c */

/* The waste shares out what its kind would save. Returns the entry, for more members. */
json_t *advise(const Adviser *adviser, Fix fix, const json_t *line, double waste, Phrase message,
               Phrase hint);
/* In seconds, by the estimate. */
double saving_of(const json_t *kernel, Fix fix);
bool is_worth_it(const json_t *kernel, Fix fix);
/* With no key, the group's total is compared. */
const json_t *line_with_most(const json_t *kernel, const char *group, const char *key);

/* memory.c */
void advise_on_banks(const Adviser *adviser);
void advise_on_line(const Adviser *adviser, const json_t *line);
void advise_on_local_memory(const Adviser *adviser);
void advise_on_atomics(const Adviser *adviser);

/* execution.c */
void advise_on_lanes(const Adviser *adviser);
void advise_on_doubles(const Adviser *adviser);
void advise_on_occupancy(const Adviser *adviser, double cycles);
void advise_on_latency(const Adviser *adviser);
void advise_on_balance(const Adviser *adviser);
void advise_on_block_starts(const Adviser *adviser);
