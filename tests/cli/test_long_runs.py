"""Checking or profiling only some launches, and the line that a long run shows on a terminal."""

import json
import re
from pathlib import Path

import pexpect
import pyte
import pytest
from as_a_user import CANNOT_GO_ON, FOUND_ERRORS, HEDDLE, run

ALL_ROWS_SCROLL = b"\x1b[r"


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    built = tmp_path_factory.mktemp("long") / "long_run"
    source = Path(__file__).with_name("long_run.cu")
    run(HEDDLE, "build", "nvcc", "-arch=sm_90", "-lineinfo", source, "-o", built)
    return built


def report_of(program, mode, *options, status=0):
    report = program.with_name("report.json")
    done = run(HEDDLE, mode, *options, "--json", report, program, "parts", status=status)
    assert done.stdout == "64 6\n"
    return json.loads(report.read_text()), done.stderr


@pytest.mark.parametrize("engine", ["interpreter", "jit"])
@pytest.mark.parametrize(
    ("options", "checked", "kinds"),
    [
        (["--kernel", "add<1>"], 4, ["global-race"]),
        (["--kernel", "fill"], 2, []),
        (["--launches", "2"], 5, []),
        (["--launches", "3"], 6, ["global-race"]),
        (["--kernel", "add", "--launches", "1"], 1, []),
    ],
)
def test_what_is_left_out_invents_nothing_and_is_counted(program, engine, options, checked, kinds):
    status = FOUND_ERRORS if kinds else 0
    report, said = report_of(program, "check", "--engine", engine, *options, status=status)
    assert [finding["kind"] for finding in report["findings"]] == kinds
    assert report["coverage"]["launches_checked"] == checked
    assert report["coverage"]["launches_left_out"] == 7 - checked
    assert f"checked {checked} of the 7 launches" in said
    assert f"; {7 - checked} left out by --kernel or --launches" in said


def test_a_profile_has_only_the_chosen_launches(program):
    report, said = report_of(program, "profile", "--kernel", "add", "--launches", "2")
    assert [(each["kernel"], each["launches"]) for each in report["kernels"]] == [("add<1>", 2)]
    assert "profiled 2 of the 7 launches; 5 left out" in said


def test_text_that_fits_no_kernel_is_no_pass(program):
    _, said = report_of(program, "check", "--strict", "--kernel", "ad1", status=FOUND_ERRORS)
    assert "no kernel was checked" in said
    assert "every launch was left out" in said


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["check", "--launches", "0"], "a whole number from 1, not `0`"),
        (["check", "--launches", "-1"], "a whole number from 1, not `-1`"),
        (["check", "--kernel", ""], "some text of a kernel's name"),
        (["run", "--launches", "1"], "are for `check` and `profile`"),
    ],
)
def test_a_bad_choice_is_refused(words, cause):
    assert cause in run(HEDDLE, *words, "true", status=CANNOT_GO_ON).stderr


class Terminal:
    def __init__(self, *words):
        self.screen = pyte.Screen(100, 24)
        self.stream = pyte.ByteStream(self.screen)
        command = [str(word) for word in ("env", "TERM=xterm", HEDDLE, *words)]
        self.process = pexpect.spawn(command[0], command[1:], dimensions=(24, 100))

    def last_row_once_it_has(self, text):
        while text not in self.screen.display[-1]:
            self.stream.feed(self.process.read_nonblocking(1 << 16, timeout=60))
        return self.screen.display[-1].rstrip()

    def final_text(self):
        self.process.sendline()
        rest = self.process.read()
        assert ALL_ROWS_SCROLL in rest
        self.stream.feed(rest)
        return "\n".join(row.rstrip() for row in self.screen.display)


def test_a_terminal_shows_progress_and_then_gets_its_row_back(program):
    terminal = Terminal("check", program, "wait")
    assert re.fullmatch(
        r"heddle: fill, launch \d+, \d+% of blocks, 1 finding; try --launches or --kernel",
        terminal.last_row_once_it_has("--kernel"),
    )
    text = terminal.final_text()
    assert "before\n" in text
    assert "after\n" in text
    assert "of blocks" not in text


def test_a_pipe_gets_no_progress_line(program):
    done = run("sh", "-c", f"sleep 2.5 | {HEDDLE} run {program} wait", TERM="xterm")
    assert (done.stdout, done.stderr) == ("before\nafter\n", "")
