#pragma once

#include "events/host.h"

/* Reports why a library's routine cannot use an operand, as a kernel's fault would be. */
void explain_operand(const Origin *origin, const OperandRange *operand,
                     const Allocation *allocation);
void explain_index(const Origin *origin, const Allocation *allocation, const char *element,
                   const char *value, const char *fix);
