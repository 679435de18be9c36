"""heddle build, compiling .cu files, and programs that would bypass the virtual GPU."""

import json
import os
import shlex
import shutil

import pytest
from as_a_user import CANNOT_GO_ON, EXAMPLES, FOUND_ERRORS, HEDDLE, blamed, run

OVERRUN = [("out-of-bounds", "fill.cu", "out[threadIdx.x] = scaled(threadIdx.x);")]
STAND_INS = HEDDLE.parent.parent / "lib/heddle"


@pytest.fixture
def project(tmp_path):
    return shutil.copytree(EXAMPLES / "project", tmp_path / "project")


def test_an_unedited_makefile(project):
    run(HEDDLE, "build", "make", cwd=project)
    assert run(HEDDLE, "check", "./app", "./libplugin.so", cwd=project).stdout == "28\n"
    command = HEDDLE, "check", "--json", "report.json", "./app", "./libplugin.so", "wrong"
    assert "allocated at main.cpp:" in run(*command, cwd=project, status=FOUND_ERRORS).stderr
    assert blamed(project / "report.json") == OVERRUN


def test_an_unedited_cmake_project_whose_tests_share_a_report(project):
    run(HEDDLE, "build", "cmake", "-G", "Ninja", "-B", "build", cwd=project)
    run(HEDDLE, "build", "cmake", "--build", "build", cwd=project)
    command = HEDDLE, "check", "--json", "report.json", "ctest", "--test-dir", "build"
    run(*command, cwd=project, status=FOUND_ERRORS)
    assert blamed(project / "report.json") == OVERRUN
    assert json.loads((project / "report.json").read_text())["findings"][0]["count"] == 2


@pytest.mark.parametrize(
    ("options", "target"),
    [
        ("", "compute_75"),
        ("-arch native -dlto", "compute_90"),
        ("-arch=sm_50 -cudart static", "compute_75"),
        ("--gpu-architecture=compute_86 --gpu-code sm_86", "compute_86"),
        ("-gencode arch=compute_80,code=sm_80 -gencode=arch=compute_120,code=sm_120", "compute_80"),
        ("--generate-code=arch=compute_100,code=[sm_100]", "compute_100"),
        ("-arch=sm_90a -Xptxas -g", "compute_90a"),
    ],
)
def test_any_choice_of_architecture_gives_ptx(options, target):
    plan = run(HEDDLE, "build", "nvcc", "--dryrun", *options.split(), "a.cu").stderr
    assert plan.count(f"-arch {target} ") == 1
    assert "kind=ptx" in plan and "-lcudart " in plan and "cudart_static" not in plan


def test_the_static_runtime_is_refused_with_a_command_that_works(tmp_path):
    shutil.copy(EXAMPLES / "saxpy.cu", tmp_path / "my app.cu")
    run("nvcc", "my app.cu", "-o", "app", cwd=tmp_path)
    run("strip", "app", "-o", "stripped", cwd=tmp_path)
    for command in (["./stripped"], ["sh", "-c", "./app; true"], ["./app"]):
        said = run(HEDDLE, "run", *command, cwd=tmp_path, status=CANNOT_GO_ON).stderr
        assert "static runtime" in said
    run(*shlex.split(next(line for line in said.splitlines() if "nvcc" in line)), cwd=tmp_path)
    assert run(HEDDLE, "run", "./app", cwd=tmp_path).stdout == "y[0] = 3, y[999] = 3\n"


def compile_c(folder, name, source, *options):
    (folder / "source.c").write_text(source)
    run("cc", "source.c", "-o", name, *options, cwd=folder)
    return folder / name


@pytest.mark.parametrize(
    ("library", "function", "words"),
    [
        ("libcudnn.so.9", "cudnnCreate", "needs cuDNN"),
        ("libcudart.so.11.0", "cudaFree", "needs libcudart.so.11.0"),
    ],
)
def test_a_library_with_no_stand_in_is_named(tmp_path, library, function, words):
    path = compile_c(
        tmp_path, library, f"void {function}(void) {{}}", "-shared", f"-Wl,-soname,{library}"
    )
    app = compile_c(tmp_path, "app", f"void {function}(void); int main() {{ {function}(); }}", path)
    assert words in run(HEDDLE, "run", app, status=CANNOT_GO_ON).stderr


def test_a_program_linked_to_one_release_of_the_driver_runs(tmp_path):
    name = "libcuda.so.580.1"
    other = compile_c(
        tmp_path, name, "int cuInit(int flags) { return 1; }", "-shared", f"-Wl,-soname,{name}"
    )
    app = compile_c(tmp_path, "app", "int cuInit(int); int main() { return cuInit(0); }", other)
    run(HEDDLE, "run", app)


def test_a_full_path_cannot_reach_another_driver(tmp_path):
    other = compile_c(tmp_path, "libcuda.so.580.1", "int other;", "-shared")
    source = """#include <dlfcn.h>
        const char *mention = "cuGetExportTable";
        int main(int count, char **words) { return !dlsym(dlopen(words[1], RTLD_NOW), "cuInit"); }"""
    app = compile_c(tmp_path, "app", source)
    run(app, other, status=1)
    run(HEDDLE, "run", app, other)


def test_nvrtc_is_found_in_a_toolkit_that_is_on_no_library_path(tmp_path):
    for folder in ("bin", "lib"):
        (tmp_path / folder).mkdir()
    shutil.copy("/bin/true", tmp_path / "bin/nvcc")
    # The real one asks for the driver's private tables too, and is not a static runtime.
    nvrtc = """int cuGetExportTable(void *table, void *id);
        int knock(void) { return !cuGetExportTable(0, 0); }"""
    compile_c(tmp_path / "lib", "libnvrtc.so.99", nvrtc, "-shared", f"-L{STAND_INS}", "-lcuda")
    source = """#include <dlfcn.h>
        int main(void) {
            int (*knock)(void) = dlsym(dlopen("libnvrtc.so.99", RTLD_NOW), "knock");
            return knock ? knock() : 1;
        }"""
    app = compile_c(tmp_path, "app", source)
    run(HEDDLE, "run", app, status=1)
    run(HEDDLE, "run", app, PATH=f"{tmp_path}/bin:{os.environ['PATH']}")


def test_programs_link_beside_another_driver(tmp_path):
    compile_c(tmp_path, "libcuda.so.1", "int other;", "-shared", "-Wl,-soname,libcuda.so.1")
    (tmp_path / "libcuda.so").symlink_to("libcuda.so.1")
    source = shutil.copy(EXAMPLES / "saxpy.cu", tmp_path)
    beside = {"cwd": tmp_path, "LD_LIBRARY_PATH": tmp_path}
    run(HEDDLE, "build", "nvcc", source, "-L.", f"-L{STAND_INS}", "-lcuda", **beside)
    for program in (source, "./a.out"):
        assert run(HEDDLE, "check", program, **beside).stdout == "y[0] = 3, y[999] = 3\n"


def test_a_cublas_routine_that_is_lacking_names_itself(tmp_path):
    source = "int cublasSgbmv_v2(void); int main() { return cublasSgbmv_v2() == 0; }"
    app = compile_c(tmp_path, "app", source, f"-L{STAND_INS}", "-lcublas")
    assert "cublasSgbmv" in run(HEDDLE, "run", app, status=CANNOT_GO_ON).stderr


def test_a_cached_program_follows_its_headers_and_archives(tmp_path):
    def archive(value):
        compile_c(tmp_path, "part.o", f"int part = {value};", "-c")
        run("ar", "rcs", "my libs/libpart.a", "part.o", cwd=tmp_path)

    def result():
        return run(HEDDLE, "run", "-L", "my libs", "-lpart", "main.c", cwd=tmp_path).stdout

    (tmp_path / "my libs").mkdir()
    (tmp_path / "main.c").write_text(
        '#include <stdio.h>\n#include "a b.h"\nextern int part;\nint main() { printf("%d", N + part); }'
    )
    (tmp_path / "a b.h").write_text("#define N 10")
    archive(1)
    assert result() == "11"
    (tmp_path / "a b.h").write_text("#define N 20")
    assert result() == "21"
    archive(2)
    assert result() == "22"


@pytest.mark.parametrize(
    ("function", "flag"),
    [("cublasDestroy_v2", "-lcublas"), ("cufftDestroy", "-lcufft"), ("cuInit", "-lcuda")],
)
def test_a_failed_link_names_the_flag(tmp_path, function, flag):
    (tmp_path / "main.c").write_text(f"int {function}(long); int main() {{ {function}(0); }}")
    assert f"add {flag} " in run(HEDDLE, "run", "main.c", cwd=tmp_path, status=CANNOT_GO_ON).stderr
    run(HEDDLE, "run", flag, "main.c", cwd=tmp_path)


def test_a_file_name_is_not_run_as_a_command(tmp_path):
    (tmp_path / "$(touch ran).cu").write_text("int main() {}")
    run(HEDDLE, "run", "$(touch ran).cu", cwd=tmp_path, status=CANNOT_GO_ON)
    assert not (tmp_path / "ran").exists()


def test_a_rank_has_its_own_report_and_share_of_the_cores(tmp_path):
    rank = {"OMPI_COMM_WORLD_RANK": 3, "OMPI_COMM_WORLD_LOCAL_SIZE": os.cpu_count()}
    done = run(
        HEDDLE, "check", "--json", "r.json", "printenv", "HEDDLE_THREADS", cwd=tmp_path, **rank
    )
    assert done.stdout == "1\n"
    assert [path.name for path in tmp_path.iterdir()] == ["r.3.json"]
