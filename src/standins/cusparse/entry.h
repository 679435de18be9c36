/* What cuSPARSE's generated exports need. */
#pragma once

#include "standins/cusparse/routines.h"

#include <stdlib.h>

/* Only C++ sees the functions that have it. */
typedef unsigned short __half;
