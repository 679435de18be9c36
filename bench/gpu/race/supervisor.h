// A side that crashes, or faults the CUDA context, takes its process with it. So the rows run in a
// child, and another child carries on without that side.
#pragma once

#include <functional>
#include <vector>

struct Place {
    int row = -1, side = -1;
};

// What outlives a child.
struct Progress {
    int next_row = 0;
    bool has_heading = false, has_failed = false;
    Place culprit;
};

// While it lives, the end of the process on this thread is the fault of the side at `place`.
struct Blame {
    explicit Blame(Place place);
    ~Blame();
};

[[noreturn]] void abandon_process();

// Calls `attempt` in a child until one returns, and returns the exit status.
int supervise(std::function<void(Progress &, const std::vector<Place> &culprits)> attempt);
