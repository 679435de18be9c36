/* From the frames of a location to the line that the user should look at. */
#pragma once

#include "report/images.h"

#include <jansson.h>

/* Replaces the location's `frames` by `file`, `line` and `column`: those of the innermost frame in
 * the user's own code. If library code lies inside that, `within` gives the innermost frame. */
void blame_location(Images **images, json_t *location);
