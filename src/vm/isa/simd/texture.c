/* The way into vm/isa/texture.c, which is compiled once. */
#include "vm/isa/texture.h"
#include "vm/isa/simd/lanes.h"

SELECTOR(texture)
{
    return select_texture(d);
}
