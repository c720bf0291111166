"""Both policies at both ends of a range, on nodes and on state, over one step and several."""

from collections.abc import Callable, Iterator
from itertools import product

import numpy as np
from convolutions import convolve
from draw import within
from elementwise import look_up
from normalisation import igdn
from sketch import DTYPES, WORDS, Sketch, ranged

from runner.graph.interval import Interval
from runner.graph.nodes import DTYPE_RANGES

# How far each end of the range is moved inward from the values that occur.
MARGINS = {"passes": (0, 0), "stops-above": (0, 1), "stops-below": (1, 0)}
OPERATORS: dict[str, Callable[[Sketch, str], str]] = {
    "sub": lambda s, x: s.node("sub", x, s.input((2, 1, 1), within(99)), dtype="int64"),
    "rescale": lambda s, x: s.node("rescale", x, dtype="int64", multiplier=-45, shift=3, rounding="half_up"),
    "conv": lambda s, x: convolve(s, "conv", x, window=(2, 2), dtype="int64"),
    "slice": lambda s, x: s.node(
        "slice", s.node("neg", x, dtype="int64"), dtype="int64", start=(0, 1, 0), stop=(2, 3, 4)
    ),
}
NARROW_OPERATORS: dict[str, Callable[[Sketch, str], str]] = {
    "lut16": lambda s, x: look_up(s, x, "noise"),
    "igdn": lambda s, x: igdn(s, x, "codec", "half_even"),
}


def stated_ranges() -> Iterator[Sketch]:
    for bits, peak, operators in ((32, 30000, OPERATORS | NARROW_OPERATORS), (64, 1 << 45, OPERATORS)):
        for op, variant in product(operators, (*MARGINS, "clamps")):
            s = Sketch(f"range-int{bits}-{op}-{variant}", "The range is set by the values that occur.")
            name = operators[op](s, s.input((2, 3, 4), within(peak)))
            reached = s.reached()
            low, high = MARGINS.get(variant, (-reached.low // 2, reached.high // 2))
            s.nodes[-1].update(
                range=[reached.low + low, reached.high - high],
                policy="clamp" if variant == "clamps" else "check",
            )
            s.stop = name if variant.startswith("stops") else None
            yield s


def dtype_rails() -> Iterator[Sketch]:
    for dtype, variant in product(DTYPES[:-1], (*MARGINS, "clamps")):
        s = Sketch(f"rails-{dtype}-{variant}", "Sums on the dtype's rails, and one past them.")
        rails = DTYPE_RANGES[dtype]
        below, above = MARGINS.get(variant, (1, 1))
        x = s.line([rails.low + 1, rails.low, rails.low, 7, rails.high - 1, rails.high, rails.high])
        policy = "clamp" if variant == "clamps" else "check"
        name = s.node("add", x, s.line([0, 0, -below, 0, 0, 0, above]), dtype=dtype, policy=policy)
        s.stop = name if variant.startswith("stops") else None
        yield s

    s = Sketch("stop-names-the-first", "Two checks would fire. The earlier node ends the run.")
    x = s.input((1, 2, 8), DTYPE_RANGES["int8"])
    s.stop = s.node("abs", s.node("neg", x, dtype="int16"), dtype="int8")
    s.node("relu", x, range=[0, 9])
    yield s


def states() -> Iterator[Sketch]:
    for dtype, policy in product(DTYPES, ("clamp", "check")):
        s = Sketch(f"state-{dtype}-{policy}", "A running sum that leaves the state's range.", steps=5)
        whole = DTYPE_RANGES[dtype]
        limits = whole if whole.bits < 32 else within(whole.high // 2)
        total = s.state((1, 2, 4), **ranged(limits, dtype), policy=policy)
        third = limits.high // 3
        moves = s.draw.tensor((1, 2, 4), Interval(limits.low // 3 + 1 if limits.low else 0, third))
        x = s.given([moves] * 5, Interval.of_array(moves))
        s.store(total, s.node("add", total, x, dtype="int64" if dtype == "int64" else "int32"))
        s.stop = total if policy == "check" else None
        yield s

    for bits, dtype in WORDS.items():
        s = Sketch(f"state-{dtype}-swap", "Both states are read before either is written.", steps=4)
        limits = within(1 << bits - 3)
        first, second = (
            s.state((2, 1, 3), **ranged(limits), initial=s.draw.tensor((2, 1, 3), limits)) for _ in range(2)
        )
        s.store(first, second)
        s.store(second, first)
        s.node("add", s.node("sub", first, second, dtype=dtype), s.input((1, 1, 3), limits), dtype=dtype)
        yield s

        s = Sketch(f"state-{dtype}-delay", "An input comes out two steps later.", steps=4)
        x = s.input((1, 2, 3), limits)
        first, second = (s.state((1, 2, 3), **ranged(limits)) for _ in range(2))
        s.store(first, x)
        s.store(second, first)
        s.node("sub", x, second, dtype=dtype)
        yield s

    s = Sketch("state-doubles-until-a-node-stops", "No input; the check fires in the fourth step.", steps=4)
    value = s.state((1, 1, 3), dtype="int16", initial=np.reshape([3, -9, 5], (1, 1, 3)))
    s.stop = s.node("add", value, value, dtype="int8")
    s.store(value, s.stop)
    yield s


FAMILIES = (stated_ranges, dtype_rails, states)
