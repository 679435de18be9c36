#include "check/values/findings.h"

#include "check/common/describe.h"
#include "check/values/definedness.h"

enum { AT_SOURCE, AT_USE, AT_ALLOCATION, AT_SPOILER };

static FindingKind kind_of(SourceKind kind)
{
    return kind == SOURCE_ABSENT_LANE ? KIND_WARP_SYNC
           : kind >= SOURCE_NAN       ? KIND_ARITHMETIC
                                      : KIND_UNINITIALIZED;
}

ASSERT_CONSECUTIVE(SOURCE_NAN, SOURCE_OVERFLOW, SOURCE_DIVISION);

/* A library's own kernel means nothing to the user, so its call is blamed. */
Provenance provenance_of(const Source *source)
{
    const Origin *origin = source->launch ? &source->launch->origin : source->origin;
    Provenance made = {*source, {.kind = kind_of(source->kind)}, origin->call};

    if (source->launch && !origin->is_librarys) {
        made.base = (Finding){.kind = made.base.kind,
                              .kernel = source->launch->kernel->function->symbol->name,
                              .names_thread = true,
                              .block = position_in(source->launch->grid, source->block),
                              .thread = position_in(source->launch->block, source->thread)};
        made.base.locations[AT_SOURCE] = site_location("access", source->site);
        made.call = NULL;
    }
    made.base.locations[AT_ALLOCATION] = allocation_location(&source->place.object);
    Spoiler spoiler = spoiler_of(source->allocation, source->place.offset);
    made.spoiled_by = spoiler.call;
    made.base.locations[AT_SPOILER] = (Location){ROLE_SPOILER, .stack = spoiler.at};
    return made;
}

static const char *how_to_define(const AccessPlace *place)
{
    if (place->space == SPACE_SHARED)
        return "shared memory starts out undefined: have every thread write its element (a zero "
               "where the input ends), then __syncthreads()";
    if (place->space == SPACE_LOCAL)
        return "give it a value where it is declared, as in `int counts[N] = {0}`";
    if (place->object.kind == MEMORY_CONDITION)
        return "create the handle with cudaGraphCondAssignDefault, or call cudaGraphSetConditional "
               "in a kernel that the node depends on";
    if (place->object.is_cached)
        return "torch.empty and empty_like do not clear memory: use torch.zeros or zeros_like, or "
               "write every element first";
    if (place->offset && place->object.size == place->offset * place->bytes)
        return "it looks as if only as many bytes were set as it has elements: cudaMemcpy and "
               "cudaMemset take bytes, so multiply the count by sizeof(T)";
    return "allocation does not clear memory: set it first, with cudaMemset, a copy or a kernel, "
           "and check that the size covers all of it";
}

static Phrase describe_source(const Source *source, const char *spoiled_by)
{
    Phrase why =
        spoiled_by ? phrase("%s has left undefined", spoiled_by) : phrase("nothing has written");

    switch (source->kind) {
    case SOURCE_MEMORY:
        return phrase("reads %s, which %s", describe_place(&source->place).text, why.text);
    case SOURCE_OPERAND:
        return phrase("reads %s in %s, which %s", source->operand,
                      describe_place(&source->place).text, why.text);
    case SOURCE_REGISTER:
        return phrase("reads a variable that has not been set");
    case SOURCE_ABSENT_LANE:
        return phrase("takes a value from lane %u, which is not in the shuffle",
                      source->absent_lane);
    case SOURCE_NAN:
        return phrase("makes a NaN from numbers");
    case SOURCE_OVERFLOW:
        return phrase("overflows half precision, which ends at 65,504");
    case SOURCE_DIVISION:
        break;
    }
    return phrase("divides an integer by zero");
}

static const char *nan_hint(PtxOp op)
{
    if (op == OP_add || op == OP_sub)
        return "an infinity is taken from an infinity, as when a running maximum and a masked "
               "entry are both -INFINITY: treat that case apart";
    if (op == OP_div)
        return "it is 0 / 0, or an infinity over another: test the divisor, add an epsilon, or "
               "subtract the maximum before exp";
    return "look for the root or logarithm of a negative number, 0 times an infinity, or an "
           "infinity less another, and treat that case apart";
}

static const char *hint_for(const Source *source)
{
    switch (source->kind) {
    case SOURCE_MEMORY:
    case SOURCE_OPERAND:
        return how_to_define(&source->place);
    case SOURCE_REGISTER:
        return "give it a value where it is declared, or on every path that leads here";
    case SOURCE_ABSENT_LANE:
        return "keep all 32 lanes in the shuffle, giving the idle ones a neutral value; or ignore "
               "values from lanes outside the mask";
    case SOURCE_NAN:
        return nan_hint(source->site->origin->op);
    case SOURCE_OVERFLOW:
        return "compute and accumulate in float, and scale or clamp the result before converting "
               "it";
    case SOURCE_DIVISION:
        break;
    }
    return "a card does not trap, but gives an arbitrary value: test the divisor first";
}

static const char *describe_use(const ValueUse *use)
{
    switch (use->kind) {
    case USE_BRANCH:
        return "the value decides a branch";
    case USE_ADDRESS:
        return "the value decides an address";
    case USE_PRINTED:
        return "the value is printed";
    case USE_HOST:
        return is_result(use->mark) ? "a result computed from it reaches the host"
                                    : "the value reaches the host";
    case USE_STORED:
        break;
    }
    return "a result computed from it reaches global memory";
}

Finding finding_of_use(const Provenance *from, const ValueUse *use)
{
    const Source *source = &from->source;
    bool is_padding = from->may_be_padding && !from->spoiled_by && use->may_be_unused;
    bool may_be_meant = source->kind == SOURCE_NAN || source->kind == SOURCE_OVERFLOW;
    Finding finding = from->base;

    finding.is_warning = is_padding || may_be_meant;
    finding.count = use->count;
    finding.message =
        phrase("%s%s%s, and %s at {use}%s", from->call ? from->call : "", from->call ? " " : "",
               describe_source(source, from->spoiled_by).text, describe_use(use),
               is_padding ? "; it may be padding that the host never reads" : "");
    finding.hint = phrase("%s", from->spoiled_by ? SPOILED_HINT : hint_for(source));
    finding.locations[AT_USE] = use->at;
    if (source->kind == SOURCE_REGISTER ||
        (source->kind == SOURCE_MEMORY && source->place.space != SPACE_GLOBAL))
        finding.trait = TRAIT_SCRATCH;
    return finding;
}
