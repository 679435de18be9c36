/* The mistakes of NVIDIA's own headers and of Triton, which their users cannot mend. */
#include "check/async/findings.h"
#include "findings/finding.h"

#include <string.h>

static bool is_inlined_from(const Site *site, const char *header)
{
    for (const SourceLine *line = site->origin->location; line; line = line->inlined_at)
        if (strstr(line->file, header))
            return true;
    return false;
}

/* Under -G the instruction is in a function of its own, and every call of that must be. */
static bool comes_from(const Kernel *kernel, const Site *made, const char *header)
{
    bool does = is_inlined_from(made, header);

    for (const Site *site = kernel->sites; site < kernel->sites + kernel->site_count; site++) {
        const PtxInsn *in = site->origin;
        const PtxSymbol *callee =
            in->op == OP_call ? in->src[insn_first_source_at(in, CALL_CALLEE)].symbol : NULL;
        if (callee == made->function->symbol && !(does = is_inlined_from(site, header)))
            break;
    }
    return does;
}

const char *library_trait(const Kernel *kernel, const Site *site, Hazard hazard)
{
    if (hazard.mistake == MISTAKE_NO_PROXY_FENCE &&
        comes_from(kernel, site, "/cuda/__memcpy_async/cp_async_bulk_shared_global.h"))
        return TRAIT_MEMCPY_ASYNC;
    if (hazard.is_after_own_wait && comes_from(kernel, site, "/cutlass/epilogue/collective/"))
        return TRAIT_CUTLASS_EPILOGUE;
    return hazard.mistake == MISTAKE_UNFENCED_COPY && kernel->function->is_tritons
               ? TRAIT_TRITONS_PIPELINE
               : NULL;
}
