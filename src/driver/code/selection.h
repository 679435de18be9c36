/* Which launches --kernel and --launches leave out of a check or a profile. */
#pragma once

#include "driver/code/library.h"

/* `number` counts the function's launches from one. */
bool is_left_out(Function *function, uint64_t number);
