#pragma once

#include "driver/core/machine.h"
#include "toolkit/listing.h"

/* Adds the PTX that a cubin was made from, if it was made under Heddle and suits the card. */
CUresult cubin_list(Listing *listing, const void *cubin, Error *error);
