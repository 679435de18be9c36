/* Loads and stores. Values pass through a buffer that holds each lane's bytes in turn; for one word
 * or doubleword a lane, a register is such a buffer already. */
#include "vm/isa/simd/gather.h"

/* The mode: the space, then these. */
enum { SPACE_MASK = 7, SIGN_EXTENDS = 8, ELEMENT_SHIFT = 8 };

typedef struct {
    _Alignas(64) uint8_t bytes[WARP_SIZE * MAX_LANE_BYTES];
} Buffer;

/* A lane with a bad address loads zero. */
static Step load_carefully(Warp *w, const Insn *in, Mask active, uint8_t *out)
{
    uint64_t addresses[WARP_SIZE];
    Accesses accesses = {addresses, active, ACCESS_LOAD, in->bytes};
    Access access;

    generic_addresses(w, in->src[0], in->displacement, in->mode & SPACE_MASK, addresses);
    FOR_ACTIVE (l, active)
        memset(out + l * (size_t)in->bytes, 0, in->bytes);
    while (next_access(w, in, &accesses, &access))
        FOR_ACTIVE (l, access.active)
            memcpy(out + l * (size_t)in->bytes, access.data + access.offsets[l], in->bytes);
    return warp_continue(w, in);
}

static Step store_carefully(Warp *w, const Insn *in, Mask active, const uint8_t *values)
{
    uint64_t addresses[WARP_SIZE];
    Accesses accesses = {addresses, active, ACCESS_STORE, in->bytes, values};
    Access access;

    generic_addresses(w, in->src[0], in->displacement, in->mode & SPACE_MASK, addresses);
    while (next_access(w, in, &accesses, &access))
        FOR_ACTIVE (l, access.active)
            memcpy(access.data + access.offsets[l], values + l * (size_t)in->bytes, in->bytes);
    return warp_continue(w, in);
}

ALWAYS_INLINE Step load(Warp *w, const Insn *in, Mask active, PtxSpace space, uint32_t bytes,
                        void *out)
{
    Access access;

    if (UNLIKELY(!locate(w, in, active, space, bytes, ACCESS_LOAD, NULL, &access)))
        return load_carefully(w, in, active, out);
    gather(bytes, &access, active, out);
    end_access(w);
    return STEP_NEXT;
}

ALWAYS_INLINE Step store(Warp *w, const Insn *in, Mask active, PtxSpace space, uint32_t bytes,
                         const void *values)
{
    Access access;

    if (UNLIKELY(!locate(w, in, active, space, bytes, ACCESS_STORE, values, &access)))
        return store_carefully(w, in, active, values);
    scatter(bytes, &access, active, values);
    end_access(w);
    return STEP_NEXT;
}

static Step ld_global_32(Warp *w, const Insn *in, Mask active)
{
    return load(w, in, active, SPACE_GLOBAL, 4, result(w, in->dst[0]));
}

static Step ld_shared_32(Warp *w, const Insn *in, Mask active)
{
    return load(w, in, active, SPACE_SHARED, 4, result(w, in->dst[0]));
}

static Step ld_32(Warp *w, const Insn *in, Mask active)
{
    return load(w, in, active, SPACE_GENERIC, 4, result(w, in->dst[0]));
}

static Step ld_64(Warp *w, const Insn *in, Mask active)
{
    return load(w, in, active, in->mode & SPACE_MASK, 8, result(w, in->dst[0]));
}

static Step st_global_32(Warp *w, const Insn *in, Mask active)
{
    return store(w, in, active, SPACE_GLOBAL, 4, reg(w, in->src[1]));
}

static Step st_shared_32(Warp *w, const Insn *in, Mask active)
{
    return store(w, in, active, SPACE_SHARED, 4, reg(w, in->src[1]));
}

static Step st_32(Warp *w, const Insn *in, Mask active)
{
    return store(w, in, active, SPACE_GENERIC, 4, reg(w, in->src[1]));
}

static Step st_64(Warp *w, const Insn *in, Mask active)
{
    return store(w, in, active, in->mode & SPACE_MASK, 8, reg(w, in->src[1]));
}

ALWAYS_INLINE void unpack(Warp *w, const Insn *in, const uint8_t *from, uint32_t bytes,
                          uint32_t size, Mask active)
{
    bool sign_extends = in->mode & SIGN_EXTENDS;
    uint64_t wide[WARP_SIZE];
    uint32_t out[WARP_SIZE];

    for (unsigned i = 0; i < bytes / size; i++, from += size) {
        FOR_LANES (l) {
            const void *at = from + l * (size_t)bytes;
            if (size == 8)
                wide[l] = *(const uint64_t *)at;
            else if (size == 4)
                out[l] = *(const uint32_t *)at;
            else if (size == 2)
                out[l] = sign_extends ? *(const int16_t *)at : *(const uint16_t *)at;
            else
                out[l] = sign_extends ? *(const int8_t *)at : *(const uint8_t *)at;
        }
        commit(w, in->site->dst[i], size == 8 ? (void *)wide : out, MAX(size, 4), active);
    }
}

ALWAYS_INLINE void pack(const Warp *w, const Insn *in, uint8_t *to, uint32_t bytes, uint32_t size)
{
    for (unsigned i = 0; i < bytes / size; i++, to += size) {
        const uint8_t *from = reg(w, in->site->src[1 + i]);
        FOR_LANES (l)
            memcpy(to + l * (size_t)bytes, from + l * (size_t)MAX(size, 4), size);
    }
}

ALWAYS_INLINE Step load_elements(Warp *w, const Insn *in, Mask active, uint32_t bytes)
{
    uint32_t size = in->mode >> ELEMENT_SHIFT;
    Buffer buffer;

    if (active != ALL_LANES)
        memset(&buffer, 0, (size_t)WARP_SIZE * bytes);
    Step step = load(w, in, active, in->mode & SPACE_MASK, bytes, buffer.bytes);
    if (size == 4)
        unpack(w, in, buffer.bytes, bytes, 4, active);
    else if (size == 8)
        unpack(w, in, buffer.bytes, bytes, 8, active);
    else if (size == 2)
        unpack(w, in, buffer.bytes, bytes, 2, active);
    else
        unpack(w, in, buffer.bytes, bytes, 1, active);
    return step;
}

ALWAYS_INLINE Step store_elements(Warp *w, const Insn *in, Mask active, uint32_t bytes)
{
    uint32_t size = in->mode >> ELEMENT_SHIFT;
    Buffer buffer;

    if (size == 4)
        pack(w, in, buffer.bytes, bytes, 4);
    else if (size == 8)
        pack(w, in, buffer.bytes, bytes, 8);
    else if (size == 2)
        pack(w, in, buffer.bytes, bytes, 2);
    else
        pack(w, in, buffer.bytes, bytes, 1);
    return store(w, in, active, in->mode & SPACE_MASK, bytes, buffer.bytes);
}

/* Vectors, and elements narrower than a register. Each size gets code of its own. */
static Step ld_elements(Warp *w, const Insn *in, Mask active)
{
    switch (in->bytes) {
    case 1:
        return load_elements(w, in, active, 1);
    case 2:
        return load_elements(w, in, active, 2);
    case 4:
        return load_elements(w, in, active, 4);
    case 8:
        return load_elements(w, in, active, 8);
    case 16:
        return load_elements(w, in, active, 16);
    default:
        return load_elements(w, in, active, 32);
    }
}

static Step st_elements(Warp *w, const Insn *in, Mask active)
{
    switch (in->bytes) {
    case 1:
        return store_elements(w, in, active, 1);
    case 2:
        return store_elements(w, in, active, 2);
    case 4:
        return store_elements(w, in, active, 4);
    case 8:
        return store_elements(w, in, active, 8);
    case 16:
        return store_elements(w, in, active, 16);
    default:
        return store_elements(w, in, active, 32);
    }
}

/* A parameter at a fixed place, which was checked when it was decoded. */
#define PARAMETER(Type) (*(const Type *)(w->launch->info.parameters + (uint32_t)in->displacement))

static Step ld_parameter_32(Warp *w, const Insn *in, Mask active)
{
    uint32_t out[WARP_SIZE];

    FOR_LANES (l)
        out[l] = PARAMETER(uint32_t);
    return commit(w, in->dst[0], out, sizeof out[0], active);
}

static Step ld_parameter_64(Warp *w, const Insn *in, Mask active)
{
    uint64_t out[WARP_SIZE];

    FOR_LANES (l)
        out[l] = PARAMETER(uint64_t);
    return commit(w, in->dst[0], out, sizeof out[0], active);
}

static Step ld_parameter(Warp *w, const Insn *in, Mask active)
{
    const uint8_t *at = &PARAMETER(uint8_t);
    uint32_t size = in->mode >> ELEMENT_SHIFT, spare = 32 - 8 * size, narrow[WARP_SIZE];
    uint64_t wide[WARP_SIZE];

    for (const Ref *to = in->site->dst, *end = to + in->bytes / size; to < end; to++, at += size) {
        if (size == 8) {
            FOR_LANES (l)
                wide[l] = *(const uint64_t *)at;
            commit(w, *to, wide, 8, active);
            continue;
        }
        uint32_t top = (size == 4   ? *(const uint32_t *)at
                        : size == 2 ? *(const uint16_t *)at
                                    : *at)
                       << spare;
        uint32_t value = in->mode & SIGN_EXTENDS ? (uint32_t)((int32_t)top >> spare) : top >> spare;
        FOR_LANES (l)
            narrow[l] = value;
        commit(w, *to, narrow, 4, active);
    }
    return STEP_NEXT;
}

/* Another thread may be meant to change what this reads. */
static Step ld_strong(Warp *w, const Insn *in, Mask active)
{
    unsigned lane = first_lane(active);
    uint64_t seen = (in->mode & SPACE_MASK) == SPACE_SHARED ? words(w, in->src[0])[lane]
                                                            : doublewords(w, in->src[0])[lane];

    in->inner(w, in, active);
    atomic_thread_fence(memory_order_acquire);
    seen = seen * 31 + active;
    return warp_poll(w, in,
                     seen * 31 + (in->mode >> ELEMENT_SHIFT == 8 ? doublewords(w, in->dst[0])[lane]
                                                                 : words(w, in->dst[0])[lane]));
}

static Step st_strong(Warp *w, const Insn *in, Mask active)
{
    atomic_thread_fence(memory_order_release);
    return in->inner(w, in, active);
}

static bool is_fixed_parameter(const Decoding *d)
{
    uint64_t offset = d->insn->displacement - PARAM_WINDOW;

    return d->ptx->src[0].kind == OPERAND_SYMBOL && offset % d->insn->bytes == 0 &&
           offset < UINT32_MAX &&
           offset + d->insn->bytes <= d->program->kernel.function->parameter_bytes;
}

static Handler *plain_form(const Decoding *d, PtxSpace space, unsigned count, bool stores)
{
    uint32_t bytes = d->insn->bytes;

    if (!stores && is_fixed_parameter(d))
        return count > 1 || bytes < 4 ? ld_parameter
               : bytes == 4           ? ld_parameter_32
                                      : ld_parameter_64;
    if (count > 1 || bytes < 4)
        return stores ? st_elements : ld_elements;
    if (bytes == 8)
        return stores ? st_64 : ld_64;
    if (space == SPACE_SHARED)
        return stores ? st_shared_32 : ld_shared_32;
    if (space == SPACE_GLOBAL || space == SPACE_CONST)
        return stores ? st_global_32 : ld_global_32;
    return stores ? st_32 : ld_32;
}

SELECTOR(load_store)
{
    bool stores = d->ptx->op == OP_st;
    unsigned count = stores ? insn_sources_at(d->ptx, 1) : d->ptx->dst_count;
    unsigned width = take(d, MOD_V2) ? 2 : take(d, MOD_V4) ? 4 : take(d, MOD_V8) ? 8 : 1;
    uint32_t size = MIN(type_bytes(d->type), 8);
    PtxSpace space = take_space(d);

    take_ordering(d);
    if (!stores && d->ptx->qualifiers.proxy == PROXY_READ_ONLY)
        take(d, MOD_PROXY);
    d->insn->bytes = width * type_bytes(d->type);
    d->insn->mode = space | type_is_signed(d->type) * SIGN_EXTENDS | size << ELEMENT_SHIFT;
    if (!size || count * size != d->insn->bytes || d->insn->bytes > MAX_LANE_BYTES)
        return NULL;
    d->insn->inner = plain_form(d, space, count, stores);
    return !insn_is_strong(d->ptx) ? d->insn->inner : stores ? st_strong : ld_strong;
}
