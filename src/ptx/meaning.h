/* What an instruction means for memory and for other threads. It is decoded once, from the
 * instruction's row and its words, and nothing afterwards looks at the spelling. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    EFFECT_PURE = 0,
    EFFECT_READS = 1, /* memory */
    EFFECT_WRITES = 2,
    EFFECT_UPDATES = EFFECT_READS | EFFECT_WRITES,
    EFFECT_WARP = 4,   /* depends on which lanes run it together */
    EFFECT_ORDERS = 8, /* may wait for other threads, or change what they see */
    EFFECT_JUMPS = 16,
    EFFECT_ENDS = 32, /* the thread leaves the function */
} PtxEffects;

typedef enum {
    SPACE_GENERIC,
    SPACE_GLOBAL,
    SPACE_CONST,
    SPACE_SHARED,
    SPACE_LOCAL, /* also the parameters of calls */
    SPACE_PARAM, /* a kernel's parameters */
    SPACE_CODE,
} PtxSpace;

typedef enum {
    ORDER_WEAK,
    ORDER_VOLATILE,
    ORDER_RELAXED,
    ORDER_ACQUIRE,
    ORDER_RELEASE,
    ORDER_ACQ_REL,
    ORDER_SC
} PtxOrder;

typedef enum { SCOPE_NONE, SCOPE_CTA, SCOPE_CLUSTER, SCOPE_GPU, SCOPE_SYSTEM } PtxScope;

/* The path that an access takes to memory; for a proxy fence, the path that it orders. */
typedef enum {
    PROXY_GENERIC,
    PROXY_ALIAS,
    PROXY_ASYNC,
    PROXY_TENSOR_MAP,
    PROXY_TEXTURE,
    PROXY_SURFACE,
    PROXY_READ_ONLY, /* ld.global.nc, through a cache that the launch's own stores do not reach */
} PtxProxy;

/* A size that the instruction does not name is zero. */
typedef struct {
    uint16_t m, n, k;
} MatrixShape;

/* What its words say, or else its category. The zero value is that of a plain computation. */
typedef struct {
    PtxSpace space : 4;
    PtxSpace source_space : 4; /* of a copy */
    PtxOrder order : 4;
    PtxScope scope : 4;
    PtxProxy proxy : 4;
    bool is_aligned : 1;    /* a warp's lanes must all be at this same instruction */
    bool spans_cluster : 1; /* it names `shared::cluster`, so may reach another block's memory */
    MatrixShape shape;
} PtxQualifiers;

typedef enum {
#define CATEGORY(name, ...) CATEGORY_##name,
#include "ptx/categories.def"
#undef CATEGORY
} PtxCategory;

typedef struct {
    PtxEffects effects;
    PtxOrder order;
    PtxScope scope;
    PtxProxy proxy;
    enum { TRAIT_PLAIN = 0, TRAIT_ASYNC = 1, TRAIT_TENSOR = 2 } traits;
} PtxCategoryInfo;

extern const PtxCategoryInfo ptx_categories[];

static inline bool order_acquires(PtxOrder order)
{
    return order == ORDER_ACQUIRE || order == ORDER_ACQ_REL || order == ORDER_SC;
}

static inline bool order_releases(PtxOrder order)
{
    return order == ORDER_RELEASE || order == ORDER_ACQ_REL || order == ORDER_SC;
}
