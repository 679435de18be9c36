"""usage: random_programs.py FIRST_SEED COUNT

Runs random programs through the driver API, and prints what the reference finds in each. A program
is one random kernel among smaller works in four streams, of which at most the last races.
"""

import ctypes
import json
import sys
from ctypes import byref, c_size_t, c_uint64, c_void_p
from pathlib import Path
from random import Random

import numpy as np
from random_kernels import FLAG_COUNT, GLOBAL_BYTES, VARIABLE_BYTES, Kernel
from reference import Access, Streams

sys.path.append(str(Path(__file__).parent.parent / "conformance"))
from driver import Gpu

STREAMS = ["legacy", "blocking", "free", "free"]
NON_BLOCKING = 1


def whole(offset, size, writes):
    return Access(0, np.array([0]), np.array([offset]), size, writes, "weak")


class Program:
    def __init__(self, gpu, seed):
        self.gpu, self.seed, self.random = gpu, seed, Random(seed)
        self.order, self.events, self.kernels = Streams(STREAMS), [], []
        self.has_stream_race = False
        self.data, self.flags = c_uint64(), c_uint64()
        self.streams = [c_void_p() for _ in STREAMS]
        for stream, kind in zip(self.streams[1:], STREAMS[1:], strict=True):
            gpu.call("cuStreamCreate", byref(stream), NON_BLOCKING * (kind == "free"))
        for buffer, size in (self.data, GLOBAL_BYTES), (self.flags, 4 * FLAG_COUNT):
            gpu.call("cuMemAlloc_v2", byref(buffer), c_size_t(size))
            gpu.call("cuMemsetD8_v2", buffer, 0, c_size_t(size))
        gpu.call("cuCtxSynchronize")

    def admit(self, stream, accesses, is_kernel):
        """A race is let in only if a kernel has a part in it, since that names the program."""
        rivals = self.order.rivals_of(stream, accesses)
        named = is_kernel or all(self.order.works[rival][0].line for rival in rivals)
        if rivals and (not named or self.random.random() > 0.3):
            return False
        self.has_stream_race |= bool(rivals)
        self.order.submit(stream, accesses)
        return True

    def launch(self, stream, kernel):
        if not self.admit(stream, kernel.footprint, True):
            return False
        text = f'.version 9.0\n.target sm_90\n.address_size 64\n.file 1 "{kernel.name}"\n{kernel.text(1)}'
        module, function = self.gpu.load(text.encode()), c_void_p()
        parameters = (c_void_p * 2)(ctypes.addressof(self.data), ctypes.addressof(self.flags))
        self.gpu.call("cuModuleGetFunction", byref(function), module, kernel.name.encode())
        shape = (kernel.blocks, 1, 1, kernel.size, 1, 1)
        self.gpu.call("cuLaunchKernel", function, *shape, 0, self.streams[stream], parameters, None)
        self.kernels.append(kernel)
        return True

    def small_kernel(self, stream):
        kernel = Kernel(self.random, f"p{self.seed}_{len(self.kernels)}", (2, 32))
        if kernel.access(variable=self.random.randrange(4), daring=0):
            self.launch(stream, kernel)

    def place(self, size):
        return self.random.randrange(4) * VARIABLE_BYTES + self.random.randrange(200 - size)

    def fill(self, stream):
        size = self.random.randint(1, 40)
        at = self.place(size)
        if self.admit(stream, [whole(at, size, True)], False):
            self.gpu.call(
                "cuMemsetD8Async",
                c_uint64(self.data.value + at),
                0,
                c_size_t(size),
                self.streams[stream],
            )

    def copy(self, stream):
        size = self.random.randint(1, 40)
        to, source = self.place(size), self.place(size)
        if abs(to - source) >= size and self.admit(
            stream, [whole(to, size, True), whole(source, size, False)], False
        ):
            ends = [c_uint64(self.data.value + at) for at in (to, source)]
            self.gpu.call("cuMemcpyDtoDAsync_v2", *ends, c_size_t(size), self.streams[stream])

    def record(self, stream):
        event = c_void_p()
        self.gpu.call("cuEventCreate", byref(event), 0)
        self.gpu.call("cuEventRecord", event, self.streams[stream])
        self.events.append((event, self.order.record_event(stream)))

    def wait(self, stream):
        self.record(self.random.randrange(len(STREAMS)))
        event, known = self.random.choice(self.events[-2:])
        if self.random.random() < 0.8:
            self.gpu.call("cuStreamWaitEvent", self.streams[stream], event, 0)
            self.order.wait_event(stream, known)
        else:
            self.gpu.call("cuEventSynchronize", event)
            self.order.host |= known

    def synchronize(self, stream):
        self.gpu.call("cuStreamSynchronize", self.streams[stream])
        self.order.synchronize(stream)

    def run(self):
        """The large kernel goes first, so the values that it finds are known."""
        self.launch(
            self.random.randrange(len(STREAMS)), Kernel(self.random, f"p{self.seed}").fill()
        )
        steps = [self.small_kernel] * 3 + [
            self.fill,
            self.copy,
            self.wait,
            self.wait,
            self.record,
            self.synchronize,
        ]
        for _ in range(self.random.randint(4, 24)):
            if not self.has_stream_race:
                self.random.choice(steps)(self.random.randrange(len(STREAMS)))
        self.gpu.call("cuCtxSynchronize")
        for buffer in self.data, self.flags:
            self.gpu.call("cuMemFree_v2", buffer)
        for stream in self.streams[1:]:
            self.gpu.call("cuStreamDestroy_v2", stream)
        kernel = self.kernels[0]
        return {
            "name": kernel.name,
            "races": sorted(kernel.races),
            "variable_at": kernel.variable_at,
            "has_stream_race": self.has_stream_race,
        }


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:])
    gpu = Gpu()
    print(json.dumps([Program(gpu, seed).run() for seed in range(first, first + count)]))
