"""Writes the exported functions of libcuda or libcudart from the toolkit's headers.

Heddle's sources define API functions under their usual names, which names.h turns into own_NAME.
Each exported function in entries.c notes the call, runs own_NAME or says that there is none, and
passes the result on. A per-thread variant differs only in what it notes.
"""

import argparse
import re
import subprocess
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

PER_THREAD = re.compile(r"_pt(ds|sz)$")
VERSIONED = re.compile(r"_v(\d)$")
PROTOTYPE = re.compile(
    r"(CUresult|cudaError_t|const char ?\*|struct cudaChannelFormatDesc) ?"
    r"(cu(?:da)?[A-Z]\w*) ?\(([^()]*)\) ?;"
)
HEADERS = {
    "driver": ["cuda.h", "cudaProfiler.h", "cudaTypedefs.h", "cudaProfilerTypedefs.h"],
    "runtime": ["cuda_runtime_api.h", "cuda_profiler_api.h"],
}
# Their results are not failures of their own.
READ_LAST_ERROR = {"cudaGetLastError", "cudaPeekAtLastError"}


class Function(NamedTuple):
    result: str
    name: str
    parameters: list[str]

    @property
    def plain(self) -> str:
        return PER_THREAD.sub("", self.name)

    @property
    def family(self) -> str:
        return VERSIONED.sub("", self.plain)

    @property
    def types(self) -> list[str]:
        return [re.sub(r"\w+$| ", "", parameter) for parameter in self.parameters]

    def declared(self, name: str) -> str:
        return f"{self.result} {name}({', '.join(self.parameters) or 'void'})"


def prelude(api: str) -> str:
    """Makes the headers declare every version of each function."""
    includes = "".join(f"#include <{header}>\n" for header in HEADERS[api])
    return f"#define __CUDA_API_VERSION_INTERNAL\n#define CUDA_ENABLE_DEPRECATED\n{includes}"


def preprocess(compiler: str, include: str, source: str) -> str:
    command = [compiler, "-E", "-P", "-isystem", include, "-x", "c", "-"]
    text = subprocess.run(command, input=source, stdout=subprocess.PIPE, text=True, check=True)
    return " ".join(text.stdout.split())


def functions_in(text: str) -> dict[str, Function]:
    functions = {}
    for result, name, listed in PROTOTYPE.findall(text):
        parameters = [each.strip() for each in listed.split(",")]
        functions[name] = Function(result, name, [] if parameters == ["void"] else parameters)
    return dict(sorted(functions.items()))


def families_of(functions: dict[str, Function]) -> dict[str, list[Function]]:
    """The versions of each function, oldest first."""
    families = defaultdict(list)
    for function in functions.values():
        if function.name == function.plain:
            families[function.family].append(function)
    return families


def entry(function: Function, versions: list[Function]) -> str:
    """An older version with the same parameters as a newer one is served by that one."""
    same = [each.name for each in versions if each.types == function.types]
    own = f"own_{same[-1] if same else function.plain}"
    names = (re.split(r"\W", parameter)[-1] for parameter in function.parameters)
    call = f"{own}({', '.join(names)})"
    if function.result in ("CUresult", "cudaError_t") and function.name not in READ_LAST_ERROR:
        per_thread = str(function.name != function.plain).lower()
        body = (
            f'bool outermost = heddle_call_begin("{function.family}", {per_thread});\n'
            f"    return END_CALL(outermost, {own} ? (int){call}\n"
            f'                               : (int)heddle_unsupported("{function.plain}"));'
        )
    else:
        body = f"return {call};"
    return (
        f"#undef {function.name}\n"
        f'__attribute__((weak, visibility("hidden"))) {function.declared(own)};\n'
        f"EXPORT {function.declared(function.name)}\n{{\n    {body}\n}}\n"
    )


def lookup_table(text: str, functions: dict[str, Function]) -> str:
    """For cuGetProcAddress. The names of the typedefs say which release brought each version."""
    releases = defaultdict(set)
    for family, release in re.findall(r"PFN_(\w+?)_v(\d+)\)", text):
        releases[family].add(int(release))
    rows = []
    for family, versions in families_of(functions).items():
        known = [0] * len(versions) + sorted(releases[family])
        for function, release in zip(reversed(versions), reversed(known), strict=False):
            variants = (function.name + suffix for suffix in ("_ptds", "_ptsz", ""))
            per_thread = next(name for name in variants if name in functions)
            rows.append(f'    {{"{family}", {release}, {function.name}, {per_thread}}},\n')
    return f"const Entry entries[] = {{\n{''.join(rows)}    {{0}}}};\n"


def error_rows(text: str, api: str) -> str:
    """Each error's name, and the words in it."""
    tag = "cudaError_enum" if api == "driver" else "cudaError"
    rows = []
    for name in re.findall(r"(\w+) ?=", text.split(f"enum {tag} {{")[1].split("}")[0]):
        bare = re.sub(r"^(CUDA_ERROR_|cudaError)", "", name)
        words = re.sub(r"_|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", bare).lower()
        rows.append(f'ERROR({name}, "{words}")\n')
    return "".join(rows)


def write_if_changed(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    if not path.exists() or path.read_text() != text:
        path.write_text(text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("api", choices=list(HEADERS))
    parser.add_argument("compiler")
    parser.add_argument("include", help="the toolkit's headers")
    parser.add_argument("folder", type=Path, help="where to write")
    options = parser.parse_args()
    text = preprocess(options.compiler, options.include, prelude(options.api))
    functions = functions_in(text)
    families = families_of(functions)

    core = "core/" * (options.api == "driver")
    source = f'{prelude(options.api)}#include "{options.api}/{core}entry.h"\n\n'
    for function in functions.values():
        # A library for an older toolkit defines OMIT_NAME where it has a function of its own.
        source += f"#ifndef OMIT_{function.family}\n"
        source += f"{entry(function, families[function.family])}#endif\n"
    if options.api == "driver":
        source += lookup_table(text, functions)
    names = [function.name for versions in families.values() for function in versions]
    renames = "".join(f"#pragma redefine_extname {name} own_{name}\n" for name in names)
    write_if_changed(options.folder / "entries.c", source)
    write_if_changed(options.folder / "names.h", renames)
    write_if_changed(options.folder / "errors.def", error_rows(text, options.api))


if __name__ == "__main__":
    main()
