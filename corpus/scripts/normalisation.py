"""igdn: floored terms, roots beside perfect squares, and radicands of 64 and 128 bits."""

from collections.abc import Iterator
from itertools import product

import numpy as np
from draw import within
from sketch import ROUNDINGS, WORDS, Sketch

from runner.graph.interval import Interval
from runner.graph.nodes import Dtype, Rounding

# Bits of x, of gamma and of beta; gamma's shift; the result's shift and dtype.
SCALES: dict[str, tuple[int, int, int, int, int, Dtype]] = {
    "tiny": (3, 2, 2, 2, 0, "int16"),
    "small": (5, 4, 5, 5, 1, "int16"),
    "codec": (15, 14, 24, 10, 16, "int32"),
    "64-bit-radicand": (20, 20, 30, 0, 22, "int32"),
    "long-shifts": (23, 15, 4, 40, 4, "int32"),
    "128-bit-radicand": (50, 24, 62, 0, 52, "int64"),
    "128-bit-terms": (40, 44, 50, 63, 33, "int64"),
}


def igdn(s: Sketch, x: str, scale: str, rounding: Rounding, **keys: object) -> str:
    _, gamma_bits, beta_bits, gamma_shift, shift, dtype = SCALES[scale]
    channels = s.shape(x)[0]
    name = s.node(
        "igdn",
        x,
        s.weights((channels, channels), Interval(0, 1 << gamma_bits)),
        dtype=dtype,
        beta=s.draw.integers(channels, Interval(0, 1 << beta_bits)),
        gamma_shift=gamma_shift,
        shift=shift,
        rounding=rounding,
    )
    s.nodes[-1].update(keys)
    return name


def scales() -> Iterator[Sketch]:
    for scale, rounding in product(SCALES, ROUNDINGS):
        s = Sketch(f"igdn-{scale}-{rounding}", "Each term is floored before the sum.")
        igdn(s, s.input((3, 2, 4), within(1 << SCALES[scale][0])), scale, rounding)
        yield s


def roots() -> Iterator[Sketch]:
    note = "The radicands of three channels: x^2 - 1, x^2 and x^2 + 1."
    for bits, dtype in WORDS.items():
        s = Sketch(f"igdn-{dtype}-beside-squares", note)
        shift, limits = bits - 2, within((1 << bits // 2 - 1) - 1)
        x = s.given([np.repeat(s.draw.tensor((1, 2, 8), limits), 3, axis=0)], limits)
        gamma = s.constant(np.diag([(1 << shift) - 1, 1 << shift, 1 << shift]))
        keys = {"beta": [0, 0, 1], "gamma_shift": shift, "shift": 0, "rounding": "floor"}
        s.node("igdn", x, gamma, dtype=dtype, **keys)
        yield s

        s = Sketch(f"igdn-{dtype}-largest-root", "One channel whose root nearly fills the width.")
        x = s.input((1, 2, 8), within((1 << bits - 1) - 1))
        keys = {"beta": [0], "gamma_shift": 0, "shift": bits - 1, "rounding": "half_up"}
        s.node("igdn", x, s.constant(np.ones((1, 1), int)), dtype=dtype, **keys)
        yield s


FAMILIES = (scales, roots)
