#include "driver/code/demands.h"

#include "device/registers.h"

#include <stdlib.h>

/* Today's sinf() and cosf() multiply by this double, where those for 1.x used integers. */
#define SCALED_PI UINT64_C(0x3bf921fb54442d19)

/* Moving or converting a double is not counted: printf() does so with every float. */
static bool computes_with_doubles(const PtxInsn *in)
{
    bool moves = in->op == OP_mov || in->op == OP_cvt || in->op == OP_ld || in->op == OP_st;

    return in->types[0] == TYPE_F64 && !moves &&
           !(in->op == OP_mul && in->src[1].value == SCALED_PI);
}

static uint64_t array_bytes(const PtxFunction *function)
{
    uint64_t bytes = 0;

    FOR_EACH (local, function->locals)
        bytes += (*local)->passed ? 0 : (*local)->size;
    return bytes;
}

void add_demands(const Kernel *kernel, KernelNeeds *needs)
{
    uint64_t arrays = 0;

    for (const Site *site = kernel->sites; site < kernel->sites + kernel->site_count; site++) {
        needs->doubles |= computes_with_doubles(site->origin);
        if (site == kernel->sites || site->function != site[-1].function)
            arrays += array_bytes(site->function);
    }
    /* Each is too much: arrays that are never in use together, or Heddle's own frames. */
    needs->local_bytes = (uint32_t)MIN(arrays, kernel->function->stack_bytes);
    needs->parameter_bytes = kernel->function->parameter_bytes;
}

void add_registers(const Card *card, const Kernel *kernel, uint32_t compiled, KernelNeeds *needs)
{
    choose_registers(card, getenv(SETTING_REGISTERS), kernel->function->symbol->name, compiled,
                     card_capability(card) < OLDEST_COMPILED_CAPABILITY, needs);
}
