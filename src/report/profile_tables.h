/* The tables and sentences that the text and the page of a profile share. */
#pragma once

#include "base/text.h"

#include <jansson.h>

bool profile_is_measured(const json_t *report);
json_t *kernel_table(const json_t *report, size_t most_rows);
/* The costliest lines of all kernels. */
json_t *line_table(const json_t *report, size_t most_rows);

/* "42% memory, 30% float, ...". */
Phrase say_mix(const json_t *counted);
/* "71% memory bandwidth, 20% memory latency, ...". */
Phrase say_parts(const json_t *kernel);
/* What a fix would save. Empty if the kernel was timed, and so has no estimate. */
Phrase say_saving(const json_t *advice);
/* The time of the kernels, their launches and the copies. */
Phrase say_program(const json_t *report);
/* What the estimates can be trusted for. */
Phrase say_caveats(const json_t *report);
extern const char real_card_note[];
