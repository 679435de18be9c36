/* Timing, and the arrays of one trial. A failure ends the program. */
#pragma once

#include "base/text.h"
#include "bench/job.h"

typedef void Work(void *state);

/* The median of repeated runs by the host's clock, after one to warm up. */
double seconds_of(Work *work, void *state);
/* The same for work queued on the default stream, with the wait for its end. */
double seconds_on_gpu(Work *work, void *state);
/* Runs it once on the virtual GPU, and says what that would take on the card, with the wait. Not a
 * number where there is no estimate, as under `heddle check`. */
double seconds_estimated(Work *work, void *state);
/* "35.2 us", "1.20 ms". */
Phrase duration(double seconds);
int cpu_cores(void);

/* All of these last until trial_end(). Host memory starts as zeros. */
void *trial_host(size_t bytes);
void *trial_device(size_t bytes);
void *trial_upload(const void *host, size_t bytes);
void *trial_download(const void *device, size_t bytes);
/* Host values of a floating-point type, uniform in [-1, 1), different for each call. */
void *trial_random(HeddleType type, size_t count);
void trial_end(void);

/* |got - wanted| / |wanted| in the Euclidean norm, for host arrays of a floating-point type. */
double relative_error(HeddleType type, const void *got, const void *wanted, size_t count);

/* For a CPU version's inner function: the best one for the processor is picked at start-up. */
#if defined(__x86_64__)
#define CPU_VECTORISED __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define CPU_VECTORISED
#endif
