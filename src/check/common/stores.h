/* Comparing what a store writes with what is there. */
#pragma once

#include "events/kernel.h"

/* The lanes that store what their bytes hold already. The access must give its values. */
Mask lanes_unchanged(const Access *access);
