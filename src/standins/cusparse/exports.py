"""Sends the functions that differ only in type, constness or stage to one routine each."""

import re

from headers import Function

TYPES = {"S": "CUDA_R_32F", "D": "CUDA_R_64F", "C": "CUDA_C_32F", "Z": "CUDA_C_64F"}

# Each function's routine, with that one's arguments after the handle and the stage.
STAGED = {
    "SpMV": "sparse_multiply, opA, 0, alpha, matA, vecX, beta, vecY, computeType, alg",
    "SpMM": "sparse_multiply, opA, opB, alpha, matA, matB, beta, matC, computeType, alg",
    "SDDMM": "sparse_sample, opA, opB, alpha, matA, matB, beta, matC, computeType",
    "SpSV": "sparse_solve, opA, 0, alpha, matA, vecX, vecY, computeType, spsvDescr",
    "SpSM": "sparse_solve, opA, opB, alpha, matA, matB, matC, computeType, spsmDescr",
    "SparseToDense": "sparse_to_dense, matA, matB",
    "DenseToSparse": "dense_to_sparse, matA, matB",
}
STEPS = {
    "": "WORK",
    "solve": "WORK",
    "convert": "WORK",
    "analysis": "ANALYSIS",
    "preprocess": "ANALYSIS",
    "bufferSize": "SIZE",
    "bufferSizeExt": "SIZE",
}

# Patterns of names, and what serves them. A number in braces is an argument.
ROUTES = {
    r"Destroy(Sp|Dn)(Mat|Vec)|DestroyMatDescr|Sp(SV|SM)_destroyDescr": "(free((void *){0}), 0)",
    r"Sp(SV|SM)_createDescr": "make_copy({0}, &(Analysis){{0}}, sizeof(Analysis))",
    r"Sp(SV|SM)_updateMatrix": "sparse_update({0}, {1}, {2}, {3} != 0)",
    r"CreateCsri(c|lu)02Info": (
        "make_copy({0}, &(Factorisation){{.zero_pivot = -1}}, sizeof(Factorisation))"
    ),
    r"DestroyCsri(c|lu)02Info": "destroy_factorisation({0})",
    r"Xcsri(c|lu)02_zeroPivot": "zero_pivot({0}, {1}, {2})",
    r"X(csr|csc|coo)sort_bufferSizeExt": "finish_stage({0}, (Stage){{STAGE_SIZE, {6}}}, NULL)",
    # The parts that are missing have handles all the same.
    r"Create\w+Info": "make_placeholder({0}) ? 0 : INVALID",
    r"Destroy\w+Info": "0",
}


def stage(step: str, last_argument: str) -> str:
    if STEPS[step] == "SIZE":
        return f"(Stage){{STAGE_SIZE, {last_argument}}}"
    buffer = last_argument if last_argument.endswith("Buffer") else "NULL"
    return f"(Stage){{STAGE_{STEPS[step]}, .buffer = {buffer}}}"


def route_factorisation(name: str, arguments: list[str]) -> str | None:
    found = re.fullmatch(r"([SDCZ])csri(c|lu)02_?(\w*)", name)
    if not found:
        return None
    handle, kind, step = arguments[0], TYPES[found[1]], found[3]
    if step == "numericBoost":
        return f"set_boost({handle}, {kind}, {', '.join(arguments[1:])})"
    rest = f"{int(found[2] == 'c')}, {kind}, {', '.join(arguments[1:8])}"
    if step != "bufferSize":
        return f"sparse_factor({handle}, {stage(step, arguments[-1])}, {rest})"
    checked = f"sparse_factor({handle}, {stage(step, '&(size_t){0}')}, {rest})"
    return f"{checked} ?: ANSWER({arguments[-1]}, WORKSPACE_BYTES)"


def route_descriptor(function: Function) -> str | None:
    """A constant descriptor is a plain one, and a vector's values are a matrix's."""
    plain = function.name.replace("Const", "")
    plain = re.sub(r"Vec([GS]etValues|GetIndexBase)", r"Mat\1", plain)
    if plain == function.name or re.search("Bsr|BlockedEll", plain):
        return None
    arguments = (
        f"(void *){name}" if re.search(r"\*|Descr_t", kind) else name
        for name, kind in zip(function.arguments, function.types, strict=True)
    )
    return f"({{ extern __typeof__({plain}) own_{plain}; own_{plain}({', '.join(arguments)}); }})"


def route(function: Function) -> str | None:
    name, arguments = function.name.removeprefix("cusparse"), list(function.arguments)
    for pattern, served in ROUTES.items():
        if re.fullmatch(pattern, name):
            return served.format(*arguments)
    family, _, step = name.partition("_")
    if family in STAGED:
        routine, rest = STAGED[family].split(",", 1)
        return f"{routine}({arguments[0]}, {stage(step, arguments[-1])},{rest})"
    return route_factorisation(name, arguments) or route_descriptor(function)
