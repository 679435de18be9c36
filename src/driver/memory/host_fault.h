#pragma once

/* From now on, the host's use of a device address is reported before the program crashes. */
void watch_host_faults(void);
