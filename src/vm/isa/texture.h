#pragma once

#include "vm/isa/selector.h"

typedef enum { DETAIL_BASE, DETAIL_LEVEL, DETAIL_GRADIENTS } Detail;
typedef enum { OUTSIDE_TRAPS, OUTSIDE_CLAMPS, OUTSIDE_IS_ZERO } Outside;

/* An instruction's mode. Sources are named by their index, and the handle is the first. */
typedef union {
    struct {
        unsigned axes : 2;
        bool is_layered : 1, is_cube : 1, by_index : 1;
        Detail detail : 2;
        Outside outside : 2;
        unsigned channel : 2;  /* that tld4 gathers; or the axis that is asked about */
        unsigned after : 4;    /* the first source after the coordinates */
        unsigned gradient : 3; /* the sources in each */
        unsigned offsets : 5;  /* zero if there are none */
    };
    uint32_t bits;
} TextureForm;

Selector select_texture;
