#pragma once

#include <jansson.h>

/* Leaves out the findings that only follow from another error in the report. */
void drop_consequences(json_t *report);
