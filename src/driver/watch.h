/* Joins the checkers to the life of the process: its start, its signals and its end. */
#pragma once

#include "check/checkers.h"

/* Call it once, before the first allocation. */
Observers watch_start(Mode mode);
