/* Expressions, as a thread that stands still sees them. All of it works inside arena_try(). */
#pragma once

#include "debug/common/syntax.h"
#include "debug/state/run.h"

/* Outside a thread, only a launch's parameters and the program's variables have names. */
typedef struct {
    Arena *arena;
    Work *work;
    const KernelCode *code;
    Slot *slot; /* null outside a thread */
    uint32_t thread;
    const Frame *frame;
} Viewpoint;

typedef struct {
    const SourceType *type;
    bool is_in_memory;
    uint64_t address; /* generic */
    unsigned first_bit, bit_count;
    /* Otherwise it is a scalar, and an integer is extended to 64 bits; or a built-in vector. */
    uint64_t bits;
    const uint8_t *bytes;
    bool is_undefined;
    bool is_in_register; /* it is a variable, and this is how it was set */
    HeldValue held;
} Value;

/* memory.c */

/* It fails if any byte is out of reach. */
MemoryPlace place_of_bytes(const Viewpoint *view, uint64_t address, uint64_t size);
TracedByte record_at(const Viewpoint *view, const MemoryPlace *place, uint64_t further);
/* A scalar that is not in memory. An array becomes a pointer. */
Value loaded(const Viewpoint *view, Value value);
Value integer_value(const SourceType *type, uint64_t bits);
Value value_at(const SourceType *type, uint64_t address);
double as_real(Value scalar);
Value member_of(const Viewpoint *view, Value whole, const Member *member);
Value element_of(Value array, uint64_t index);

/* lookup.c */

Value look_up(const Viewpoint *view, const char *name);
Value value_of_variable(const Viewpoint *view, const Variable *variable);
Value value_of_parameter(const Viewpoint *view, const Parameter *parameter);
const SourceType *find_type(const Viewpoint *view, const char *name);
const SourceType *look_up_type(const Viewpoint *view, const TypeName *name);
/* It looks inside bases and anonymous members too. */
bool find_member(const Viewpoint *view, Value whole, const char *name, Value *found);
/* Those of the frame's function that can be named, the innermost first. */
Variables variables_in_scope(const Viewpoint *view);

/* evaluate.c */

Value evaluate(const Viewpoint *view, const Expression *expression);
/* It fails if the value is undefined. */
bool holds(const Viewpoint *view, const Expression *condition);

/* format.c */

/* The format is one of gdb's letters: x, t, d or c; or else zero. */
const char *value_in_line(const Viewpoint *view, Value value, char format);
/* An array may take several lines, as a table with at most so many elements. */
const char *value_in_full(const Viewpoint *view, Value value, char format, uint64_t most);

/* buffers.c */

/* How the source would name the elements of some memory. */
typedef struct {
    const char *name;
    uint64_t start; /* of element zero, in the terms of the address that was asked about */
    const SourceType *element; /* null if it is not known */
    bool is_scalar;
    /* If it is a variable: its own name and type, with all its dimensions. */
    const char *variable;
    const SourceType *type;
    uint64_t end; /* of global memory: the name holds from the address to here */
} Buffer;

Buffer buffer_holding(const Viewpoint *view, uint64_t address);
Buffer shared_array_holding(const Viewpoint *view, uint64_t offset);
