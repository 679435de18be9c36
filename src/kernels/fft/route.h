/* The passes that one axis takes. */
#pragma once

#include "kernels/fft/trip.h"

typedef struct {
    size_t of[MOST_FACTORS]; /* in the order of their passes */
    int count;
} Factors;

typedef struct {
    Trip trips[2 * MOST_FACTORS - 1];
    int trip_count;
    double cost;
} Route;

/* split.c: the passes of `line`, a pass over whole lines, for these factors of its padded length.
 * Returns their number. */
int fft_split(const Pass *line, const Factors *factors, Pass passes[]);

/* route.c: the cheapest way to transform `line`, with or without Bluestein's algorithm. */
HeddleStatus fft_choose_route(const Planner *planner, Pass line, Route *route);

/* tables.c: makes the tables that the route needs, and adds them to `tables`. */
HeddleStatus fft_add_tables(Route *route, void *tables[], int *table_count);
