#include "findings/progress.h"

#include "base/settings.h"
#include "findings/finding.h"
#include "findings/json_values.h"
#include "findings/outbox.h"

#include <stdlib.h>

static _Atomic unsigned running;

bool progress_start(void)
{
    if (outbox_board() || !getenv(SETTING_CHANNEL))
        return true;
    report_failure("this process cannot reach the heddle command that started it, so its findings "
                   "would be lost. If that has ended, start the process again under a new one");
    return false;
}

const _Atomic bool *progress_stop_flag(void)
{
    return outbox_board() ? &outbox_board()->is_stopping : NULL;
}

_Atomic uint32_t *progress_percent(void)
{
    Board *board = outbox_board();

    return board && board->wants_activity ? &board->activity.percent : NULL;
}

void progress_launch_begins(const char *symbol, uint64_t number)
{
    Board *board = outbox_board();

    running++;
    if (board)
        board->launches_running++;
    if (!board || !board->wants_activity)
        return;
    outbox_lock();
    snprintf(board->activity.symbol, sizeof board->activity.symbol, "%s", symbol);
    board->activity.launch = number;
    outbox_unlock();
}

unsigned progress_launch_ends(void)
{
    unsigned left = --running;

    report_show();
    if (outbox_board())
        outbox_board()->launches_running--;
    return left;
}

unsigned progress_running_launches(void)
{
    return running;
}

void progress_count_launch(const char *symbol, bool was_checked, bool was_left_out)
{
    Board *board = outbox_board();

    if (!board)
        return;
    board->launches++;
    board->launches_checked += was_checked;
    board->launches_left_out += was_left_out;
    outbox_lock();
    if (!outbox_recount(symbol, 0))
        outbox_send_counted(symbol, 1, "launched", json_text(symbol));
    outbox_unlock();
}

void progress_count_operator(void)
{
    if (outbox_board())
        outbox_board()->operators++;
}
