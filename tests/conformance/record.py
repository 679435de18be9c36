"""Writes h100.tsv. Run it on a machine with an H100 and ptxas: `python3 record.py [FOLDER]`.

It records the cases that the file lacks, so empty it to record them all. FOLDER gets each case's whole output, which `replay.py --outputs FOLDER` uses to show differences.
"""

import multiprocessing
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import suite

from driver import DriverError, Gpu, module_text


def assemble(cases):
    """Pairs of cases and their module. A case on which ptxas crashes has none."""
    with tempfile.TemporaryDirectory() as folder:
        source, image = Path(folder, "cases.ptx"), Path(folder, "cases.cubin")
        source.write_text(module_text(cases))
        done = subprocess.run(["ptxas", "-arch=sm_90a", source, "-o", image], check=False)
        if done.returncode >= 0:
            done.check_returncode()
            return [(cases, image.read_bytes())]
    if len(cases) == 1:
        return [(cases, None)]
    return assemble(cases[: len(cases) // 2]) + assemble(cases[len(cases) // 2 :])


def run_until_fault(modules, known):
    """A fault spoils the process, so the caller starts another for the cases not yet known."""
    gpu, digests = Gpu(), {}
    for batch, image in modules:
        module = gpu.load(image)
        for index, case in enumerate(batch):
            if case.name in known:
                continue
            try:
                output = gpu.launch(module, index, case)
            except DriverError:
                return digests | {case.name: suite.FAULTS}
            digests[case.name] = suite.digest(output)
            if len(sys.argv) > 1:
                suite.output_file(sys.argv[1], case).write_bytes(output)
    return digests


def main():
    cases = suite.instruction_cases() + suite.kernel_cases()
    digests = suite.recorded()
    new = [case for case in cases if case.name not in digests]
    with ThreadPoolExecutor(multiprocessing.cpu_count()) as pool:
        modules = [each for some in pool.map(assemble, suite.batches(new)) for each in some]
    digests |= {batch[0].name: suite.NOT_ASSEMBLED for batch, image in modules if not image}
    while any(case.name not in digests for case in new):
        left = [each for each in modules if each[0][-1].name not in digests]
        with ProcessPoolExecutor(1) as process:
            digests |= process.submit(run_until_fault, left, digests).result()
    lines = [f"{case.name}\t{digests[case.name]}\n" for case in cases]
    suite.RECORDING.write_text(suite.HEADING + "".join(lines))


if __name__ == "__main__":
    main()
