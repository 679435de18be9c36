#pragma once

#include "driver/core/machine.h"
#include "toolkit/listing.h"

/* Adds the PTX that a cubin was made from, if it was made under Heddle and suits the card. */
CUresult cubin_list(Listing *listing, const void *cubin, Error *error);
/* For a compiler that keeps both, as Triton does, and may have made them out of Heddle's sight. */
EXPORT void heddle_cubin_keep_ptx(const void *cubin, size_t size, const char *ptx);
