"""The prompt in a real terminal."""

import os
import time
from pathlib import Path

import pexpect
import pytest
from as_a_user import HEDDLE
from debugging import HERE, LINK_OPTIONS, line_of

PROMPT = "(heddle) "
UP, LEFT, START_OF_LINE = "\x1b[A", "\x1b[D", "\x01"


@pytest.fixture
def open_terminal(tmp_path):
    opened = []

    def spawn(*words):
        environment = os.environ | {
            "TERM": "xterm",
            "NO_COLOR": "1",
            "XDG_STATE_HOME": str(tmp_path),
        }
        command = ["debug", *LINK_OPTIONS, *map(str, words)]
        opened.append(
            pexpect.spawn(str(HEDDLE), command, env=environment, encoding="utf-8", timeout=120)
        )
        return opened[-1]

    yield spawn
    for terminal in opened:
        terminal.close(force=True)


def ask(terminal, keys, expected):
    terminal.expect_exact(PROMPT)
    terminal.send(keys + "\r")
    terminal.expect_exact(expected)


def leave(terminal):
    terminal.expect_exact(PROMPT)
    terminal.sendeof()
    terminal.expect(pexpect.EOF)
    assert terminal.wait() == 0


def test_lines_are_edited_completed_recalled_and_repeated(open_terminal):
    first = line_of(HERE / "steps.cu", "kinds' first")
    terminal = open_terminal(HERE / "steps.cu")
    ask(terminal, "reak kins" + LEFT + "d" + START_OF_LINE + "b", "Breakpoint 1 at kinds")
    ask(terminal, "ru\t", f"{first} | ")
    ask(terminal, "next", f"{first + 1} | ")
    ask(terminal, "", f"{first + 2} | ")
    ask(terminal, "print 6 * 7", "= 42")
    ask(terminal, UP + "0", "= 420")
    leave(terminal)
    again = open_terminal("--ex", "help why", HERE / "steps.cu")
    again.expect_exact("who last wrote it")
    ask(again, UP, "error: the program is not running")
    leave(again)


def test_ctrl_c_drops_a_line_and_pauses_a_kernel_which_then_goes_on(open_terminal):
    terminal = open_terminal(HERE / "mistakes.cu", "counts")
    terminal.expect_exact(PROMPT)
    terminal.send("nonsense")
    terminal.expect_exact("nonsense")
    terminal.sendintr()
    loop = line_of(HERE / "mistakes.cu", "the long loop")
    ask(terminal, f"break {loop} if lap == 0", "Breakpoint 1")
    ask(terminal, "run", "counting")
    terminal.sendintr()
    terminal.expect_exact("Paused, in counts")
    ask(terminal, "watch values[0]", "Watchpoint 2")
    ask(terminal, "continue", "New value")
    leave(terminal)


def test_a_second_ctrl_c_shows_where_a_kernel_at_full_speed_was(open_terminal):
    terminal = open_terminal(HERE / "mistakes.cu", "counts")
    ask(terminal, "run", "counting")
    while not is_spinning(terminal.pid):
        time.sleep(0.01)
    terminal.sendintr()
    terminal.expect_exact("Another Ctrl-C")
    terminal.sendintr()
    terminal.expect_exact("Stopped by the interrupted")
    ask(terminal, "continue", "The program has ended")
    leave(terminal)


def descendants(pid):
    for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
        yield int(child)
        yield from descendants(child)


def is_spinning(pid):
    """Its program has spent half a second, which only the kernel's loop takes."""
    ticks = Path(f"/proc/{[*descendants(pid)][1]}/stat").read_text().rsplit(")", 1)[1].split()[11]
    return int(ticks) > os.sysconf("SC_CLK_TCK") / 2


def test_the_program_does_not_outlive_the_debugger(open_terminal):
    terminal = open_terminal("--ex", "break harmless", "--ex", "run", HERE / "mistakes.cu", "none")
    terminal.expect_exact("Breakpoint 1, in")
    family = [Path(f"/proc/{pid}/cwd") for pid in descendants(terminal.pid)]
    assert len(family) == 2
    terminal.kill(9)
    for _ in range(3000):
        if not any(each.exists() for each in family):
            return
        time.sleep(0.01)
    pytest.fail("they are still running")
