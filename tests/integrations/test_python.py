from as_a_user import EXAMPLES, HEDDLE, VENV_PYTHON, check_python_example, run


def test_numba(tmp_path):
    check_python_example("with_numba.py", "out[i] = i * i", tmp_path)


def test_pycuda(tmp_path):
    check_python_example(
        "with_pycuda.py", "out[threadIdx.x] = threadIdx.x * threadIdx.x;", tmp_path
    )


def test_taichi():
    done = run(HEDDLE, "check", VENV_PYTHON, EXAMPLES / "python/with_taichi.py")
    assert done.stdout.endswith("285\n") and "no bounds of their own" in done.stderr
    assert "[leak]" not in done.stderr


def test_numbas_buffers_are_no_leaks():
    done = run(HEDDLE, "check", VENV_PYTHON, EXAMPLES / "python/with_numba.py")
    assert "checked 1 launch" in done.stderr and "[leak]" not in done.stderr
