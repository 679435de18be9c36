"""Prints the table that race/race.h describes."""

import ctypes

from heddle._library import call


def print_heading() -> None:
    device = ctypes.create_string_buffer(1024)  # a HeddleDevice, which starts with the name
    call("device", device)
    print(f"# {device.value.decode()}\njob\tsize\tpeer\tpeer_ms\theddle_ms\tfloor_ms\tvariant")


def print_line(job: str, size: str, peer: str, *times_ms: float) -> None:
    print(job, size, peer, *(f"{ms:.4f}" for ms in times_ms), "-", sep="\t", flush=True)
