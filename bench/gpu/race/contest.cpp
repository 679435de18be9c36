#include "contest.h"

#include "supervisor.h"

#include <heddle/core.h>

#include <algorithm>
#include <cstdio>

constexpr int TRIALS = 2, RUNS = 11, LONE_RUNS = 201, CALLS_IN_A_RUN = 3;
// Beside a call this long, its launch is nothing.
constexpr double LONG_CALL_MS = 5;

double run_ms(const Work &work, bool is_lone_call)
{
    static cudaEvent_t start, stop;
    const int calls = is_lone_call ? 1 : CALLS_IN_A_RUN;
    float ms;

    if (!start) {
        OK(cudaEventCreate(&start));
        OK(cudaEventCreate(&stop));
    }
    if (!is_lone_call)
        work();
    OK(cudaEventRecord(start));
    for (int call = 0; call < calls; call++)
        work();
    OK(cudaEventRecord(stop));
    OK(cudaEventSynchronize(stop));
    OK(cudaEventElapsedTime(&ms, start, stop));
    return ms / calls;
}

double median(std::vector<double> values)
{
    std::sort(values.begin(), values.end());
    return values[values.size() / 2];
}

Contest::Contest(const Row &row, int index, const Arrays &arrays, void *wanted)
    : row(row), index(index), arrays(arrays), wanted(wanted), entries(row.sides.size())
{
}

void Contest::leave_out(int side, const std::string &why)
{
    const Side &named = row.sides[side];
    const std::string variant = named.variant.empty() ? "" : " (" + named.variant + ")";

    fprintf(stderr, "%s %s: %s%s %s: %s\n", row.job.c_str(), row.size.c_str(), named.name.c_str(),
            variant.c_str(), named.name == HEDDLE ? "FAILED" : "is left out", why.c_str());
    entries[side].is_left_out = true;
}

bool Contest::heddle_failed() const
{
    for (size_t side = 0; side < entries.size(); side++)
        if (row.sides[side].name == HEDDLE && entries[side].is_left_out)
            return true;
    return false;
}

void Contest::attempt(int side, const Work &step)
{
    const Blame blame({index, side});

    try {
        if (!entries[side].is_left_out)
            step();
    } catch (const std::exception &error) {
        const std::string detail = row.sides[side].name == HEDDLE ? heddle_last_error() : "";
        leave_out(side, error.what() + (detail.empty() ? "" : "; " + detail));
        if (cudaDeviceSynchronize() != cudaSuccess)
            abandon_process();
        cudaGetLastError();
    }
}

void Contest::prepare(int side)
{
    attempt(side, [&] {
        OK(cudaSetDevice(0));
        entries[side].work = row.sides[side].prepare(arrays);
    });
}

void Contest::draw_input()
{
    randomise(row.real, arrays.in, row.inputs, index + 1);
    if (row.amend_input)
        row.amend_input(arrays.in);
}

void Contest::check(int side)
{
    const size_t output_bytes = row.outputs * size_of(row.real);
    const int nan_byte = 0xff;
    Entry &entry = entries[side];

    draw_input();
    OK(cudaMemsetAsync(arrays.out, nan_byte, output_bytes));
    entry.work();
    OK(cudaDeviceSynchronize());
    entry.changes_input = checksum(arrays.in, row.inputs * size_of(row.real)) != input_checksum;
    require(!entry.changes_input || row.sides[side].name != HEDDLE, "it changed its input");
    if (!reference)
        OK(cudaMemcpyAsync(wanted, arrays.out, output_bytes, cudaMemcpyDeviceToDevice));

    const double error = relative_error(row.real, arrays.out, wanted, row.outputs);
    if (!(error < row.tolerance)) {
        char why[100];
        snprintf(why, sizeof why, "its result is %.2g away from that of %s", error,
                 row.sides[reference.value_or(side)].name.c_str());
        throw std::runtime_error(why);
    }
    reference = reference.value_or(side);
}

double Contest::time_run(int side, bool is_lone_call)
{
    double ms = 0;

    attempt(side, [&] {
        ms = run_ms(entries[side].work, is_lone_call);
        if (entries[side].changes_input)
            draw_input();
    });
    return ms;
}

// Checks every side, and returns the fastest of each name, in the order of their first sides.
std::vector<int> Contest::fastest_variants(int trials)
{
    std::vector<int> fastest;

    for (int side = 0; side < int(entries.size()); side++) {
        double &ms = entries[side].trial_ms;

        attempt(side, [&] { check(side); });
        draw_input();
        ms = time_run(side, true);
        for (int trial = 0; trial < trials; trial++)
            ms = std::min(ms, time_run(side, ms >= LONG_CALL_MS));
        if (entries[side].is_left_out)
            continue;

        const auto rival = std::find_if(fastest.begin(), fastest.end(), [&](int other) {
            return row.sides[other].name == row.sides[side].name;
        });
        if (rival == fastest.end())
            fastest.push_back(side);
        else if (ms < entries[*rival].trial_ms)
            *rival = side;
    }
    return fastest;
}

std::vector<Time> Contest::run(bool is_rehearsal)
{
    draw_input();
    input_checksum = checksum(arrays.in, row.inputs * size_of(row.real));

    const std::vector<int> sides = fastest_variants(is_rehearsal ? 0 : TRIALS);
    const int runs = is_rehearsal ? 1 : row.times_lone_calls ? LONE_RUNS : RUNS;
    std::vector<std::vector<double>> samples(entries.size());
    std::vector<Time> times;

    for (int run = 0; run < runs; run++) {
        // Each run starts with another side, since the card's clock remembers the one before.
        for (size_t turn = 0; turn < sides.size(); turn++) {
            const int side = sides[(run + turn) % sides.size()];
            const bool is_long = entries[side].trial_ms >= LONG_CALL_MS;
            samples[side].push_back(time_run(side, row.times_lone_calls || is_long));
        }
    }
    for (int side : sides)
        if (!entries[side].is_left_out)
            times.push_back({&row.sides[side], median(samples[side])});
    return heddle_failed() || times.size() < 2 ? std::vector<Time>{} : times;
}
