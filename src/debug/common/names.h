/* The names of functions, files and threads, as a user types and reads them. */
#pragma once

#include "base/geometry.h"
#include "base/text.h"

/* A symbol, or its demangled name, with or without its namespaces and its template arguments. */
bool names_function(const char *typed, const char *function);
/* The function's own word: "scan" for "cub::scan<int, 4>". */
Phrase bare_name(const char *function);
/* The whole path, or its last components. */
bool names_file(const char *typed, const char *path);

/* "5", "(5, 2)" or "(5, 2, 0)": as many numbers as the size has dimensions. */
Phrase position_text(Dim3 at, Dim3 size);
