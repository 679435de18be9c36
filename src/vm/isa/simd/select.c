/* Hands each instruction to its family. */
#include "vm/isa/simd/lanes.h"

SELECTOR(unsupported)
{
    return NULL;
}

SELECTOR(instruction)
{
    static Selector *const families[OP_COUNT] = {
#define OP(name, spelling, types, operands, category, family)                                      \
    [OP_##name] = VARIANT(select_##family),
#include "ptx/ops.def"
#undef OP
    };

    Handler *handler = families[d->ptx->op](d);

    return handler && d->watches_values ? VARIANT(watch_values)(d, handler) : handler;
}
