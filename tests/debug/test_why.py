"""`why`, with variables from -G, and with the line information of optimised code."""

import re
import subprocess

import pytest
from as_a_user import EXAMPLES, HEDDLE, ROOT, run
from debugging import HERE, LINK_OPTIONS, answers, line_of, shown_line, transcript, value

SOURCE = HERE / "flows.cu"
WITH_VARIABLES = ["-arch=sm_90a", SOURCE]

# For each kernel and element: the thread and the block that wrote it, and all that it came from.
FLOWS = {
    ("shuffled", "out[1]"): ("8", "0", ["in[16..30] stride 2"]),
    ("total", "*out"): ("63", "4", ["in[0..319]", "out[0]"]),
    ("gathered", "out[5]"): ("5", "0", ["in[25]", "weights[2]", "indices[5]"]),
    ("in_place", "values[3]"): ("3", "0", ["values[3], values[35]"]),
    ("accumulated", "out[2]"): ("2", "0", ["in[2..42] stride 10"]),
    ("halves", "out[9]"): ("1", "0", ["in[9], in[14]"]),
    ("halves", "out[10]"): ("1", "0", ["in[10]"]),
    ("bytes", "out[5]"): ("1", "0", ["in[6]"]),
    ("bytes", "out[4]"): ("1", "0", ["in[7]"]),
    ("members", "out[2]"): ("2", "0", ["particles[2..3].mass", "view.data[7]"]),
    ("voted", "out[3]"): ("3", "0", ["in[0..63]"]),
    ("voted", "out[34]"): ("34", "0", ["in[132..162] stride 2"]),
    ("tensor_cores", "out[37]"): ("10", "0", ["a[64..95]", "b[5..501] stride 16"]),
    ("fragments", "out[19]"): ("9", "0", ["a[32..47]", "b[3..123] stride 8"]),
    ("warpgroup", "out[75]"): ("5", "0", ["a[136..143], a[200..207]", "b[24..31], b[88..95]"]),
    ("neighbours", "out[70]"): ("6", "2", ["in[102]"]),
    ("across_grid", "out[3]"): ("3", "0", ["middle[124]"]),
    ("through_table", "out[1]"): ("1", "0", ["rows[1][4]", "rows[1]"]),
    ("through_variable", "out[1]"): ("1", "0", ["kept[10]"]),
    ("allocates", "out[2]"): ("2", "0", []),
}
# Without DWARF, these structs have no members, and those variables no types.
NEED_TYPES = {"members", "gathered", "through_variable"}


def origin(answer):
    writer = re.search(r"last written by thread (.*) of block (.*), in launch", answer)
    assert writer and "note:" not in answer, answer
    return (*writer.groups(), re.findall(r"^    (\S.*): [\d,]+ element", answer, flags=re.M))


def origins_of(target, flows, **variables):
    kernels = list(dict.fromkeys(kernel for kernel, _ in flows))
    commands = [f"break {kernel}" for kernel in kernels]
    for kernel in kernels:
        commands += ["continue" if kernel != kernels[0] else "run", "finish"]
        commands += [f"why {element}" for each, element in flows if each == kernel]
    said = answers(target, *commands, **variables)
    asked = [
        answer for command, answer in zip(commands, said, strict=True) if command.startswith("why")
    ]
    return dict(zip(flows, map(origin, asked), strict=True))


@pytest.fixture(scope="module")
def optimised(tmp_path_factory):
    program = tmp_path_factory.mktemp("optimised") / "flows"
    run("nvcc", "-cudart=shared", "-arch=sm_90a", "-lineinfo", *LINK_OPTIONS, SOURCE, "-o", program)
    return [program]


def test_a_value_is_followed_by_each_way_that_it_can_travel():
    assert origins_of(WITH_VARIABLES, FLOWS) == FLOWS


@pytest.mark.parametrize("engine", ["interpreter", "jit"])
def test_line_information_is_enough(optimised, engine):
    flows = {key: expected for key, expected in FLOWS.items() if key[0] not in NEED_TYPES}
    assert origins_of(optimised, flows, HEDDLE_ENGINE=engine) == flows


def test_optimised_code_can_be_stepped_through_and_its_memory_read(optimised):
    load, end = line_of(SOURCE, "shuffled's load"), line_of(SOURCE, "neighbours' end")
    said = answers(
        optimised,
        f"break flows.cu:{load}",
        f"break flows.cu:{end}",
        "run",
        "print in[threadIdx.x + 6]@3",
        "print sum",
        "next",
        "continue",
        "print ((float *)own)[3]",
        "why ((float *)own)[3]",
    )
    assert shown_line(said[2]) == load < shown_line(said[5])
    assert value(said[3]) == "{6, 7, 8}"
    assert "this code was not built with -G" in said[4]
    assert float(value(said[7])) % 32 == 3
    assert origin(said[8])[2] == [f"in[{value(said[7])}]"]


def test_registers_and_shared_memory_are_explained_while_their_block_runs():
    test, end = line_of(SOURCE, "shuffled's test"), line_of(SOURCE, "neighbours' end")
    said = answers(
        WITH_VARIABLES,
        f"break {test} if threadIdx.x == 16",
        f"break {end} if blockIdx.x == 3",
        "run",
        "why sum",
        "why out[2]",
        "why sum + 1",
        "continue",
        "why own[5]",
        "why out[1]",
        "why own",
    )
    assert origin(said[3]) == ("16", "0", ["in[32..46] stride 2"])
    assert "last written by cudaMemset" in said[4]
    assert shown_line(said[4]) == line_of(SOURCE, "the fill")
    assert said[5].startswith("error: `sum + 1` is not stored anywhere")
    assert origin(said[7]) == ("5", "3", ["in[101]"])
    assert origin(said[8]) == ("1", "0", ["in[33]"])
    assert said[9].startswith("error: `own` has 128 bytes")


def test_a_sum_is_followed_through_blocks_that_have_ended_and_the_one_that_runs():
    *_, answer = answers(
        WITH_VARIABLES, "break total if blockIdx.x == 3", "run", "next", "why *out"
    )
    assert origin(answer) == ("31", "3", ["in[0..223]", "out[0]"])


def test_earlier_launches_are_run_again_on_the_memory_that_they_had():
    said = answers(
        WITH_VARIABLES,
        "break last",
        "run",
        "why out[3]",
        "why in[5]",
        "why copy[101]",
        "why out[600]",
        "continue",
    )
    assert "in launch 1 of chase" in said[2]
    assert origin(said[2]) == ("3", "0", ["in[9]", "links[3]"])
    assert "in launch 1 of count_up" in said[3] and "from no buffer" in said[3]
    assert "last written by cudaMemcpy, which copied it from out[3]" in said[4]
    assert shown_line(said[4]) == line_of(SOURCE, "the copy")
    assert origin(said[5]) == ("0", "0", ["in[0..1]"])  # which has been freed
    assert "64, cudaSuccess" in said[6]


def test_asking_changes_nothing():
    printed = transcript(
        WITH_VARIABLES, ["break talks", "run", "finish", "why *out", "why *out", "continue"]
    )
    assert printed.count("said once") == 1
    assert "64, cudaSuccess" in printed


def test_the_tutorial_is_what_the_debugger_says():
    page = (ROOT / "docs/guides/debug.md").read_text()
    sessions = re.findall(
        r"^\$ heddle debug (.*)examples/(wrong_numbers.cu)\n((?:(?!```).*\n)+)", page, flags=re.M
    )
    assert len(sessions) == 2
    for options, name, expected in sessions:
        commands = re.findall(r"^\(heddle\) (.*)", expected, flags=re.M)
        assert transcript([*options.split(), EXAMPLES / name], commands) == expected
    fixed = [HEDDLE, "check", *LINK_OPTIONS, "-DFIXED=2", EXAMPLES / "wrong_numbers.cu"]
    assert subprocess.check_output(fixed, text=True) == "0 of 96 elements are wrong\n"
