#include "runtime/runtime.h"

const int runtime_release = CUDART_VERSION;
