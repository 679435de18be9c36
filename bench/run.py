"""Times kernels on Heddle and its peers. With no arguments, reports on every target.

bench/run.py saxpy,sum interpreter,check --size 1048576
"""

import argparse
import sys

from frameworks import REPORTS as FRAMEWORK_REPORTS
from measure import FENCED, FIRST_FOUR, KERNELS, KINDS, WAYS, has_twin, measure
from targets import REPORTS as SPEED_REPORTS
from tiers import REPORTS as TIER_REPORTS

REPORTS = SPEED_REPORTS | TIER_REPORTS | FRAMEWORK_REPORTS


def print_times(kernels: list[str], ways: list[str], size: int, runs: int) -> None:
    print(f"{'ms (peak MB)':12}" + "".join(f"{way:>20}" for way in ways))
    for kernel in kernels:
        cells = []
        for way in ways:
            got = measure(kernel, way, size, runs) if has_twin(kernel, way) else {}
            peak = f" ({got['peak_bytes'] / 1e6:.0f})" if "peak_bytes" in got else ""
            cells.append(f"{got['best_ms']:.4g}{peak}" if got else "-")
        print(f"{kernel:12}" + "".join(f"{cell:>20}" for cell in cells), flush=True)


def names(text: str, known: list[str]) -> list[str]:
    chosen = {"all": KERNELS, "four": FIRST_FOUR, "kinds": KINDS}.get(text, text.split(","))
    for name in chosen:
        if name not in known:
            sys.exit(f"there is no `{name}`; choose from {', '.join(known)}")
    return chosen


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "kernels", nargs="?", help=f"all, four, kinds, or some of {','.join(KERNELS + KINDS)}"
    )
    parser.add_argument("ways", nargs="?", default="jit,pocl,c", help=f"some of {','.join(WAYS)}")
    parser.add_argument("--size", type=int, default=0, help="elements, or the side of a square")
    parser.add_argument("--runs", type=int, default=0, help="launches to take the best of")
    parser.add_argument("--report", default=",".join(REPORTS), help=f"some of {','.join(REPORTS)}")
    given = parser.parse_args()
    if given.kernels:
        kernels = names(given.kernels, [*dict.fromkeys(KERNELS + FENCED), *KINDS, "empty"])
        print_times(kernels, names(given.ways, list(WAYS)), given.size, given.runs)
        return
    for report in names(given.report, list(REPORTS)):
        REPORTS[report]()


if __name__ == "__main__":
    main()
