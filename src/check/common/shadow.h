/* Memory for what checkers know about an allocation's bytes. */
#pragma once

#include "events/observer.h"

#include <stdbool.h>
#include <stddef.h>

/* Says that the checks are incomplete, which fails the run. */
void checkers_lack_memory(void);

/* Zeroed and aligned to 64; a large one costs only the pages that are written. If memory runs out
 * it says that the checks are incomplete, and returns null. */
void *shadow_allocate(size_t size);
/* A faulty kernel may use an allocation while it is freed, so this waits until none is running. */
void shadow_free(void *shadow);

/* Counts the running launches. It must subscribe after the checkers. */
extern const Observer shadow_observer;
