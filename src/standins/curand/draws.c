/* Numbers are drawn on the CPU, and copied to where they belong when the call's turn comes. */
#include "base/text.h"
#include "standins/curand/generator.h"

#include <stdlib.h>

typedef enum { BITS, UNIFORM, NORMAL, LOG_NORMAL, POISSON } Distribution;

typedef struct {
    Generator *generator;
    Distribution distribution;
    void *output;
    size_t count;
    unsigned size; /* of each */
    double mean, deviation;
    bool has_state, writes_pairs; /* on a card */
    bool is_in_turn, has_numbers; /* neither, if no card could hold them */
    _Alignas(8) unsigned char numbers[];
} Draw;

enum { LARGEST_POISSON_MEAN = 400000 };

static bool is_quasi(const Generator *generator)
{
    return generator->type >= CURAND_RNG_QUASI_DEFAULT;
}

/* On a card, each launch of a graph gives new numbers from these, and the same from the others. */
static bool moves_on_in_graphs(const Generator *generator)
{
    return !is_quasi(generator) && generator->type != CURAND_RNG_PSEUDO_MTGP32 &&
           generator->type != CURAND_RNG_PSEUDO_MT19937;
}

static bool comes_in_pairs(const Draw *draw)
{
    return draw->generator->type <= CURAND_RNG_PSEUDO_MRG32K3A &&
           (draw->distribution == NORMAL || draw->distribution == LOG_NORMAL);
}

static size_t bytes_of(const Draw *draw)
{
    return draw->count <= INT64_MAX / draw->size ? draw->count * draw->size : INT64_MAX;
}

static curandStatus_t draw_into(const Draw *draw, void *to)
{
    Generator *from = draw->generator;
    bool is_wide = draw->size == sizeof(double);
    size_t n = draw->count;
    float mean = (float)draw->mean, deviation = (float)draw->deviation;

    switch (draw->distribution) {
    case BITS:
        return is_wide ? BEHIND(from, curandGenerateLongLong, to, n)
                       : BEHIND(from, curandGenerate, to, n);
    case UNIFORM:
        return is_wide ? BEHIND(from, curandGenerateUniformDouble, to, n)
                       : BEHIND(from, curandGenerateUniform, to, n);
    case NORMAL:
        return is_wide
                   ? BEHIND(from, curandGenerateNormalDouble, to, n, draw->mean, draw->deviation)
                   : BEHIND(from, curandGenerateNormal, to, n, mean, deviation);
    case LOG_NORMAL:
        return is_wide
                   ? BEHIND(from, curandGenerateLogNormalDouble, to, n, draw->mean, draw->deviation)
                   : BEHIND(from, curandGenerateLogNormal, to, n, mean, deviation);
    default:
        return BEHIND(from, curandGeneratePoisson, to, n, draw->mean);
    }
}

static CUresult run_draw(const Routine *routine, const void *arguments)
{
    const Draw *draw = arguments;
    uint64_t address = (uint64_t)draw->output;
    bool splits_pairs = draw->writes_pairs && address % (2UL * draw->size);

    TRY(heddle_routine_check(routine,
                             &(OperandRange){splits_pairs ? "its output in pairs," : "its output",
                                             counted(draw->count, "number").text, address,
                                             bytes_of(draw), draw->size << splits_pairs, true}));
    if (draw->has_state)
        heddle_routine_use(routine, (uint64_t)draw->generator, "one cuRAND generator's state",
                           "give each stream a generator of its own, or order the two by an event");
    if (draw->has_numbers) {
        heddle_routine_copy(routine, address, (uint64_t)draw->numbers, bytes_of(draw), NULL);
        return CUDA_SUCCESS;
    }
    void *numbers = draw->is_in_turn ? malloc(bytes_of(draw)) : NULL;
    bool has_drawn = numbers && draw_into(draw, numbers) == CURAND_STATUS_SUCCESS;
    if (has_drawn)
        heddle_routine_copy(routine, address, (uint64_t)numbers, bytes_of(draw), NULL);
    free(numbers);
    return has_drawn ? CUDA_SUCCESS : CUDA_ERROR_LAUNCH_FAILED;
}

static curandStatus_t refuse(curandStatus_t status, Phrase cause, const char *fix)
{
    heddle_routine_refuse(cause.text, fix);
    return status;
}

static curandStatus_t check_draw(const Draw *draw)
{
    bool has_64_bits = draw->generator->type >= CURAND_RNG_QUASI_SOBOL64;
    unsigned dimensions = draw->generator->dimensions;

    if (draw->distribution == BITS && has_64_bits != (draw->size == sizeof(uint64_t)))
        return refuse(
            CURAND_STATUS_TYPE_ERROR,
            phrase("its generator gives %d bits at a time", has_64_bits ? 64 : 32),
            "use curandGenerateLongLong with the 64-bit Sobol generators, and only those");
    if (draw->count % dimensions)
        return refuse(CURAND_STATUS_LENGTH_NOT_MULTIPLE,
                      phrase("%zu is not a multiple of the generator's %s", draw->count,
                             counted(dimensions, "dimension").text),
                      "ask for whole points");
    if (comes_in_pairs(draw) && draw->count % 2)
        return refuse(CURAND_STATUS_LENGTH_NOT_MULTIPLE,
                      phrase("normal numbers come in pairs, and it is asked for %zu", draw->count),
                      "round the count, and the buffer, up to an even number");
    if (draw->distribution == POISSON && !(draw->mean > 0 && draw->mean <= LARGEST_POISSON_MEAN))
        return refuse(CURAND_STATUS_OUT_OF_RANGE, phrase("lambda is %g", draw->mean),
                      "keep it above 0, and at most 400,000");
    return CURAND_STATUS_SUCCESS;
}

static curandStatus_t submit(const Draw *draw)
{
    size_t size = sizeof *draw + (draw->has_numbers ? bytes_of(draw) : 0);
    Draw *whole = malloc(size);

    if (!whole)
        return CURAND_STATUS_ALLOCATION_FAILED;
    *whole = *draw;
    curandStatus_t status = draw->has_numbers ? draw_into(draw, whole->numbers) : 0;
    if (!status && queue_submit(draw->generator->queue, run_draw, whole, size, false))
        status = CURAND_STATUS_PREEXISTING_FAILURE;
    free(whole);
    return status;
}

static curandStatus_t generate(Draw *draw)
{
    Generator *generator = draw->generator;
    CUstreamCaptureStatus capture = CU_STREAM_CAPTURE_STATUS_NONE;
    size_t card_bytes = 0;

    if (!generator || !generator->queue.context)
        return draw_into(draw, draw->output);
    TRY_STATUS(check_draw(draw));
    if (cuCtxPushCurrent(generator->queue.context) == CUDA_SUCCESS) {
        cuStreamIsCapturing(generator->queue.stream, &capture);
        cuMemGetInfo(&(size_t){0}, &card_bytes);
        cuCtxPopCurrent(&(CUcontext){0});
    }
    generator->has_drawn = true;
    generator->is_in_graph |= capture && moves_on_in_graphs(generator);
    draw->has_state = !is_quasi(generator);
    draw->writes_pairs = comes_in_pairs(draw);
    draw->is_in_turn = generator->is_in_graph;
    draw->has_numbers = !draw->is_in_turn && bytes_of(draw) <= card_bytes;
    return draw->count ? submit(draw) : CURAND_STATUS_SUCCESS;
}

#define PLAIN(name, distribution, Element)                                                         \
    curandStatus_t name(Generator *generator, Element output[], size_t count)                      \
    {                                                                                              \
        return generate(&(Draw){generator, distribution, output, count, sizeof *output});          \
    }

#define SHAPED(name, distribution, Real)                                                           \
    curandStatus_t name(Generator *generator, Real output[], size_t count, Real mean,              \
                        Real deviation)                                                            \
    {                                                                                              \
        return generate(                                                                           \
            &(Draw){generator, distribution, output, count, sizeof *output, mean, deviation});     \
    }

PLAIN(curandGenerate, BITS, unsigned)
PLAIN(curandGenerateLongLong, BITS, unsigned long long)
PLAIN(curandGenerateUniform, UNIFORM, float)
PLAIN(curandGenerateUniformDouble, UNIFORM, double)
SHAPED(curandGenerateNormal, NORMAL, float)
SHAPED(curandGenerateNormalDouble, NORMAL, double)
SHAPED(curandGenerateLogNormal, LOG_NORMAL, float)
SHAPED(curandGenerateLogNormalDouble, LOG_NORMAL, double)

curandStatus_t curandGeneratePoisson(Generator *generator, unsigned *output, size_t count,
                                     double lambda)
{
    return generate(&(Draw){generator, POISSON, output, count, sizeof *output, lambda});
}
