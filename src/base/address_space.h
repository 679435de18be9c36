/* The limit that `ulimit -v` sets. Heddle reserves far more addresses than it uses memory. */
#pragma once

#include "base/text.h"

/* In bytes; UINT64_MAX if there is none. */
uint64_t address_space_limit(void);
/* To end a sentence about memory that ran out. Empty if there is no limit. */
Phrase address_space_advice(void);

enum { LARGEST_PAGE = 64 << 10 }; /* of any host, so a multiple of it can be mapped again */

/* Puts the pages of a shared mapping at a second place, over what is there; or for null, zeros. */
bool map_again(void *place, size_t size, void *shared);
