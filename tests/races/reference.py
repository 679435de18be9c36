"""A race detector that is too slow to use and too plain to be wrong in the product's ways.

Every thread has whole vector clocks, every access is kept, and every pair of accesses is compared.
It is told a program's steps in one order in which they could run.
"""

from typing import NamedTuple

import numpy as np

BLOCK, GRID = 0, 1


class Access(NamedTuple):
    """One instruction's accesses. Thread `threads[i]` touches `size` bytes at `offsets[i]`."""

    line: int
    threads: np.ndarray
    offsets: np.ndarray
    size: int
    writes: bool
    strength: str  # weak, volatile, cta or gpu


def overlaps(a, b):
    first, second = a.offsets[:, None], b.offsets[None, :]
    return (first < second + b.size) & (second < first + a.size)


class Threads:
    """Happens-before inside one launch. Row t of a matrix is thread t's clock."""

    def __init__(self, blocks, block_size):
        count = blocks * block_size
        self.block_of = np.arange(count) // block_size
        self.clock = np.eye(count, dtype=np.int16)
        self.fenced = [np.zeros_like(self.clock) for _ in (BLOCK, GRID)]
        self.observed = [np.zeros_like(self.clock) for _ in (BLOCK, GRID)]
        self.signals = {}
        self.accesses = {}

    def tick(self, threads):
        self.clock[threads, threads] += 1

    def barrier(self, arriving, waiting):
        """It passes on what was fenced and observed too, so one thread may act for the rest."""
        for matrix in self.clock, *self.fenced, *self.observed:
            matrix[waiting] = np.maximum(matrix[waiting], matrix[arriving].max(axis=0))
        self.tick(arriving)

    def fence(self, threads, scope):
        for within in range(scope + 1):
            self.clock[threads] = np.maximum(self.clock[threads], self.observed[within][threads])
        for within in range(scope + 1):
            self.fenced[within][threads] = self.clock[threads]
        self.tick(threads)

    def signal(self, flag, threads, scope, releases):
        for thread in threads:
            released = [self.clock if releases else matrix for matrix in self.fenced]
            clocks = [matrix[thread].copy() for matrix in released]
            self.signals.setdefault(flag, []).append((self.block_of[thread], scope, clocks))
        self.tick(threads)

    def wait(self, flag, threads, scope, acquires):
        for block, its_scope, clocks in self.signals[flag]:
            for within in range(min(scope, its_scope) + 1):
                reached = threads if within == GRID else threads[self.block_of[threads] == block]
                matrix = self.clock if acquires else self.observed[within]
                matrix[reached] = np.maximum(matrix[reached], clocks[within])

    def may_race(self, a, b, is_shared):
        """For each pair of their threads."""
        in_one_block = self.block_of[a.threads][:, None] == self.block_of[b.threads][None, :]
        pairs = overlaps(a, b) & (a.threads[:, None] != b.threads[None, :])
        pairs &= (in_one_block | (not is_shared)) & (a.writes or b.writes)
        strengths = {a.strength, b.strength}
        if "weak" in strengths or strengths == {"volatile"}:
            return pairs
        return pairs & ~in_one_block & ("cta" in strengths)

    def races_of(self, variable, access, is_shared):
        """The lines that the access would race with."""
        lines = {access.line} if self.may_race(access, access, is_shared).any() else set()
        for earlier, ticks in self.accesses.get(variable, []):
            known = self.clock[np.ix_(access.threads, earlier.threads)]
            if (self.may_race(access, earlier, is_shared) & (known < ticks[None, :])).any():
                lines.add(earlier.line)
        return lines

    def record(self, variable, access):
        ticks = self.clock[access.threads, access.threads]
        self.accesses.setdefault(variable, []).append((access, ticks))


class Streams:
    """Order between works. What a stream, an event or the host knows is a set of works."""

    def __init__(self, kinds):
        self.kinds = kinds  # of each stream: legacy, blocking or free
        self.known = [set() for _ in kinds]
        self.host = set()
        self.works = []

    def joined(self, stream):
        """The streams that its next work waits for."""
        rivals = {"legacy": "blocking", "blocking": "legacy", "free": None}[self.kinds[stream]]
        return [stream] + [other for other, kind in enumerate(self.kinds) if kind == rivals]

    def before_next(self, stream):
        return self.host.union(*(self.known[other] for other in self.joined(stream)))

    def record_event(self, stream):
        self.known[stream] = self.before_next(stream)
        return set(self.known[stream])

    def wait_event(self, stream, event):
        self.known[stream] = self.before_next(stream) | event

    def synchronize(self, stream):
        for other in self.joined(stream) if self.kinds[stream] == "legacy" else [stream]:
            self.host |= self.known[other]

    def rivals_of(self, stream, accesses):
        """The works that a new one would race with."""
        before = self.before_next(stream)
        return [
            number
            for number, earlier in enumerate(self.works)
            if number not in before and any(conflict(a, b) for a in accesses for b in earlier)
        ]

    def submit(self, stream, accesses):
        self.known[stream] = self.before_next(stream) | {len(self.works)}
        self.works.append(accesses)


def conflict(a, b):
    are_atomic = {a.strength, b.strength} <= {"gpu", "volatile"}
    return (a.writes or b.writes) and not are_atomic and overlaps(a, b).any()
