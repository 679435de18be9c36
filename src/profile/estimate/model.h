/* The steps from a recording to a time. docs/internals/estimate.md explains them.
 *
 * Times are in cycles, and are sums over all the launch's warps unless they say otherwise. */
#pragma once

#include "base/ratio.h"
#include "device/timing.h"
#include "profile/causes.h"
#include "profile/estimate/recording.h"

/* Where one site's global accesses are served. */
typedef struct {
    double requests, wavefronts;
    double sectors, lines; /* that go to or from L2 */
    double buffer_lines;   /* the different ones that it and its like use */
    double dram_bytes, host_bytes;
    double beyond_l1, beyond_l2; /* the shares of its requests that wait for so far */
} Service;

typedef struct {
    double runs; /* the times that it is issued */
    double demand[UNIT_COUNT];

    /* Of one run. */
    double latency; /* of an access that hits in the nearest place */
    double queue;   /* for which it keeps the warp's next access, or product, waiting */
    double beyond_l1, beyond_l2, fetched_sectors;
    bool is_global;

    double waited[WAIT_KINDS]; /* by warps, for it */
} SiteCost;

/* The shape of a launch, which a fix may change. */
typedef struct {
    double blocks, warps; /* in the grid, and in a block */
    double most_resident; /* blocks on a multiprocessor */
    double resident;      /* the same, as far as the grid goes */
    bool is_even;         /* warps share out the work as they go, which the run's did not */
} Shape;

typedef struct {
    const Recording *recording;
    const Timing *timing;
    Fix fix;
    Shape shape;
    Service *services; /* by probe */
    SiteCost *sites;
    double serial; /* of the launch as it is: only one fix changes it */
    double demand[UNIT_COUNT], waited[WAIT_KINDS];
} Model;

/* caches.c. Fills in the services. False if memory runs out. */
bool serve_accesses(const Model *model);

/* demands.c. Fills in each site's cost but for its waits, and the total demands. */
void find_demands(Model *model);

/* path.c. Follows a warp through the code, as if it were alone, and fills in the waits. */
typedef struct {
    const MachineCode *code;
    const Timing *timing;
    SiteCost *sites;
    double warps;       /* in a block */
    double registers;   /* that a thread has */
    double stages;      /* of bulk copies in flight */
    bool *starts_batch; /* if not null, it learns which loads are issued with none in flight */
} Path;

bool follow_path(const Path *path);

/* serial.c. The time of the atomics at the hottest place. It needs the waits. */
double serial_cycles(const Model *model);

/* waves.c. Fills in how the launch's time divides, and returns it. */
double run_waves(const Model *model, double parts[CAUSE_COUNT]);
