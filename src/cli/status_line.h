/* The last row of a terminal, which says how far a long run has come. The program's output scrolls
 * above it. */
#pragma once

#include "base/channel.h"

typedef struct {
    const Board *board;
    bool suggests_parts; /* that only some launches be checked */
    unsigned rows;       /* of the terminal, while the line is shown */
} StatusLine;

/* Whether standard error is a terminal that can show one. */
bool status_line_is_possible(void);
void status_line_show(StatusLine *line, size_t findings);
void status_line_hide(StatusLine *line);
