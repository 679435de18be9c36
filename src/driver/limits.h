#pragma once

#include "driver/core/machine.h"

void context_reset_limits(Context *context);
