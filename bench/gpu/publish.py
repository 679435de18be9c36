"""Writes the tables of results/ into docs/libheddle/benchmarks.md, and draws the plot."""

import csv
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

import matplotlib.pyplot as plt

HERE = Path(__file__).parent
PAGE = HERE.parents[1] / "docs" / "libheddle" / "benchmarks.md"
MARKER = "<!-- bench/gpu/publish.py writes what follows. -->"
# Each table, and the files of results/ that make it up.
TABLES = {
    "Sum": ["sum"],
    "Batched GEMM": ["gemm"],
    "Batched GEMM, f16 and bf16": ["gemm_half"],
    "Batched GEMM, other shapes": ["gemm_shapes"],
    "SpMV": ["spmv"],
    "FFT": ["fft"],
    "FFT, random lengths": ["fft_random"],
    "FFT inside a kernel": ["block_fft"],
    "FIR and DCT": ["fir", "dct", "filters_python"],
    "Pi": ["pi"],
}
USUAL_LIBRARIES = ("cuBLAS", "cuFFT")


@dataclass
class Result:
    """One peer's time on one job, and Heddle's in the same race."""

    job: str
    size: str
    peer: str
    peer_ms: float
    heddle_ms: float
    floor_ms: float

    @property
    def gain(self) -> float:
        return self.peer_ms / self.heddle_ms

    @property
    def is_loss(self) -> bool:
        return round(self.gain, 2) < 1

    def gain_text(self) -> str:
        return f"**{self.gain:.2f}x**" if self.is_loss else f"{self.gain:.2f}x"


@dataclass
class Row:
    results: list[Result]  # the fastest peer first

    @property
    def best(self) -> Result:
        return self.results[0]

    @property
    def usual(self) -> Result | None:
        return next((r for r in self.results if r.peer in USUAL_LIBRARIES), None)

    def cells(self) -> dict[str, str]:
        best, usual = self.best, self.usual
        cells = {
            "Job": best.job,
            "Size": best.size,
            "Fastest peer": best.peer,
            "Peer, ms": f"{best.peer_ms:.4g}",
            "Heddle, ms": f"{best.heddle_ms:.4g}",
            "Gain": best.gain_text(),
        }
        if usual:
            cells[f"Gain over {usual.peer}"] = usual.gain_text()
        if best.floor_ms:
            cells["Of the copy rate"] = f"{best.floor_ms / best.heddle_ms:.0%}"
        return cells


@dataclass
class Table:
    title: str
    card: str
    rows: list[Row]

    def usual_library(self) -> str | None:
        """Its name, if another peer beat it somewhere."""
        beaten = (row.usual for row in self.rows if row.usual is not row.best)
        return next((result.peer for result in beaten if result), None)

    def summary(self) -> str:
        gains = [row.best.gain for row in self.rows]
        if len(gains) == 1:
            return f"{self.card}."
        text = (
            f"{self.card}. The geometric mean of the {len(gains)} gains over the fastest peer is "
            f"{geometric_mean(gains):.2f}x, and the lowest is {min(gains):.2f}x."
        )
        if library := self.usual_library():
            mean = geometric_mean(row.usual.gain for row in self.rows if row.usual)
            text += f" Over {library} alone the mean is {mean:.2f}x."
        return text

    def markdown(self) -> str:
        rows = [row.cells() for row in self.rows]
        columns = max((list(row) for row in rows), key=len)
        lines = [columns, *([row.get(column, "") for column in columns] for row in rows)]
        heading, *body = (f"| {' | '.join(line)} |" for line in lines)
        rule = "|---" * 3 + "|--:" * (len(columns) - 3) + "|"
        return "\n".join([f"## {self.title}\n", self.summary() + "\n", heading, rule, *body])


def read_table(title: str, paths: list[Path]) -> Table:
    rows: dict[tuple[str, str], list[Result]] = {}
    for path in paths:
        card, _, *lines = path.read_text().splitlines()
        for job, size, peer, *figures in csv.reader(lines, delimiter="\t"):
            result = Result(job, size, peer, *map(float, figures[:3]))
            rows.setdefault((job, size), []).append(result)
    ranked = [Row(sorted(results, key=lambda r: r.peer_ms)) for results in rows.values()]
    return Table(title, card.lstrip("# "), ranked)


def plot(tables: list[Table], path: Path) -> None:
    jobs: dict[str, list[Result]] = {}
    for table in tables:
        suffix = ", random lengths" * table.title.endswith("random lengths")
        for row in table.rows:
            jobs.setdefault(row.best.job + suffix, []).append(row.best)
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "heddle"})
    figure, axes = plt.subplots(figsize=(8, 1 + 0.26 * len(jobs)), layout="constrained")
    for line, results in enumerate(jobs.values()):
        colours = ["tab:red" if result.is_loss else "tab:blue" for result in results]
        gains = [result.gain for result in results]
        axes.scatter(gains, [line] * len(gains), c=colours, alpha=0.7)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.set_xlabel("The fastest peer's time over Heddle's; one dot for each size")
    axes.set_yticks(range(len(jobs)), list(jobs))
    axes.invert_yaxis()
    axes.grid(alpha=0.3)
    figure.savefig(path, metadata={"Date": None})


def main() -> None:
    measured = {path.stem: path for path in HERE.glob("results/*.tsv")}
    tables = [
        read_table(title, paths)
        for title, names in TABLES.items()
        if (paths := [measured[name] for name in names if name in measured])
    ]
    introduction = PAGE.read_text().partition(MARKER)[0]
    PAGE.write_text("\n\n".join([introduction + MARKER, *map(Table.markdown, tables)]) + "\n")
    plot(tables, PAGE.with_suffix(".svg"))


if __name__ == "__main__":
    main()
