"""Each finding stops the program, at the step that gave cause for it."""

import json
import re

import pytest
from debugging import HERE, answers, line_of, shown_line, value

SOURCE = HERE / "mistakes.cu"
BEFORE, ASSERTION = line_of(SOURCE, "before the overrun"), line_of(SOURCE, "the assertion")


def session(mistake, *commands, options=(), **variables):
    return answers([*options, SOURCE, mistake], *commands, **variables)


@pytest.mark.parametrize("engine", ["interpreter", "jit"])
@pytest.mark.parametrize(
    "breakpoint", ["info breakpoints", "break harmless", f"break {BEFORE} if i < 0"]
)
def test_an_overrun_stops_in_its_own_lap_however_the_launch_ran(breakpoint, engine, tmp_path):
    report = tmp_path / "report.json"
    _, stop, lap, before, *rest = session(
        "overrun",
        breakpoint,
        "run",
        "print lap",
        "print values[149]",
        "delete",
        "continue",
        options=["--json", report],
        HEDDLE_ENGINE=engine,
    )
    assert "[out-of-bounds]" in stop
    assert (
        "Stopped by the out-of-bounds error above, in overrun" in stop
        and "block 2, thread 22" in stop
    )
    assert shown_line(stop) == line_of(SOURCE, "the overrun")
    assert (value(lap), value(before)) == ("2", "1")
    assert "cudaSuccess 1\n" in rest[-1] and rest[-1].endswith("with status 66.")
    assert [each["count"] for each in json.loads(report.read_text())["findings"]] == [1]


def test_a_race_stops_in_the_lap_that_has_it_and_can_be_stepped_on_from():
    stop, lap, stepped, finished, total, end = session(
        "race", "run", "print lap", "next", "finish", "print values[1]", "continue"
    )
    assert "Stopped by the shared-race error above, in race" in stop
    assert value(lap) in ("2", "3")
    assert shown_line(stepped) > shown_line(stop)
    assert "has ended. Its buffers" in finished
    assert f"cudaSuccess {value(total)}\n" in end


def test_a_race_is_found_in_a_kernel_with_a_breakpoint_and_not_looked_for_elsewhere():
    assert "Stopped by the shared-race" in session("race", "break race", "run", "continue")[-1]
    *_, stop, end = session("race", "break harmless", "run", "continue")
    assert stop.startswith("Breakpoint 1, in harmless")
    assert "checked the insides of 1 of 2 launches" in end


def test_an_unset_element_stops_where_it_is_read():
    stop, k, tile, _, why = session("unset", "run", "print k", "print tile", "next", "why sum")
    assert shown_line(stop) == line_of(SOURCE, "the unset read")
    assert value(k) == "5"
    assert re.search(r"\[0\] +1 +1 +1 +1 +1 +\? +1 +1\n", tile)
    assert "tile[5]: 1 element, undefined when read at mistakes.cu" in why


def test_a_finding_that_stands_only_as_the_program_ends_stops_too():
    stop, thread, end = session("unread", "run", "print threadIdx.x", "continue")
    assert shown_line(stop) == line_of(SOURCE, "never copied back")
    assert value(thread) == "6" and end.endswith("with status 66.")


@pytest.mark.parametrize(
    "breakpoint", ["info breakpoints", f"break {ASSERTION} if i < 0", "break asserts if 0"]
)
def test_an_assertion_stops_once(breakpoint):
    _, stop, i, end = session("asserts", breakpoint, "run", "print i", "continue")
    assert "Stopped by a failed assertion, in asserts" in stop
    assert (stop + end).count("Assertion `i != 77` failed") == 1
    assert shown_line(stop) == ASSERTION
    assert value(i) == "77"
    assert "cudaErrorAssert" in end


def test_a_deadlock_shows_what_each_warp_waits_for():
    stop, threads = session("stuck", "run", "info threads")
    assert "Stopped by the barrier-divergence error" in stop
    assert re.search(r"warp 0 .* waits at barrier 1, which warp 1 has not reached", threads)
    assert re.search(r"warp 1 .* waits at barrier 2, which warp 0 has not reached", threads)


def test_a_finding_on_the_host_stops_there():
    stop, trace, _ = session("copy", "run", "backtrace", "continue")
    assert "Stopped by the bad-copy error above, with no kernel running" in stop
    assert f"host: main at mistakes.cu:{line_of(SOURCE, 'the copy')}" in trace


def test_a_suppressed_finding_does_not_stop(tmp_path):
    rules = tmp_path / "suppressions"
    rules.write_text("out-of-bounds overrun\n")
    [end] = session("overrun", "run", options=["--suppressions", rules])
    assert "Stopped" not in end and end.endswith("with status 0.")
    assert (
        "Stopped by the shared-race" in session("race", "run", options=["--suppressions", rules])[0]
    )
