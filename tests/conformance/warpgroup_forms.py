"""`wgmma`, whose operands lie behind descriptors, and the sparse products."""

import random
import re
import struct
from functools import cache

import values
from matrix_forms import BITS, fragment, shape_of
from tables import types_of
from templates import THREADS, expand, forms

from driver import Case

BLOCKS = 16
POOL_WORDS = 1024
A_BYTES, B_BYTES = 12 << 10, 32 << 10
SWIZZLES = {0: 0, 128: 1, 64: 2, 32: 3}


@cache
def pool(element, slot):
    """Words that each block draws a matrix from. Blocks differ in the range of their values."""
    rng, bits = random.Random(f"pool {element} {slot}"), BITS[element]
    form = values.FORMATS.get("f32" if element == "tf32" else element)

    def word(block):
        if not form:  # near the limit, an accumulator can saturate
            near = element == "s32" and block % 2
            return (1 << 31) + rng.randint(-50000, 50000) if near else rng.getrandbits(32)
        style = block % 8 + block // 8 * 24
        return sum(values.tile_element(rng, form, style, slot) << at for at in range(0, 32, bits))

    words = [word(block) for block in range(BLOCKS) for _ in range(POOL_WORDS)]
    return struct.pack(f"{len(words)}I", *words)


def draw(register, slot, index):
    return f"""mad.lo.u32 %a6, {index}, 0x9e3779b1, 77; shr.u32 %a7, %a6, 15; xor.b32 %a6, %a6, %a7;
        mul.lo.u32 %a6, %a6, 0x85ebca6b; shr.u32 %a6, %a6, 22; mad.wide.u32 %at, %a6, 4, %in;
        ld.global.b32 {register}, [%at+{4 * POOL_WORDS * BLOCKS * slot}];\n"""


def metadata(name, source):
    """Makes %a2 a valid choice of columns from random bits."""
    ordered = ".sp." not in name or name.startswith("wgmma")
    choices = "4e4e4e4e" if "tf32" in name else "489cde4e" if ordered else "489c6b37"
    steps = (
        f"""bfe.u32 %a3, %a1, {4 * i}, 3; shl.b32 %a3, %a3, 2; shr.u32 %a3, 0x{choices}, %a3;
        bfi.b32 %a2, %a3, %a2, {4 * i}, 4;"""
        for i in range(8)
    )
    return f"mul.lo.u32 %a1, {source}, 0x9e3779b1; mov.b32 %a2, 0; {''.join(steps)}"


def option(name, word, default=0):
    found = re.search(rf" {word}=(-?\d+)", name)
    return int(found[1]) if found else default


def descriptor(register, name, start, transposed):
    swizzle = option(name, "swizzle")
    leading, stride = (128, 512) if not swizzle else (256, 8 * swizzle)
    if swizzle == 32 and not transposed:
        stride = 512
    if swizzle and transposed:
        leading = 32 * swizzle
    fields = leading >> 4 << 16 | stride >> 4 << 32 | option(name, "base") << 49
    return f"""add.u32 %a0, %tiles, {start + option(name, "start")}; bfe.u32 %a0, %a0, 4, 14;
        cvt.u64.u32 {register}, %a0; or.b64 {register}, {register}, {fields | SWIZZLES[swizzle] << 62};"""


def product_operands(name, accumulators):
    mnemonic = name.split()[0]
    element = types_of(mnemonic)[1]
    from_registers = " registers" in name
    operands = [accumulators, "{%r0, %r1, %r2, %r3}" if from_registers else "%w0", "%w1"]
    operands += ["%a2", option(name, "selector")] * (".sp" in mnemonic)
    operands += ["%p1"]
    if ".s32" not in mnemonic:
        operands += [option(name, "scale-a", 1), option(name, "scale-b", 1)]
    if BITS[element] == 16:
        operands += [option(name, "trans-a")] * (not from_registers) + [option(name, "trans-b")]
    return ", ".join(map(str, operands))


def warpgroup_case(name, blocks):
    mnemonic = name.split()[0]
    result, a, b = types_of(mnemonic)
    count = shape_of(mnemonic)[1] // 2 * BITS[result] // 32
    accumulators = "{" + ", ".join(f"%d{i}" for i in range(count)) + "}"
    drawn = [(f"%r{i}", 0) for i in range(4)] + [(f"%d{i}", 2) for i in range(count)]
    loads = "".join(
        f"add.u32 %a0, %t0, {THREADS * i}; {draw(register, slot, '%a0')}"
        for i, (register, slot) in enumerate(drawn)
    )
    stores = "".join(f"st.global.b32 [%at+{4 * i}], %d{i};" for i in range(count))
    ptx = f""".entry NAME(.param .u64 in, .param .u64 out) {{
        .shared .align 1024 .b8 tiles[{A_BYTES + B_BYTES}];
        .reg .b64 %in, %out, %at, %w<2>; .reg .b32 %t<2>, %tiles, %a<8>, %r<4>, %d<{count}>;
        .reg .pred %p<2>; ld.param.u64 %in, [in]; ld.param.u64 %out, [out];
        mov.u32 %t0, %tid.x; mov.u32 %t1, %ctaid.x; mov.u32 %tiles, tiles;
        mad.wide.u32 %in, %t1, {4 * POOL_WORDS}, %in; mov.u32 %a0, %t0;
        fill: {draw("%a1", 0, "%a0")} {draw("%a2", 1, "%a0")}
        setp.lt.u32 %p0, %a0, {A_BYTES // 4}; selp.b32 %a1, %a1, %a2, %p0;
        mad.lo.u32 %a2, %a0, 4, %tiles; st.shared.b32 [%a2], %a1; add.u32 %a0, %a0, {THREADS};
        setp.lt.u32 %p0, %a0, {(A_BYTES + B_BYTES) // 4}; @%p0 bra fill;
        fence.proxy.async.shared::cta; bar.sync 0; {loads}
        mad.lo.u32 %a4, %t1, {THREADS}, %t0; mad.lo.u32 %a5, %a4, %a4, 12345; {metadata(name, "%a5")}
        {descriptor("%w0", name, 0, option(name, "trans-a"))}
        {descriptor("%w1", name, A_BYTES, option(name, "trans-b"))}
        setp.ne.u32 %p1, %t1, {option(name, "fresh", 9)};
        wgmma.fence.sync.aligned; {mnemonic} {product_operands(name, accumulators)};
        wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;
        mad.wide.u32 %at, %a4, {4 * count}, %out; {stores} }}\n"""
    inputs = pool(a, 0), pool(b, 1), pool(result, 2)
    return Case(name, ptx, inputs, 4 * count * THREADS * blocks, blocks, THREADS)


def warpgroup_forms(pattern, blocks=BLOCKS):
    return [warpgroup_case(f"wgmma.mma_async{name}", blocks) for name in expand(pattern)]


def of_every_type(sparse, n):
    k = 2 if sparse else 1
    return (
        f"{'.sp' * sparse}.sync.aligned.m64n{n}{{k{16 * k}.{{{{f16,f32}}.f16.f16,f32.bf16.bf16}},"
        f"k{8 * k}.f32.tf32.tf32,k{32 * k}.{{{{f16,f32}}.{{e4m3,e5m2}}.{{e4m3,e5m2}},"
        "{,satfinite.}s32.{s8,u8}.{s8,u8}}}"
    )


def warpgroup_cases():
    widths = "{" + ",".join(map(str, range(8, 257, 8))) + "}"
    swizzles = " swizzle={0,32,64,128}"
    half = "{.sync.aligned.m64n128k16,.sp.sync.aligned.m64n128k32}.f32.f16.f16"
    return [
        *warpgroup_forms(f"{of_every_type(False, 16)}{{, registers}}"),
        *warpgroup_forms(f"{of_every_type(True, 16)}{{, registers}}"),
        *warpgroup_forms(".sync.aligned.m64n{8,64}k256.s32.b1.b1.and.popc{, registers}", 2),
        *warpgroup_forms(f".sync.aligned.m64n{widths}k16.f32.bf16.bf16 swizzle=128", 1),
        *warpgroup_forms(".sync.aligned.m64n256k32.{f16.e4m3.e4m3,s32.s8.s8} swizzle=64", 1),
        *warpgroup_forms(f"{half}{swizzles} trans-a={{0,1}} trans-b={{0,1}}", 1),
        *warpgroup_forms(
            f"{half} swizzle={{32,64,128}} start={{32,128,384}} base={{0,1,3}}"
            "{ trans-b=0, trans-a=1 trans-b=1}",
            1,
        ),
        *warpgroup_forms(f".sync.aligned.m64n24k{{8.f32.tf32.tf32,32.s32.u8.s8}}{swizzles}", 1),
        *warpgroup_forms(f".sp.sync.aligned.m64n24k{{16.f32.tf32.tf32,64.s32.u8.s8}}{swizzles}", 1),
        *warpgroup_forms(".sp.sync.aligned.m64n8k{32.f32.f16.f16,16.f32.tf32.tf32} selector=1", 2),
        *warpgroup_forms(
            ".sync.aligned.m64n8k{16.f32.f16.f16,8.f32.tf32.tf32,32.f32.e4m3.e5m2}"
            " scale-a={1,-1} scale-b={1,-1} fresh=3",
            8,
        ),
    ]


def sparse_product(name):
    mnemonic = name.split()[0]
    m, n, k = shape_of(mnemonic)
    packed = f"mma.m{m}n{n}k{k // 2}"
    d, a, b, c = (
        fragment(packed if matrix == "a" else mnemonic, matrix, element)
        for matrix, element in zip("dabc", types_of(mnemonic), strict=True)
    )
    return f"{metadata(name, '<tile_i32>')} OP {d}, {a}, {b}, {c}, %a2, {option(name, 'selector')};"


def sparse_cases():
    halves = "row.col.{f16.f16.f16.f16,f32.f16.f16.f32,f32.bf16.bf16.f32}"
    tf32 = "row.col.f32.tf32.tf32.f32"
    bytes_, nibbles = (
        f"row.col{{,.satfinite}}.s32.{{u{n},s{n}}}.{{u{n},s{n}}}.s32" for n in (8, 4)
    )
    shapes = [
        f"{{m16n8k16.{halves},m16n8k8.{tf32}}} selector={{0,1,2,3}}",
        f"{{m16n8k32.{{{halves},{bytes_}}},m16n8k16.{tf32},m16n8k64.{nibbles}}} selector={{0,1}}",
        f"{{m16n8k64.{{{bytes_},row.col.f32.{{e4m3,e5m2}}.{{e4m3,e5m2}}.f32}},m16n8k128.{nibbles}}}",
    ]
    return [
        case
        for shape in shapes
        for case in forms(f"mma.sp{{,::ordered_metadata}}.sync.aligned.{shape}", sparse_product)
    ]


def cases():
    return [*warpgroup_cases(), *sparse_cases()]
