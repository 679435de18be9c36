#include "standins/curand/generator.h"

#include <stdlib.h>

static curandStatus_t create(Generator **made, curandRngType_t type, CUcontext context)
{
    if (!made)
        return CURAND_STATUS_INITIALIZATION_FAILED;
    Generator *generator = malloc(sizeof *generator);
    if (!generator)
        return CURAND_STATUS_ALLOCATION_FAILED;
    *generator = (Generator){type, {context}, 1, .lock = PTHREAD_MUTEX_INITIALIZER};
    curandStatus_t status = VENDOR(curandCreateGeneratorHost, &generator->vendors, type);
    if (status == CURAND_STATUS_SUCCESS)
        *made = generator;
    else
        free(generator);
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
    BEHIND(generator, curandDestroyGenerator);
    generator->vendors = NULL;
    if (!generator->is_in_graph)
        free(generator);
    return CURAND_STATUS_SUCCESS;
}

curandStatus_t curandSetStream(Generator *generator, cudaStream_t stream)
{
    return SET_OR(CURAND_STATUS_NOT_INITIALIZED, generator->queue.stream, stream, generator);
}

curandStatus_t curandSetPseudoRandomGeneratorSeed(Generator *generator, unsigned long long seed)
{
    /* On a card, it keeps the seed that it started with. */
    if (generator && generator->type == CURAND_RNG_PSEUDO_MTGP32 && generator->has_drawn)
        return CURAND_STATUS_SUCCESS;
    return BEHIND(generator, curandSetPseudoRandomGeneratorSeed, seed);
}

curandStatus_t curandSetGeneratorOffset(Generator *generator, unsigned long long offset)
{
    return BEHIND(generator, curandSetGeneratorOffset, offset);
}

/* The CPU's generators lack the orderings that are left to each card and release to choose. */
curandStatus_t curandSetGeneratorOrdering(Generator *generator, curandOrdering_t ordering)
{
    if (generator && generator->queue.context && generator->type < CURAND_RNG_QUASI_DEFAULT &&
        ordering == (generator->type == CURAND_RNG_PSEUDO_MT19937 ? CURAND_ORDERING_PSEUDO_BEST
                                                                  : CURAND_ORDERING_PSEUDO_DYNAMIC))
        ordering = CURAND_ORDERING_PSEUDO_DEFAULT;
    return BEHIND(generator, curandSetGeneratorOrdering, ordering);
}

curandStatus_t curandSetQuasiRandomGeneratorDimensions(Generator *generator, unsigned dimensions)
{
    TRY_STATUS(BEHIND(generator, curandSetQuasiRandomGeneratorDimensions, dimensions));
    generator->dimensions = dimensions;
    return CURAND_STATUS_SUCCESS;
}

/* The first draw sets the state up, to the same effect. */
curandStatus_t curandGenerateSeeds(Generator *generator)
{
    return generator ? CURAND_STATUS_SUCCESS : CURAND_STATUS_NOT_INITIALIZED;
}
