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
    LOAD_NS = 30 * NS_PER_MS,
    LOOK_UP_NS = 2 * NS_PER_MS,
    LOOK_UP_NS_PER_SITE = 20 * NS_PER_US,
    COMPILE_NS = 20 * NS_PER_MS,
    COMPILE_NS_PER_SITE = 700 * NS_PER_US,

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
    Native *made[2][2]; /* by whether it is cautious, and whether it waits on memory */
    _Atomic uint64_t spent_ns, blocks, bailouts[BAILOUT_COUNT];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Engine engine;
static bool logs;
static uint64_t born_ns;

__attribute__((constructor)) static void read_settings(void)
{
    const char *name = getenv(SETTING_ENGINE);

    engine = !name                              ? ENGINE_AUTO
             : strcmp(name, "jit") == 0         ? ENGINE_JIT
             : strcmp(name, "interpreter") == 0 ? ENGINE_INTERPRETER
                                                : ENGINE_AUTO;
    logs = getenv(SETTING_ENGINE_LOG);
    born_ns = clock_ns();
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
                        request->observation};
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

    if (native)
        say(variant, phrase("%s in %.1f ms", native->was_cached ? "found in the cache" : "compiled",
                            (double)job->took_ns / NS_PER_MS));
    else if (*error->message)
        say(variant, phrase("stays on the interpreter: %.400s", error->message));
    if (native && !may_be_cached(variant))
        cache_store(MARK_KIND, mark_of(variant), slice_of(""));
    variant->native = variant->made[job->request.cautious][job->request.waits_on_memory] = native;
    variant->stage = native ? STAGE_COMPILED : *error->message ? STAGE_REFUSED : STAGE_NOT_CACHED;
}

/* The variant has been moved to STAGE_SUBMITTED. */
static void send_job(Variant *variant)
{
    if (!(engine == ENGINE_JIT ? compiler_do : compiler_queue)(&variant->job))
        variant->stage = STAGE_REFUSED;
}

static void submit_job(Variant *variant, Stage from, bool only_if_cached)
{
    if (!atomic_compare_exchange_strong(&variant->stage, &from, STAGE_SUBMITTED))
        return;
    variant->job.request.only_if_cached = only_if_cached;
    send_job(variant);
}

static void look_in_cache(Variant *variant)
{
    if (may_be_cached(variant))
        submit_job(variant, STAGE_NEW, true);
    else
        atomic_compare_exchange_strong(&variant->stage, &(Stage){STAGE_NEW}, STAGE_NOT_CACHED);
}

static Variant *find_variant(const NativeRequest *wanted)
{
    Variant *variant = wanted->program->variants;

    while (variant && (variant->job.request.observation != wanted->observation ||
                       variant->job.request.in_cluster != wanted->in_cluster ||
                       memcmp(&variant->job.request.block, &wanted->block, sizeof(Dim3)) != 0))
        variant = variant->next;
    return variant;
}

static Variant *add_variant(const NativeRequest *request)
{
    Program *program = (Program *)request->program;

    pthread_mutex_lock(&lock);
    Variant *variant = find_variant(request);
    if (!variant && (variant = malloc(sizeof *variant))) {
        *variant = (Variant){{*request, deliver}, program->variants};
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

Variant *tier_variant(const Launch *launch)
{
    if (engine == ENGINE_INTERPRETER || launch->listeners.need_interpreter || launches_are_seeded())
        return NULL;
    /* A loop that spun in compiled code would swell a profile. */
    NativeRequest request = {launch->program, launch->info.block, observation_of(launch),
                             launch->info.cluster_size > 1,
                             launch->info.is_cooperative || launch->listeners.steps};
    Variant *variant = find_variant(&request);
    if (!variant)
        variant = add_variant(&request);
    if (variant && engine == ENGINE_JIT)
        submit_job(variant, STAGE_NEW, false);
    return variant && variant->stage != STAGE_REFUSED ? variant : NULL;
}

bool tier_is_interpreting(const Variant *variant)
{
    return variant && variant->stage <= STAGE_NOT_CACHED;
}

/* Either what is left of this launch will pay for the work, or it is a small loss if nothing does:
 * the compiler takes a share of the cores, and a program that ends waits for it. */
static bool is_worth(uint64_t cost_ns, uint64_t spent_ns, uint64_t expected_ns)
{
    return expected_ns > 2 * cost_ns ||
           (spent_ns > 3 * cost_ns && clock_ns() - born_ns > 10 * cost_ns);
}

void tier_account(Variant *variant, uint64_t spent_ns, uint64_t expected_ns)
{
    uint64_t sites = variant->job.request.program->kernel.site_count;
    uint64_t look_up = !compiler_is_loaded() * LOAD_NS + LOOK_UP_NS + sites * LOOK_UP_NS_PER_SITE;
    uint64_t total = variant->spent_ns += spent_ns;
    Stage stage = variant->stage;

    if (stage > STAGE_NOT_CACHED)
        return;
    if (is_worth(look_up + COMPILE_NS + sites * COMPILE_NS_PER_SITE, total, expected_ns))
        submit_job(variant, stage, false);
    else if (stage == STAGE_NEW && is_worth(look_up, total, expected_ns))
        look_in_cache(variant);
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
    Stage compiled = STAGE_COMPILED;

    if (count == 1)
        say(variant,
            phrase("a block goes back to the interpreter at `%.*s`, PTX line %d: %s",
                   SLICE_ARGS(at->site->origin->spelling), at->site->origin->line, reasons[why]));
    if (count < BAILOUTS_BEFORE_JUDGING || count * BLOCKS_FOR_EACH_BAILOUT < variant->blocks)
        return;
    if (why < BAILOUT_TO_YIELD || frame->native != variant->native ||
        !atomic_compare_exchange_strong(&variant->stage, &compiled, STAGE_SUBMITTED))
        return;
    bool *remedy = why == BAILOUT_TO_YIELD ? &request->waits_on_memory : &request->cautious;
    if (*remedy) {
        variant->stage = STAGE_COMPILED;
        return;
    }
    *remedy = true;
    request->only_if_cached = false;
    send_job(variant);
}

bool tier_start_block(Variant *variant, Block *block, uint64_t index)
{
    enum { COUNTED_TOGETHER = 32 };
    const Native *native = variant ? variant->native : NULL;

    if (!native) {
        cluster_start(block, index);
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
        for (unsigned i = 0; i < 4; i++)
            compiler_release(variant->made[i / 2][i % 2]);
    }
}
