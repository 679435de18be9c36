"""Routes each of cuBLAS's functions to the one in routines.h that serves it: see exports/generate.py."""

import re
from pathlib import Path

from headers import Function

ROUTINES = set(re.findall(r"\b(?:cu)?blas_\w+", Path(__file__).with_name("routines.h").read_text()))
TYPED = re.compile(r"(?:I([sdcz])(?=am(?:ax|in)$)|S(c)(?=nrm2|asum)|D(z)|([SDCZH]))([a-z]\w+)")
TYPES = {"S": "R_32F", "D": "R_64F", "C": "C_32F", "Z": "C_64F", "H": "R_16F"}
HANDLES = "cublasHandle_t", "cublasXtHandle_t"
SAME_AS = {"dotu": "dot", "geru": "ger", "gemm3m": "gemm"}
SAME_AS |= {real + name: f"real_{name}" for real in "sd" for name in ("scal", "rot")}
# Each pair is one function, with a flag that asks for the second.
CONJUGATE_OF = {"gerc": "ger", "hemv": "symv", "her": "syr", "her2": "syr2", "hemm": "symm"}
CONJUGATE_OF |= {"herk": "syrk", "her2k": "syr2k"}


def snake_case(name: str) -> str:
    return re.sub(r"(?<=.)(?=[A-Z])", "_", name).lower()


def candidates(function: Function) -> list[tuple[str, list[str]]]:
    """The functions that could serve an entry, each with its arguments."""
    bare, arguments = function.family.removeprefix("cublas"), function.arguments
    if bare.startswith("Xt"):
        arguments = [f"(void *){arguments[0]}", *arguments[1:]]
    found = [("cublas_" + snake_case(re.sub("^Get(?=Vector|Matrix)", "Set", bare)), arguments)]
    if typed := TYPED.fullmatch(bare.removeprefix("Xt")):
        letter, routine = filter(None, typed.groups())
        routine = SAME_AS.get(routine, routine)
        leading = [f"CUDA_{TYPES[letter.upper()]}"]
        if routine in CONJUGATE_OF or routine in CONJUGATE_OF.values():
            leading.append(str(routine in CONJUGATE_OF).lower())
        index = (
            ["CUDA_R_64I" if function.name.endswith("_64") else "CUDA_R_32I"] if typed[1] else []
        )
        target = "blas_" + snake_case(CONJUGATE_OF.get(routine, routine))
        found.append((target, leading + arguments + index))
    return found


def route(function: Function) -> str | None:
    # The first API has the same names, and no handles.
    if function.header == "cublas.h":
        return None
    for target, passed in candidates(function):
        if target not in ROUTINES:
            continue
        call = f"{target}({', '.join(passed)})"
        if function.types[0] in HANDLES and target != "cublas_get_version":
            return f"{function.arguments[0]} ? {call} : CUBLAS_STATUS_NOT_INITIALIZED"
        return call
    return None
