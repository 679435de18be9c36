/* PTX as typed data. A module owns all of it, in one arena. */
#pragma once

#include "base/arena.h"
#include "base/map.h"
#include "base/source_line.h"
#include "ptx/meaning.h"

#include <stdint.h>
#include <string.h>

typedef enum {
    TYPE_NONE,
#define TYPE(name, spelling, bits) TYPE_##name,
#include "ptx/types.def"
#undef TYPE
    TYPE_COUNT
} PtxType;

typedef enum {
    MOD_NONE,
    /* The instruction names one of these, which is then among its fields. */
    MOD_SPACE,
    MOD_SECOND_SPACE,
    MOD_ORDERING, /* an order or a scope */
    MOD_PROXY,
    MOD_SHAPE,
#define MODIFIER(name, spelling) MOD_##name,
#define SPACE(name, spelling)
#define ORDER(name, spelling)
#define SCOPE(name, spelling)
#define PROXY(name, spelling)
#define HINT(spelling)
#include "ptx/modifiers.def"
#undef MODIFIER
#undef SPACE
#undef ORDER
#undef SCOPE
#undef PROXY
#undef HINT
    MOD_COUNT
} PtxModifier;

typedef enum {
#define OP(name, ...) OP_##name,
#include "ptx/ops.def"
#undef OP
    OP_COUNT
} PtxOp;

typedef enum {
#define SPECIAL(name, spelling) SPECIAL_##name,
#include "ptx/specials.def"
#undef SPECIAL
    SPECIAL_COUNT
} PtxSpecial;

/* A special register's axis is its distance from the first of its three. */
ASSERT_CONSECUTIVE(SPECIAL_TID_X, SPECIAL_TID_Y, SPECIAL_TID_Z, SPECIAL_NTID_X, SPECIAL_NTID_Y,
                   SPECIAL_NTID_Z);
ASSERT_CONSECUTIVE(SPECIAL_NTID_Z, SPECIAL_CTAID_X, SPECIAL_CTAID_Y, SPECIAL_CTAID_Z);
ASSERT_CONSECUTIVE(SPECIAL_CTAID_Z, SPECIAL_NCTAID_X, SPECIAL_NCTAID_Y, SPECIAL_NCTAID_Z,
                   SPECIAL_LANEID);
ASSERT_CONSECUTIVE(SPECIAL_CLUSTERID_X, SPECIAL_CLUSTERID_Y, SPECIAL_CLUSTERID_Z);
ASSERT_CONSECUTIVE(SPECIAL_NCLUSTERID_X, SPECIAL_NCLUSTERID_Y, SPECIAL_NCLUSTERID_Z);
ASSERT_CONSECUTIVE(SPECIAL_CLUSTER_CTAID_X, SPECIAL_CLUSTER_CTAID_Y, SPECIAL_CLUSTER_CTAID_Z);
ASSERT_CONSECUTIVE(SPECIAL_CLUSTER_NCTAID_X, SPECIAL_CLUSTER_NCTAID_Y, SPECIAL_CLUSTER_NCTAID_Z);
_Static_assert(SPECIAL_TID_X == 0, "the geometry comes first");

/* The kind of register that holds a type. The bits above a narrow value are unspecified. */
typedef enum { CLASS_PRED, CLASS_32, CLASS_64, CLASS_COUNT } PtxClass;
ASSERT_CONSECUTIVE(CLASS_PRED, CLASS_32, CLASS_64); /* from small to large */

typedef struct PtxFunction PtxFunction;

/* One file of PTX. A module has several when code was compiled separately. */
typedef struct {
    const char *text;
    Map symbols;
    Strings files; /* by the number in `.file` */
    bool debug;    /* built with -G, so ptxas leaves it as it is */
} PtxUnit;

/* Where text that has not been parsed yet begins. */
typedef struct {
    PtxUnit *unit;
    const char *at;
    int line;
} PtxBookmark;

typedef struct {
    const char *name;
    PtxSpace space;
    PtxType type;
    uint64_t size;
    uint32_t align;
    uint32_t index;  /* in the module's symbols; locals have none */
    uint32_t offset; /* of a local in its frame, or of a kernel's parameter */
    bool defined;    /* false for dynamic shared memory and for what no unit defines */
    bool weak, managed;
    bool passed; /* carries an argument or a result */
    PtxBookmark initializer;
    PtxFunction *function;
} PtxSymbol;

typedef VECTOR(PtxSymbol *) PtxSymbols;

typedef enum {
    OPERAND_NONE, /* the sink `_`, or no guard */
    OPERAND_REGISTER,
    OPERAND_IMMEDIATE, /* `value` holds the bits */
    OPERAND_SYMBOL,    /* the address of `symbol`, plus `value` */
    OPERAND_SPECIAL,
    OPERAND_FRAME, /* the thread's frame pointer; an address adds `symbol`'s place in the frame */
    OPERAND_LABEL,
} PtxOperandKind;

typedef struct {
    PtxOperandKind kind : 8;
    PtxType type : 8;
    bool negated : 1;
    bool is_address : 1; /* written in brackets; `value` is added to the base */
    uint8_t position;    /* which written operand it came from; a vector's elements share one */
    uint32_t index;      /* of a register, special register or label */
    uint64_t value;
    PtxSymbol *symbol;
} PtxOperand;

#define FOR_REGISTERS(operand, operands, count)                                                    \
    for (const PtxOperand *operand = (operands); (operand) && (operand) < (operands) + (count);    \
         (operand)++)                                                                              \
        if ((operand)->kind == OPERAND_REGISTER)

/* The `value` of a register with a suffix such as `.b3210`: a digit in each of its low nibbles. */
enum { PART_COUNT_SHIFT = 16, PART_OF_HALVES = 1 << 20, PART_NEGATED = 1 << 21 };

typedef struct {
    uint64_t words[DIVIDE_UP(MOD_COUNT, 64)];
} PtxModifiers;

enum { PTX_MAX_TYPES = 4 };

/* The positions of a call's sources. */
enum { CALL_RESULTS, CALL_CALLEE, CALL_ARGUMENTS };

/* Vectors are flattened: `st.v2.f32 [a], {x, y}` has the three sources a, x and y. */
typedef struct PtxInsn {
    PtxOp op;
    PtxType types[PTX_MAX_TYPES];
    PtxModifiers modifiers;
    PtxQualifiers qualifiers;
    PtxOperand guard;
    PtxOperand *dst, *src;
    uint32_t dst_count, src_count;
    bool implicit; /* moves data that a card keeps in registers: arguments and saved values */
    bool unset;    /* gives a zero to a register that the program has not set */
    bool merged;   /* the compiler made it from several lines, so `location` is a guess */
    int line;      /* in the PTX text */
    Slice spelling;
    const SourceLine *location; /* null without line information */
    /* If a pass has inlined it from an intrinsic: the function's own call, which it stands for. */
    const struct PtxInsn *inlined_call;
} PtxInsn;

typedef VECTOR(PtxInsn) PtxCode;

/* A run of instructions that is entered only at its first, an OP_label whose `guard.index` is the
 * index of the block. Its branches stand at its end; without one it runs on into the next block. */
typedef struct {
    uint32_t first, end;
    VECTOR(uint32_t) successors;
} PtxBlock;

struct PtxFunction {
    PtxSymbol *symbol;
    bool is_kernel;
    PtxSymbols results, parameters;
    uint32_t parameter_bytes;
    uint32_t max_threads, required_block[3];          /* zero where the source set no bound */
    uint32_t max_cluster_blocks, required_cluster[3]; /* likewise */
    bool needs_cluster_launch;
    bool grid_counts_clusters;
    PtxBookmark body;

    /* From here on, filled by ptx_prepare(). */
    enum { PTX_UNREAD, PTX_READING, PTX_READY, PTX_BROKEN } stage;
    bool is_tritons; /* such a kernel has idioms of its own, and needs advice in its language */
    PtxCode code;
    struct Scope *names; /* that its body declares, outside any inner braces */
    VECTOR(PtxType) registers;
    uint32_t label_count;
    PtxSymbols locals;
    VECTOR(PtxBlock) blocks;
    VECTOR(PtxFunction *) callees; /* all it may call, through pointers too */
    bool may_recurse;              /* it, or a function that it calls */
    uint32_t frame_bytes;          /* a callee's frame begins here */
    uint32_t frame_reach;          /* the frame, and the arguments written beyond it */
    uint32_t stack_bytes;          /* with its deepest chain of calls, recursion aside */
    uint32_t *slots;               /* for each register, its slot among those of its class */
    uint32_t slot_count[CLASS_COUNT];

    /* On a card, for a kernel that may recurse: one call's frame, and all that the kernel is given
     * whatever the limit. The driver fills them in, and they are zero until then. */
    _Atomic uint32_t card_frame_bytes, card_stack_bytes;
};

/* A callee's frame starts with the place to return to, and the stack that a card has used. */
enum { FRAME_LINK_BYTES = 8, FRAME_ALIGN = 32 };

typedef struct {
    Arena arena;
    VECTOR(PtxUnit *) units;
    PtxSymbols symbols;
    Map visible;
    VECTOR(PtxFunction *) address_taken;
    bool address_taken_known;
    PtxSymbol *reserved_shared; /* what a card sets aside in each block, once code asks for it */
} PtxModule;

/* The name of `reserved_shared`. Its bytes start as zero. */
#define RESERVED_SHARED_NAME "%reserved_smem"

/* A bit for each type; see type_sets.h. */
typedef uint64_t TypeSet;
_Static_assert(TYPE_COUNT <= 64, "a TypeSet has a bit for each type");

typedef struct {
    const char *spelling;
    TypeSet types;
    const char *operands;
    PtxCategory category;
} PtxOpInfo;

extern const PtxOpInfo ptx_ops[OP_COUNT];
extern const uint8_t ptx_type_bits[TYPE_COUNT];

static inline unsigned type_bytes(PtxType type)
{
    return ptx_type_bits[type] / 8;
}

static inline PtxClass type_class(PtxType type)
{
    return type == TYPE_PRED ? CLASS_PRED : ptx_type_bits[type] > 32 ? CLASS_64 : CLASS_32;
}

static inline bool type_is_among(PtxType type, TypeSet types)
{
    return types >> type & 1;
}

/* The two below test ranges, and the type after an integer type is twice as wide. */
ASSERT_CONSECUTIVE(TYPE_B8, TYPE_B16, TYPE_B32, TYPE_B64, TYPE_B128, TYPE_U8);
ASSERT_CONSECUTIVE(TYPE_U8, TYPE_U16, TYPE_U32, TYPE_U64, TYPE_S8);
ASSERT_CONSECUTIVE(TYPE_S8, TYPE_S16, TYPE_S32, TYPE_S64);

static inline bool type_is_signed(PtxType type)
{
    return type >= TYPE_S8 && type <= TYPE_S64;
}

/* Untyped bits count too. */
static inline bool type_is_integer(PtxType type)
{
    return type >= TYPE_B8 && type <= TYPE_S64;
}

static inline bool modifiers_have(const PtxModifiers *set, PtxModifier modifier)
{
    return set->words[modifier / 64] >> modifier % 64 & 1;
}

static inline void modifiers_add(PtxModifiers *set, PtxModifier modifier)
{
    set->words[modifier / 64] |= UINT64_C(1) << modifier % 64;
}

static inline void modifiers_remove(PtxModifiers *set, PtxModifier modifier)
{
    set->words[modifier / 64] &= ~(UINT64_C(1) << modifier % 64);
}

static inline bool modifiers_are_empty(const PtxModifiers *set)
{
    return memcmp(set, &(PtxModifiers){0}, sizeof *set) == 0;
}

static inline bool insn_has(const PtxInsn *in, PtxModifier modifier)
{
    return modifiers_have(&in->modifiers, modifier);
}

static inline bool insn_has_only(const PtxInsn *in, const PtxModifier *allowed, size_t count)
{
    PtxModifiers left = in->modifiers;

    for (size_t i = 0; i < count; i++)
        modifiers_remove(&left, allowed[i]);
    return modifiers_are_empty(&left);
}

static inline PtxCategory insn_category(const PtxInsn *in)
{
    return ptx_ops[in->op].category;
}

static inline PtxEffects insn_effects(const PtxInsn *in)
{
    return ptx_categories[insn_category(in)].effects;
}

static inline bool insn_is_async(const PtxInsn *in)
{
    return ptx_categories[insn_category(in)].traits & TRAIT_ASYNC;
}

static inline bool insn_is_tensor(const PtxInsn *in)
{
    return ptx_categories[insn_category(in)].traits & TRAIT_TENSOR;
}

/* As the memory model has it: a fence, an atomic, or an access that is volatile or has an order. */
static inline bool insn_is_strong(const PtxInsn *in)
{
    return in->qualifiers.order != ORDER_WEAK;
}

/* For a copy, that of its destination. */
static inline PtxSpace insn_space(const PtxInsn *in)
{
    return in->qualifiers.space;
}

/* The space of the address at this position. A copy has several. */
PtxSpace insn_address_space(const PtxInsn *in, unsigned position);
void insn_set_space(PtxInsn *in, PtxSpace space);
/* How many of the sources came from the written operand at this position. */
unsigned insn_sources_at(const PtxInsn *in, unsigned position);

/* The index of the first of them; or, if there is none, of the next source. */
unsigned insn_first_source_at(const PtxInsn *in, unsigned position);

/* Whether a block's barrier is given a number of threads, and so need not be for all of them. */
static inline bool barrier_is_counted(const PtxInsn *in)
{
    return in->src_count > (in->op == OP_bar_red ? 2U : 1U);
}

static inline const PtxInsn *branch_target(const PtxFunction *function, const PtxInsn *branch)
{
    return &function->code.items[function->blocks.items[branch->src[0].index].first];
}

static inline PtxOperand *insn_callee(const PtxInsn *call)
{
    return &call->src[insn_sources_at(call, CALL_RESULTS)];
}
