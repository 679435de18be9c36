"""Code that the card would not run, that Heddle cannot, or that today's toolkit has dropped."""

import json

import pytest
from as_a_user import CANNOT_GO_ON, HEDDLE, run

PRINTS_ARCH = r"""
#include <cstdio>
__global__ void k() {
#ifdef __CUDA_ARCH__
    printf("%d\n", __CUDA_ARCH__);
#endif
#ifdef LACKING
    asm volatile("pmevent 1; multimem.st.relaxed.gpu.global.b32 [%0], 1;" :: "l"(0ull));
#endif
}
int main() {
    k<<<1, 1>>>();
    int launch = cudaGetLastError(), wait = cudaDeviceSynchronize();
    printf("%d %d\n", launch, wait);
}
"""


@pytest.fixture
def source(tmp_path):
    (tmp_path / "app.cu").write_text(PRINTS_ARCH)
    return tmp_path / "app.cu"


def build(source, *codes):
    options = [f"-gencode=arch=compute_{code.split('_')[1]},code={code}" for code in codes]
    run("nvcc", "-cudart", "shared", *options, source, "-o", source.with_suffix(""))
    return source.with_suffix("")


def test_ptx_that_the_card_would_not_run_is_refused_with_the_card_that_would(source):
    program = build(source, "sm_90", "compute_120")
    done = run(HEDDLE, "run", program, status=CANNOT_GO_ON)
    assert done.stdout == "209 0\n"
    device = done.stderr.split("--device ")[1].split("`")[0]
    assert run(HEDDLE, "run", "--device", device, program).stdout == "1200\n0 0\n"


def test_ptx_for_one_card_alone_is_passed_over_on_a_later_one(source):
    program = build(source, "compute_80", "compute_90a")
    assert run(HEDDLE, "run", "--device", "b200", program).stdout == "800\n0 0\n"


def test_older_ptx_in_the_place_of_machine_code_is_owned_up_to(source):
    program, report = build(source, "compute_80", "sm_90"), source.with_name("r.json")
    run(HEDDLE, "check", "--json", report, program)
    assert "sm_80" in json.loads(report.read_text())["coverage"]["unchecked"][0]["what"]
    assert "not checked" not in run(HEDDLE, "check", "--device", "a100", program).stderr


def test_a_source_is_built_for_the_named_architecture_that_the_card_would_take(source):
    both = [f"-gencode=arch=compute_{arch},code=sm_{arch}" for arch in (80, 90)]
    assert run(HEDDLE, "run", "--device", "a100", *both, source).stdout == "800\n0 0\n"


def test_code_for_the_card_alone_comes_before_its_plain_code(source):
    source.write_text(PRINTS_ARCH.replace("#ifdef __CUDA_ARCH__", "#ifdef __CUDA_ARCH_SPECIFIC__"))
    program = build(source, "compute_90", "compute_90a")
    assert run(HEDDLE, "run", program).stdout == "900\n0 0\n"


def test_a_build_keeps_later_targets_beside_the_default_cards(source):
    codes = [f"-gencode=arch=compute_{arch},code=sm_{arch}" for arch in (80, 100, 120)]
    run(HEDDLE, "build", "nvcc", *codes, source, "-o", source.with_suffix(""))
    for device, arch in ("h100", 800), ("b200", 1000), ("rtx5090", 1200):
        done = run(HEDDLE, "run", "--device", device, source.with_suffix(""))
        assert done.stdout == f"{arch}\n0 0\n"


@pytest.mark.parametrize("target", ["sm_100a", "sm_100f"])
def test_what_only_a_variant_has_is_refused_by_name(source, target):
    source.write_text(PRINTS_ARCH.replace("pmevent 1;", "tcgen05.wait::ld.sync.aligned;"))
    command = HEDDLE, "run", "--device", "b200", f"-arch={target}"
    assert run(*command, source).stdout == "1000\n0 0\n"
    assert "`tcgen05.wait::ld" in run(*command, "-DLACKING", source, status=CANNOT_GO_ON).stderr


def test_an_unsupported_instruction_is_an_error_to_the_program(source):
    done = run(HEDDLE, "check", "-arch=sm_90a", "-DLACKING", source, status=CANNOT_GO_ON)
    assert done.stdout.endswith("801 801\n")
    assert "no kernel was checked" in done.stderr


OLD_TUTORIAL = """
texture<float, 2> image;
int main() { cudaDeviceProp p; cudaThreadSynchronize(); return p.clockRate; }
"""
REPLACEMENTS = "cudaTextureObject_t", "cudaDeviceSynchronize", "cudaDevAttrClockRate"
OLD_KERNEL = "__global__ void k(int *p) { *p = %s; }\nint main() {}"


@pytest.mark.parametrize(
    ("command", "text", "status", "advice"),
    [
        ("run", OLD_TUTORIAL, CANNOT_GO_ON, REPLACEMENTS),
        ("inspect", OLD_TUTORIAL, CANNOT_GO_ON, REPLACEMENTS),
        ("build nvcc -c", OLD_TUTORIAL, 2, REPLACEMENTS),
        ("run", "#include <cutil_inline.h>\n", CANNOT_GO_ON, ["cudaGetErrorString"]),
        ("run", OLD_KERNEL % "__shfl_down(*p, 1)", CANNOT_GO_ON, ["__shfl_down_sync"]),
        ("run", OLD_KERNEL % "__ballot(*p)", CANNOT_GO_ON, ["__ballot_sync"]),
        ("run -deviceemu", "", CANNOT_GO_ON, ["`heddle run` runs the ordinary build"]),
        ("run", "// cudaThreadSynchronize\nint main() { slip(); }", CANNOT_GO_ON, []),
    ],
)
def test_what_an_old_tutorial_uses_has_its_replacement_named(source, command, text, status, advice):
    source.write_text(text)
    said = run(HEDDLE, *command.split(), source, cwd=source.parent, status=status).stderr
    notes = [line for line in said.splitlines() if line.startswith("heddle: note:")]
    assert len(notes) == len(advice), said
    assert all(any(words in note for note in notes) for words in advice)


def test_a_failed_build_names_options_for_nvcc_that_came_too_late(tmp_path):
    (tmp_path / "app.cu").write_text("int main() { return STATUS; }")
    done = run(HEDDLE, "run", tmp_path / "app.cu", "-DSTATUS=0", status=CANNOT_GO_ON)
    assert "-DSTATUS=0 goes to the program" in done.stderr
