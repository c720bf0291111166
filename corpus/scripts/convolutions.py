"""conv and conv_transpose: geometry, operand widths, tiles, and `post`."""

from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
from draw import within
from scaling import SHIFTS, tie_factors
from sketch import DTYPES, ROUNDINGS, WORDS, Sketch

from runner.graph.interval import Interval
from runner.graph.nodes import DTYPE_RANGES, Dtype, Rounding, Shape

OPS = ("conv", "conv_transpose")
INT8, UINT8, INT16, INT32 = (DTYPE_RANGES[dtype] for dtype in ("int8", "uint8", "int16", "int32"))

GEOMETRIES: dict[str, dict[str, Any]] = {
    "pointwise": {"window": (1, 1)},
    "plain": {},
    "row": {"window": (1, 4)},
    "column": {"window": (4, 1)},
    "padded": {"padding": (1, 1, 1, 1)},
    "padded-top": {"padding": (2, 0, 0, 0)},
    "padded-left": {"padding": (0, 2, 0, 0)},
    "padded-bottom": {"padding": (0, 0, 2, 0)},
    "padded-right": {"padding": (0, 0, 0, 2)},
    "padded-past-window": {"window": (2, 2), "padding": (3, 0, 1, 3)},
    "strided": {"stride": (2, 2), "padding": (1, 1, 1, 1)},
    "strided-unevenly": {"stride": (3, 2), "window": (2, 3), "padding": (0, 1, 2, 0)},
    "strided-past-window": {"stride": (2, 3), "window": (1, 2)},
    "dilated": {"dilation": (2, 1), "window": (2, 3)},
    "dilated-strided": {"dilation": (2, 3), "stride": (3, 2), "window": (3, 2), "padding": (2, 1, 1, 2)},
    "grouped": {"groups": 2, "outputs": 6, "window": (2, 2)},
    "depthwise": {"groups": 4, "outputs": 4, "padding": (1, 1, 1, 1)},
    "multiplied": {"groups": 4, "outputs": 8, "window": (2, 1), "stride": (1, 2)},
    "window-fills-input": {"window": (5, 6)},
}
OPERANDS = {
    "int8-int8": (INT8, INT8),
    "uint8-int8": (UINT8, INT8),
    "int8-uint8": (INT8, UINT8),
    "uint8-uint8": (UINT8, UINT8),
    "int16-int8": (INT16, INT8),
    "int8-int16": (INT8, INT16),
    "int16-int16": (INT16, within(3000)),
    "int32-int8": (within(1 << 19), INT8),
    "int8-int32": (INT8, within(1 << 19)),
}
WIDE_OPERANDS = {
    "int16-int16": (INT16, INT16),
    "int32-int8": (INT32, INT8),
    "int16-int32": (INT16, INT32),
    "int32-int32": (INT32, within(1 << 24)),
}


def convolve(
    s: Sketch,
    op: str,
    x: str,
    weights: Interval = INT8,
    *,
    outputs: int = 2,
    window: Shape = (3, 3),
    bias: int = 1000,
    dtype: Dtype = "int32",
    **keys: Any,
) -> str:
    """Adds a convolution with random weights, and a random bias of at most this magnitude."""
    channels, groups = s.shape(x)[0], keys.get("groups", 1)
    first, second = (outputs, channels) if op == "conv" else (channels, outputs)
    if bias:
        keys["bias"] = s.draw.integers(outputs, within(bias))
    return s.node(op, x, s.weights((first, second // groups, *window), weights), dtype=dtype, **keys)


def requantise(s: Sketch, dtype: Dtype, rounding: Rounding, multiplier_bits: int = 15) -> None:
    """Gives the latest convolution a `post` that takes the sums it meets a little past the dtype's rails."""
    node = s.nodes[-1]
    node["dtype"] = "int64"
    outputs, reach = s.shape(node["name"])[0], min(DTYPE_RANGES[dtype].high.bit_length(), 24)
    shift = s.reached().peak.bit_length() + multiplier_bits - reach - 1
    multipliers = s.draw.integers(outputs, Interval(1 << multiplier_bits - 1, (1 << multiplier_bits) - 1))
    post = {
        "multiplier": [multiplier * s.draw.choice((1, 1, -1)) for multiplier in multipliers],
        "offset": s.draw.integers(outputs, within(1 << min(shift + 3, 30))),
        "shift": shift,
        "rounding": rounding,
    }
    node.update(dtype=dtype, policy="clamp", post=post)


def geometries() -> Iterator[Sketch]:
    for op, name in product(OPS, GEOMETRIES):
        s = Sketch(f"{op}-{name}", "8-bit operands.")
        convolve(s, op, s.input((4, 5, 6), INT8), **GEOMETRIES[name])
        yield s
    for stride, extra in (((2, 2), (1, 1)), ((3, 2), (2, 0)), ((2, 3), (0, 1))):
        s = Sketch(
            f"conv_transpose-output-padding-{extra[0]}{extra[1]}", "Rows and columns added at the end."
        )
        x = s.input((2, 3, 4), INT8)
        convolve(s, "conv_transpose", x, stride=stride, output_padding=extra, padding=(1, 0, 1, 0))
        yield s
    for op in OPS:
        s = Sketch(f"{op}-one-element", "No bias, and a single input under a larger window.")
        convolve(s, op, s.input((1, 1, 1), Interval(50, 99)), bias=0, padding=(1, 1, 1, 1))
        yield s


def operand_widths() -> Iterator[Sketch]:
    for op, name in product(OPS, OPERANDS):
        s = Sketch(f"{op}-{name}", "The operand widths choose the lanes.")
        x, weights = OPERANDS[name]
        convolve(s, op, s.input((2, 4, 5), x), weights, outputs=3, stride=(1, 2), padding=(1, 0, 1, 1))
        yield s


def full_widths() -> Iterator[Sketch]:
    for bits, op in product(WORDS, OPS):
        s = Sketch(f"{op}-int{bits}-rails", "Sums that end exactly on both rails.")
        quarter = Interval.signed(bits - 2)
        x = s.given([np.reshape([quarter.low, quarter.high, 5] * 2, (2, 1, 3))], quarter)
        weights = s.constant(np.full((2, 2, 1, 1), 2))
        s.node(op, x, weights, dtype=WORDS[bits], bias=[0, 3])
        yield s
    peaks = {"int64-int8": (1 << 50, 127), "int8-int64": (127, 1 << 50), "int32-int32": (1 << 30, 1 << 27)}
    for op, name in product(OPS, peaks):
        s = Sketch(f"{op}-{name}-to-int64", "Sums that need most of 64 bits.")
        keys: dict[str, Any] = {"stride": (2, 2), "padding": (1, 0, 1, 1), "bias": 1 << 58}
        x_limits, weight_limits = map(within, peaks[name])
        convolve(s, op, s.input((2, 4, 5), x_limits), weight_limits, dtype="int64", **keys)
        yield s


def tiles() -> Iterator[Sketch]:
    sizes: dict[str, tuple[Shape, dict[str, Any]]] = {
        "many-taps": ((15, 3, 3), {"outputs": 2}),
        "many-outputs": ((2, 2, 9), {"outputs": 19, "window": (1, 2)}),
        "many-positions": ((1, 9, 10), {"padding": (1, 1, 1, 1)}),
    }
    widths = {"int8": INT8, "int16": INT16, "int32": within(1 << 16)}
    for op, size, width in product(OPS, sizes, widths):
        s = Sketch(f"{op}-{size}-{width}", "More than one tile of a small core holds.")
        shape, keys = sizes[size]
        convolve(s, op, s.input(shape, widths[width]), **keys)
        yield s
    s = Sketch("conv-full-tile", "The largest tile in every direction, of 32-bit operands.")
    x = s.node("add", s.input((8, 1, 1), within(1 << 16)), s.input((1, 11, 11), INT8))
    convolve(s, "conv", x, within(9), outputs=16, window=(4, 4))
    yield s


def post_ties() -> Iterator[Sketch]:
    note = "Three channels whose offsets put the same sums on ties, one above and one below."
    for bits, rounding in product(SHIFTS, ROUNDINGS):
        for shift in (0, 1, 16, 32, 59, 60, 61, 62, 63) if bits == 32 else (0, 1, 32, 63):
            s = Sketch(f"post-int{bits}-{rounding}-shift{shift}", note)
            multiplier, values = tie_factors(s.draw, shift, bits)
            _tie_post(s, s.line(values[:-6]), 1, multiplier, shift, rounding, WORDS[bits])
            yield s
    for rounding, shift in product(ROUNDINGS, (1, 16, 33, 59, 60, 62)):
        s = Sketch(f"post-wide-sum-{rounding}-shift{shift}", note)
        weight, values = tie_factors(s.draw, shift, 32)
        _tie_post(s, s.line(values[:-6]), weight, s.draw.sign(), shift, rounding, "int32")
        yield s


def requantised_layers() -> Iterator[Sketch]:
    for op, dtype, rounding in product(OPS, DTYPES[:3], ROUNDINGS):
        s = Sketch(f"{op}-post-{dtype}-{rounding}", "A layer requantised to its dtype.")
        convolve(s, op, s.input((3, 3, 4), INT8), outputs=3, window=(2, 2), padding=(0, 1, 1, 0))
        requantise(s, dtype, rounding, multiplier_bits=s.draw.choice((15, 31)))
        yield s
    for op, name, rounding in product(OPS, WIDE_OPERANDS, ROUNDINGS[1:3]):
        s = Sketch(f"{op}-wide-sum-{name}-{rounding}", "Sums past 32 bits, which `post` brings back.")
        x, weights = WIDE_OPERANDS[name]
        convolve(s, op, s.input((15 if rounding == "half_up" else 6, 3, 4), x), weights, bias=INT32.high)
        requantise(s, "int16", rounding, multiplier_bits=min(15, 64 - s.bound().bits))
        yield s


def extreme_posts() -> Iterator[Sketch]:
    for op, rounding in product(OPS, ROUNDINGS):
        s = Sketch(f"{op}-post-128-bit-{rounding}", "Sums, multipliers and offsets of nearly 64 bits.")
        post = {key: s.draw.integers(2, Interval.signed(64)) for key in ("multiplier", "offset")}
        x = s.input((2, 3, 4), within(1 << 40))
        convolve(s, op, x, within(1 << 17), dtype="int64", post=post | {"shift": 63, "rounding": rounding})
        yield s

    s = Sketch("conv-wide-sum-cancels", "Partial sums pass 32 bits, and the total does not.")
    x = s.input((2, 2, 5), Interval(1 << 30, (1 << 30) + 1000))
    weights = s.constant(np.reshape([70001, -70001], (1, 2, 1, 1)))
    s.node("conv", x, weights, post={"multiplier": [3], "offset": [-5], "shift": 0, "rounding": "half_up"})
    yield s


def _tie_post(
    s: Sketch, x: str, weight: int, multiplier: int, shift: int, rounding: Rounding, dtype: Dtype
) -> None:
    post = {"multiplier": [multiplier] * 3, "offset": [0, 1, -1], "shift": shift, "rounding": rounding}
    s.node("conv", x, s.constant(np.full((3, 1, 1, 1), weight)), dtype=dtype, post=post)


FAMILIES = (geometries, operand_widths, full_widths, tiles, post_ties, requantised_layers, extreme_posts)
