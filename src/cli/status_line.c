#include "cli/status_line.h"

#include "base/text.h"

#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define SAVE_CURSOR "\0337"
#define RESTORE_CURSOR "\0338"
#define DOWN_AND_UP "\033D\033M" /* which scrolls, if the cursor is in the last row */
#define SCROLL_ROWS_TO "\033[1;%ur"
#define SCROLL_ALL_ROWS "\033[r"
#define CLEAR_ROW "\033[%u;1H\033[2K"

enum { MANY_LAUNCHES = 10, SHORTEST_NAME = 12 };

bool status_line_is_possible(void)
{
    const char *terminal = getenv("TERM");

    return isatty(STDERR_FILENO) && terminal && strcmp(terminal, "dumb") != 0;
}

static Phrase say_status(const StatusLine *line, size_t findings, int columns)
{
    const Activity *activity = &line->board->activity;
    char symbol[sizeof activity->symbol] = "";

    if (!line->board->launches_running && !line->board->launches)
        return phrase("heddle: no kernel has run yet, %s", counted(findings, "finding").text);
    /* The program may be writing it. */
    memcpy(symbol, activity->symbol, sizeof symbol - 1);
    Phrase rest = phrase(", launch %s, %u%% of blocks, %s%s", grouped(activity->launch).text,
                         activity->percent, counted(findings, "finding").text,
                         line->suggests_parts && activity->launch >= MANY_LAUNCHES
                             ? "; try --launches or --kernel"
                             : "");
    int room = columns - (int)strlen("heddle: ") - (int)strlen(rest.text);
    return phrase("heddle: %.*s%s", MAX(room, SHORTEST_NAME), demangled(symbol).text, rest.text);
}

void status_line_show(StatusLine *line, size_t findings)
{
    struct winsize size;
    pid_t foreground = tcgetpgrp(STDERR_FILENO);

    if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) != 0 || size.ws_row < 3 || size.ws_col < 2 ||
        (foreground > 0 && foreground != getpgrp())) {
        status_line_hide(line);
        return;
    }
    char *text = NULL;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    if (!out)
        return;
    if (line->rows != size.ws_row)
        fprintf(out, DOWN_AND_UP SAVE_CURSOR SCROLL_ROWS_TO RESTORE_CURSOR, size.ws_row - 1U);
    line->rows = size.ws_row;
    fprintf(out, SAVE_CURSOR CLEAR_ROW, line->rows);
    print_plain(out, "%.*s", size.ws_col - 1, say_status(line, findings, size.ws_col - 1).text);
    fputs(RESTORE_CURSOR, out);
    /* In one piece, so that nothing of the program's comes while the cursor is away. */
    if (fclose(out) == 0)
        fwrite(text, 1, length, stderr);
    free(text);
}

void status_line_hide(StatusLine *line)
{
    if (line->rows)
        fprintf(stderr, SAVE_CURSOR SCROLL_ALL_ROWS CLEAR_ROW RESTORE_CURSOR, line->rows);
    line->rows = 0;
}
