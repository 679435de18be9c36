"""`heddle debug` on code that nvcc did not build."""

from pathlib import Path

from as_a_user import EXAMPLES, HEDDLE, ROOT, run
from debugging import answers, line_of, shown_line, value


def test_a_triton_kernel():
    script = Path(__file__).parent / "pytorch/debugged.py"
    load, callee = line_of(script, "the load"), line_of(script, "in the callee")
    _, _, first, stride, elements, _, second, trace, *_, of_sum, of_input, end = answers(
        [ROOT / ".venv/pytorch/bin/python", script],
        f"break debugged.py:{load} if blockIdx.x == 2",
        f"break debugged.py:{callee} if blockIdx.x == 3",
        "run",
        "print stride",
        "print x[stride]@2",
        "delete 1",
        "continue",
        "backtrace",
        "delete",
        "up",
        "finish",
        "why out[1]",
        "why x[7]",
        "continue",
    )
    assert (shown_line(first), shown_line(second)) == (load, callee)
    assert (value(stride), value(elements)) == ("96", "{96, 97}")
    assert "#0  twice" in trace and "#1  row_sums" in trace
    assert f"x[96..195]: 100 elements, read at debugged.py:{load}" in of_sum
    assert "arange" in of_input
    assert "[9900.0, 29100.0," in end


def test_clangs_variables(tmp_path):
    build = "clang++-22", "-w", "-g", "-O0", "--cuda-gpu-arch=sm_80", EXAMPLES / "wrong_numbers.cu"
    run(
        HEDDLE,
        "build",
        *build,
        f"-L{HEDDLE.parent}/../lib/heddle",
        "-lcudart",
        "-o",
        tmp_path / "app",
    )
    *_, row, total = answers(
        [tmp_path / "app"], "break 22 if y == 1 && k == 2", "run", "print row", "why sum"
    )
    assert value(row) == "1" and "a[12..13]" in total
