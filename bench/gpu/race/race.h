// A race of libheddle against its peers. Each NAME.cu or NAME.py of bench/gpu prints one table,
// which `make bench-gpu` keeps as results/NAME.tsv, with a line for each job, size and peer:
//
//     # the card
//     job  size  peer  peer_ms  heddle_ms  floor_ms  variant
//
// docs/libheddle/benchmarks.md gives the method and the environment's variables.
#pragma once

#include "arrays.h"

#include <functional>
#include <string>
#include <vector>

inline const std::string HEDDLE = "Heddle";

// The device memory that all rows share.
struct Arrays {
    void *in, *out, *scratch;
    size_t scratch_bytes;
};

// Puts the job once on the default stream.
using Work = std::function<void()>;

// One way to do a row's job. Of the sides that share a name, only the fastest is raced.
struct Side {
    std::string name, variant;
    // Runs on any thread, beside others, while the arrays hold nothing. It throws to refuse.
    std::function<Work(const Arrays &)> prepare;
};

struct Row {
    std::string job, size;
    Real real;
    size_t inputs, outputs; // in reals
    double tolerance;
    std::vector<Side> sides; // The first peer's result is the reference.
    size_t scratch_bytes = 0;
    std::function<void(void *in)> amend_input; // where not all random numbers are valid input
    std::function<double()> least_bytes;       // where it is more than the input and the output
    bool times_lone_calls = false;             // where the launch is much of the job

    void add(const std::vector<Side> &more)
    {
        sides.insert(sides.end(), more.begin(), more.end());
    }
};

// Prints the table and returns the exit status. It forks, so CUDA must not have been used yet.
int race(std::vector<Row> rows);

// `count` over $SHRINK, but at least `least`.
size_t shrunk(size_t count, size_t least = 1);

// The number that an environment variable holds.
size_t setting(const char *name, size_t fallback);

// "65,536"
std::string with_commas(size_t number);
