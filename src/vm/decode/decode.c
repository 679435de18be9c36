#include "vm/isa/selector.h"

#include "base/text.h"
#include "vm/memory/addresses.h"
#include "vm/warp.h"

#include <stdlib.h>

enum {
    CACHE_LINE = 64,
    CONSTANT_SLACK = 512,
    DYNAMIC_SHARED_ALIGN = 16,
    MAX_REGISTER_BYTES = 1 << 28
};

static const uint32_t class_bytes[CLASS_COUNT] = {sizeof(Mask), WARP_SIZE * 4, WARP_SIZE * 8};

typedef struct {
    uint64_t value;
    uint16_t class, is_shared_address;
    Ref ref;
} Constant;

typedef struct {
    Module *module;
    const Card *card;
    const PtxFunction *kernel;
    Program *program;
    Arena *arena;
    Map visited, constant_refs, shared_numbers;
    VECTOR(Constant *) constants;
    uint32_t constant_bytes, shared_end;
    uint32_t slot_count[CLASS_COUNT];
} Decoder;

static bool watches_values;

void kernels_watch_values(void)
{
    watches_values = true;
}

static Selector *best_selector(void)
{
#ifdef __x86_64__
    const char *chosen = getenv("HEDDLE_VECTORS");
    bool any = !chosen || strcmp(chosen, "avx512") == 0;

    if (any && __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512bw"))
        return select_instruction_avx512;
    if ((any || strcmp(chosen, "avx2") == 0) && __builtin_cpu_supports("avx2") &&
        __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2"))
        return select_instruction_avx2;
#endif
    return select_instruction_baseline;
}

/* Where a class starts among a warp's registers. Predicates go last, as they are small. */
static uint64_t class_start(const Decoder *decoder, int class)
{
    uint64_t start = FIRST_FREE_REF;

    for (int larger = CLASS_64; larger > class; larger--)
        start += (uint64_t)decoder->slot_count[larger] * class_bytes[larger];
    return start;
}

/* A function's slots lie above those of all that it calls, and recursive calls save their own.
 * Lanes may be in different functions at once, so those share slots only within a class. */
static Routine *add_routine(Decoder *decoder, const PtxFunction *function)
{
    bool is_new;
    Routine *routine =
        map_require(decoder->arena, &decoder->visited, KEY_OF(function), sizeof *routine, &is_new);
    Kernel *kernel = &decoder->program->kernel;

    if (!is_new)
        return routine;
    routine->function = function;
    FOR_EACH (callee, function->callees) {
        const Routine *below = add_routine(decoder, *callee);
        for (int class = 0; class < CLASS_COUNT; class ++)
            routine->first_slot[class] = MAX(routine->first_slot[class], below->end_slot[class]);
    }
    for (int class = 0; class < CLASS_COUNT; class ++) {
        routine->end_slot[class] = routine->first_slot[class] + function->slot_count[class];
        decoder->slot_count[class] = MAX(decoder->slot_count[class], routine->end_slot[class]);
    }
    if (class_start(decoder, -1) > MAX_REGISTER_BYTES)
        arena_fail(decoder->arena, "a warp's live registers may take %d bytes", MAX_REGISTER_BYTES);
    kernel->register_bytes = ROUND_UP(class_start(decoder, -1), CACHE_LINE);
    kernel->site_count += function->code.count - function->blocks.count;
    PUSH(decoder->arena, decoder->program->routines, routine);
    return routine;
}

static void place_blocks(Decoder *decoder, Routine *routine, const Insn **next)
{
    const PtxFunction *function = routine->function;

    routine->entry = *next;
    routine->blocks = NEW_ARRAY(decoder->arena, const Insn *, function->blocks.count);
    FOR_EACH (in, function->code) {
        if (in->op == OP_label)
            routine->blocks[in->guard.index] = *next;
        else
            ++*next;
    }
}

static void place_shared_variable(Decoder *decoder, const PtxSymbol *symbol, uint32_t *align)
{
    Program *program = decoder->program;
    uint32_t *end = &decoder->shared_end;

    if (!symbol->defined)
        *align = MAX(*align, symbol->align);
    if (!symbol->defined || map_get(&decoder->shared_numbers, KEY_OF(symbol)))
        return;
    uint32_t offset = ROUND_UP(*end, symbol->align);
    if (offset + symbol->size + SHARED_START >= SHARED_REACH ||
        program->shared.count == MAX_SHARED_OBJECTS)
        arena_fail(decoder->arena, "its shared variables are more than any card can hold");
    *end = offset + (uint32_t)symbol->size;
    *(size_t *)map_require(decoder->arena, &decoder->shared_numbers, KEY_OF(symbol), sizeof(size_t),
                           NULL) = program->shared.count;
    PUSH(decoder->arena, program->shared, {symbol->name, offset, (uint32_t)symbol->size});
}

static int compare_symbols(const void *a, const void *b)
{
    uint32_t first = (*(PtxSymbol *const *)a)->index, second = (*(PtxSymbol *const *)b)->index;
    return (first > second) - (first < second);
}

/* In the order of their declarations, as on the card, since it decides their banks. */
static void place_shared(Decoder *decoder)
{
    Program *program = decoder->program;
    const PtxSymbol *reserved = module_ptx(decoder->module)->reserved_shared;
    PtxSymbols used = {0};
    uint32_t align = DYNAMIC_SHARED_ALIGN;

    FOR_EACH (routine, program->routines)
        FOR_EACH (in, (*routine)->function->code)
            for (unsigned i = 0; i < in->src_count; i++)
                if (in->src[i].symbol && in->src[i].symbol->space == SPACE_SHARED)
                    PUSH(decoder->arena, used, in->src[i].symbol);
    if (used.count)
        qsort((void *)used.items, used.count, sizeof(PtxSymbol *), compare_symbols);
    PUSH(decoder->arena, program->shared, {0});
    FOR_EACH (symbol, used)
        if (*symbol != reserved)
            place_shared_variable(decoder, *symbol, &align);
    program->kernel.static_shared_bytes = decoder->shared_end;
    FOR_EACH (symbol, used)
        program->kernel.needs_lockstep |= strcmp((*symbol)->name, LOCKSTEP_MODE_NAME) == 0;
    FOR_EACH (symbol, used)
        if (*symbol == reserved)
            place_shared_variable(decoder, *symbol, &align);
    program->dynamic_shared_offset = ROUND_UP(decoder->shared_end, align);
    program->shared.items[0].offset = program->dynamic_shared_offset;
    program->kernel.shared = program->shared.items;
    program->kernel.shared_count = (uint32_t)program->shared.count;
}

static uint64_t symbol_address(Decoder *decoder, const PtxSymbol *symbol)
{
    uint64_t address;

    if (symbol->space == SPACE_LOCAL)
        return local_address(symbol->offset, symbol->size);
    if (symbol->space == SPACE_PARAM)
        return PARAM_WINDOW + symbol->offset;
    if (symbol->space == SPACE_SHARED) {
        const size_t *placed = map_get(&decoder->shared_numbers, KEY_OF(symbol));
        size_t number = placed ? *placed : 0;
        return shared_address(number, decoder->program->shared.items[number].offset);
    }
    if (!module_resolve(decoder->module, symbol, &address, decoder->arena->error))
        arena_escape(decoder->arena);
    return address;
}

static Ref constant_ref(Decoder *decoder, PtxClass class, uint64_t value, bool is_shared_address)
{
    Constant wanted = {value, class, is_shared_address, decoder->constant_bytes + 1};
    Slice key = {(const char *)&wanted, offsetof(Constant, ref)};
    bool is_new;
    Constant *constant =
        map_require(decoder->arena, &decoder->constant_refs, key, sizeof wanted, &is_new);

    if (!is_new)
        return constant->ref;
    *constant = wanted;
    PUSH(decoder->arena, decoder->constants, constant);
    if (is_shared_address)
        PUSH(decoder->arena, decoder->program->shared_constants, {constant->ref, class});
    decoder->constant_bytes += MAX(class_bytes[class], CACHE_LINE);
    return constant->ref;
}

static void spread_constants(Decoder *decoder)
{
    /* The slack lets a handler read any operand as if it were of the widest class. */
    uint8_t *bytes =
        arena_allocate(decoder->arena, 1, decoder->constant_bytes + CONSTANT_SLACK + CACHE_LINE);

    bytes += -(uintptr_t)bytes % CACHE_LINE;
    FOR_EACH (each, decoder->constants) {
        const Constant *constant = *each;
        uint8_t *lanes = bytes + constant->ref - 1;
        if (constant->class == CLASS_PRED)
            *(Mask *)lanes = constant->value ? ALL_LANES : 0;
        else if (constant->class == CLASS_32)
            FOR_LANES (l)
                ((uint32_t *)lanes)[l] = (uint32_t)constant->value;
        else
            FOR_LANES (l)
                ((uint64_t *)lanes)[l] = constant->value;
    }
    decoder->program->constants = bytes;
    decoder->program->constant_bytes = decoder->constant_bytes + CONSTANT_SLACK;
}

static Ref register_ref(const Decoder *decoder, const Routine *routine, uint32_t index)
{
    const PtxFunction *function = routine->function;
    PtxClass class = type_class(function->registers.items[index]);

    return class_start(decoder, class) +
           (routine->first_slot[class] + function->slots[index]) * class_bytes[class];
}

static Ref source_ref(Decoder *decoder, const Routine *routine, const PtxInsn *in,
                      const PtxOperand *source, uint64_t *displacement)
{
    uint64_t value = source->value + (source->symbol ? symbol_address(decoder, source->symbol) : 0);
    bool names_shared = source->symbol && source->symbol->space == SPACE_SHARED;

    if (source->is_address && names_shared &&
        insn_address_space(in, source->position) != SPACE_SHARED)
        value += SHARED_WINDOW;
    *displacement = source->is_address ? value : 0;
    if (source->kind == OPERAND_REGISTER)
        return register_ref(decoder, routine, source->index);
    if (source->kind == OPERAND_FRAME)
        return REF_FRAME;
    return constant_ref(decoder, type_class(source->type), source->is_address ? 0 : value,
                        names_shared);
}

static void note_traits(Kernel *kernel, const PtxInsn *in)
{
    kernel->communicates |= insn_is_strong(in);
    kernel->reaches_peers |= in->op == OP_mapa || in->qualifiers.spans_cluster;
    kernel->has_barriers |= insn_category(in) == CATEGORY_BARRIER;
    kernel->has_warpgroup_products |= in->op == OP_wgmma;
    kernel->rounds_on_tensor_cores |=
        insn_is_tensor(in) && (in->types[0] == TYPE_F32 || in->types[0] == TYPE_F16);
    kernel->calls_runtime |= in->op == OP_runtime;
    kernel->tries_to_cancel |= insn_has(in, MOD_DECLINES);
}

static void decode_insn(Decoder *decoder, Decoding *d, Site *site, Selector *select)
{
    const PtxInsn *ptx = d->ptx;
    Insn *insn = d->insn;
    Ref *dst = NEW_ARRAY(decoder->arena, Ref, ptx->dst_count + ptx->src_count);
    Ref *src = dst + ptx->dst_count;
    uint64_t *displacements = NEW_ARRAY(decoder->arena, uint64_t, ptx->src_count);

    for (unsigned i = 0; i < ptx->dst_count; i++)
        dst[i] = ptx->dst[i].kind ? register_ref(decoder, d->routine, ptx->dst[i].index) : REF_SINK;
    for (unsigned i = ptx->src_count; i-- > 0;) {
        src[i] = source_ref(decoder, d->routine, ptx, &ptx->src[i], &displacements[i]);
        if (ptx->src[i].is_address)
            insn->displacement = displacements[i];
    }
    memcpy(insn->dst, dst, MIN(ptx->dst_count, INSN_RESULTS) * sizeof *dst);
    memcpy(insn->src, src, MIN(ptx->src_count, INSN_SOURCES) * sizeof *src);
    insn->guard = ptx->guard.kind ? register_ref(decoder, d->routine, ptx->guard.index)
                                  : constant_ref(decoder, CLASS_PRED, 1, false);
    insn->flip = ptx->guard.kind && ptx->guard.negated ? ALL_LANES : 0;
    insn->site = site;
    *site = (Site){insn - decoder->program->code, ptx, d->routine->function, insn->guard, dst, src};
    note_traits(&decoder->program->kernel, ptx);
    d->displacements = displacements;
    insn->run = select(d);
    site->is_supported = insn->run && modifiers_are_empty(&d->left);
    if (!site->is_supported)
        insn->run = run_unsupported;
}

static void decode(void *argument)
{
    Decoder *decoder = argument;
    Program *program = decoder->program;
    Selector *select = best_selector();
    const Routine *main = add_routine(decoder, decoder->kernel);
    Site *site = NEW_ARRAY(decoder->arena, Site, program->kernel.site_count);
    Insn *insn = program->code = NEW_ARRAY(decoder->arena, Insn, program->kernel.site_count);
    const Insn *next = insn;

    program->kernel.sites = site;
    FOR_EACH (routine, program->routines)
        place_blocks(decoder, *routine, &next);
    program->entry = main->entry;
    place_shared(decoder);
    FOR_EACH (routine, program->routines) {
        FOR_EACH (in, (*routine)->function->code) {
            if (in->op == OP_label)
                continue;
            Decoding d = {in,      in->types[0], in->modifiers,  insn++,       NULL,
                          program, *routine,     watches_values, decoder->card};
            decode_insn(decoder, &d, site++, select);
        }
    }
    spread_constants(decoder);
}

Program *program_decode(Module *module, const Card *card, const PtxFunction *kernel, Error *error)
{
    Program *program = calloc(1, sizeof *program);

    if (!program) {
        fail_out_of_memory(error);
        return NULL;
    }
    program->kernel.function = kernel;
    program->module = module;
    if (arena_try(&program->arena, error, decode,
                  &(Decoder){module, card, kernel, program, &program->arena}))
        return program;
    program_free(program);
    return NULL;
}

void program_free(Program *program)
{
    tier_forget(program);
    for (size_t i = 0; i < NOTES_COUNT; i++)
        free(program->kernel.notes[i]);
    arena_release(&program->arena);
    free(program);
}
