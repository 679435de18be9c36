#include "check/common/describe.h"

Location site_location(const char *role, const Site *site)
{
    return (Location){role, site->origin->location, site->origin->line};
}

/* A copy of the line and its inlined calls, which goes on to `outer`. */
static const SourceLine *continued(const SourceLine *line, const SourceLine *outer)
{
    if (!line || !outer)
        return line ? line : outer;
    SourceLine copy = *line;
    copy.inlined_at = continued(line->inlined_at, outer);
    return source_line_keep(&copy);
}

Location fault_location(const char *role, const Fault *fault)
{
    Location location = site_location(role, fault->site);
    const SourceLine *outer = NULL;

    for (int i = MOST_CALLERS; i-- > 0;)
        if (fault->callers[i])
            outer = continued(fault->callers[i]->origin->location, outer);
    location.line = continued(location.line, outer);
    return location;
}

bool is_scalar_access(const Site *site, uint32_t bytes)
{
    return type_bytes(site->origin->types[0]) == bytes;
}

Location origin_location(const char *role, const Origin *origin)
{
    return (Location){role, .stack = origin->at ? origin->at : host_stack_here()};
}

Location allocation_location(const Allocation *allocation)
{
    return (Location){"allocation", allocation->made_in_kernel, .stack = allocation->made_at};
}

Location free_location(const Allocation *allocation)
{
    return (Location){"free", allocation->freed_in_kernel, .stack = allocation->freed_at};
}

bool on_one_line(const Site *a, const Site *b)
{
    const SourceLine *first = a->origin->location, *second = b->origin->location;

    if (!first)
        return a == b;
    while (first && second && first->line == second->line && first->file == second->file) {
        first = first->inlined_at;
        second = second->inlined_at;
    }
    return !first && !second;
}

Finding kernel_finding(FindingKind kind, const LaunchInfo *launch, uint64_t block, uint32_t thread)
{
    return (Finding){.kind = kind,
                     .kernel = launch->kernel->function->symbol->name,
                     .names_thread = true,
                     .block = position_in(launch->grid, block),
                     .thread = position_in(launch->block, thread),
                     .locations[MAX_LOCATIONS - 1] = origin_location("launch", &launch->origin)};
}

/* By how its first group of digits is spoken. */
static const char *article_for(const char *number)
{
    long first = strtol(number, NULL, 10);

    return number[0] == '8' || first == 11 || first == 18 ? "an" : "a";
}

Phrase describe_allocation(const Allocation *allocation, uint32_t unit)
{
    static const char *const nouns[] = {
        [MEMORY_DEVICE] = "buffer",
        [MEMORY_VARIABLE] = "__device__ variable",
        [MEMORY_CONSTANT] = "__constant__ variable",
        [MEMORY_HEAP] = "heap block",
        [MEMORY_ARRAY] = "CUDA array",
        [MEMORY_MANAGED] = "managed buffer",
        [MEMORY_PINNED] = "pinned buffer",
        [MEMORY_REGISTERED] = "registered buffer",
        [MEMORY_ARGUMENTS] = "buffer for launches' arguments",
        [MEMORY_CONDITION] = "conditional handle",
        [MEMORY_IMPORTED] = "buffer",
        [MEMORY_RESERVED] = "range of addresses",
        [MEMORY_PHYSICAL] = "physical allocation",
    };
    Phrase size =
        phrase("%s-%s", grouped(allocation->size / unit).text, unit > 1 ? "element" : "byte");

    if (allocation->name)
        return phrase("the %s %s `%s`", size.text,
                      allocation->kind == MEMORY_MANAGED ? "__managed__ variable"
                                                         : nouns[allocation->kind],
                      demangled_leaf(allocation->name).text);
    const char *making = allocation->is_imported ? " of another process, opened at {allocation}"
                         : allocation->pages     ? " reserved at {allocation}"
                                                 : " allocated at {allocation}";
    return phrase("%s %s %s%s", article_for(size.text), size.text,
                  allocation->is_cached ? "tensor" : nouns[allocation->kind],
                  allocation->made_at || allocation->made_in_kernel ? making : "");
}

const char *describe_access(AccessKind kind)
{
    return kind == ACCESS_LOAD ? "reads" : kind == ACCESS_STORE ? "writes" : "updates";
}

Phrase describe_object(PtxSpace space, const Allocation *object, uint32_t unit)
{
    Phrase size = phrase("%s-%s", grouped(object->size / unit).text, unit > 1 ? "element" : "byte");

    if (space == SPACE_SHARED && object->name)
        return phrase("the %s shared array `%s`", size.text, demangled_leaf(object->name).text);
    if (space == SPACE_SHARED)
        return phrase("the launch's %s of dynamic shared memory",
                      counted(object->size, "byte").text);
    if (space == SPACE_LOCAL)
        return phrase("%s %s local array", article_for(size.text), size.text);
    if (space == SPACE_PARAM)
        return phrase("the kernel's parameters");
    return describe_allocation(object, unit);
}

Phrase keeping_hint(const Allocation *allocation, Phrase otherwise)
{
    return allocation->is_cached ? phrase("keep a reference to the tensor for as long as a graph, "
                                          "or a pointer to its data, may use it")
                                 : otherwise;
}

Phrase describe_position(Dim3 at)
{
    return at.z   ? phrase("(%u, %u, %u)", at.x, at.y, at.z)
           : at.y ? phrase("(%u, %u)", at.x, at.y)
                  : phrase("%u", at.x);
}

Phrase describe_work(const char *kernel, const char *call)
{
    return kernel ? phrase("the kernel %.100s", demangled(kernel).text) : phrase("%s", call);
}
