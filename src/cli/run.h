#pragma once

#include "cli/options.h"

/* Runs the program, prints and writes its report, and gives the command's exit status. */
int run_and_report(RunRequest *request);
