"""`print`, `info locals` and `lanes`."""

import random
import re

from debugging import HERE, answers, line_of, value

SOURCE = HERE / "steps.cu"


def in_thread(index, mark, *commands):
    return answers([SOURCE], f"break {line_of(SOURCE, mark)} if i == {index}", "run", *commands)[2:]


def test_variables_in_every_space():
    expected = {
        "i": "67",
        "threadIdx": "{x = 3, y = 0, z = 0}",
        "blockIdx.x * blockDim.x + threadIdx.x": "67",
        "gridDim.x * warpSize + $lane + $warp": "67",
        "letter": "112 'p'",
        "small": "67.5",
        "coarse": "-134",
        "ladder": "{0, 1, 2, 2}",
        "late": "13",
        "copy": "{{id = 9}, position = {x = 1, y = 2, z = 3}, charge = -3, is_fixed = 1, "
        "weights = {0, 0}}",
        "given.id + (&copy)->position.z": "12",
        "colour": "Colour::Green",
        "colour == Green && flag": "true",
        "factors": "{1, 2, 3, 4}",
        "dynamic[i % 4]": "4",
        "tile[1][0]": "-670",
        "tile[1][1]": "<undefined>",
        "tile[1][1] + 1": "<undefined>",
        "counter": "64",
        "world::bodies[2].weights[1]": "0",
        "WIDTH * world::GRAVITY": "456",
        "out[1] == *(out + 1)": "true",
        "&out[9] - out": "9",
        "(ladder + 1)[0]@2": "{1, 2}",
        "sizeof(Body) + sizeof ladder": "56",
        "((unsigned char *)&copy)[0]": "9",
        "/x (short)-2": "0xfffe",
        "/t i": "1000011",
    }
    said = in_thread(67, "the count", *(f"print {each}" for each in expected))
    assert dict(zip(expected, map(value, said), strict=True)) == expected


def test_a_pointer_says_what_it_points_at():
    out, tile = in_thread(0, "the count", "print out + 3", "print &tile[1][2]")
    assert re.fullmatch(r"0x\w+ <&out\[3\]>", value(out))
    assert value(tile).endswith(" <&tile[1][2]>")


def test_a_tile_is_a_table_with_its_undefined_elements_marked():
    tile, seen_anew = in_thread(0, "the count", "print tile", "print (short[3][2])tile")
    assert tile.splitlines() == [
        "tile = __shared__ short [2][3]",
        "         0    1    2",
        "  [0]    0  -10  -20",
        "  [1]  -30    ?    ?",
        "  ? is undefined: no thread has written it",
    ]
    assert "  [1]  -20  -30" in seen_anew


def test_locals_are_those_in_scope_and_say_if_they_are_not_yet_set():
    before, arguments = in_thread(1, "the barrier", "info locals", "info args")
    names = re.findall(r"^(\w+) = ", before, flags=re.M)
    assert {"i", "ladder", "letter", "small", "copy", "tile", "late"} <= set(names)
    assert "lap" not in names and "\nlate = <undefined>" in before
    assert re.findall(r"^(\w+) = ", arguments, flags=re.M) == ["out", "given", "colour", "flag"]


def test_a_lambda_sees_what_it_has_captured():
    assert value(*in_thread(7, "in the lambda", "print i * by")) == "28"


def test_lanes_show_each_value_and_which_lanes_are_elsewhere():
    said = answers(
        [SOURCE],
        f"break {line_of(SOURCE, 'the odd arm')}",
        "run",
        "lanes 2 * i",
        "step",
        "lanes scale.z",
    )
    assert re.findall(r"(?<= )\(?\d+\)?(?= |$)", said[2].split("\n", 1)[1], flags=re.M) == [
        f"{2 * lane}" if lane % 2 else f"({2 * lane})" for lane in range(32)
    ]
    assert re.search(r"lanes 8..15: +- +3 +- +3 +- +3 +- +3\n", said[4])


def test_bad_expressions_get_answers():
    expected = {
        "leter": "there is no variable `leter` here; did you mean `letter`?",
        "copy.mass": "`copy` has no member `mass`; it has position, charge, is_fixed, weights",
        "ladder[4]": "`ladder` has 4 elements, and so no element 4",
        "out[128]": "that lies outside its buffer: it is at byte 512, of 512",
        "*(float *)64": "the address 0x40 is in no buffer that a kernel can use",
        "out[tile[1][1]]": "`tile[1][1]` is undefined here",
        "i / 0": "the expression divides by zero",
        "late % 2": "that operator needs integers",
        "copy + 1": "a value of the type `Body` cannot be used as a number",
        "i = 3": "an expression may not change the program's values",
        "sqrtf(late)": "calls, as of `sqrtf`, are not supported",
        "(Bodie *)out": "there is no type `Bodie` here",
        "out[1": "the expression ends where `]` should come",
        "out[0..3]": "write a run of elements as FIRST@COUNT",
        "out[0]@100000000000000": "that lies outside its buffer",
        "(" * 5000 + "1": "an expression may have 256 parts",
        "-" + " -" * 5000 + "1": "an expression may have 256 parts",
        "\x1b[2J": "a value should come before `\\x1b[2J`",
    }
    said = in_thread(0, "the count", *(f"print {each}" for each in expected), "print i")
    for answer, cause in zip(said, expected.values(), strict=False):
        assert answer.startswith(f"error: {cause}")
    assert value(said[-1]) == "0"


VARIABLES = {
    "c": "signed char",
    "b": "unsigned char",
    "h": "short",
    "i": "int",
    "u": "unsigned",
    "l": "long",
}


def random_expression(draw, depth):
    """It has no overflow that C leaves undefined, as it is compiled to wrap."""
    if not depth:
        return draw.choice([*VARIABLES, "7", "0x80000000", "3u", "5l", "'a'"])
    a, b = random_expression(draw, depth - 1), random_expression(draw, draw.randrange(depth))
    return draw.choice(
        [
            f"{a} {draw.choice('+ - * & | ^ < <= > >= == != && ||'.split())} {b}",
            f"({a} {draw.choice('+-*')} {b})",
            f"({a} {draw.choice('/%')} (({b}) & 15 | 1))",
            f"(({a}) {draw.choice(['<<', '>>'])} {draw.randrange(8)})",
            f"{draw.choice('-~!')}({a})",
            f"({draw.choice(list(VARIABLES.values()))})({a})",
            f"({a} ? (long)({b}) : l)",
            f"(long)((short)({a}) * 0.25f + d)",
        ]
    )


def test_expressions_give_what_the_compiler_makes_of_them(tmp_path):
    draw = random.Random(1)
    expressions = [random_expression(draw, 3) for _ in range(150)]
    source = tmp_path / "expressions.cu"
    source.write_text(
        f"__global__ void k(long *out, double d, {', '.join(f'{t} {n}' for n, t in VARIABLES.items())}) {{\n"
        + "".join(f"out[{index}] = (long)({each});" for index, each in enumerate(expressions))
        + "\nout[999] = 0;\n}\n"
        "int main() { long *out; cudaMalloc(&out, 8000);"
        " k<<<1, 1>>>(out, -2.5, -7, 200, -3000, -123456, 4000000000u, -98765432109l); }"
    )
    commands = [
        f"print {form}"
        for index, each in enumerate(expressions)
        for form in (f"out[{index}]", f"(long)({each})")
    ]
    said = [
        each.rsplit(" = ", 1)[-1]
        for each in answers(["-w", source], "break 3", "run", *commands)[2:]
    ]
    rows = zip(expressions, said[::2], said[1::2], strict=True)
    assert [row for row in rows if row[1] != row[2]] == []


def random_statements(draw, depth):
    """A probe has the variables that the debugger is to print stored beside it."""
    for _ in range(draw.randint(2, 4)):
        target, source = draw.choice("abc"), draw.choice("abc")
        kind = draw.choice("===?? " + "ifw" * depth)
        if kind == "=":
            yield f"{target} = {draw.choice([source, f'{source} + t', f'3 * {source} % 101', '5'])};"
        elif kind == "?":
            yield f"{target} = t % 2 ? {source} : {draw.choice('abc9')};"
        elif kind == "i":
            yield f"if (({source} + t) % 3) {{"
            yield from random_statements(draw, depth - 1)
            yield "} else {"
            yield from random_statements(draw, depth - 1)
            yield "}"
        elif kind in "fw":
            yield "for (int lap = 0; lap < 2; lap++) {"
            yield from random_statements(draw, depth - 1)
            yield f"if ({source} % 2) {draw.choice(['break', 'continue'])};"
            yield f"{target} += lap;"
            yield "}"
        yield "probe(seen, t, a, b, c);"


def test_variables_are_right_on_every_path(tmp_path):
    """DWARF's lists follow the text, and the compiler gives each assignment a new register."""
    draw = random.Random(4)
    body = [line for _ in range(6) for line in random_statements(draw, 3)]
    source = tmp_path / "paths.cu"
    source.write_text(
        "__device__ int wrong;\n"
        "__device__ __noinline__ void probe(int *seen, int t, int x, int y, int z) {\n"
        "seen[3 * t] = x, seen[3 * t + 1] = y, seen[3 * t + 2] = z;\n"
        "wrong = 0;\n}\n"
        "__global__ void k(int *seen) { int t = threadIdx.x, a = 1, b = 2 * t, c = t % 5;\n"
        + "\n".join(body)
        + "\n}\nint main() { int *seen; cudaMalloc(&seen, 384); k<<<1, 32>>>(seen); }"
    )
    differs = "lanes a != seen[3 * t] || b != seen[3 * t + 1] || c != seen[3 * t + 2]"
    said = answers(
        ["--skip", "global-race", source], "break 4", "run", *["up", differs, "continue"] * 150
    )
    compared = [each for each in said if "in warp 0:" in each]
    assert len(compared) > 50
    assert not [
        each
        for each in compared
        if re.search(r" (true|[?!])( |$)", each.split("\n", 1)[1], flags=re.M)
    ]
