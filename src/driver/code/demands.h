/* What a kernel asks of the chosen card, beyond its shared memory and its bounds. */
#pragma once

#include "device/occupancy.h"
#include "events/kernel.h"

/* Fills in its local memory, its parameters, and whether it uses doubles. */
void add_demands(const Kernel *kernel, KernelNeeds *needs);
/* Fills in its registers, from ptxas's count or from the one that the user gave. */
void add_registers(const Card *card, const Kernel *kernel, uint32_t compiled, KernelNeeds *needs);
