"""Random kernels, with the races that the reference finds in them.

A wait is for all the signals that its flag will ever get, so the order is the same on any schedule.
Most accesses that would race are left out, which puts the rest near the edge.
"""

import numpy as np
from reference import BLOCK, GRID, Access, Threads

VARIABLE_BYTES, FLAG_COUNT = 512, 16
VARIABLES = ["global"] * 4 + ["shared"] * 2
GLOBAL_BYTES = 4 * VARIABLE_BYTES
SHAPES = [(1, 32), (1, 96), (2, 40), (2, 64), (3, 64), (2, 128), (5, 33), (4, 1), (140, 2)]
SCOPES = ["cta", "gpu"]
VECTORS = {1: "u8", 2: "u16", 4: "u32", 8: "v2.u32", 16: "v4.u32"}


def members(random, count):
    """A range of numbers below `count`, with a step."""
    first = random.randrange(count)
    if random.random() < 0.5:
        return range(first, first + 1)
    if random.random() < 0.5:
        return range(count)
    return range(first, random.randint(first + 1, count), random.choice([1, 1, 2, 4, 32]))


class Kernel:
    def __init__(self, random, name, shape=None):
        self.random, self.name = random, name
        self.blocks, self.size = shape or random.choice(SHAPES)
        self.order = Threads(self.blocks, self.size)
        self.code, self.variable_at, self.races = [], {}, set()
        self.footprint, self.values = [], {}
        self.flags, self.barriers, self.line = 0, 0, 0

    def emit(self, text):
        self.line += 1
        self.code.append(f".loc FILE {self.line} 0\n{text}\n")

    def choose(self, blocks=None, lanes=None):
        """Sets %p in some threads, and returns them."""
        blocks = blocks or members(self.random, self.blocks)
        lanes = lanes or members(self.random, self.size)
        self.code.append("setp.eq.u32 %p, 0, 0;\n")
        for register, among in ("%block", blocks), ("%tid0", lanes):
            self.code.append(
                f"sub.u32 %t, {register}, {among.start};"
                f"setp.lt.and.u32 %p, %t, {among.stop - among.start}, %p;"
                f"rem.u32 %t, %t, {among.step}; setp.eq.and.u32 %p, %t, 0, %p;\n"
            )
        return np.array([block * self.size + lane for block in blocks for lane in lanes])

    def note(self, variable, access, is_shared):
        self.races |= {
            (variable, access.line, line)
            for line in self.order.races_of(variable, access, is_shared)
        }
        self.order.record(variable, access)
        self.variable_at[access.line] = variable

    def stores_something_new(self, variable, access):
        """Threads that store one value do not race, so no byte is given the same twice."""
        values = {}
        for thread, offset in zip(access.threads, access.offsets, strict=True):
            for byte in range(offset, offset + access.size):
                key = variable, byte, (thread + 37 * access.line) % 255
                if key in values or key in self.values:
                    return False
                values[key] = True
        self.values |= values
        return True

    def access(self, who=None, variable=None, daring=0.2):
        random, start = self.random, len(self.code)
        variable = random.randrange(len(VARIABLES)) if variable is None else variable
        space, threads = VARIABLES[variable], self.choose(*(who or ()))
        operation = random.choice(
            ["ld", "ld", "ld", "st", "st", "st", "red", "st.volatile", "ld.relaxed", "st.relaxed"]
        )
        strength = {"ld": "weak", "st": "weak", "st.volatile": "volatile"}.get(
            operation
        ) or random.choice(SCOPES + ["gpu"])
        size = random.choice(list(VECTORS) + [4, 4, 4]) if strength == "weak" else 4
        step, first = (
            random.choice([0, 1, 1, 1, 2, 3]) * size,
            random.choice([0, 0, 1, 2, 5, 32]) * size,
        )
        span = random.choice([16, 128, VARIABLE_BYTES, VARIABLE_BYTES])
        origin = int(threads[0]) * random.randrange(2)
        offsets = (first + (threads - origin) * step) % span
        access = Access(self.line + 1, threads, offsets, size, "ld" not in operation, strength)
        races = self.order.races_of(variable, access, space == "shared")
        if (races and random.random() > daring) or (
            "st" in operation and not self.stores_something_new(variable, access)
        ):
            del self.code[start:]
            return False
        data = "%v" if size <= 4 else "{" + ", ".join(f"%w{i}" for i in range(size // 4)) + "}"
        spelling = ".".join(
            [operation]
            + [strength] * (strength in SCOPES)
            + [space]
            + ["add"] * (operation == "red")
        )
        place = f"[%a+{variable * VARIABLE_BYTES % GLOBAL_BYTES}]"
        self.code.append(
            f"mad.lo.u32 %t, %id, {step}, {(first - origin * step) % span}; and.b32 %t, %t, {span - 1};"
            f"cvt.u64.u32 %a, %t; add.u64 %a, %a, %{space};"
            f"add.u32 %v, %id, {37 * access.line}; rem.u32 %v, %v, 255; mad.lo.u32 %v, %v, 0x01010101, 0x01010101;"
            + "".join(f"mov.u32 %w{i}, %v;" for i in range(4))
        )
        operands = (
            f"{place}, {data}"
            if access.writes
            else f"{data}, {place}".replace("%v", "%unused").replace("%w", "%x")
        )
        self.emit(f"@%p {spelling}.{VECTORS[size]} {operands};")
        self.note(variable, access, space == "shared")
        if space == "global":
            self.footprint.append(access._replace(offsets=offsets + variable * VARIABLE_BYTES))
        return True

    def try_access(self, who=None, variable=None):
        return any(self.access(who, variable) for _ in range(6))

    def barrier(self, blocks=None):
        threads = self.choose(blocks, range(self.size))
        self.emit("@%p bar.sync 0;")
        for block in threads.reshape(-1, self.size):
            self.order.barrier(block, block)

    def named_barrier(self):
        warps = self.size // 32
        if warps < 2 or self.size % 32 or self.barriers == 15:
            return
        self.barriers += 1
        blocks, chosen = members(self.random, self.blocks), self.random.sample(range(warps), 2)
        waits, sides = [True, self.random.random() < 0.5], []
        for warp, does_wait in zip(chosen, waits, strict=True):
            sides.append(self.choose(blocks, range(32 * warp, 32 * warp + 32)).reshape(-1, 32))
            self.emit(f"@%p bar.{'sync' if does_wait else 'arrive'} {self.barriers}, 64;")
        for first, second in zip(*sides, strict=True):
            both = np.concatenate([first, second])
            self.order.barrier(both, both if waits[1] else first)

    def warp_step(self):
        """A shuffle orders nothing."""
        first = self.random.randrange(self.size) // 32 * 32
        lanes = members(self.random, min(32, self.size - first))
        mask = sum(1 << lane for lane in lanes)
        threads = self.choose(None, range(first + lanes.start, first + lanes.stop, lanes.step))
        if self.random.random() < 0.2:
            self.emit(f"@%p shfl.sync.bfly.b32 %unused, %id, 0, 31, {mask};")
            return
        self.emit(f"@%p bar.warp.sync {mask};")
        for party in threads.reshape(-1, len(lanes)):
            self.order.barrier(party, party)

    def fence(self, who=None):
        scope = self.random.choice([BLOCK, GRID, GRID, GRID])
        threads = self.choose(*(who or ()))
        self.emit(f"@%p fence.{self.random.choice(['sc', 'acq_rel'])}.{SCOPES[scope]};")
        self.order.fence(threads, scope)

    def perhaps_order(self, who):
        """Fences and barriers, in any of the right and wrong arrangements."""
        for _ in range(self.random.choice([0, 1, 1, 1, 2, 2, 3])):
            choice = self.random.random()
            if choice < 0.45:
                self.fence(who)
            elif choice < 0.6:
                self.fence((who[0], range(self.size)))
            else:
                self.barrier(who[0])

    def party(self, block=None):
        blocks = members(self.random, self.blocks) if block is None else range(block, block + 1)
        return blocks, members(self.random, self.size)

    def hand_over(self):
        random, flag = self.random, self.flags
        if flag == FLAG_COUNT:
            return
        self.flags += 1
        block = random.randrange(self.blocks) if random.random() < 0.3 else None
        variable, count = random.randrange(len(VARIABLES)), 0
        place = f"[%flags+{4 * flag}]"
        for _ in range(random.choice([1, 1, 2])):
            who = self.party(block)
            self.try_access(random.choice([who, (who[0], None)]), variable)
            self.perhaps_order(who)
            scope, releases = GRID if block is None else random.randrange(2), random.random() < 0.3
            threads = self.choose(*who)
            self.emit(
                f"@%p red.{'release' if releases else 'relaxed'}.{SCOPES[scope]}.global.add.u32 {place}, 1;"
            )
            self.order.signal(flag, threads, scope, releases)
            count += len(threads)
        for _ in range(random.choice([1, 1, 2])):
            who = self.party(block)
            scope, acquires = GRID if block is None else random.randrange(2), random.random() < 0.3
            threads, label = self.choose(*who), self.line
            read = f"ld.{'acquire' if acquires else 'relaxed'}.{SCOPES[scope]}.global.u32 %seen, {place};"
            self.emit(
                f"@!%p bra after{label}; wait{label}: {read} setp.ne.u32 %q, %seen, {count}; @%q bra wait{label}; after{label}:"
            )
            self.order.wait(flag, threads, scope, acquires)
            self.perhaps_order(who)
            self.try_access(random.choice([who, (who[0], None)]), variable)

    def fill(self):
        steps = (
            [self.try_access] * 5
            + [self.barrier, self.named_barrier, self.warp_step, self.fence]
            + [self.hand_over] * 3
        )
        steps = [step for step in steps if step == self.try_access or self.random.random() < 0.7]
        for _ in range(self.random.randint(6, 40)):
            self.random.choice(steps)()
        return self

    def text(self, file):
        return (
            f".entry {self.name}(.param .u64 data, .param .u64 flags) {{\n"
            ".reg .pred %p, %q; .reg .b64 %a, %global, %shared, %flags;\n"
            ".reg .b32 %t, %v, %id, %tid0, %block, %seen, %unused, %w<4>, %x<4>;\n"
            f".shared .align 16 .b8 tile[{2 * VARIABLE_BYTES}];\n"
            "ld.param.u64 %global, [data]; ld.param.u64 %flags, [flags]; mov.u64 %shared, tile;\n"
            f"mov.u32 %tid0, %tid.x; mov.u32 %block, %ctaid.x; mad.lo.u32 %id, %block, {self.size}, %tid0;\n"
            + "".join(self.code).replace("FILE", str(file))
            + "ret; }\n"
        )
