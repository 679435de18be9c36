"""Writes the tables of results/ into docs/libheddle/benchmarks.md, and draws the plot."""

import csv
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from statistics import geometric_mean

import matplotlib.pyplot as plt

HERE = Path(__file__).parent
PAGE = HERE.parents[1] / "docs" / "libheddle" / "benchmarks.md"
MARKER = "<!-- bench/gpu/publish.py writes what follows. -->"
TITLES = {
    "sum": "Sum",
    "gemm": "Batched GEMM",
    "gemm_shapes": "Batched GEMM, other shapes",
    "spmv": "SpMV",
    "signals": "FFT, FIR and DCT",
}


@dataclass
class Row:
    job: str
    size: str
    peer: str
    peer_ms: float
    heddle_ms: float
    floor_ms: float

    @property
    def gain(self) -> float:
        return self.peer_ms / self.heddle_ms

    def markdown(self) -> str:
        gain = f"{self.gain:.2f}x" if round(self.gain, 2) >= 1 else f"**{self.gain:.2f}x**"
        share = f"{self.floor_ms / self.heddle_ms:.0%}" if self.floor_ms else ""
        times = f"{self.peer_ms:.4g} | {self.heddle_ms:.4g}"
        return f"| {self.job} | {self.size} | {self.peer} | {times} | {gain} | {share} |"


@dataclass
class Table:
    title: str
    card: str
    rows: list[Row]

    def markdown(self) -> str:
        gains = [row.gain for row in self.rows]
        return "\n".join(
            [
                f"## {self.title}\n",
                f"{self.card}. The geometric mean of the {len(gains)} gains is "
                f"{geometric_mean(gains):.2f}x, and the lowest is {min(gains):.2f}x.\n",
                "| Job | Size | Peer | Peer, ms | Heddle, ms | Gain | Of the copy rate |",
                "|---|---|---|--:|--:|--:|--:|",
                *(row.markdown() for row in self.rows),
            ]
        )


def read_table(path: Path) -> Table:
    card, _, *lines = path.read_text().splitlines()
    rows = [
        Row(job, size, peer, *map(float, times))
        for job, size, peer, *times in csv.reader(lines, delimiter="\t")
    ]
    return Table(TITLES.get(path.stem, path.stem.capitalize()), card.lstrip("# "), rows)


def plot(rows: list[Row], path: Path) -> None:
    jobs = {job: [row.gain for row in group] for job, group in groupby(rows, lambda row: row.job)}
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "heddle"})
    figure, axes = plt.subplots(figsize=(8, 1 + 0.26 * len(jobs)), layout="constrained")
    for line, gains in enumerate(jobs.values()):
        colours = ["tab:blue" if round(gain, 2) >= 1 else "tab:red" for gain in gains]
        axes.scatter(gains, [line] * len(gains), c=colours, alpha=0.7)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.set_xlabel("The peer's time over Heddle's; one dot for each size")
    axes.set_yticks(range(len(jobs)), list(jobs))
    axes.invert_yaxis()
    axes.grid(alpha=0.3)
    figure.savefig(path, metadata={"Date": None})


def main() -> None:
    order = {name: place for place, name in enumerate(TITLES)}
    paths = sorted(HERE.glob("results/*.tsv"), key=lambda p: (order.get(p.stem, len(order)), p))
    tables = [read_table(path) for path in paths]
    introduction = PAGE.read_text().partition(MARKER)[0]
    PAGE.write_text("\n\n".join([introduction + MARKER, *map(Table.markdown, tables)]) + "\n")
    plot([row for table in tables for row in table.rows], PAGE.with_suffix(".svg"))


if __name__ == "__main__":
    main()
