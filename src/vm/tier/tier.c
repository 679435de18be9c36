#include "vm/tier/tier.h"

#include "base/cache.h"
#include "base/clock.h"
#include "base/settings.h"
#include "base/text.h"
#include "vm/tier/compiler.h"

#include <stdlib.h>

#define MARK_KIND "compiled"

typedef enum { ENGINE_AUTO, ENGINE_INTERPRETER, ENGINE_JIT } Engine;

typedef enum { STAGE_NEW, STAGE_NOT_CACHED, STAGE_SUBMITTED, STAGE_COMPILED, STAGE_REFUSED } Stage;
ASSERT_CONSECUTIVE(STAGE_NEW, STAGE_NOT_CACHED, STAGE_SUBMITTED, STAGE_COMPILED, STAGE_REFUSED);

enum {
    /* Rough costs, which set how long a kernel is interpreted first. */
    LOAD_NS = 20 * NS_PER_MS,
    LOOK_UP_NS = 2 * NS_PER_MS,
    LOOK_UP_NS_PER_SITE = 20 * NS_PER_US,
    COMPILE_NS = 10 * NS_PER_MS,
    COMPILE_NS_PER_SITE = 200 * NS_PER_US,
    /* Below this, quick code saves too little to be worth making first. */
    ALWAYS_AFFORDABLE_NS = 200 * NS_PER_MS,
    SHORT_WAIT_NS = 150 * NS_PER_MS,

    YOUNG_BLOCK_NS = 200 * NS_PER_US,

    /* Code is made again if more than one block in so many leaves it for a reason that will last.
     */
    BAILOUTS_BEFORE_JUDGING = 16,
    BLOCKS_FOR_EACH_BAILOUT = 4,
};

struct Variant {
    CompileJob job;
    Variant *next;
    _Atomic Stage stage;
    const Native *_Atomic native;
    uint64_t size; /* in instructions of the usual cost to compile */
    bool gains_little;
    _Atomic bool is_awaited;
    _Atomic uint64_t launches, spent_ns; /* the time since the last job was sent */
    _Atomic uint64_t blocks, bailouts[BAILOUT_COUNT];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Engine engine;
static bool logs;

__attribute__((constructor)) static void read_settings(void)
{
    const char *name = getenv(SETTING_ENGINE);

    engine = !name                              ? ENGINE_AUTO
             : strcmp(name, "jit") == 0         ? ENGINE_JIT
             : strcmp(name, "interpreter") == 0 ? ENGINE_INTERPRETER
                                                : ENGINE_AUTO;
    logs = getenv(SETTING_ENGINE_LOG);
}

static void say(const Variant *variant, Phrase what)
{
    const NativeRequest *request = &variant->job.request;

    if (logs)
        fprintf(stderr, "heddle: %s, in blocks of %ux%ux%u: %s\n",
                demangled(request->program->kernel.function->symbol->name).text, request->block.x,
                request->block.y, request->block.z, what.text);
}

/* Only LLVM can look for code in the cache, so a rough mark says whether it is worth loading. */
static CacheKey mark_of(const Variant *variant)
{
    const NativeRequest *request = &variant->job.request;
    uint64_t sizes[] = {request->program->kernel.site_count, volume(request->block),
                        request->observation, request->takes_over};
    CacheKey key = {0};

    cache_key_add(&key, slice_of(request->program->kernel.function->symbol->name));
    cache_key_add(&key, (Slice){(const char *)sizes, sizeof sizes});
    return key;
}

static bool may_be_cached(const Variant *variant)
{
    Blob mark;

    if (!cache_load(MARK_KIND, mark_of(variant), &mark))
        return false;
    free(mark.bytes);
    return true;
}

static void deliver(CompileJob *job, Native *native, const Error *error)
{
    Variant *variant = (Variant *)job;

    if (native) {
        say(variant,
            phrase("%s in %.1f ms%s%s", native->was_cached ? "found in the cache" : "compiled",
                   (double)job->took_ns / NS_PER_MS, native->improving_ns ? ", as quick code" : "",
                   job->request.takes_over ? ", to take over blocks that have begun" : ""));
        if (!may_be_cached(variant))
            cache_store(MARK_KIND, mark_of(variant), slice_of(""));
        native->replaced = (Native *)variant->native;
        variant->native = native;
        variant->spent_ns = 0;
    } else if (*error->message) {
        say(variant, phrase("stays on the interpreter: %.400s", error->message));
    }
    variant->is_awaited = false;
    variant->stage = native ? STAGE_COMPILED : *error->message ? STAGE_REFUSED : STAGE_NOT_CACHED;
}

/* Whoever succeeds may change the request, and must send the job. */
static bool claim_job(Variant *variant, Stage from)
{
    return atomic_compare_exchange_strong(&variant->stage, &from, STAGE_SUBMITTED);
}

static void send_job(Variant *variant, bool only_if_cached)
{
    variant->job.request.only_if_cached = only_if_cached;
    if ((engine == ENGINE_JIT ? compiler_do : compiler_queue)(&variant->job))
        return;
    variant->is_awaited = false;
    variant->stage = STAGE_REFUSED;
}

static void submit_job(Variant *variant, Stage from, uint64_t affordable_ns, bool is_awaited)
{
    if (!claim_job(variant, from))
        return;
    variant->job.request.affordable_ns = affordable_ns;
    variant->is_awaited = is_awaited;
    send_job(variant, false);
}

static void look_in_cache(Variant *variant)
{
    if (!may_be_cached(variant))
        atomic_compare_exchange_strong(&variant->stage, &(Stage){STAGE_NEW}, STAGE_NOT_CACHED);
    else if (claim_job(variant, STAGE_NEW))
        send_job(variant, true);
}

static Variant *find_variant(const NativeRequest *wanted)
{
    Variant *variant = wanted->program->variants;

    while (variant && (variant->job.request.observation != wanted->observation ||
                       variant->job.request.in_cluster != wanted->in_cluster ||
                       variant->job.request.takes_over != wanted->takes_over ||
                       memcmp(&variant->job.request.block, &wanted->block, sizeof(Dim3)) != 0))
        variant = variant->next;
    return variant;
}

static void size_up(Variant *variant, const Program *program)
{
    enum { USUAL_OPERANDS = 3 };

    for (const Insn *in = program->entry; in < program->entry + own_instructions(program); in++) {
        const PtxInsn *ptx = in->site->origin;
        variant->size += MAX((ptx->dst_count + ptx->src_count) / USUAL_OPERANDS, 1);
        /* These take as long on either engine. */
        variant->gains_little |=
            ptx->op == OP_mma || ptx->op == OP_wmma_mma || ptx->op == OP_wgmma || ptx->op == OP_tex;
    }
    variant->size *= variant->job.request.observation ? 2 : 1;
}

static Variant *add_variant(const NativeRequest *request)
{
    Program *program = (Program *)request->program;

    pthread_mutex_lock(&lock);
    Variant *variant = find_variant(request);
    if (!variant && (variant = malloc(sizeof *variant))) {
        *variant = (Variant){{*request, deliver}, program->variants};
        size_up(variant, program);
        program->variants = variant;
    }
    pthread_mutex_unlock(&lock);
    return variant;
}

static Observation observation_of(const Launch *launch)
{
    return launch->listeners.steps ? OBSERVATION_COUNTS
           : launch->observed      ? OBSERVATION_CHECKS
                                   : OBSERVATION_NONE;
}

static Variant *variant_for(const Launch *launch, bool takes_over)
{
    /* A loop that spun in compiled code would swell a profile. */
    NativeRequest request = {launch->program,
                             launch->info.block,
                             observation_of(launch),
                             .in_cluster = launch->info.cluster_size > 1,
                             .waits_on_memory = launch->info.is_cooperative ||
                                                launch->listeners.steps || takes_over,
                             .takes_over = takes_over};
    Variant *variant = find_variant(&request);

    return variant ? variant : add_variant(&request);
}

Variant *tier_variant(const Launch *launch)
{
    if (engine == ENGINE_INTERPRETER || launch->listeners.need_interpreter || launches_are_seeded())
        return NULL;
    Variant *variant = variant_for(launch, false);
    if (variant && engine == ENGINE_JIT)
        submit_job(variant, STAGE_NEW, UINT64_MAX, false);
    if (variant && tier_can_improve(variant))
        variant->launches++;
    return variant && variant->stage != STAGE_REFUSED ? variant : NULL;
}

bool tier_can_improve(const Variant *variant)
{
    Stage stage = variant ? variant->stage : STAGE_REFUSED;

    return stage <= STAGE_NOT_CACHED || (stage == STAGE_COMPILED && variant->native->improving_ns);
}

bool tier_needs_a_core(const Variant *variant)
{
    return variant && atomic_load_explicit(&variant->is_awaited, memory_order_relaxed);
}

/* `ahead_ns` is a guess at how much longer the kernel would run as it is. */
static void consider(Variant *variant, uint64_t ahead_ns)
{
    uint64_t size = variant->size;
    uint64_t look_up = !compiler_is_loaded() * LOAD_NS + LOOK_UP_NS + size * LOOK_UP_NS_PER_SITE;
    uint64_t cost = look_up + COMPILE_NS + size * COMPILE_NS_PER_SITE;
    Stage stage = variant->stage;

    ahead_ns /= variant->gains_little ? 4 : 1;
    if (stage == STAGE_COMPILED && variant->native->improving_ns &&
        ahead_ns > variant->native->improving_ns)
        submit_job(variant, stage, UINT64_MAX, ahead_ns > 4 * variant->native->improving_ns);
    else if (stage <= STAGE_NOT_CACHED && ahead_ns > (cost < SHORT_WAIT_NS ? cost / 2 : cost))
        /* Good code runs in about a tenth of the interpreter's time. */
        submit_job(variant, stage, MAX(ahead_ns / 10, ALWAYS_AFFORDABLE_NS),
                   ahead_ns > 2 * cost || cost < SHORT_WAIT_NS);
    else if (stage == STAGE_NEW && ahead_ns > look_up)
        look_in_cache(variant);
}

void tier_account(Variant *variant, uint64_t spent_ns, uint64_t expected_ns)
{
    uint64_t total = variant->spent_ns += spent_ns;

    /* What has been launched twice is likely to be launched several times more. */
    consider(variant, variant->launches > 1 ? 2 * (total + expected_ns) : expected_ns);
}

static void note_bailout(NativeFrame *frame, Bailout why, const Insn *at)
{
    static const char *const reasons[BAILOUT_COUNT] = {
        [BAILOUT_AT_INSTRUCTION] = "it has no code for this, or must wait here for other lanes",
        [BAILOUT_TO_TRACE] = "near here is a fault, or a value that the checkers must follow",
        [BAILOUT_TO_YIELD] = "it is in a loop that waits, or the launch is ending",
        [BAILOUT_AT_WRAP] = "an index wraps round within a warp",
        [BAILOUT_OUTSIDE_BUFFER] = "an address is misaligned, or not in its parameter's buffer",
    };
    Variant *variant = frame->variant;
    NativeRequest *request = &variant->job.request;
    uint64_t count = ++variant->bailouts[why];

    if (count == 1)
        say(variant,
            phrase("a block goes back to the interpreter at `%.*s`, PTX line %d: %s",
                   SLICE_ARGS(at->site->origin->spelling), at->site->origin->line, reasons[why]));
    if (count < BAILOUTS_BEFORE_JUDGING || count * BLOCKS_FOR_EACH_BAILOUT < variant->blocks)
        return;
    if (why < BAILOUT_TO_YIELD || frame->native != variant->native ||
        !claim_job(variant, STAGE_COMPILED))
        return;
    bool *remedy = why == BAILOUT_TO_YIELD ? &request->waits_on_memory : &request->cautious;
    if (*remedy) {
        variant->stage = STAGE_COMPILED;
        return;
    }
    *remedy = true;
    send_job(variant, false);
}

/* A block that has run for long is likely to run as long again, so it gets code of its own. */
static bool offer_warp(Warp *w)
{
    Block *block = w->block;

    if (block->taken_over >> w->index & 1)
        return false;
    uint64_t now = clock_ns();
    block->offered_ns = block->offered_ns ? block->offered_ns : now;
    Variant *variant = now - block->offered_ns > YOUNG_BLOCK_NS || block->taken_over
                           ? variant_for(w->launch, true)
                           : NULL;
    if (!variant)
        return false;
    const Native *native = variant->native;
    if (!native && block->variant->stage != STAGE_SUBMITTED)
        consider(variant, 4 * (now - block->offered_ns));
    return native && native_take_over(native, w, variant, note_bailout);
}

bool tier_start_block(Variant *variant, Block *block, uint64_t index)
{
    enum { COUNTED_TOGETHER = 32 };
    const Native *native = variant && variant->stage != STAGE_REFUSED ? variant->native : NULL;

    if (!native) {
        cluster_start(block, index);
        FOR_PEERS(peer, block)
        {
            peer->offer = variant ? offer_warp : NULL;
            peer->variant = variant;
            peer->offered_ns = 0;
        }
        return false;
    }
    if (index % COUNTED_TOGETHER == COUNTED_TOGETHER - 1)
        variant->blocks += COUNTED_TOGETHER;
    return native_run(native, block, index, variant, note_bailout);
}

void tier_forget(Program *program)
{
    for (Variant *variant; (variant = program->variants); free(variant)) {
        program->variants = variant->next;
        compiler_cancel(&variant->job);
        for (Native *native = (Native *)variant->native, *older; native; native = older) {
            older = native->replaced;
            compiler_release(native);
        }
    }
}
