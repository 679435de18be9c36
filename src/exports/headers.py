"""Reads the toolkit's headers."""

import re
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

PER_THREAD = re.compile(r"_pt(ds|sz)$")
VERSIONED = re.compile(r"(_v\d)?(_64)?$")
# These make the headers declare every version of each function.
PRELUDE = "#define __CUDA_API_VERSION_INTERNAL\n#define CUDA_ENABLE_DEPRECATED\n"


# The toolkit's headers for graphics include these, which few machines have.
GRAPHICS_HEADERS = ("GL/gl.h", "EGL/egl.h", "EGL/eglext.h", "vdpau/vdpau.h")


class Function(NamedTuple):
    result: str
    name: str
    parameters: list[str]
    header: str

    @property
    def plain(self) -> str:
        return PER_THREAD.sub("", self.name)

    @property
    def family(self) -> str:
        return VERSIONED.sub("", self.plain, count=1)

    @property
    def types(self) -> list[str]:
        return [re.sub(r"\w+$| ", "", parameter) for parameter in self.parameters]

    @property
    def arguments(self) -> list[str]:
        return [re.findall(r"\w+", parameter)[-1] for parameter in self.parameters]

    @property
    def signature(self) -> str:
        return f"({', '.join(self.parameters) or 'void'})"


class Toolkit(NamedTuple):
    compiler: str
    include: str

    def has(self, header: str) -> bool:
        return Path(self.include, header).exists()

    def text_of(self, header: str) -> str:
        """As C++ sees it, since some functions are declared only for that."""
        with tempfile.TemporaryDirectory() as empty:
            for name in GRAPHICS_HEADERS:
                Path(empty, name).parent.mkdir(exist_ok=True)
                Path(empty, name).touch()
            folders = ["-I", empty, "-isystem", self.include]
            done = subprocess.run(
                [self.compiler, "-E", "-P", "-w", *folders, "-x", "c++", "-"],
                input=f"{PRELUDE}#define GL_VERSION\n#include <cuda.h>\n#include <{header}>\n",
                stdout=subprocess.PIPE,
                text=True,
                check=True,
            )
        bare = re.sub(r'__attribute__ *\(\(\w+ *(\("[^"]*"\))?\)\)', "", done.stdout)
        return " ".join(bare.split())


def functions_in(texts: dict[str, str], prefix: str) -> dict[str, Function]:
    """Takes each header's text. A function belongs to the first that declares it."""
    prototype = re.compile(
        rf"\b(?!return)((?:const |struct )?\w+(?: | ?\* ?))({prefix}[A-Z]\w*) ?\(([^()]*)\) ?;"
    )
    functions: dict[str, Function] = {}
    for header, text in texts.items():
        for result, name, listed in prototype.findall(text):
            parameters = [each.partition("=")[0].strip() for each in listed.split(",")]
            parameters = [each for each in parameters if each not in ("", "void")]
            functions.setdefault(name, Function(result.strip(), name, parameters, header))
    return dict(sorted(functions.items()))


def families_of(functions: dict[str, Function]) -> dict[str, list[Function]]:
    """The versions of each function, oldest first."""
    families = defaultdict(list)
    for function in functions.values():
        if function.name == function.plain:
            families[function.family].append(function)
    return families


def enumerators_beside(text: str, member: str) -> list[str]:
    """All the names in the enum that has this one."""
    body = next(each for each in re.findall(r"enum \w* ?\{([^}]*)\}", text) if member in each)
    return re.findall(r"(\w+) ?=", body)
