/* The general way to memory, a lane at a time. simd/locate.h has the quick ways. */
#include "vm/isa/access.h"

#include "vm/memory/addresses.h"
#include "vm/memory/allocator.h"

/* Where one lane's address leads. */
typedef struct {
    PtxSpace space;
    Allocation *allocation;
    const char *name;
    uint64_t size;   /* of the object; in a reservation, of the pages with the same rights */
    int64_t inside;  /* the offset in the object */
    uint64_t offset; /* in the allocation, shared memory, the warp's stacks or the parameters */
    bool known;
    const SharedObject *object;
    uint32_t owner;
} Place;

uint32_t rank_of_address(const Launch *launch, uint32_t address)
{
    return launch->info.kernel->reaches_peers || launch->info.cluster_size > 1
               ? shared_number(address) / MAX_CLUSTER_OBJECTS *
                     (launch->shared_count <= MAX_CLUSTER_OBJECTS)
               : 0;
}

static Place place_in_shared(const Launch *launch, uint32_t address)
{
    uint32_t owner = rank_of_address(launch, address);
    uint32_t number = shared_number(address -= owner << SHARED_RANK_SHIFT);

    if (number >= launch->shared_count)
        return (Place){SPACE_SHARED};
    const SharedObject *object = &launch->shared[number];
    int64_t inside = (int32_t)(address - shared_address(number, object->offset));
    return (Place){SPACE_SHARED, NULL,   object->name,
                   object->size, inside, object->offset + inside,
                   true,         object, owner};
}

bool find_shared_place(const Warp *w, uint64_t address, SharedPlace *found)
{
    Place place = place_in_shared(w->launch, (uint32_t)address);

    *found = (SharedPlace){(uint32_t)place.offset, (uint8_t)place.owner};
    return space_of(address) == SPACE_SHARED && place.known;
}

static Place place_in_stack(const Launch *launch, unsigned lane, uint64_t address)
{
    uint32_t start = local_start(address), size = local_size(address);
    int64_t offset = (int32_t)local_offset(address);

    return (Place){.space = SPACE_LOCAL,
                   .size = size,
                   .inside = offset - start,
                   .offset = (uint64_t)lane * launch->info.stack_bytes + offset,
                   .known = start + size <= launch->info.stack_bytes};
}

static Place find_place(const Launch *launch, unsigned lane, uint64_t address)
{
    PtxSpace space = space_of(address);

    if (space == SPACE_SHARED)
        return place_in_shared(launch, (uint32_t)address);
    if (space == SPACE_LOCAL)
        return place_in_stack(launch, lane, address);
    if (space == SPACE_PARAM)
        return (Place){space,
                       NULL,
                       NULL,
                       launch->info.kernel->function->parameter_bytes,
                       (uint32_t)address,
                       (uint32_t)address,
                       true};
    Allocation *allocation = memory_find(address);
    if (!allocation)
        return (Place){space};
    uint64_t offset = address - allocation->address;
    Part object = allocation->pages && offset < allocation->size
                      ? run_around(allocation->pages, offset)
                      : (Part){0, allocation->size};
    return (Place){space,
                   allocation,
                   allocation->name,
                   object.high - object.low,
                   (int64_t)(offset - object.low),
                   offset,
                   true};
}

static Misuse misuse_of(const Warp *w, const Insn *in, const Place *place)
{
    const PtxInsn *origin = in->site->origin;

    if (place->space != SPACE_SHARED || place->owner == w->block->rank)
        return MISUSE_NONE;
    if (place->owner >= w->launch->info.cluster_size)
        return MISUSE_ABSENT_BLOCK;
    bool stays_home = insn_category(origin) == CATEGORY_MBARRIER_WAIT ||
                      (insn_space(origin) == SPACE_SHARED && !origin->qualifiers.spans_cluster);
    return stays_home ? MISUSE_PEER_AS_OWN : MISUSE_NONE;
}

static FaultKind judge(const Warp *w, const Insn *in, const Place *place, uint64_t address,
                       const Accesses *accesses)
{
    const Launch *launch = w->launch;
    const Allocation *allocation = place->allocation;
    bool read_only = place->space == SPACE_PARAM || (allocation && is_read_only(allocation));

    if (!place->known)
        return FAULT_WILD_ADDRESS;
    if (misuse_of(w, in, place))
        return fault_of_misuse(misuse_of(w, in, place));
    if (address & (accesses->bytes - 1))
        return FAULT_MISALIGNED;
    if (allocation && !allocation->usable)
        return FAULT_USE_AFTER_FREE;
    if (allocation && !allocation->pages && !can_reach(launch, allocation))
        return FAULT_OTHER_DEVICE;
    if (place->inside < 0 || (uint64_t)place->inside + accesses->bytes > place->size)
        return FAULT_OUT_OF_BOUNDS;
    if (allocation && allocation->pages &&
        !usable_part(launch, allocation, address, accesses->kind != ACCESS_LOAD).high)
        return FAULT_DENIED;
    return read_only && accesses->kind != ACCESS_LOAD ? FAULT_READ_ONLY : FAULT_NONE;
}

/* Takes with it the later lanes that have the same fault, so that the launch is locked once. */
static void record_fault(Warp *w, const Insn *in, Accesses *accesses, const Place *place,
                         FaultKind kind)
{
    Fault fault = {
        .kind = kind,
        .access = accesses->kind,
        .space = place->space,
        .bytes = accesses->bytes,
        .address = misuse_of(w, in, place) ? place->owner
                                           : accesses->addresses[first_lane(accesses->left)],
        .misuse = misuse_of(w, in, place),
        .near_device = accesses->addresses[first_lane(accesses->left)] - memory_map.start <
                       3 * memory_map.size / 2,
        .offset = place->allocation ? (int64_t)place->offset : place->inside,
        .farthest = place->inside,
        .object = place->allocation ? *place->allocation
                                    : (Allocation){.size = place->size, .name = place->name}};
    Mask lanes = lane_bit(first_lane(accesses->left));

    FOR_ACTIVE (l, accesses->left) {
        Place other = find_place(w->launch, l, accesses->addresses[l]);
        if (other.allocation == place->allocation &&
            judge(w, in, &other, accesses->addresses[l], accesses) == kind) {
            lanes |= lane_bit(l);
            fault.farthest = MAX(fault.farthest, other.inside);
        }
    }
    accesses->left &= ~lanes;
    lanes = accesses->async ? accesses->async->issuers : lanes;
    warp_fault(w, in, lanes, fault);
    if (fails_launch(kind))
        warp_exit(w, in, lanes);
}

static uint8_t *start_of(const Warp *w, const Place *place)
{
    return place->allocation              ? place->allocation->data
           : place->space == SPACE_SHARED ? w->block->peers[place->owner]->shared
           : place->space == SPACE_LOCAL  ? w->stacks
                                          : (uint8_t *)w->launch->info.parameters;
}

/* For a lane that is not in the first one's object. */
static bool joins_first(const Warp *w, const Insn *in, const Accesses *accesses, const Place *first,
                        unsigned lane, uint64_t *offset)
{
    Place place = find_place(w->launch, lane, accesses->addresses[lane]);

    *offset = place.offset;
    return place.space == first->space && place.allocation == first->allocation &&
           place.owner == first->owner &&
           judge(w, in, &place, accesses->addresses[lane], accesses) == FAULT_NONE;
}

VECTORISED void find_pattern(Access *access)
{
    LaneRange range = access->range = likely_range(access);
    unsigned last = last_lane(access->active);
    uint32_t differences = access->offsets[last] ^ range_offset(range, last);

    access->is_range = access->contiguous = false;
    if (differences)
        return;
    FOR_LANES (l)
        differences |= access->active >> l & 1 ? access->offsets[l] ^ range_offset(range, l) : 0;
    access->is_range = !differences;
    access->contiguous = !differences && access->active & 1 && range.stride == access->bytes;
}

ALWAYS_INLINE void copy_lanes(size_t bytes, const Access *access, uint8_t *values, bool stores)
{
    uint8_t *data = access->data;

    if (access->contiguous && access->active == ALL_LANES)
        memcpy(stores ? data + access->offsets[0] : values,
               stores ? values : data + access->offsets[0], WARP_SIZE * bytes);
    else
        FOR_ACTIVE (l, access->active)
            memcpy(stores ? data + access->offsets[l] : values + l * bytes,
                   stores ? values + l * bytes : data + access->offsets[l], bytes);
}

VECTORISED void gather_lanes(const Access *access, void *values)
{
    FOR_EACH_SIZE(access->bytes, copy_lanes, access, values, false);
}

VECTORISED void scatter_lanes(const Access *access, const void *values)
{
    Access last;

    /* A card makes one store for all the lanes at one address, so no block sees the others'. */
    if (is_one_place(access)) {
        last = *access;
        last.active = lane_bit(last_lane(access->active));
        access = &last;
    }
    FOR_EACH_SIZE(access->bytes, copy_lanes, access, (uint8_t *)values, true);
}

/* Gives the lanes that are good and in the first one's object, and offsets for all. */
VECTORISED static Mask place_neighbours(const Accesses *accesses, const Place *first, uint64_t base,
                                        uint32_t *restrict offsets)
{
    const uint64_t *addresses = accesses->addresses;
    uint64_t start = addresses[first_lane(accesses->left)] - first->inside;
    uint64_t last = first->size - accesses->bytes, shift = first->offset - first->inside - base;
    uint64_t misaligned = accesses->bytes - 1, others = 0;

    for (uint64_t l = 0; l < WARP_SIZE; l++) {
        uint64_t inside = addresses[l] - start;
        offsets[l] = (uint32_t)(inside + shift);
        others |= (uint64_t)((inside > last) |
                             (((addresses[l] & misaligned) | (inside + shift) / WINDOW_BYTES) != 0))
                  << l;
    }
    return ~(Mask)others;
}

static void collect_lanes(Warp *w, const Insn *in, Accesses *accesses, const Place *first,
                          Access *access)
{
    uint64_t base = first->offset / WINDOW_BYTES * WINDOW_BYTES;

    access->site = in->site;
    access->warp = w->index;
    access->kind = accesses->kind;
    access->space = first->space;
    access->bytes = accesses->bytes;
    access->continues = accesses->started;
    access->allocation = first->allocation;
    access->object = first->object;
    access->owner = first->owner;
    access->async = accesses->async;
    access->base = base;
    access->data = start_of(w, first) + base;
    access->stored = accesses->stored;
    access->replaced = NULL;
    access->banks = w->banks;
    access->part = accesses->part;
    /* The first lane was judged already, and another thread may free its memory meanwhile. */
    access->active = lane_bit(first_lane(accesses->left));
    Mask neighbours = place_neighbours(accesses, first, base, access->offsets);
    access->active |= first->space == SPACE_LOCAL ? 0 : accesses->left & neighbours;
    access->offsets[first_lane(accesses->left)] = (uint32_t)(first->offset - base);
    FOR_ACTIVE (l, accesses->left & ~access->active) {
        uint64_t offset;
        if (joins_first(w, in, accesses, first, l, &offset) && offset - base < WINDOW_BYTES) {
            access->active |= lane_bit(l);
            access->offsets[l] = (uint32_t)(offset - base);
        }
    }
    find_pattern(access);
    accesses->left &= ~access->active;
    accesses->started = true;
}

/* Of the lanes or pieces, those whose threads no fault has stopped. */
static Mask still_wanted(const Warp *w, const Accesses *accesses)
{
    return !accesses->async ? w->alive : accesses->async->issuers & w->alive ? ALL_LANES : 0;
}

bool next_access(Warp *w, const Insn *in, Accesses *accesses, Access *access)
{
    end_access(w);
    while (accesses->left &= still_wanted(w, accesses)) {
        unsigned lane = first_lane(accesses->left);
        Place place = find_place(w->launch, lane, accesses->addresses[lane]);
        FaultKind fault = judge(w, in, &place, accesses->addresses[lane], accesses);
        if (fault != FAULT_NONE) {
            record_fault(w, in, accesses, &place, fault);
            continue;
        }
        collect_lanes(w, in, accesses, &place, access);
        if (w->observed >> access->space & 1)
            tell_access(w, in, access);
        return true;
    }
    return false;
}

VECTORISED void generic_addresses(const Warp *w, Ref base, uint64_t displacement, PtxSpace space,
                                  uint64_t addresses[WARP_SIZE])
{
    if (space == SPACE_SHARED)
        FOR_LANES (l)
            addresses[l] =
                generic_of_shared(((uint32_t *)reg(w, base))[l] + (uint32_t)displacement);
    else
        FOR_LANES (l)
            addresses[l] = ((uint64_t *)reg(w, base))[l] + displacement;
}

uint8_t *lane_access(Warp *w, const Insn *in, unsigned lane, uint64_t address, AccessKind kind,
                     uint32_t bytes)
{
    uint64_t addresses[WARP_SIZE];
    Accesses accesses = {addresses, lane_bit(lane), kind, bytes};
    Access access;

    addresses[lane] = address;
    bool found = next_access(w, in, &accesses, &access);
    end_access(w);
    return found ? access.data + access.offsets[lane] : NULL;
}

uint8_t *unwatched_bytes(const Warp *w, const Insn *in, uint64_t address, uint64_t size,
                         AccessKind kind, uint32_t alignment)
{
    if (w->observed)
        return NULL;
    Place place = find_place(w->launch, 0, address);
    if (place.space == SPACE_LOCAL ||
        judge(w, in, &place, address, &(Accesses){.kind = kind, .bytes = alignment}) !=
            FAULT_NONE ||
        size > place.size - place.inside)
        return NULL;
    return start_of(w, &place) + place.offset;
}
