"""Writes a stand-in's exported functions from the toolkit's headers, and prints its versions.

Heddle's sources define API functions under their usual names, which names.h turns into own_NAME.
Each exported function in exports.c notes the call, runs own_NAME or says that there is none, and
passes the result on. A per-thread variant differs only in what it notes.

The library's folder may have an entry.h, which exports.c includes in place of the toolkit's headers,
and an exports.py that defines any of the members of Customs.
"""

import argparse
import dataclasses
import re
import runpy
from collections.abc import Callable, Collection
from pathlib import Path

import headers
import table
from headers import Function, Toolkit


@dataclasses.dataclass
class Customs:
    # The C function that ends each call.
    END_CALL: str = "end_library_call"
    # Functions whose status is no failure of their own, and so only passes through.
    UNWRAPPED: Collection[str] = ()
    # A C expression that serves a function in place of own_NAME, or None.
    route: Callable[[Function], str | None] = lambda function: None
    # More C, for the end of exports.c.
    epilogue: Callable[[Toolkit, dict[str, Function]], str] = lambda toolkit, functions: ""


def customs_in(folder: Path) -> Customs:
    script = folder / "exports.py"
    defined = runpy.run_path(str(script)) if script.exists() else {}
    names = (field.name for field in dataclasses.fields(Customs))
    return Customs(**{name: defined[name] for name in names if name in defined})


def export(
    function: Function, versions: list[Function], library: table.Library, customs: Customs
) -> str:
    """An older version with the same parameters as a newer one is served by that one."""
    same = [each.name for each in versions if each.types == function.types]
    own = f"own_{same[-1] if same else function.plain}"
    result, signature = function.result, function.signature
    refusal = {library.status: library.refusal, "void": "(void)0"}.get(result, f"({result}){{0}}")
    shown = re.sub(r"_v\d", "", function.plain)
    missing = f'(heddle_say_unsupported("{shown}"), {refusal})'
    value = customs.route(function) or f"{own} ? {own}({', '.join(function.arguments)}) : {missing}"
    head = f"{result}, {function.name}, {signature}"
    if result == library.status and function.name not in customs.UNWRAPPED:
        per_thread = str(function.name != function.plain).lower()
        body = f'EXPORTED_CALL({head}, "{function.family}", {per_thread}, {customs.END_CALL},\n    {value})'
    else:
        body = f"EXPORTED({head})\n{{\n    {'return ' * (result != 'void')}{value};\n}}"
    # A library for an older toolkit defines OMIT_NAME where it has a function of its own.
    return (
        f"#ifndef OMIT_{function.family}\n"
        f'__attribute__((weak, visibility("hidden"))) {result} {own}{signature};\n{body}\n#endif\n'
    )


def status_rows(text: str, library: table.Library) -> str:
    """Each status's name, and the words in it."""
    prefix = re.sub("NOT_SUPPORTED|NotSupported", "", library.refusal)
    rows = []
    for name in headers.enumerators_beside(text, library.refusal):
        words = re.sub(
            r"_|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", name.removeprefix(prefix)
        )
        rows.append(f'ERROR({name}, "{words.lower()}")\n')
    return "".join(rows)


def files_for(library: table.Library, toolkit: Toolkit, folder: Path) -> dict[str, str]:
    texts = {header: toolkit.text_of(header) for header in library.headers.split()}
    functions = headers.functions_in(texts, library.prefix)
    graphics = {
        header: toolkit.text_of(header)
        for header in filter(toolkit.has, library.graphics_headers.split())
    }
    # Their parameters have other libraries' types, and a function that only refuses needs none.
    for name, function in headers.functions_in(graphics, library.prefix).items():
        functions.setdefault(name, function._replace(parameters=[]))
    families, customs = headers.families_of(functions), customs_in(folder)
    entry = folder / "entry.h"
    included = ["exports/export.h", *([str(entry)] if entry.exists() else texts)]
    source = [
        headers.PRELUDE,
        *(f'#include "{header}"\n' for header in included),
        *(export(each, families[each.family], library, customs) for each in functions.values()),
        customs.epilogue(toolkit, functions),
    ]
    names = (function.name for versions in families.values() for function in versions)
    return {
        "exports.c": "".join(source),
        "names.h": "".join(f"#pragma redefine_extname {name} own_{name}\n" for name in names),
        "errors.def": status_rows("".join(texts.values()), library),
    }


def main() -> None:
    libraries = table.libraries()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", choices=list(libraries))
    parser.add_argument("compiler", help="for C++")
    parser.add_argument("include", help="the toolkit's headers")
    parser.add_argument("sources", type=Path, help="the library's folder")
    parser.add_argument("output", type=Path, help="where to write")
    options = parser.parse_args()

    library = libraries[options.library]
    toolkit = Toolkit(options.compiler, options.include)
    if not all(map(toolkit.has, library.headers.split())):
        return
    options.output.mkdir(parents=True, exist_ok=True)
    for name, text in files_for(library, toolkit, options.sources).items():
        path = options.output / name
        if not path.exists() or path.read_text() != text:
            path.write_text(text)
    print(library.majors)


if __name__ == "__main__":
    main()
