#pragma once

#include "base/host_hooks.h"

/* For start-up: fills in the hooks for buffers. The library may be null. */
void host_faults_start(const HostLibrary *library, HostHooks *hooks);
/* Call it before the program gets an address that the host could fault on. */
void watch_host_faults(void);
