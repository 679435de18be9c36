#pragma once

#include "driver/api.h"

/* Null if it is not one of the driver's. */
ErrorNamer error_name;
