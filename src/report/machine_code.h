/* What the host program's own instructions say. A frame is an `image` and an `address` in a call.
 */
#pragma once

#include "report/images.h"

#include <jansson.h>
#include <stdbool.h>

typedef enum { RESULT_IGNORED, RESULT_USED, RESULT_UNKNOWN } ResultFate;

/* Of the frames' call to this function of CUDA's. A result that is only returned is followed
 * outwards. */
ResultFate result_fate(Images **images, const json_t *frames, const char *function);

/* Whether the code of any frame's image may order threads by means that are not watched. */
bool may_synchronise_unseen(Images **images, const json_t *frames);
