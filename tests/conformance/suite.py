"""Every case, and the digests of what an H100 wrote for each."""

import hashlib
from pathlib import Path

import arithmetic_forms
import cluster_forms
import fusion_forms
import matrix_forms
import memory_forms
import warpgroup_forms

import kernels

RECORDING = Path(__file__).with_name("h100.tsv")
HEADING = "# Heddle conformance digests, version 1: case, then BLAKE2s of its output\n"
NOT_ASSEMBLED = "ptxas crashes"
FAULTS = "faults on the card"
UNUSABLE = (NOT_ASSEMBLED, FAULTS)
KERNEL_COUNT = 2112
# The card faults, hangs or goes wrong on these, unless ptxas optimises less: see docs/internals/conformance.md.
MISCOMPILED = {453, 1011, 1161, 1181, 1451, 1722, 2093}
BATCH = 64


def instruction_cases():
    groups = arithmetic_forms, fusion_forms, memory_forms, matrix_forms
    groups += cluster_forms, warpgroup_forms
    return list({case.name: case for group in groups for case in group.cases()}.values())


def kernel_cases(count=KERNEL_COUNT):
    return [kernels.kernel(seed) for seed in range(count) if seed not in MISCOMPILED]


def batches(cases):
    return [cases[start : start + BATCH] for start in range(0, len(cases), BATCH)]


def digest(output):
    return hashlib.blake2s(output, digest_size=4).hexdigest()


def recorded():
    return dict(line.split("\t") for line in RECORDING.read_text().splitlines()[1:])


def output_file(folder, case):
    return Path(folder, case.name.replace("/", "_"))
