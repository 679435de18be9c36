#include "check/traps.h"

/* With -G, this_grid() reaches the register through several calls. */
enum { CALL_DEPTH = 5 };

static bool asks_for_grid_workspace(const PtxFunction *function, int depth)
{
    FOR_EACH (in, function->code)
        if (in->src_count && in->src[0].kind == OPERAND_SPECIAL &&
            in->src[0].index == SPECIAL_ENVREG2)
            return true;
    FOR_EACH (callee, function->callees)
        if (depth > 0 && asks_for_grid_workspace(*callee, depth - 1))
            return true;
    return false;
}

static Phrase outermost_place(const PtxInsn *in)
{
    const SourceLine *line = in->location;

    while (line && line->inlined_at)
        line = line->inlined_at;
    return line ? phrase("%s:%d", line->file, line->line) : phrase("PTX line %d", in->line);
}

bool explain_trap(const LaunchInfo *launch, const Fault *fault, Finding *finding)
{
    const PtxInsn *in = fault->site->origin;
    const PtxFunction *kernel = launch->kernel->function;

    if (!launch->is_cooperative && (!in->location || is_in_cooperative_groups(in)) &&
        asks_for_grid_workspace(kernel, CALL_DEPTH)) {
        finding->kind = KIND_LAUNCH_CONFIG;
        finding->message = phrase("synchronises the grid, and the launch is not cooperative");
        finding->hint = phrase("launch it with cudaLaunchCooperativeKernel, not <<<...>>>, or "
                               "split the kernel in two where it calls grid.sync()");
        return true;
    }
    fprintf(stderr, "heddle: %s: thread %s of block %s traps, so the kernel %s fails\n",
            outermost_place(in).text, describe_position(finding->thread).text,
            describe_position(finding->block).text, demangled(kernel->symbol->name).text);
    return false;
}
