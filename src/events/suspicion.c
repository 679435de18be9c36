#include "events/suspicion.h"

_Thread_local void (*on_suspicion)(const Site *site, uint32_t thread);
