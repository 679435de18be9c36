/* The parts of the HTML page. It has no script, and loads nothing. */
#pragma once

#include "base/error.h"

#include <jansson.h>
#include <stdio.h>

/* Like fprintf(), except that the format is markup and each %s is text, which is escaped. It takes
 * only %s, %d, and %f for a double with one decimal. */
void html(FILE *out, const char *format, ...) PRINTF_LIKE(2);
/* Writes a page, whose head and heading say the command and what it was run on. */
typedef void PageBody(FILE *out, const json_t *document);
bool html_write_page(const char *command, const char *target, PageBody *body,
                     const json_t *document, const char *path, Error *error);
/* Releases the table. */
void html_table(FILE *out, json_t *table);

/* charts.c */
void html_banks(FILE *out, const json_t *sample, const json_t *padding);
void html_sectors(FILE *out, const json_t *sample);
void html_occupancy(FILE *out, const json_t *occupancy);
void html_roofline(FILE *out, const json_t *report);

/* time.c */
void html_times(FILE *out, const json_t *kernels);

/* calls.c. A row of the source's table. It keeps the files that it reads in `texts`. */
void html_calls(FILE *out, json_t *texts, const json_t *line, double hottest);

/* source.c */

/* Each has its `text`. There are none if the file cannot be read. */
json_t *source_lines(const char *path);
/* How strongly to colour what takes so long, in percent. */
double heat_of(double seconds, double hottest);

/* Every file of the user's that the report names, by its path. */
json_t *sources_of(const json_t *report);
/* The place's file and line, as a link; and that line's text. */
void html_place(FILE *out, const json_t *sources, const json_t *place);
void html_excerpt(FILE *out, const json_t *sources, const json_t *place);
void html_sources(FILE *out, json_t *sources);
