/* Numbers are drawn on the CPU when the call's turn comes, and copied to where they belong. */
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
    Settings settings;
} Draw;

enum { LARGEST_POISSON_MEAN = 400000 };

/* The others compute each number from its position. */
static bool keeps_state_on_card(curandRngType_t type)
{
    return type < CURAND_RNG_PSEUDO_PHILOX4_32_10;
}

static curandStatus_t draw_into(const Draw *draw, curandGenerator_t from, void *to)
{
    bool is_wide = draw->size == sizeof(double);
    size_t n = draw->count;
    float mean = (float)draw->mean, deviation = (float)draw->deviation;

    switch (draw->distribution) {
    case BITS:
        return is_wide ? VENDOR(curandGenerateLongLong, from, to, n)
                       : VENDOR(curandGenerate, from, to, n);
    case UNIFORM:
        return is_wide ? VENDOR(curandGenerateUniformDouble, from, to, n)
                       : VENDOR(curandGenerateUniform, from, to, n);
    case NORMAL:
        return is_wide ? VENDOR(curandGenerateNormalDouble, from, to, n, draw->mean, draw->deviation)
                       : VENDOR(curandGenerateNormal, from, to, n, mean, deviation);
    case LOG_NORMAL:
        return is_wide
                   ? VENDOR(curandGenerateLogNormalDouble, from, to, n, draw->mean, draw->deviation)
                   : VENDOR(curandGenerateLogNormal, from, to, n, mean, deviation);
    default:
        return VENDOR(curandGeneratePoisson, from, to, n, draw->mean);
    }
}

static curandStatus_t draw_in_turn(const Draw *draw, void *to)
{
    TRY_STATUS(generator_catch_up(draw->generator, &draw->settings));
    return draw_into(draw, draw->generator->deferred, to);
}

static CUresult run_draw(const Routine *routine, const void *arguments)
{
    const Draw *draw = arguments;
    uint64_t address = (uint64_t)draw->output;
    size_t bytes = draw->count <= INT64_MAX / draw->size ? draw->count * draw->size : INT64_MAX;

    TRY(heddle_routine_check(routine,
                             &(OperandRange){"its output", counted(draw->count, "number").text,
                                             address, bytes, draw->size, true}));
    void *numbers = malloc(bytes);
    if (!numbers)
        return CUDA_ERROR_OUT_OF_MEMORY;
    if (keeps_state_on_card(draw->generator->type))
        heddle_routine_use(routine, (uint64_t)draw->generator, "one cuRAND generator's state",
                           "give each stream a generator of its own, or order the two by an event");
    curandStatus_t status = WITH_LOCK(&draw->generator->lock, draw_in_turn(draw, numbers));
    if (status == CURAND_STATUS_SUCCESS)
        heddle_routine_copy(routine, address, (uint64_t)numbers, bytes, NULL);
    free(numbers);
    return status == CURAND_STATUS_SUCCESS ? CUDA_SUCCESS : CUDA_ERROR_LAUNCH_FAILED;
}

static curandStatus_t refuse(curandStatus_t status, Phrase cause, const char *fix)
{
    heddle_routine_refuse(cause.text, fix);
    return status;
}

static curandStatus_t check_draw(const Draw *draw)
{
    curandRngType_t type = draw->generator->type;
    bool is_quasi = type >= CURAND_RNG_QUASI_DEFAULT, has_64_bits = type >= CURAND_RNG_QUASI_SOBOL64;
    uint64_t dimensions = MAX(draw->settings.of[DIMENSIONS].value, 1);

    if (draw->distribution == BITS && has_64_bits != (draw->size == sizeof(uint64_t)))
        return refuse(CURAND_STATUS_TYPE_ERROR,
                      phrase("its generator gives %d bits at a time", has_64_bits ? 64 : 32),
                      "use curandGenerateLongLong with the 64-bit Sobol generators, and only those");
    if (is_quasi && draw->count % dimensions)
        return refuse(CURAND_STATUS_LENGTH_NOT_MULTIPLE,
                      phrase("%zu is not a multiple of the generator's %s", draw->count,
                             counted(dimensions, "dimension").text),
                      "ask for whole points");
    if (!is_quasi && (draw->distribution == NORMAL || draw->distribution == LOG_NORMAL) &&
        draw->count % 2)
        return refuse(CURAND_STATUS_LENGTH_NOT_MULTIPLE,
                      phrase("normal numbers come in pairs, and it is asked for %zu", draw->count),
                      "round the count, and the buffer, up to an even number");
    if (draw->distribution == POISSON && !(draw->mean > 0 && draw->mean <= LARGEST_POISSON_MEAN))
        return refuse(CURAND_STATUS_OUT_OF_RANGE, phrase("lambda is %g", draw->mean),
                      "keep it above 0, and at most 400,000");
    return CURAND_STATUS_SUCCESS;
}

static curandStatus_t generate(Draw draw)
{
    Generator *generator = draw.generator;

    if (!generator)
        return CURAND_STATUS_NOT_INITIALIZED;
    if (!generator->queue.context)
        return draw_into(&draw, generator->eager, draw.output);
    draw.settings = generator->settings;
    TRY_STATUS(check_draw(&draw));
    return !draw.count || queue_submit(generator->queue, run_draw, &draw, sizeof draw, false) == 0
               ? CURAND_STATUS_SUCCESS
               : CURAND_STATUS_PREEXISTING_FAILURE;
}

#define PLAIN(name, distribution, Element)                                                         \
    curandStatus_t name(Generator *generator, Element output[], size_t count)                      \
    {                                                                                              \
        return generate((Draw){generator, distribution, output, count, sizeof *output});           \
    }

#define SHAPED(name, distribution, Real)                                                           \
    curandStatus_t name(Generator *generator, Real output[], size_t count, Real mean,              \
                        Real deviation)                                                            \
    {                                                                                              \
        return generate(                                                                           \
            (Draw){generator, distribution, output, count, sizeof *output, mean, deviation});      \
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
    return generate((Draw){generator, POISSON, output, count, sizeof *output, lambda});
}
