/* Handles are used in turn, so that a stale one stays unknown for as long as it can. */
#include "vm/texture/texture.h"

#include <stdatomic.h>
#include <stddef.h>

enum { MOST_TEXTURES = 1 << 20 };

static Texture *_Atomic table[MOST_TEXTURES];
static _Atomic uint64_t turns;

uint64_t texture_publish(Texture *texture)
{
    for (unsigned tries = 0; tries < MOST_TEXTURES; tries++) {
        uint64_t index = turns++ % MOST_TEXTURES;
        Texture *vacant = NULL;
        if (atomic_compare_exchange_strong(&table[index], &vacant, texture))
            return index + 1;
    }
    return 0;
}

Texture *texture_find(uint64_t handle)
{
    return handle - 1 < MOST_TEXTURES ? table[handle - 1] : NULL;
}

Texture *texture_withdraw(uint64_t handle)
{
    return handle - 1 < MOST_TEXTURES ? atomic_exchange(&table[handle - 1], NULL) : NULL;
}

uint64_t texture_greatest_handle(void)
{
    uint64_t used = turns;
    return used < MOST_TEXTURES ? used : MOST_TEXTURES;
}
