"""Routes cuSOLVER's dense functions to those in routines.h: see exports/generate.py.

Each routine has one function, for its four types and for its form with 64-bit sizes. That function
takes its arguments by their roles, which the headers' names of parameters tell.
"""

import re
from pathlib import Path

from headers import Function

DECLARED = re.findall(
    r"solver_(\w+)\(([^)]*)\)", Path(__file__).with_name("routines.h").read_text()
)
ROUTINES = {name: re.findall(r"(\w+)(?:,|$)", listed) for name, listed in DECLARED}
TYPES = {"S": "R_32F", "D": "R_64F", "C": "C_32F", "Z": "C_64F"}
REAL_PREFIXES = {"he": "sy", "un": "or"}
SAME_AS = {"syevj": "syevd", "syev": "syevd", "sygvj": "sygvd"}
# The spellings of a role, in lower case, where it has others than its own.
SPELLINGS = {
    "a": ("aarray",),
    "pivots": ("devipiv", "ipiv"),
    "info": ("devinfo", "d_info", "infoarray"),
    "meig": ("meig64",),
}


def workspace(given: dict[str, str], letter: str) -> str:
    if "bufferondevice" in given:
        return f"(Workspace){{{given['bufferondevice']}, {given['workspaceinbytesondevice']}}}"
    address = given.get("work") or given.get("workspace")
    if not address:
        return "(Workspace){0}"
    return f"workspace_of({address}, {given.get('lwork', '1')}, CUDA_{TYPES[letter]})"


def argument_for(role: str, given: dict[str, str], letter: str) -> str:
    is_wide = letter == "X"
    made_up = {
        "type": given.get("datatypea") or f"CUDA_{TYPES.get(letter)}",
        "index_type": "CUDA_R_64I" if is_wide else "CUDA_R_32I",
        "batch": given.get("batchsize", "NO_BATCH"),
        "econ": given.get("econ", "0"),
        "jacobi": "NULL" if is_wide else f"(Jacobi *){given.get('params', 'NULL')}",
        "vl": f"{'' if is_wide else '&'}{given.get('vl')}",
        "vu": f"{'' if is_wide else '&'}{given.get('vu')}",
    }
    if role == "workspace":
        return workspace(given, letter)
    spellings = role, *SPELLINGS.get(role, ())
    return made_up.get(role) or next(given[each] for each in spellings if each in given)


def route_dense(function: Function) -> str | None:
    found = re.fullmatch(r"cusolverDn([SDCZX])([a-z]+)(Batched)?(_bufferSize)?", function.name)
    if not found:
        return None
    letter, routine = found[1], REAL_PREFIXES.get(found[2][:2], found[2][:2]) + found[2][2:]
    routine = SAME_AS.get(routine, routine)
    if routine not in ROUTINES:
        return None
    given = {name.lower(): name for name in function.arguments}
    if found[4] and letter == "X":
        call = f"give_sizes({given['workspaceinbytesondevice']}, {given['workspaceinbytesonhost']})"
    elif found[4]:
        call = f"give_size({given['lwork']})"
    else:
        call = f"solver_{routine}({', '.join(argument_for(each, given, letter) for each in ROUTINES[routine])})"
    return f"{given['handle']} ? {call} : CUSOLVER_STATUS_NOT_INITIALIZED"


def route(function: Function) -> str | None:
    # The parts that are missing have handles all the same.
    if re.fullmatch(r"cusolver((Sp|Rf)Create\w*|DnCreateParams|DnIRS\w+Create)", function.name):
        return f"make_placeholder({function.arguments[0]}) ? 0 : CUSOLVER_STATUS_INVALID_VALUE"
    if re.fullmatch(
        r"cusolver((Sp|Rf)Destroy\w*|SpSetStream|DnDestroyParams|DnSetAdvOptions|DnIRS\w+Destroy)",
        function.name,
    ):
        return "CUSOLVER_STATUS_SUCCESS"
    return route_dense(function)
