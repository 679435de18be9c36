/* Lets a framework's operators, which src/hooks runs on the CPU, take their turn in a stream or a
 * graph, and shows the checkers what they read and write. */
#pragma once

#include "driver/routine.h"

typedef struct {
    const char *name;
    CUstream stream; /* null for the device's legacy stream */
    CUdevice device;
    const Routine *routine; /* in place of those two, once a deferred operator's turn has come */
} Turn;

/* Elements with strides, as of a tensor. Each array of flags is laid out as the elements are. */
typedef struct {
    const char *name;
    enum { OPERAND_READ, OPERAND_BOUNDS_ONLY, OPERAND_WRITTEN } use;
    uint64_t address;
    uint32_t element_size, rank;
    const int64_t *sizes, *strides;
    const bool *touched; /* null for all of them */
    /* A read sets these three, and a write takes them; see OperandFlow. */
    bool *undefined;
    uint32_t mark;
    bool is_testable, is_moved;
} OperatorOperand;

/* Whether the stream has nothing left to do, and is not being captured. */
EXPORT bool heddle_operator_can_run(const Turn *turn);
/* Reads come before the operator runs, and writes after. It fails as a kernel would. */
EXPORT CUresult heddle_operator_use(const Turn *turn, OperatorOperand *operands, size_t count);
/* Calls back when the turn comes, on any thread; in a graph, at each launch. An error sticks to the
 * context. */
EXPORT CUresult heddle_operator_defer(const Turn *turn,
                                      CUresult (*run)(const Routine *routine, uint64_t number),
                                      uint64_t number);
/* For the coverage line. */
EXPORT void heddle_operator_count(void);
EXPORT void heddle_count_unchecked(const char *what);
