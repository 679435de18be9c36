"""Breakpoints, watchpoints, stepping and the focus."""

import re

import pytest
from as_a_user import CANNOT_GO_ON, HEDDLE, run
from debugging import HERE, LINK_OPTIONS, answers, line_of, shown_line, value

SOURCE = HERE / "steps.cu"


def session(*commands, options=()):
    return answers([*options, SOURCE], *commands)


def at(mark):
    return line_of(SOURCE, mark)


def test_a_kernel_stops_once_in_each_launch_and_the_program_is_unchanged():
    *_, first, second, end = session("break kinds", "run", "continue", "continue")
    for stop in (first, second):
        assert stop.startswith("Breakpoint 1, in kinds<4, float> at steps.cu:")
        assert "block 0, thread 0" in stop
        assert shown_line(stop) == at("kinds' first")
    plain = run(HEDDLE, "run", *LINK_OPTIONS, "-G", SOURCE, status=3).stdout
    assert plain.split()[:2] == end.split()[:2]
    assert end.endswith("The program has ended, with status 3.")


def test_a_line_stops_each_warp_that_gets_there():
    stops = session(f"break steps.cu:{at('the count')}", "run", *["continue"] * 4)[1:]
    assert [re.search(r"block (\d+), thread (\d+)", stop).groups() for stop in stops] == [
        ("0", "0"),
        ("0", "32"),
        ("1", "0"),
        ("1", "32"),
        ("0", "0"),
    ]


@pytest.mark.parametrize("condition", ["i == 101", "blockIdx.x == 1 && threadIdx.x == 37"])
def test_a_condition_chooses_the_thread(condition):
    *_, stop, i = session(f"break {at('the count')} if {condition}", "run", "print i")
    assert "block 1, thread 37" in stop
    assert value(i) == "101"


def test_a_block_is_not_ruled_out_by_one_arm_of_a_condition():
    *_, stop = session(f"break {at('the count')} if blockIdx.x == 7 || i == 70", "run")
    assert "block 1, thread 6" in stop


def test_next_goes_over_calls_and_stays_with_its_thread():
    marks = ["after the barrier", "the branch", "the odd arm", "the shuffle"]
    said = session(f"break {at('the barrier')} if i == 33", "run", *["next"] * 4, "print late")
    assert [shown_line(each) for each in said[2:6]] == [at(mark) for mark in marks]
    assert all(each.count("\n") == 0 for each in said[2:6])
    assert value(said[-1]) == "13"


def test_a_warp_steps_alone():
    *_, threads, tile = session(
        "break kinds", "run", f"until {at('the barrier')}", "i th", "p dynamic"
    )
    assert re.search(rf"\* warp 0 .* steps.cu:{at('the barrier')} +ready", threads)
    assert re.search(r"warp 1 .* has not begun", threads)
    assert tile.count(" ?") == 32 + 1


def test_step_enters_called_and_inlined_functions_but_no_library():
    said = session(
        f"break {at('the odd arm')}",
        "run",
        "step",
        "step",
        "backtrace",
        "finish",
        "next",
        "finish",
        "next",
        "step",
    )
    assert said[2].startswith("In norm at") and shown_line(said[2]) == at("norm's first")
    assert said[3].startswith("In square at") and shown_line(said[3]) == at("square's first")
    assert re.fullmatch(
        rf"""\* #0  square \(v=2\) at steps.cu:{at("square's first")}, inlined
  #1  norm \(body=..., scale=...\) at steps.cu:{at("norm's first")}
  #2  kinds<4, float> \(out=0x\w+, given=..., colour=Colour::Green, flag=true\) at steps.cu:{at("the odd arm")}
  host: main at steps.cu:{at("the launch")}""",
        said[4],
    )
    assert said[5].startswith("In norm at")
    assert "Value returned: 13\n" in said[7] and shown_line(said[7]) == at("the odd arm")
    assert shown_line(said[8]) == at("the shuffle")
    assert shown_line(said[9]) == at("the shuffle") + 1


def test_each_call_of_a_recursion_has_its_own_variables():
    said = session(
        f"break {at('the bottom')}", "run", "p n", "up", "p n", "up", "p less", "up", "p i"
    )
    assert [value(each) for each in said[2::2]] == ["1", "2", "2", "0"]


def test_a_line_that_is_only_a_jump_can_be_stopped_at():
    *_, stop, lap = session(f"break {at('the break')}", "run", "print lap")
    assert shown_line(stop) == at("the break")
    assert value(lap) == "2"


def test_a_function_stops_in_each_place_where_it_is_inlined():
    said = session("break square", "run", "up", "continue", "up")
    assert [shown_line(said[2]), shown_line(said[4])] == [at("norm's first"), at("norm's second")]


def test_threads_show_their_diverged_groups_and_what_they_wait_for():
    diverged = session(f"break {at('the odd arm')}", "run", "info threads")[-1]
    assert (
        "Launch 1 of kinds<4, float> has 2 blocks: 0 ended, 1 running, and 1 yet to start."
        in diverged
    )
    assert re.search(
        rf"\* warp 0 +lanes 1..31 stride 2 +thread 1 +steps.cu:{at('the odd arm')}", diverged
    )
    assert re.search(r"  warp 0 +lanes 0..30 stride 2 +thread 0 ", diverged)
    waiting = session(f"break {at('the barrier')} if i == 32", "run", "info threads")[-1]
    assert re.search(r"warp 0 .* waits at barrier 0, which warp 1 has not reached", waiting)


def test_the_focus_moves_to_any_thread_that_has_not_ended():
    said = session(
        f"break {at('the count')}",
        "run",
        "thread 5",
        "print i",
        "thread (1, 0, 0) 40,0",
        "print i",
        "thread 0 3",
        "print letter",
        "thread 2 0",
        "thread 0 x",
    )
    assert [value(said[3]), value(said[5]), value(said[7])] == ["5", "104", "100 'd'"]
    assert "That warp had not begun" in said[4] and shown_line(said[4]) == at("the count")
    assert said[8] == "error: there is no such block: the last is 1"
    assert said[9].startswith("error: usage: thread")
    *_, gone = session(f"break {at('the count')} if i == 64", "run", "thread 0 0")
    assert gone.startswith("error: that block has ended")


def test_a_block_that_was_started_early_runs_once():
    said = session("break kinds", "run", "thread 1 0", "next 3", "finish", "print counter")
    assert said[-2].startswith("Launch 1 of kinds<4, float> has ended")
    assert value(said[-1]) == "128"


def test_stepping_off_the_end_moves_to_another_thread_and_then_to_the_launchs_end():
    end = at("kinds' end")
    said = session(
        f"break {end} if i >= 64", "run", "delete", "next", f"until {end}", "next", "step"
    )
    assert said[3].startswith("Thread 0 has ended.\n") and "thread 32" in said[3]
    assert "has ended. Its buffers can still be printed" in said[5]
    assert shown_line(said[6]) == at("kinds' first")


def test_a_watch_names_the_thread_that_changes_memory():
    said = session("watch out[70]", "run", "continue")
    assert said[1].startswith(f"Watchpoint 1: out[70], changed at steps.cu:{at('the result')}\n")
    assert "Old value = 0\n" in said[1] and "block 1, thread 6" in said[1]
    # The second launch stores the same value.
    assert "Watchpoint" not in said[2] and "has ended, with status" in said[2]


def test_a_watch_follows_a_shared_array_and_a_register_until_they_end():
    said = session("break kinds if blockIdx.x == 1", "run", "delete", "watch tile", "c", "c")
    assert "tile[0][0], changed" in said[4] and "New value = -640\n" in said[4]
    assert "Watchpoint 2 is deleted" in said[5]
    said = session(f"break {at('the branch')} if i == 3", "run", "delete", "watch late", "c", "c")
    assert (
        f"late, changed at steps.cu:{at('the odd arm')}\nOld value = 0\nNew value = 13\n" in said[4]
    )
    assert "thread 3" in said[4]
    assert "Watchpoint 2 is deleted" in said[5]


def test_brkpt_stops_under_the_debugger_and_traps_without():
    stop, before, end = session("run with-brkpt", "print out[5]", "continue")
    assert stop.startswith("__brkpt(), in pauses") and "thread 5" in stop
    assert shown_line(stop) == at("the brkpt")
    assert value(before) == "1"
    assert "cudaSuccess with-brkpt" in end
    for engine in ("interpreter", "jit"):
        done = run(HEDDLE, "run", *LINK_OPTIONS, "-G", SOURCE, "x", status=3, HEDDLE_ENGINE=engine)
        assert "cudaErrorLaunchFailure" in done.stdout


def test_a_seeded_schedule_can_be_stepped_through():
    said = session(
        f"break {at('the barrier')} if i == 33", "run", "next 4", "p late", options=["--seed", "5"]
    )
    assert shown_line(said[2]) == at("the shuffle")
    assert value(said[3]) == "13"


def test_mistakes_get_answers_and_the_session_goes_on():
    blank, host = at("the count") + 1, at("host code")
    said = session(
        f"break {blank}",
        f"break steps.cu:{host}",
        "break kindz",
        "break stepps.cu:3",
        "break kinds if i ==",
        "break elsewhere",
        "brek kinds",
        "next",
        "delete 7",
        "run",
        "until 1",
        "info breakpoints",
        "delete 1",
        "continue",
    )
    assert said[0] == (
        f"Breakpoint 1 at steps.cu:{blank + 1}\n"
        f"Line {blank} has no code, so it is on the next line that has."
    )
    assert said[1].startswith(f"error: steps.cu:{host} has no code that runs on the GPU")
    assert said[2].endswith("did you mean `kinds<4, float>`?")
    assert said[3] == "error: there is no file stepps.cu; did you mean steps.cu?"
    assert said[4] == "error: the expression ends where a value should come"
    assert "has no kernel or device function `elsewhere`" in said[5] and " kinds" in said[5]
    assert said[6] == "error: there is no command `brek`; did you mean `break`?"
    assert said[7] == "error: the program is not running; `run` starts it"
    assert said[8].startswith("error: there is no breakpoint 7")
    assert shown_line(said[9]) == blank + 1
    assert said[10].startswith("error: this kernel has no code at")
    assert (
        said[11]
        == f"  1  break steps.cu:{blank + 1}, hit 1 time\n  2  break elsewhere, hit 0 times"
    )
    assert "Breakpoint 2 was never set" in said[13]


def test_a_condition_that_cannot_be_tested_stops_and_says_why():
    *_, stop = session(f"break {at('the count')} if leter == 3", "run")
    assert stop.startswith("The condition of breakpoint 1 cannot be tested: ")
    assert "did you mean `letter`?" in stop


def test_list_shows_the_source_around_the_focus_and_goes_on():
    line = at("the count")
    *_, around, more, named = session(f"break {line}", "run", "list", "list", "list norm")
    assert f">{line:4} |     atomicAdd" in around and shown_line(around) == line + 4
    assert shown_line(more) == line + 14
    assert "float norm(" in named


def test_run_starts_again_and_commands_may_come_from_a_pipe(tmp_path):
    script = tmp_path / "commands"
    script.write_bytes(
        b"# a title\r\n\r\nbreak kinds\r\nrun\r\n  run \r\nprint flag\r\nquit\r\nrun\r\n"
    )
    command = ["sh", "-c", '"$@" < "$0"', script, HEDDLE, "debug", *LINK_OPTIONS, SOURCE]
    printed = run(*command).stdout
    assert printed.count("Breakpoint 1, in") == 2
    assert printed.endswith("flag = true\n(heddle) quit\n")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([], "usage: heddle debug"),
        (["no-such-program"], "cannot find a program"),
        (["--device", "gpu", SOURCE], "needs the virtual GPU"),
        (["--timeout", "3", SOURCE], "--timeout is not for `debug`"),
        (["--dap", "--ex", "run"], "cannot go with --dap"),
    ],
)
def test_a_session_that_cannot_start_says_why(words, cause):
    assert cause in run(HEDDLE, "debug", *words, status=CANNOT_GO_ON).stderr
