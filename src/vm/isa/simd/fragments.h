#pragma once

#include "ptx/fragments.h"
#include "vm/isa/lane_io.h"
#include "vm/isa/simd/lanes.h"

/* Its m is zero unless the instruction names one that there are layouts for. */
MatrixShape VARIANT(take_shape)(Decoding *d);

/* For everything in the matrix family that only moves data. */
SELECTOR(matrix_move);
