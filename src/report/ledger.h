/* The findings of a run, from their arrival to their place in the report. */
#pragma once

#include "report/gather.h"
#include "report/images.h"

/* Start from zero and the settings. A record is kept whole, and gains its fate as a member. */
typedef struct {
    const GatherSettings *settings;
    json_t *records;     /* in order of arrival */
    json_t *waiting;     /* for each process, those that have no fate yet */
    json_t *by_identity; /* the findings that have been shown */
    json_t *suppressed;  /* the identities of those that the user's file leaves out */
    json_int_t unknown_results;
    Images *images;
} Ledger;

/* How often a record has recurred so far. */
json_int_t record_count(const Board *board, const json_t *record);

void ledger_open(Ledger *ledger, const GatherSettings *settings);
void ledger_add(Ledger *ledger, json_t *record);
/* Decides on the findings of the record's process, and prints those that are new, which it gives
 * as a new array. Provisional ones wait unless it is ending. */
json_t *ledger_show(Ledger *ledger, const json_t *record, bool is_ending);
/* Prints each failing finding that these processes have had, or had again, since the last call. */
void ledger_tell_news(Ledger *ledger, const json_t *processes, bool test_has_ended, FILE *out);
/* Shows what is left, and puts the findings and the suppressions' counts in the report. */
void ledger_close(Ledger *ledger, json_t *report);
