"""Writes the estimate's accuracy into docs/internals/estimate.md, and draws the plot."""

import math
import sys
from pathlib import Path

import matplotlib.pyplot as plt
from score import Case, Score, cases_of, score

HERE = Path(__file__).parent
PAGE = HERE.parents[2] / "docs" / "internals" / "estimate.md"
MARKER = "<!-- bench/gpu/estimate/publish.py writes what follows. -->"
KINDS = "memory", "compute", "latency", "atomic", "divergent", "tensor"
SHORTEST, LONGEST = 5e-6, 5e-3
WORST_SHOWN = 6


def row(title: str, found: Score) -> str:
    within = f"{found.within_twice} ({found.within_twice / found.cases:.1%})"
    pairs = f"{found.pairs_in_order} of {found.pairs} ({found.pairs_in_order / found.pairs:.1%})"
    return f"| {title} | {found.cases} | {found.median_error:.1%} | {within} | {pairs} |"


def worst_row(case: Case) -> str:
    times = f"{case.measured * 1e6:.4g} | {case.estimated * 1e6:.4g}"
    return f"| `{case.name}` | {times} | `{case.limited_by}` |"


def markdown(held_out: list[Case], tuning: list[Case]) -> str:
    in_range = [case for case in held_out if SHORTEST <= case.measured <= LONGEST]
    worst = sorted(held_out, key=lambda case: -abs(math.log(case.estimated / case.measured)))
    return "\n".join(
        [
            f"The held-out cases from 5 us to 5 ms are of {len({c.kernel for c in in_range})} "
            "different kernels.\n",
            "| Cases | Count | Median error | Within a factor of two | Pairs in order |",
            "|---|--:|--:|--:|--:|",
            row("**Held out, 5 us to 5 ms**", score(in_range)),
            *(row(f"- {k}", score([c for c in in_range if c.kind == k])) for k in KINDS),
            row("The same, timed after a fill", score(in_range, truth="after_a_fill")),
            row("The same, by `roofline_bound`", score(in_range, guess="bound")),
            row("Held out, of any length", score(held_out)),
            row("Tuning", score(tuning)),
            "\nThe worst of the held-out cases:\n",
            "| Case | Measured, us | Estimated, us | Put down to |",
            "|---|--:|--:|---|",
            *map(worst_row, worst[:WORST_SHOWN]),
        ]
    )


def plot(cases: list[Case], path: Path) -> None:
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "heddle"})
    figure, axes = plt.subplots(figsize=(6.4, 6.4), layout="constrained")
    ends = [1.0, 1e4]
    axes.fill_between(
        ends, [e / 2 for e in ends], [e * 2 for e in ends], color="0.92", label="within 2x"
    )
    axes.plot(ends, ends, color="black", linewidth=0.8)
    for kind, marker in zip(KINDS, "osD^vP", strict=True):
        times = [(c.measured * 1e6, c.estimated * 1e6) for c in cases if c.kind == kind]
        axes.scatter(*zip(*times, strict=True), marker=marker, s=22, alpha=0.8, label=kind)
    axes.set(xscale="log", yscale="log", xlim=ends, ylim=ends, title="Held-out cases")
    axes.set(xlabel="Measured on an H100, us", ylabel="Estimated, us")
    axes.legend()
    axes.grid(alpha=0.3)
    figure.savefig(path, metadata={"Date": None})


def main() -> None:
    held_out, tuning = (
        [
            case
            for source in sorted(HERE.glob(f"{folder}/*.cu"))
            for case in cases_of(sys.argv[1], source)
        ]
        for folder in ("held_out", "tuning")
    )
    introduction = PAGE.read_text().partition(MARKER)[0]
    PAGE.write_text(f"{introduction}{MARKER}\n\n{markdown(held_out, tuning)}\n")
    plot(held_out, PAGE.with_suffix(".svg"))


if __name__ == "__main__":
    main()
