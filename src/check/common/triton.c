#include "check/common/triton.h"

#include "base/text.h"

/* The other compilers of Python leave the size of a block to the launch. */
bool is_tritons_site(const Kernel *kernel, const Site *site)
{
    const SourceLine *line = site->origin->location;

    return line && ends_with(line->file, ".py") && kernel->function->required_block[0];
}
