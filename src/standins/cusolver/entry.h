/* What cuSOLVER's generated exports need. */
#pragma once

#include "standins/cusolver/routines.h"

#include <cusolverRf.h>
#include <cusolverSp_LOWLEVEL_PREVIEW.h>
