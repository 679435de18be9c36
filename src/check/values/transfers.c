#include "check/values/transfers.h"

#include "check/common/describe.h"
#include "check/values/findings.h"

enum { LARGEST_STRUCT = 256, LARGEST_LONE_STRUCT = 64, LARGEST_PADDING = 15 };

/* Tainted bytes in a row. */
typedef struct {
    size_t start, end;
    bool is_whole; /* so are all their bits */
} Run;

static Run next_run(const ValueShadow *shadow, size_t at, size_t end)
{
    Run run = {next_tainted(shadow, at, end), .is_whole = true};

    for (run.end = run.start; run.end < end && tainted_bits(shadow, run.end); run.end++)
        run.is_whole &= tainted_bits(shadow, run.end) == UINT8_MAX;
    return run;
}

static bool is_near(Run earlier, Run later)
{
    return earlier.start < earlier.end && later.start < later.end &&
           later.end - earlier.end <= LARGEST_STRUCT;
}

/* Padding is not a whole word, or comes again in the next struct, or lies in the only one. */
static bool is_padding(Run before, Run run, Run after, size_t size)
{
    size_t length = run.end - run.start;

    return !run.is_whole || is_near(before, run) || is_near(run, after) ||
           (length <= LARGEST_PADDING &&
            (length % 4 || (size <= LARGEST_LONE_STRUCT && length < size)));
}

/* Its count is of bytes until it is reported. */
static void end_arrival(ValueUse *use, bool is_asked_for)
{
    use->may_be_unused = !is_asked_for || !is_result(use->mark);
    use->count = DIVIDE_UP(use->count, sizeof(uint32_t));
    if (use->count)
        report_use(use);
    use->count = 0;
}

Unwritten judge_arrival(const ValueShadow *shadow, size_t start, size_t size, ValueUse use)
{
    bool is_asked_for = !use.may_be_unused;
    Run before = {0}, run = next_run(shadow, start, start + size);
    Unwritten unwritten = {0};

    for (Run after; run.start < run.end; before = run, run = after) {
        after = next_run(shadow, run.end, start + size);
        bool is_data = !is_padding(before, run, after, size);
        for (size_t at = run.start; at < run.end; at++) {
            Mark mark = mark_at(shadow, at);
            if (!mark && is_data && !unwritten.count++)
                unwritten.first = at;
            if (!mark || (!is_data && !is_result(mark)))
                continue;
            if (mark != use.mark)
                end_arrival(&use, is_asked_for);
            use.mark = mark;
            use.count++;
        }
    }
    end_arrival(&use, is_asked_for);
    return unwritten;
}

static void define(Extent to, uint64_t size)
{
    if (!to.allocation)
        return;
    if (size == to.allocation->size) {
        define_allocation(to.allocation, retract_stored);
        return;
    }
    ValueShadow *shadow = allocation_shadow(to.allocation, false);
    if (shadow)
        memset(shadow->bits + to.offset, shadow->clean, size);
}

static bool is_unused(const Allocation *allocation)
{
    return starts_unwritten(allocation) && !allocation->shadow[SHADOW_DEFINEDNESS];
}

/* A buffer with room to spare is often copied whole, but a short tail is what a small grid leaves.
 */
static void report_unwritten(const Transfer *transfer, Unwritten unwritten)
{
    const Allocation *allocation = transfer->from.allocation;
    const char *call = transfer->origin->call;
    bool is_short_tail =
        unwritten.first + unwritten.count == transfer->from.offset + transfer->size &&
        unwritten.count <= transfer->size / 4;
    is_short_tail &= transfer->size > LARGEST_STRUCT || unwritten.count >= sizeof(double);
    Finding finding = {
        .kind = KIND_UNINITIALIZED,
        .is_warning = !is_short_tail,
        .locations = {origin_location("copy", transfer->origin), allocation_location(allocation)}};

    Spoiler spoiler = spoiler_of(allocation, unwritten.first);
    if (spoiler.call) {
        finding.is_warning = false;
        finding.message = phrase("%s copies to the host from %s, which %s has left undefined", call,
                                 describe_allocation(allocation, 1).text, spoiler.call);
        finding.hint = phrase(SPOILED_HINT);
        finding.locations[2] = (Location){ROLE_SPOILER, .stack = spoiler.at};
    } else if (unwritten.count == transfer->size) {
        finding.message = phrase(
            "%s copies to the host from %s, and nothing has written any of %s", call,
            describe_allocation(allocation, 1).text,
            is_unused(allocation) || transfer->size == allocation->size ? "it" : "that part");
        finding.hint = phrase(
            "check that the kernel which should fill it was launched, and was given this buffer");
    } else {
        finding.message =
            phrase("%s copies to the host %s that nothing has written, from byte %s of %s%s", call,
                   counted(unwritten.count, "byte").text, grouped(unwritten.first).text,
                   describe_allocation(allocation, 1).text,
                   is_short_tail ? "" : "; the host may not use them");
        finding.hint = phrase("round the grid up so that every element is written, clear the "
                              "buffer first, or copy only the part in use");
    }
    report_finding(&finding);
}

/* Null if the bytes have no taint. */
static ValueShadow *read_shadow(Extent from, uint64_t size)
{
    ValueShadow *shadow = from.allocation ? allocation_shadow(from.allocation, false) : NULL;

    if (!shadow)
        return NULL;
    retract_stored(shadow);
    learn_host_writes(shadow, from.offset, size);
    return next_tainted(shadow, from.offset, from.offset + size) < from.offset + size ? shadow
                                                                                      : NULL;
}

static bool is_hosts(Extent extent)
{
    return !extent.allocation || host_can_use(extent.allocation);
}

static void copy_to_host(const Transfer *transfer)
{
    Extent from = transfer->from;
    const ValueShadow *shadow;
    Unwritten unwritten = {0};

    if (!is_hosts(from) && is_unused(from.allocation))
        unwritten = (Unwritten){from.offset, transfer->size};
    else if (!is_hosts(from) && (shadow = read_shadow(from, transfer->size)))
        unwritten =
            judge_arrival(shadow, from.offset, transfer->size,
                          (ValueUse){USE_HOST, .at = origin_location("use", transfer->origin)});
    if (unwritten.count && from.allocation->made_at)
        report_unwritten(transfer, unwritten);
    define(transfer->to, transfer->size);
}

static void copy_to_device(const Transfer *transfer)
{
    const ValueShadow *from = read_shadow(transfer->from, transfer->size);
    ValueShadow *to = from ? allocation_shadow(transfer->to.allocation, true) : NULL;

    if (!to) {
        define(transfer->to, transfer->size);
        return;
    }
    if (!from->marks && !to->marks && from->clean == to->clean) {
        memmove(to->bits + transfer->to.offset, from->bits + transfer->from.offset, transfer->size);
        return;
    }
    for (uint64_t done = 0; done < transfer->size; done++) {
        uint64_t at =
            transfer->to.offset > transfer->from.offset ? transfer->size - 1 - done : done;
        shadow_write(to, transfer->to.offset + at, 1,
                     shadow_read(from, transfer->from.offset + at, 1));
    }
}

static void fetch_operand(const Transfer *transfer)
{
    OperandFlow *flow = transfer->flow;
    Extent from = transfer->from;
    const ValueShadow *shadow = read_shadow(from, transfer->size);
    size_t end = from.offset + transfer->size;

    for (size_t at = from.offset; shadow && (at = next_tainted(shadow, at, end)) < end; at++) {
        size_t element = (at - from.offset) / flow->element_size;
        Mark mark = mark_at(shadow, at);
        if (flow->undefined)
            flow->undefined[element] = true;
        else if (flow->mark && !flow->is_testable)
            return;
        if (flow->mark && (!flow->is_testable || mark & MARK_TESTABLE))
            continue;
        flow->is_testable = mark & MARK_TESTABLE;
        flow->mark =
            mark ? mark
                 : source_mark(&(Source){
                       SOURCE_OPERAND, .origin = transfer->origin, .operand = flow->name,
                       .place = {SPACE_GLOBAL, flow->element_size,
                                 from.offset + element * flow->element_size, *from.allocation},
                       .allocation = from.allocation});
    }
}

static void store_result(const Transfer *transfer)
{
    const OperandFlow *flow = transfer->flow;
    Extent to = transfer->to;
    ValueUse use = {is_hosts(to) ? USE_HOST : USE_STORED,
                    flow->mark | (flow->is_moved ? 0 : MARK_COMPUTED),
                    .may_be_unused = to.allocation};

    define(to, transfer->size);
    ValueShadow *shadow =
        flow->mark && !is_hosts(to) ? allocation_shadow(to.allocation, true) : NULL;
    for (size_t at = 0; flow->mark && at < transfer->size; at++) {
        if (!flow->undefined[at / flow->element_size])
            continue;
        use.count += at % flow->element_size == 0;
        if (shadow)
            shadow_write(shadow, to.offset + at, 1, (Taint){UINT8_MAX, use.mark});
    }
    if (!use.count || (shadow && flow->is_operators))
        return;
    use.at = origin_location("use", transfer->origin);
    if (shadow)
        report_stored(&use, shadow);
    else
        report_use(&use);
}

static void transferring(const Transfer *transfer)
{
    if (transfer->flow && transfer->flow->is_result)
        store_result(transfer);
    else if (transfer->flow)
        fetch_operand(transfer);
    else if (transfer->kind != TRANSFER_COPY)
        define(transfer->to, transfer->size);
    else if (is_hosts(transfer->to))
        copy_to_host(transfer);
    else
        copy_to_device(transfer);
}

static void allocated(Allocation *allocation)
{
    if (host_can_use(allocation) && starts_unwritten(allocation))
        mark_unwritten_words(allocation, 0, allocation->size);
}

static void start_anew(Allocation *allocation, bool is_defined)
{
    ValueShadow *shadow = detach_shadow(allocation, is_defined);

    forget_stored(shadow);
    shadow_release(shadow);
}

/* A graph's node gives the same block at each launch, but not its contents. */
static void allocated_in_order(const Origin *origin, Allocation *allocation)
{
    if (!host_can_use(allocation) && !allocation->segment && !allocation->is_cached)
        start_anew(allocation, false);
}

static ValueShadow *undefine(Extent extent, uint64_t size)
{
    ValueShadow *shadow =
        starts_unwritten(extent.allocation) ? allocation_shadow(extent.allocation, true) : NULL;

    if (shadow)
        memset(shadow->bits + extent.offset, (uint8_t)~shadow->clean, size);
    if (shadow && shadow->marks)
        memset(shadow->marks + extent.offset, 0, size * sizeof(Mark));
    return shadow;
}

/* The host may keep its allocator's lists in memory that it can reach. */
static void recycled(Extent extent, uint64_t size)
{
    if (!host_can_use(extent.allocation))
        undefine(extent, size);
}

static void spoiled(const Origin *origin, Extent extent, uint64_t size)
{
    ValueShadow *shadow = undefine(extent, size);

    if (!shadow)
        return;
    shadow->spoiler = (Spoiler){origin->call, origin->at, extent.offset, size};
    if (host_can_use(extent.allocation)) {
        shadow->host_writes = extent.allocation;
        mark_unwritten_words(extent.allocation, extent.offset, size);
    }
}

static void annotated(const Annotation *annotation)
{
    if (annotation->kind == BLOCK_IS_WRITTEN)
        define(extent_at(annotation->allocation, annotation->address), annotation->size);
}

static void will_free(Allocation *allocation)
{
    start_anew(allocation, true);
}

const HostObserver value_transfer_observer = {.transferring = transferring,
                                              .allocated = allocated,
                                              .allocated_in_order = allocated_in_order,
                                              .annotated = annotated,
                                              .recycled = recycled,
                                              .spoiled = spoiled,
                                              .shared = share_shadow,
                                              .will_free = will_free};
