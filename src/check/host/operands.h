#pragma once

#include "events/host.h"

/* Reports why a library's routine cannot use an operand, as a kernel's fault would be. */
void explain_operand(const Origin *origin, const OperandRange *operand,
                     const Allocation *allocation);
