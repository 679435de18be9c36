/* The only way for the host to move bytes that kernels can see, so that the checkers see it too. */
#pragma once

#include "events/host.h"

/* The ranges have been checked: each lies inside one allocation, or is the host's pageable memory.
 * One that has been freed since is left alone. */
void transfer_copy(const Origin *origin, uint64_t to, uint64_t from, size_t size);
/* The same for a library's routine, which may only read, with a `to` of zero. */
void transfer_operand(const Origin *origin, uint64_t to, uint64_t from, size_t size,
                      OperandFlow *flow);
/* A routine has read or written these bytes where they lie. */
void transfer_in_place(const Origin *origin, uint64_t address, size_t size, OperandFlow *flow);
/* `value` has `width` bytes: 1, 2 or 4. */
void transfer_fill(const Origin *origin, uint64_t to, uint32_t value, unsigned width, size_t count);
/* For work that must wait, and will then use these bytes. */
void transfer_foresee(const Origin *origin, uint64_t address, size_t size, AccessKind kind);
/* The work leaves these bytes undefined. */
void transfer_spoil(const Origin *origin, uint64_t address, size_t size);
