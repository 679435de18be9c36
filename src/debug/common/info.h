/* What the DWARF in a unit of PTX says about its source. An address there is a line of the PTX. */
#pragma once

#include "ptx/ir.h"

typedef enum {
    FORM_VOID,
    FORM_BOOL,
    FORM_SIGNED, /* these two include enums */
    FORM_UNSIGNED,
    FORM_REAL,
    FORM_POINTER,
    FORM_REFERENCE,
    FORM_ARRAY,
    FORM_STRUCT, /* or a class, or a union */
} TypeForm;

typedef struct SourceType SourceType;

typedef struct {
    const char *name; /* null for a base class, or an anonymous struct or union */
    const SourceType *type;
    uint64_t offset;
    unsigned first_bit, bit_count; /* zeros unless it is a bit field */
} Member;

typedef struct {
    const char *name;
    int64_t value;
} Enumerator;

/* Typedefs and qualifiers have been seen through. */
struct SourceType {
    TypeForm form;
    const char *name; /* null for those that have a target */
    uint64_t size;
    PtxType format; /* of a real */
    bool is_character;
    const SourceType *target;
    uint64_t count; /* an array's; zero if it is not known */
    VECTOR(Member) members;
    VECTOR(Enumerator) enumerators;
};

typedef struct {
    const char *name;
    const SourceType *type;
    enum {
        HELD_NOWHERE,
        HELD_IN_SYMBOL,
        HELD_IN_REGISTERS, /* in whichever of them the thread wrote last */
        HELD_AT_REGISTER,  /* likewise, but that has its address */
        HELD_AS_CONSTANT,
    } held;
    const char *symbol;
    Strings registers;
    uint64_t number; /* the constant's bits, or what to add to the address */
    bool is_parameter;
} Variable;

typedef VECTOR(const Variable *) Variables;

/* A function, one place where a function was inlined, or a pair of braces. */
typedef struct SourceScope {
    const struct SourceScope *outer; /* null for a function that was not inlined */
    const char *function;            /* null for braces */
    const SourceType *result;
    const char *call_file;
    int call_line;
    Variables variables;
} SourceScope;

typedef struct {
    const SourceScope **scopes; /* the innermost, for each line of the PTX */
    int line_count;
    Variables globals; /* with the enumerators */
    Map types;         /* by name */
    Strings functions;
    Map inlined_names; /* by SourcePoint: the symbol of the inlined function that has that line */
} DebugInfo;

typedef struct {
    const char *file; /* one of the unit's */
    int64_t line;
} SourcePoint;

/* It needs libdw, so inside a program it is a plug-in. Both work inside arena_try(). */
typedef struct {
    void (*read_unit)(Arena *arena, const PtxUnit *unit, DebugInfo *info);
    /* nvcc leaves a file's constants out of the PTX, but this process's own DWARF may have them. */
    const Variable *(*host_constant)(Arena *arena, const PtxUnit *unit, const char *name);
} DwarfReader;

#define DWARF_READER_FILE "libheddle-dwarf.so"
extern const DwarfReader heddle_dwarf_reader;

/* types.c */

/* By its name in C, in CUDA's headers or in Triton. Null if there is none. */
const SourceType *builtin_type(const char *name);
const SourceType *pointer_to(Arena *arena, const SourceType *target);
const SourceType *array_of(Arena *arena, const SourceType *element, uint64_t count);
const char *type_spelling(Arena *arena, const SourceType *type);

static inline bool is_integer_type(const SourceType *type)
{
    return type->form == FORM_BOOL || type->form == FORM_SIGNED || type->form == FORM_UNSIGNED;
}

static inline bool is_aggregate(const SourceType *type)
{
    return type->form == FORM_ARRAY || type->form == FORM_STRUCT;
}
