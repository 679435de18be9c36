/* From the addresses of a host's stack to its functions and source lines. */
#pragma once

#include "report/images.h"

#include <jansson.h>

bool is_python_frame(const json_t *frame);
bool is_host_frame(const json_t *frame);

/* What a frame, an `image` and an `address`, stands for: its inlined calls and then its own
 * function, each with the `function`, `file` and `line` that are known. The images own it. */
json_t *frame_lines(Images **images, const json_t *frame);

/* A new array of a location's frames, without the compiler's stubs behind `<<<>>>`. */
json_t *frames_past_stubs(Images **images, const json_t *location);

/* A new array of the lines of all those frames, as far out as main(). */
json_t *host_stack_of(Images **images, const json_t *location);
