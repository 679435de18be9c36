/* How trails pass between registers and memory. They go through shared and local memory, and end
 * at global memory. */
#include "check/common/flow.h"
#include "debug/trails/tracer.h"

enum { PAGE_BYTES = WARP_SIZE * WIDEST_VALUE };

typedef struct {
    Tracer *tracer;
    TrailGraph *graph;
    const Access *access;
    unsigned lane;
} Touch;

/* A page of local memory has a few bytes of each lane's, since lanes use their stacks alike. Null
 * if it is not there, and is not to be made. */
static TracedByte *record_of(Tracer *tracer, PtxSpace space, uint32_t warp, uint64_t offset,
                             bool makes)
{
    uint32_t stack_bytes = tracer->launch->stack_bytes;
    uint64_t key = offset / PAGE_BYTES, inside = offset % PAGE_BYTES;

    if (space == SPACE_LOCAL) {
        key = (uint64_t)(warp + 1) << 32 | (uint32_t)offset % stack_bytes / WIDEST_VALUE;
        inside = (uint32_t)offset / stack_bytes * WIDEST_VALUE + offset % WIDEST_VALUE;
    }
    if (!tracer->latest_page || tracer->latest_key != key) {
        tracer->latest_key = key;
        tracer->latest_page = makes ? map_obtain(&tracer->arena, &tracer->pages, KEY_OF(key),
                                                 PAGE_BYTES * sizeof(TracedByte), NULL)
                                    : map_get(&tracer->pages, KEY_OF(key));
        tracer->cluster->graph.is_full |= makes && !tracer->latest_page;
    }
    return tracer->latest_page ? tracer->latest_page + inside : NULL;
}

TracedByte traced_byte(Tracer *tracer, PtxSpace space, uint32_t warp, uint64_t offset)
{
    const TracedByte *record = record_of(tracer, space, warp, offset, false);

    return record ? *record : (TracedByte){0};
}

static uint64_t offset_of(const Touch *touch, unsigned first)
{
    return touch->access->base + lane_offset(touch->access, touch->lane) + first;
}

static TracedByte *records_of(const Touch *touch, unsigned first, bool makes)
{
    const Access *access = touch->access;
    Tracer *owner =
        access->space == SPACE_SHARED ? touch->tracer->peers[access->owner] : touch->tracer;

    return record_of(owner, access->space, access->warp, offset_of(touch, first), makes);
}

static const WarpTrails *warp_of(const Touch *touch)
{
    return &touch->tracer->warps[touch->access->warp];
}

static Trail chooser_of(const Touch *touch)
{
    return lane_trail(&warp_of(touch)->choosers,
                      access_thread(touch->access, touch->lane) % WARP_SIZE);
}

/* For a value, which is aligned to its size. */
static Trail read_value(const Touch *touch, unsigned first, unsigned size)
{
    const Access *access = touch->access;
    uint32_t site = warp_of(touch)->shown_site->index;
    uint64_t offset = offset_of(touch, first);
    TrailByte bytes[WIDEST_VALUE];
    Trail unwritten = 0;

    if (access->space == SPACE_PARAM)
        return trail_chosen(touch->graph, 0, chooser_of(touch));
    if (access->allocation)
        return trail_chosen(touch->graph,
                            trail_leaf(touch->graph, TRAIL_GLOBAL,
                                       access->allocation->address + offset, size, site),
                            chooser_of(touch));
    const TracedByte *records = records_of(touch, first, false);
    for (unsigned i = 0; i < size; i++) {
        bool is_written = records && records[i].writer.has_written;
        if (!is_written && !unwritten)
            unwritten = trail_leaf(touch->graph,
                                   access->space == SPACE_SHARED ? TRAIL_UNWRITTEN_SHARED
                                                                 : TRAIL_UNWRITTEN_LOCAL,
                                   offset, size, site);
        bytes[i] = is_written ? records[i].value : (TrailByte){unwritten, i};
    }
    return trail_chosen(touch->graph, trail_of_bytes(touch->graph, bytes, size), chooser_of(touch));
}

static void write_value(const Touch *touch, unsigned first, unsigned size, Trail trail)
{
    const Access *access = touch->access;
    ClusterTrails *cluster = touch->tracer->cluster;
    Writer writer = {warp_of(touch)->shown_site->index, access_thread(access, touch->lane),
                     touch->tracer->rank, true};

    if (access->allocation) {
        uint64_t address = access->allocation->address + offset_of(touch, first);
        if (address < cluster->high && cluster->low < address + size &&
            GROW_WITH(touch->graph, cluster->stores))
            cluster->stores.items[cluster->stores.count++] = (GlobalStore){
                address, size, trail_chosen(touch->graph, trail, chooser_of(touch)), writer};
        return;
    }
    TracedByte *records = records_of(touch, first, true);
    trail = trail_chosen(touch->graph, trail, chooser_of(touch));
    for (unsigned i = 0; records && i < size; i++)
        records[i] = (TracedByte){{trail, i}, writer};
}

static Trail source_trail(const Touch *touch, unsigned index, unsigned lane)
{
    return trail_in(touch->tracer, touch->access->warp, touch->access->site->src[index], lane);
}

static void set_result(const Touch *touch, unsigned index, unsigned lane, Trail trail)
{
    set_trail(touch->tracer, touch->access->warp, touch->access->site->dst[index], lane, trail);
}

static Trail result_trail(const Touch *touch, unsigned index, unsigned lane)
{
    return trail_in(touch->tracer, touch->access->warp, touch->access->site->dst[index], lane);
}

static unsigned piece_bytes(const Touch *touch)
{
    return MIN(touch->access->bytes, WIDEST_VALUE);
}

static void read_bytes(const Touch *touch, TrailByte *bytes)
{
    for (unsigned at = 0; at < touch->access->bytes; at += piece_bytes(touch))
        spread_trail(bytes + at, read_value(touch, at, piece_bytes(touch)), piece_bytes(touch));
}

static void load(const Touch *touch)
{
    unsigned count = touch->access->site->origin->dst_count, size = touch->access->bytes / count;

    for (unsigned i = 0; i < count; i++)
        set_result(touch, i, touch->lane, read_value(touch, i * size, size));
}

static void store(const Touch *touch)
{
    const PtxInsn *in = touch->access->site->origin;
    unsigned count = insn_sources_at(in, 1), size = touch->access->bytes / count;

    for (unsigned i = 0; i < count; i++)
        write_value(touch, i * size, size,
                    source_trail(touch, insn_first_source_at(in, 1) + i, touch->lane));
}

static void fetch_texel(const Touch *touch)
{
    const Access *access = touch->access;
    bool gathers = access->site->origin->op == OP_tld4;
    unsigned end =
        gathers ? access->part + 1 : MIN(access->site->origin->dst_count, TEXEL_CHANNELS);
    Trail texel = 0;

    for (unsigned at = 0; at < access->bytes; at += piece_bytes(touch))
        texel = trail_mix(touch->graph, texel, read_value(touch, at, piece_bytes(touch)), 0);
    for (unsigned i = gathers ? access->part : 0; i < end; i++)
        set_result(touch, i, touch->lane,
                   trail_mix(touch->graph, result_trail(touch, i, touch->lane), texel, 0));
}

/* Between these bytes of the lane's access, and part of some lane's register. */
static void move_part(const Touch *touch, unsigned first, unsigned size, RegisterPart part)
{
    if (touch->access->kind == ACCESS_LOAD)
        set_result(touch, part.index, part.lane,
                   trail_splice(touch->graph, result_trail(touch, part.index, part.lane),
                                MAX(size, sizeof(uint32_t)), part.shift / 8, size,
                                read_value(touch, first, size)));
    else
        write_value(touch, first, size,
                    trail_slice(touch->graph, source_trail(touch, part.index, part.lane),
                                part.shift / 8, size));
}

static void move_row(const Touch *touch)
{
    for (unsigned column = 0; column < SQUARE_SIDE; column++) {
        RegisterPart part = halfword_of(touch->access->site->origin, touch->lane, column);
        part.index += touch->access->kind != ACCESS_LOAD;
        move_part(touch, 2 * column, 2, part);
    }
}

/* A fragment may hold each element more than once. */
static void move_element(const Touch *touch, const Fragment *fragment)
{
    const Access *access = touch->access;
    unsigned width = MAX(fragment->bits, 32);
    unsigned end = access->kind == ACCESS_LOAD ? fragment->registers * width / fragment->bits
                                               : access->part + 1;

    for (unsigned element = access->part; element < end; element += fragment->elements)
        move_part(touch, 0, access->bytes, element_part(fragment, element, touch->lane));
}

/* A copy that is partly filled with zeros reads byte by byte. */
static void begin_copy(const Touch *touch)
{
    Tracer *tracer = touch->tracer;
    uint8_t *done = &tracer->bytes_copied[touch->lane];

    read_bytes(touch, tracer->copied[touch->lane] + *done);
    *done = touch->access->bytes == 1 ? (*done + 1) % WIDEST_ACCESS : 0;
}

/* A tensor's type is not known here, so for a reduction a word stands in. */
static void end_copy(const Touch *touch)
{
    const Access *access = touch->access;
    TrailByte *copied = touch->tracer->copied[touch->lane];
    bool reduces = access->kind == ACCESS_ATOMIC;
    unsigned size = reduces ? MIN(access->bytes, sizeof(uint32_t)) : piece_bytes(touch);

    for (unsigned at = 0; at < access->bytes; at += size) {
        Trail trail = trail_of_bytes(touch->graph, copied + at, size);
        write_value(touch, at, size,
                    reduces ? trail_mix(touch->graph, trail, read_value(touch, at, size), 0)
                            : trail);
    }
    touch->tracer->bytes_copied[touch->lane] = 0;
    if (!access->async || !access->async->is_repeated)
        memset(copied, 0, sizeof touch->tracer->copied[0]);
}

/* The elements of a vector are updated one by one. */
static void update(const Touch *touch)
{
    const PtxInsn *in = touch->access->site->origin;
    unsigned count = insn_sources_at(in, in->src[1].position), size = touch->access->bytes / count;

    for (unsigned i = 0; i < count; i++) {
        Trail old = read_value(touch, i * size, size),
              operand = source_trail(touch, 1 + i, touch->lane);
        Trail swapped = insn_has(in, MOD_CAS) ? source_trail(touch, 1 + count + i, touch->lane) : 0;
        write_value(touch, i * size, size,
                    insn_has(in, MOD_EXCH) ? operand
                                           : trail_mix(touch->graph, old, operand, swapped));
        if (i < in->dst_count)
            set_result(touch, i, touch->lane, old);
    }
}

static void trace_load(const Touch *touch, Flow flow)
{
    const Access *access = touch->access;
    TrailByte piece[WIDEST_ACCESS];
    bool is_tensor_map =
        !access->async && insn_category(access->site->origin) == CATEGORY_TENSOR_COPY;

    if (flow == FLOW_LOADED) {
        load(touch);
    } else if (flow == FLOW_FETCHED) {
        fetch_texel(touch);
    } else if (flow == FLOW_COPIED && !is_tensor_map) {
        begin_copy(touch);
    } else if (flow == FLOW_COLLECTIVE) {
        read_bytes(touch, piece);
        trace_product_piece(touch->tracer, access->part + touch->lane, piece);
    }
}

/* An asynchronous operation also has accesses of its thread's own, to its mbarrier. */
static void trace_store(const Touch *touch, Flow flow)
{
    const Access *access = touch->access;
    const PtxInsn *in = access->site->origin;
    bool is_data = in->op == OP_cp_async || insn_is_async(in) == (access->async != NULL);

    if (is_data && flow == FLOW_STORED)
        store(touch);
    else if (is_data && flow == FLOW_UPDATED)
        update(touch);
    else if (is_data && flow == FLOW_COPIED && access->bytes <= WIDEST_ACCESS)
        end_copy(touch);
    else
        for (unsigned at = 0; at < access->bytes; at += piece_bytes(touch))
            write_value(touch, at, piece_bytes(touch), 0);
}

void tracer_access(Tracer *tracer, const Access *access)
{
    const PtxInsn *in = access->site->origin;
    Touch touch = {tracer, &tracer->cluster->graph, access};
    Flow flow = flow_of(in);
    Fragment fragment;
    bool moves_fragment = (in->op == OP_wmma_load || in->op == OP_wmma_store) &&
                          describe_moved_fragment(in, &fragment);

    FOR_ACTIVE (l, access->active) {
        touch.lane = l;
        if (moves_fragment)
            move_element(&touch, &fragment);
        else if (in->op == OP_ldmatrix || in->op == OP_stmatrix)
            move_row(&touch);
        else if (access->kind != ACCESS_LOAD)
            trace_store(&touch, flow);
        else if (access->bytes <= WIDEST_ACCESS)
            trace_load(&touch, flow);
    }
}
