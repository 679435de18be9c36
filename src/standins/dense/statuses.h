#pragma once

#include "standins/dense/call.h"

typedef struct {
    const char *name, *meaning;
} StatusWords;

StatusWords status_words(Status status);
