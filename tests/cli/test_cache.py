"""The cache is never stale, and keeps to its size."""

import os
from concurrent.futures import ThreadPoolExecutor

import pytest
from as_a_user import CANNOT_GO_ON, FOUND_ERRORS, HEDDLE, run

MIB = 1 << 20


def test_a_new_header_that_hides_an_old_one_is_seen(tmp_path):
    for folder in "src", "first/lib", "second/lib":
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "src/app.cu").write_text('#include "lib/value.h"\nint main() { return VALUE; }\n')
    for value, folder in enumerate(["second", "first", "src"], 1):
        (tmp_path / folder / "lib").mkdir(exist_ok=True)
        (tmp_path / folder / "lib/value.h").write_text(f"#define VALUE {value}\n")
        run(HEDDLE, "run", "-Ifirst", "-I", "second", "src/app.cu", cwd=tmp_path, status=value)


def test_an_unrelated_file_causes_no_new_build(tmp_path):
    (tmp_path / "app.cu").write_text("#include <cstdio>\nint main() { puts(__TIME__); }\n")
    first = run(HEDDLE, "run", "app.cu", cwd=tmp_path).stdout
    (tmp_path / "notes.h").touch()
    assert run(HEDDLE, "run", "app.cu", cwd=tmp_path).stdout == first


OVERRUN_ONCE_BOTH_RUN = """#include <cstdio>
#include <unistd.h>
__global__ void overrun(int *one) { one[1] = 1; }
int main(int, char **names) {
    fclose(fopen(names[1], "w"));
    while (access(names[2], F_OK))
        usleep(1000);
    int *one;
    cudaMalloc(&one, sizeof *one);
    overrun<<<1, 1>>>(one);
}
"""


def test_a_rival_build_leaves_a_running_program_its_source_lines(tmp_path):
    (tmp_path / "app.cu").write_text(OVERRUN_ONCE_BOTH_RUN)

    def check(names):
        return run(HEDDLE, "check", "app.cu", *names, cwd=tmp_path, status=FOUND_ERRORS).stderr

    with ThreadPoolExecutor(2) as pool:
        for said in pool.map(check, [("first", "second"), ("second", "first")]):
            assert "allocated at app.cu:9" in said


def test_the_entries_used_longest_ago_go_and_nothing_else(tmp_path):
    cache = tmp_path / "ca[che"
    old = cache / "0.0.1/programs"
    old.mkdir(parents=True)
    for age, name in enumerate([f"{number:032x}" for number in range(8)] + ["thesis.tex"]):
        (old / name).write_bytes(os.urandom(MIB))
        os.utime(old / name, (1e9 - age, 1e9 - age))
    (tmp_path / "app.cu").write_text("int main() {}\n")
    run(HEDDLE, "run", tmp_path / "app.cu", HEDDLE_CACHE=cache, HEDDLE_CACHE_SIZE="2 MiB")
    assert sorted(path.name for path in old.iterdir()) == [f"{0:032x}", "thesis.tex"]


@pytest.mark.parametrize("size", ["lots", "100", "-1G", "5X"])
def test_a_bad_size_is_named(size):
    said = run(HEDDLE, "run", "true", HEDDLE_CACHE_SIZE=size, status=CANNOT_GO_ON).stderr
    assert f"HEDDLE_CACHE_SIZE takes a size such as 200M or 2G, not `{size}`" in said
