#include "standins/curand/generator.h"

#include <stdlib.h>

static void destroy(Generator *generator)
{
    if (generator->eager)
        VENDOR(curandDestroyGenerator, generator->eager);
    if (generator->deferred)
        VENDOR(curandDestroyGenerator, generator->deferred);
    free(generator);
}

static curandStatus_t create(Generator **made, curandRngType_t type, CUcontext context)
{
    if (!made)
        return CURAND_STATUS_INITIALIZATION_FAILED;
    Generator *generator = malloc(sizeof *generator);
    if (!generator)
        return CURAND_STATUS_ALLOCATION_FAILED;
    *generator = (Generator){type, {context}, .lock = PTHREAD_MUTEX_INITIALIZER};
    curandStatus_t status = VENDOR(curandCreateGeneratorHost, &generator->eager, type);
    if (status == CURAND_STATUS_SUCCESS && context)
        status = VENDOR(curandCreateGeneratorHost, &generator->deferred, type);
    if (status == CURAND_STATUS_SUCCESS)
        *made = generator;
    else
        destroy(generator);
    return status;
}

curandStatus_t curandCreateGenerator(Generator **made, curandRngType_t type)
{
    CUcontext context;

    return current_context(&context) == CUDA_SUCCESS ? create(made, type, context)
                                                     : CURAND_STATUS_INITIALIZATION_FAILED;
}

curandStatus_t curandCreateGeneratorHost(Generator **made, curandRngType_t type)
{
    return create(made, type, NULL);
}

curandStatus_t curandDestroyGenerator(Generator *generator)
{
    if (!generator)
        return CURAND_STATUS_NOT_INITIALIZED;
    if (generator->queue.context)
        queue_await_card(generator->queue);
    destroy(generator);
    return CURAND_STATUS_SUCCESS;
}

curandStatus_t curandSetStream(Generator *generator, cudaStream_t stream)
{
    return SET_OR(CURAND_STATUS_NOT_INITIALIZED, generator->queue.stream, stream, generator);
}

static curandStatus_t apply(curandGenerator_t vendors, Setting setting, uint64_t value)
{
    switch (setting) {
    case SEED:
        return VENDOR(curandSetPseudoRandomGeneratorSeed, vendors, value);
    case OFFSET:
        return VENDOR(curandSetGeneratorOffset, vendors, value);
    case ORDERING:
        return VENDOR(curandSetGeneratorOrdering, vendors, value);
    default:
        return VENDOR(curandSetQuasiRandomGeneratorDimensions, vendors, value);
    }
}

static curandStatus_t set(Generator *generator, Setting setting, uint64_t value)
{
    if (!generator)
        return CURAND_STATUS_NOT_INITIALIZED;
    TRY_STATUS(apply(generator->eager, setting, value));
    generator->settings.of[setting].value = value;
    generator->settings.of[setting].call = ++generator->settings.calls;
    return CURAND_STATUS_SUCCESS;
}

curandStatus_t generator_catch_up(Generator *generator, const Settings *settings)
{
    for (Setting setting = 0; setting < SETTING_COUNT; setting++)
        if (settings->of[setting].call > generator->calls_applied)
            TRY_STATUS(apply(generator->deferred, setting, settings->of[setting].value));
    generator->calls_applied = MAX(generator->calls_applied, settings->calls);
    return CURAND_STATUS_SUCCESS;
}

curandStatus_t curandSetPseudoRandomGeneratorSeed(Generator *generator, unsigned long long seed)
{
    return set(generator, SEED, seed);
}

curandStatus_t curandSetGeneratorOffset(Generator *generator, unsigned long long offset)
{
    return set(generator, OFFSET, offset);
}

curandStatus_t curandSetGeneratorOrdering(Generator *generator, curandOrdering_t ordering)
{
    return set(generator, ORDERING, ordering);
}

curandStatus_t curandSetQuasiRandomGeneratorDimensions(Generator *generator, unsigned dimensions)
{
    return set(generator, DIMENSIONS, dimensions);
}

/* The first draw sets the state up, to the same effect. */
curandStatus_t curandGenerateSeeds(Generator *generator)
{
    return generator ? CURAND_STATUS_SUCCESS : CURAND_STATUS_NOT_INITIALIZED;
}
