/* Reading a profile's numbers, and putting them as people say them. */
#pragma once

#include "base/ratio.h"
#include "base/text.h"

#include <jansson.h>

/* Zero where a member is absent. */
double real_at(const json_t *object, const char *key);
double figure(const json_t *object, const char *group, const char *key);
/* The sum of a group's members; or the number, if it is one. */
double total(const json_t *object, const char *group);

/* Adds the numbers of one object to those of another, at any depth. */
void add_figures(json_t *sum, const json_t *more);

/* The product of the three sizes of a grid or block. */
double extent_at(const json_t *object, const char *key);
/* The share of lanes that run, of those that the kernel's warps have. */
double lane_use(const json_t *counted);
/* Of a kernel, a line or a call. */
double estimated_seconds(const json_t *counted);
/* The members of an estimate's `parts` or `busy` that are at least a hundredth of its time, the
 * greatest first. Each has its `key`, its `words` and its `share`. */
json_t *shares_of_time(const json_t *estimate, const char *group);
double share_of(const json_t *entry);

Phrase say_count(double count);
Phrase say_seconds(double seconds);
Phrase say_bytes(double bytes);
Phrase say_percent(double percent);
/* "65,536 (32x)": a cost, and how many times its ideal that is. */
Phrase say_cost(const json_t *counted, const char *cost, const char *ideal);
/* "a.cu:7". */
Phrase say_line(const json_t *line);
/* "b.h:2 from a.cu:7". */
Phrase say_place(const json_t *line);
/* The same, and then " (within b.h:2)" if it is known where in a call the cost lies. */
Phrase say_place_within(const json_t *line);
/* "registers and shared memory". */
Phrase say_limits(const json_t *occupancy);
/* "memory bandwidth", for an estimate's `limited_by`. */
const char *say_cause(const char *key);
/* "35.2 us", or a dash for next to nothing. */
Phrase say_estimate(const json_t *counted);
/* "About 35.2 us a launch. The card's peak rates would allow 21 us." */
Phrase say_kernel_time(const json_t *kernel);

/* Sorts objects by a number, the largest first, and keeps the order of equals. */
void sort_by(json_t *array, double (*weigh)(const json_t *));
