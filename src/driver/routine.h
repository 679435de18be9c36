/* Lets a stand-in for one of NVIDIA's libraries do on the host what the real one does in a kernel.
 * A routine takes its turn in a stream or a graph, and the checkers see what it reads and writes.
 */
#pragma once

#include "driver/api.h"
#include "events/operand.h"

#include <stddef.h>
#include <stdint.h>

typedef struct Routine Routine;
typedef CUresult (*RoutineFunction)(const Routine *routine, const void *arguments);

/* The arguments are copied. An error from the function sticks to the context, as a fault does. */
EXPORT CUresult heddle_routine_launch(CUstream handle, RoutineFunction function,
                                      const void *arguments, size_t size);
/* Reports a finding, and returns the fault that a kernel would meet, unless it may be used. */
EXPORT CUresult heddle_routine_check(const Routine *routine, const OperandRange *operand);
/* Each side is in an operand that has been checked, or is the stand-in's own memory. The flow may
 * be null. A `to` of zero only tells the checkers of a read, and needs a flow. */
EXPORT void heddle_routine_copy(const Routine *routine, uint64_t to, uint64_t from, size_t size,
                                OperandFlow *flow);
/* Where the bytes at an address that has been checked can be read. Null if they must be copied. */
EXPORT void *heddle_routine_bytes(uint64_t address);
/* The element at this address, such as "element 3 of csrColInd", is an index that is undefined; or
 * else is `value`, such as "9, and the columns are 0 to 3". */
EXPORT void heddle_routine_bad_index(const Routine *routine, uint64_t address, bool is_undefined,
                                     const char *element, const char *value, const char *fix);
/* Whether the next would be heard, so that it is worth looking. */
EXPORT bool heddle_routine_wants_overlaps(void);
/* Two operands that must lie apart share the byte at this address. */
EXPORT void heddle_routine_overlap(const Routine *routine, const char *written, const char *other,
                                   uint64_t address);
/* The routine uses what no work may use at the same time, such as a plan's work area. */
EXPORT void heddle_routine_use(const Routine *routine, uint64_t id, const char *what,
                               const char *fix);
/* The routine leaves these bytes undefined, as the real one uses them for scratch. */
EXPORT void heddle_routine_spoil(const Routine *routine, uint64_t address, size_t size);
/* Fails, and invalidates it, during a capture that forbids what the real library does to allocate.
 */
EXPORT CUresult heddle_routine_would_allocate(void);
/* Blames the program's line for the call that this thread is in, which is about to be refused. */
EXPORT void heddle_routine_refuse(const char *cause, const char *hint);

/* For the driver's own routines. The name of the call must last. */
CUresult routine_submit(struct CUstream_st *stream, const char *call, RoutineFunction function,
                        const void *arguments, size_t size);
const struct Origin *routine_origin(const Routine *routine);
