// One row's sides being prepared, checked and timed.
#pragma once

#include "race.h"

#include <optional>

struct Time {
    const Side *side;
    double ms;
};

class Contest
{
  public:
    Contest(const Row &row, int index, const Arrays &arrays, void *wanted);

    // Threads may prepare different sides at once.
    void prepare(int side);
    void leave_out(int side, const std::string &why);
    // Heddle's time comes last. There are none if Heddle or all of the peers were left out.
    std::vector<Time> run(bool is_rehearsal);
    bool heddle_failed() const;

    const Row &row;

  private:
    struct Entry {
        Work work;
        bool is_left_out = false, changes_input = false;
        double trial_ms = 0;
    };

    void attempt(int side, const Work &step);
    void draw_input();
    void check(int side);
    double time_run(int side, bool is_lone_call);
    std::vector<int> fastest_variants(int trials);

    const int index;
    const Arrays arrays;
    void *const wanted;
    std::vector<Entry> entries;
    std::optional<int> reference;
    uint64_t input_checksum = 0;
};

// The time of one call, from a run of a few on a busy card or from a lone one on an idle card.
double run_ms(const Work &work, bool is_lone_call);
double median(std::vector<double> values);
