"""The operators that neither multiply nor move: every dtype, broadcast and tail, and lut16."""

from collections.abc import Iterator
from functools import cache
from hashlib import shake_256
from itertools import product

import numpy as np
from draw import within
from sketch import DTYPES, Sketch, narrowest

from runner.graph.interval import Interval
from runner.graph.nodes import DTYPE_RANGES, Dtype, Shape
from runner.graph.tensors import Array

BINARY = ("add", "sub", "min", "max")
BROADCASTS: dict[str, tuple[Shape, Shape]] = {
    "channels": ((3, 2, 4), (3, 1, 1)),
    "scalar-first": ((1, 1, 1), (2, 3, 3)),
    "plane-first": ((1, 3, 4), (2, 3, 4)),
    "crossed": ((2, 1, 5), (1, 3, 1)),
    "rows": ((2, 3, 1), (2, 1, 3)),
}


def fitted(s: Sketch, op: str, *inputs: str, **keys: object) -> None:
    """Adds a node of the narrowest dtype that holds its every result."""
    s.node(op, *inputs, dtype="int64", **keys)
    s.nodes[-1]["dtype"] = narrowest(s.bound())


def binaries() -> Iterator[Sketch]:
    for op, dtype in product(BINARY, DTYPES):
        s = Sketch(f"{op}-{dtype}", "Every pair of edge values, with results up to the rails.")
        a = b = DTYPE_RANGES[dtype]
        if op in ("add", "sub") and a.bits >= 32:
            a = Interval.signed(a.bits - 1)
            b = Interval(a.low, a.high + 1)
        down, across = s.input((1, 10, 1), a, dtype), s.input((1, 1, 10), b, dtype)
        fitted(s, op, down, across)
        yield s
    for op, name in product((*BINARY, "mul"), BROADCASTS):
        s = Sketch(f"{op}-broadcast-{name}", "Axes of length 1 stretch, on either side.")
        first, second = BROADCASTS[name]
        keys = {"shift": 3, "rounding": "half_even"} if op == "mul" else {}
        fitted(s, op, s.input(first, within(70)), s.input(second, DTYPE_RANGES["int8"]), **keys)
        yield s
    for op in BINARY:
        s = Sketch(f"{op}-constant", "A constant as an operand, on each side.")
        x, constant = s.input((3, 2, 3), DTYPE_RANGES["uint8"]), s.weights((3, 1, 3), within(200))
        fitted(s, op, x, constant)
        fitted(s, op, constant, x)
        yield s

        s = Sketch(f"{op}-word-borders", "Carries, borrows and comparisons between the words of 64 bits.")
        values = [sign * (1 << bit) + nudge for sign in (1, -1) for bit in (31, 32) for nudge in (-1, 0, 1)]
        down = s.given([np.reshape(values, (1, -1, 1))], within(1 << 33))
        fitted(s, op, down, s.line([*values[::2], -1, 1]))
        yield s
    for op in ("add", "sub"):
        s = Sketch(f"{op}-past-int32", "32-bit operands whose sums need a 33rd bit.")
        x = s.input((1, 6, 1), DTYPE_RANGES["int32"])
        fitted(s, op, x, s.input((1, 1, 6), DTYPE_RANGES["int32"]))
        yield s


def unaries() -> Iterator[Sketch]:
    for op, dtype in product(("neg", "abs", "relu"), DTYPES):
        s = Sketch(f"{op}-{dtype}", "The whole dtype, less a most negative value that has no opposite.")
        limits = DTYPE_RANGES[dtype]
        if op != "relu" and limits.bits >= 32:
            limits = within(limits.high)
        fitted(s, op, s.input((2, 3, 3), limits))
        yield s
    for op in ("neg", "abs"):
        s = Sketch(f"{op}-past-int32", "The opposite of the most negative 32-bit value.")
        fitted(s, op, s.input((2, 3, 3), DTYPE_RANGES["int32"]))
        yield s

    for dtype, band in product(DTYPES, ("middle", "upper", "lower", "point")):
        s = Sketch(f"clamp-{dtype}-{band}", "Values on, inside and outside both ends.")
        limits = DTYPE_RANGES[dtype]
        eighth = (limits.high - limits.low) // 8
        ends = {"middle": (2, 6), "upper": (5, 7), "lower": (1, 3), "point": (5, 5)}[band]
        low, high = (limits.low + end * eighth for end in ends)
        beside = [end + nudge for end in (low, high) for nudge in (-1, 0, 1)]
        values = [*beside, *s.draw.tensor((14,), limits).tolist()]
        s.node("clamp", s.line(values, limits), dtype=dtype, low=low, high=high)
        yield s

    long_shifts = (0, 1, 7, 30, 31, 32, 33, 59, 60, 63)
    shifts: dict[Dtype, tuple[int, ...]] = {"int8": (2, 8), "uint8": (1,), "int16": (3, 15, 40)}
    for dtype in DTYPES:
        for shift in shifts.get(dtype, long_shifts):
            s = Sketch(f"leaky-{dtype}-shift{shift}", "Negative values are floored, to -1 at the least.")
            s.node("leaky", s.input((2, 2, 5), DTYPE_RANGES[dtype]), dtype=dtype, shift=shift)
            yield s


def tails() -> Iterator[Sketch]:
    for length in (1, 15, 16, 17, 32, 63, 65, 257, 1041):
        s = Sketch(f"tail-{length}", "Lengths around a vector, a workgroup and a tile.")
        x = s.input((1, 1, length), Interval(-120, 90))
        scaled = s.node("rescale", x, multiplier=-77, shift=5, rounding="half_away")
        s.node("sub", s.node("abs", x), scaled, dtype="int16")
        yield s


@cache
def _table(name: str) -> Array:
    if name == "noise":
        return np.frombuffer(shake_256(b"noise").digest(2 << 16), "<i2")
    x = np.arange(-32768, 32768)
    softsign: Array = x * 32767 // (np.abs(x) + 2048)
    return softsign


def look_up(s: Sketch, x: str, table: str, dtype: Dtype = "int16", **keys: object) -> str:
    """`table` is `noise`, in which neighbours are unrelated, or the smooth `softsign`."""
    constant = s.constant(_table(table), "int16")
    s.shared[constant] = f"../tables/{table}.npy"
    return s.node("lut16", x, constant, dtype=dtype, **keys)


def tables() -> Iterator[Sketch]:
    whole = DTYPE_RANGES["int16"]
    for table in ("noise", "softsign"):
        s = Sketch(f"lut16-{table}-borders", "Both sides of every multiple of 4096.")
        look_up(
            s, s.line([start + end for start in range(-32768, 32768, 4096) for end in (0, 1, 4095)]), table
        )
        yield s
        for name, limits in {"whole": whole, "negative": Interval(-32768, -1), "small": within(40)}.items():
            s = Sketch(f"lut16-{table}-{name}", "Random entries.")
            look_up(s, s.input((2, 3, 5), limits, "int16"), table)
            yield s
    s = Sketch("lut16-twice", "One table's result indexes another, which is then clamped.")
    look_up(
        s,
        look_up(s, s.input((1, 4, 8), whole), "noise"),
        "softsign",
        "int32",
        range=[-30000, 30000],
        policy="clamp",
    )
    yield s


FAMILIES = (binaries, unaries, tails, tables)
