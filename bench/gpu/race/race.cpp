#include "contest.h"
#include "supervisor.h"

#include <heddle/core.h>

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <deque>
#include <regex>
#include <thread>
#include <utility>

// Planning disturbs timing, so they take turns. A crash loses at most this many rows' plans.
constexpr int ROWS_PLANNED_TOGETHER = 20;
constexpr int SECONDS_FOR_A_ROW = 60, SECONDS_FOR_PLANS = 300;

size_t setting(const char *name, size_t fallback)
{
    const char *text = getenv(name);
    return text && *text ? std::stoull(text) : fallback;
}

size_t shrunk(size_t count, size_t least)
{
    return std::max(count / setting("SHRINK", 1), least);
}

std::string with_commas(size_t number)
{
    std::string text = std::to_string(number);
    for (int place = int(text.size()) - 3; place > 0; place -= 3)
        text.insert(place, ",");
    return text;
}

static bool is_selected(const char *variable, const std::string &name)
{
    const char *pattern = getenv(variable);
    return !pattern || std::regex_search(name, std::regex(pattern));
}

static void select_rows(std::vector<Row> &rows)
{
    const auto is_peer = [](const Side &side) { return side.name != HEDDLE; };

    std::erase_if(rows, [](Row &row) { return !is_selected("ROWS", row.job + " " + row.size); });
    for (Row &row : rows) {
        std::erase_if(row.sides, [&](Side &side) {
            return is_peer(side) && !is_selected("PEERS", side.name);
        });
        std::stable_partition(row.sides.begin(), row.sides.end(), is_peer);
    }
}

static double measure_copied_bytes_per_ms()
{
    const size_t count = shrunk(size_t(1) << 29), bytes = count * sizeof(float);
    const DeviceMemory from = allocate(bytes), to = allocate(bytes);
    const Work copy = [&] {
        OK(cudaMemcpyAsync(to.get(), from.get(), bytes, cudaMemcpyDeviceToDevice));
    };
    std::vector<double> times(7);

    randomise(Real::f32, from.get(), count, 0);
    for (double &ms : times)
        ms = run_ms(copy, false);
    return 2.0 * bytes / median(times);
}

static void prepare_all(std::deque<Contest> &contests)
{
    std::vector<std::pair<Contest *, int>> sides;
    std::atomic<size_t> taken = 0;
    std::vector<std::jthread> threads;

    for (Contest &contest : contests)
        for (size_t side = 0; side < contest.row.sides.size(); side++)
            sides.push_back({&contest, side});
    for (size_t count = setting("JOBS", std::thread::hardware_concurrency()); count > 0; count--)
        threads.emplace_back([&] {
            for (size_t next; (next = taken++) < sides.size();)
                sides[next].first->prepare(sides[next].second);
        });
}

// The floor is the time of a device-to-device copy that moves as many bytes as the job must.
static void print_row(const Row &row, const std::vector<Time> &times, double copied_bytes_per_ms)
{
    for (size_t peer = 0; peer + 1 < times.size(); peer++) {
        const Side &side = *times[peer].side;
        const double bytes =
            row.least_bytes ? row.least_bytes() : (row.inputs + row.outputs) * size_of(row.real);

        printf("%s\t%s\t%s\t%.4f\t%.4f\t%.4f\t%s\n", row.job.c_str(), row.size.c_str(),
               side.name.c_str(), times[peer].ms, times.back().ms, bytes / copied_bytes_per_ms,
               side.variant.empty() ? "-" : side.variant.c_str());
    }
    fflush(stdout);
}

static void race_from(const std::vector<Row> &rows, Progress &progress,
                      const std::vector<Place> &culprits)
{
    size_t in_bytes = 0, out_bytes = 0, scratch_bytes = 0;
    HeddleDevice device;

    OK(cudaSetDevice(0));
    OK(heddle_device(&device));
    require(!device.is_virtual || setting("SHRINK", 0), "without a real card, set SHRINK");
    if (!std::exchange(progress.has_heading, true))
        printf("# %s\njob\tsize\tpeer\tpeer_ms\theddle_ms\tfloor_ms\tvariant\n", device.name);
    fflush(stdout);
    for (const Row &row : rows) {
        in_bytes = std::max(in_bytes, row.inputs * size_of(row.real));
        out_bytes = std::max(out_bytes, row.outputs * size_of(row.real));
        scratch_bytes = std::max(scratch_bytes, row.scratch_bytes);
    }

    const double copied_bytes_per_ms = measure_copied_bytes_per_ms();
    const DeviceMemory in = allocate(in_bytes), out = allocate(out_bytes);
    const DeviceMemory wanted = allocate(out_bytes), scratch = allocate(scratch_bytes);
    const Arrays arrays = {in.get(), out.get(), scratch.get(), scratch_bytes};
    const auto allow = [&](int seconds) { alarm(device.is_virtual ? 0 : seconds); };

    while (progress.next_row < int(rows.size())) {
        const int first = progress.next_row;
        const int end = std::min<int>(first + ROWS_PLANNED_TOGETHER, rows.size());
        std::deque<Contest> contests;

        for (int index = first; index < end; index++)
            contests.emplace_back(rows[index], index, arrays, wanted.get());
        for (Place culprit : culprits)
            if (culprit.row >= first && culprit.row < end)
                contests[culprit.row - first].leave_out(culprit.side, "it crashed or hung");
        allow(SECONDS_FOR_PLANS);
        prepare_all(contests);
        for (Contest &contest : contests) {
            allow(SECONDS_FOR_A_ROW);
            print_row(contest.row, contest.run(device.is_virtual), copied_bytes_per_ms);
            progress.has_failed |= contest.heddle_failed();
            progress.next_row++;
        }
    }
}

int race(std::vector<Row> rows)
{
    select_rows(rows);
    return rows.empty() ? 0 : supervise(std::bind_front(race_from, rows));
}
