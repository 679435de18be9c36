/* Reserved addresses, and the physical memory that the program maps there. A reservation is one
 * allocation, so an access or a copy may pass from one mapping into the next. */
#pragma once

#include "driver/core/machine.h"

/* The mapping at an address of a reservation, as if it were an allocation. False if there is none.
 */
bool mapping_at(const Allocation *reservation, uint64_t address, Allocation *mapping,
                CUmemAllocationHandleType *handle_types);
