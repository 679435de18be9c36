#include "check/values/transfers.h"

#include "check/common/describe.h"

enum { LARGEST_STRUCT = 256, LARGEST_LONE_STRUCT = 64, LARGEST_PADDING = 15 };

/* Tainted bytes in a row that have one mark. */
typedef struct {
    size_t start, end;
    Mark mark;
    bool is_whole; /* so are all their bits */
} Run;

static Run next_run(const ValueShadow *shadow, size_t at, size_t end)
{
    Run run = {next_tainted(shadow, at, end), .is_whole = true};

    run.mark = run.start < end ? mark_at(shadow, run.start) : 0;
    for (run.end = run.start;
         run.end < end && tainted_bits(shadow, run.end) && mark_at(shadow, run.end) == run.mark;
         run.end++)
        run.is_whole &= tainted_bits(shadow, run.end) == UINT8_MAX;
    return run;
}

static bool is_near(Run earlier, Run later)
{
    return earlier.start < earlier.end && later.start < later.end && earlier.end < later.start &&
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

void judge_arrival(const ValueShadow *shadow, size_t start, size_t size, ValueUse use)
{
    bool is_asked_for = !use.may_be_unused, has_unwritten = false;
    Run before = {0}, run = next_run(shadow, start, start + size);

    for (Run after; run.start < run.end; before = run, run = after) {
        after = next_run(shadow, run.end, start + size);
        if (!is_result(run.mark) && is_padding(before, run, after, size))
            continue;
        has_unwritten |= !run.mark;
        if (use.count && use.mark != run.mark) {
            report_use(&use);
            use.count = 0;
        }
        use.mark = run.mark;
        use.count += run.mark ? DIVIDE_UP(run.end - run.start, sizeof(uint32_t)) : 0;
        use.may_be_unused = !is_asked_for || !is_result(run.mark);
    }
    if (use.count)
        report_use(&use);
    if (has_unwritten && is_asked_for)
        count_unchecked("copies to the host of buffers with parts that nothing had written, where "
                        "the host's use of those parts was not followed");
}

static void define(Extent to, uint64_t size)
{
    if (!to.allocation)
        return;
    bool is_whole = size == to.allocation->size;
    ValueShadow *shadow =
        is_whole ? detach_shadow(to.allocation, true) : allocation_shadow(to.allocation, false);
    if (is_whole) {
        retract_stored(shadow);
        shadow_release(shadow);
    } else if (shadow) {
        memset(shadow->bits + to.offset, shadow->clean, size);
    }
}

static bool is_unwritten(Extent extent, uint64_t size)
{
    const Allocation *allocation = extent.allocation;
    const ValueShadow *shadow = existing_shadow(allocation);

    if (!allocation->made_at || host_can_use(allocation) || !starts_unwritten(allocation))
        return false;
    if (!shadow)
        return !allocation->shadow[SHADOW_DEFINEDNESS];
    Run run = next_run(shadow, 0, size == allocation->size && tainted_bits(shadow, 0) ? size : 0);
    return run.end == allocation->size && run.is_whole && !run.mark;
}

static void warn_of_unwritten(const Origin *origin, const Allocation *allocation)
{
    report_finding(&(Finding){
        .kind = KIND_UNINITIALIZED,
        .is_warning = true,
        .message = phrase("%s copies to the host from %s, and nothing has written any of it",
                          origin->call, describe_allocation(allocation, 1).text),
        .hint = phrase(
            "check that the kernel which should fill it was launched, and was given this buffer"),
        .locations = {origin_location("copy", origin), allocation_location(allocation)}});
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

    if (from.allocation && is_unwritten(from, transfer->size))
        warn_of_unwritten(transfer->origin, from.allocation);
    else if (!is_hosts(from) && (shadow = read_shadow(from, transfer->size)))
        judge_arrival(shadow, from.offset, transfer->size,
                      (ValueUse){USE_HOST, .at = origin_location("use", transfer->origin)});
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
        flow->undefined[element] = true;
        if (!flow->mark && !(flow->mark = mark_at(shadow, at)))
            flow->mark = source_mark(
                &(Source){SOURCE_OPERAND, .origin = transfer->origin, .operand = flow->name,
                          .place = {SPACE_GLOBAL, flow->element_size,
                                    from.offset + element * flow->element_size, *from.allocation},
                          .allocation = from.allocation});
    }
}

static void store_result(const Transfer *transfer)
{
    const OperandFlow *flow = transfer->flow;
    Extent to = transfer->to;
    ValueUse use = {is_hosts(to) ? USE_HOST : USE_STORED, flow->mark | MARK_COMPUTED,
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
    if (!use.count)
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
        mark_unwritten_words(allocation);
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
    if (!host_can_use(allocation))
        start_anew(allocation, false);
}

/* The host may keep its allocator's lists in memory that it can reach. */
static void recycled(Extent extent, uint64_t size)
{
    bool is_followed = starts_unwritten(extent.allocation) && !host_can_use(extent.allocation);
    ValueShadow *shadow = is_followed ? allocation_shadow(extent.allocation, true) : NULL;

    if (!shadow)
        return;
    memset(shadow->bits + extent.offset, (uint8_t)~shadow->clean, size);
    if (shadow->marks)
        memset(shadow->marks + extent.offset, 0, size * sizeof(Mark));
}

static void annotated(const Annotation *annotation)
{
    if (annotation->kind == BLOCK_IS_WRITTEN)
        define(
            (Extent){annotation->allocation, annotation->address - annotation->allocation->address},
            annotation->size);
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
                                              .will_free = will_free};
