/* The parts of the HTML page. It has no script, and loads nothing. */
#pragma once

#include "base/macros.h"

#include <jansson.h>
#include <stdio.h>

/* Like fprintf(), except that the format is markup and each %s is text, which is escaped. It takes
 * only %s, %d, and %f for a double with one decimal. */
void html(FILE *out, const char *format, ...) PRINTF_LIKE(2);
/* Releases the table. */
void html_table(FILE *out, json_t *table);

/* charts.c */
void html_banks(FILE *out, const json_t *sample, const json_t *padding);
void html_sectors(FILE *out, const json_t *sample);
void html_occupancy(FILE *out, const json_t *occupancy);
void html_roofline(FILE *out, const json_t *report);

/* source.c */

/* Every file of the user's that the report names, by its path. */
json_t *sources_of(const json_t *report);
/* The place's file and line, as a link; and that line's text. */
void html_place(FILE *out, const json_t *sources, const json_t *place);
void html_excerpt(FILE *out, const json_t *sources, const json_t *place);
void html_sources(FILE *out, json_t *sources);
