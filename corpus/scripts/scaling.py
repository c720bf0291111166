"""rescale, chscale and mul: every rounding mode, at ties, at the rails and at the awkward shifts."""

from collections.abc import Iterator
from itertools import product

import numpy as np
from draw import Draw, within
from sketch import DTYPES, ROUNDINGS, WORDS, Sketch

from runner.graph.interval import Interval
from runner.graph.nodes import DTYPE_RANGES

SHIFTS = {32: (0, 1, 2, 15, 31, 32, 33, 47, 59, 60, 61, 62, 63), 64: (0, 1, 31, 32, 33, 59, 63)}


def tie_factors(draw: Draw, shift: int, bits: int) -> tuple[int, list[int]]:
    """A multiplier, and values whose products with it lie on and beside ties, with results within `bits`."""
    zeros = max(shift - 1, 0)
    fewest, most = max(0, zeros - bits + 5), min(zeros, bits - 5)
    own = draw.integer(fewest, most) if fewest <= most else min(fewest, bits - 1)
    odd = draw.integer(0, (1 << min(bits - 1 - own, bits // 2)) - 1) | 1
    multiplier = -1 << own if own == bits - 1 else draw.sign() * odd << own

    top = (1 << (bits - 1)) - 1
    peak = min(top, (top - 1 << shift) // abs(multiplier))
    odds = [-7, -5, -3, -1, 1, 3, 5, 7, *(v | 1 for v in draw.integers(4, within(peak >> zeros - own)))]
    beside = [(k << zeros - own) + nudge for k in odds for nudge in (0, draw.sign())]
    values = [value for value in beside if abs(value) <= peak]
    return multiplier, [*values, 0, 1, -1, peak, -peak, *draw.integers(6, within(peak))]


def rescales() -> Iterator[Sketch]:
    for bits, rounding in product(SHIFTS, ROUNDINGS):
        for shift in SHIFTS[bits]:
            s = Sketch(f"rescale-int{bits}-{rounding}-shift{shift}", "Products on and beside ties.")
            multiplier, values = tie_factors(s.draw, shift, bits)
            keys = {"multiplier": multiplier, "shift": shift, "rounding": rounding}
            s.node("rescale", s.line(values), dtype=WORDS[bits], **keys)
            yield s
    for source, target in product(DTYPES, DTYPES):
        s = Sketch(f"rescale-{source}-to-{target}", "A whole dtype, scaled to another's rails.")
        limits = DTYPE_RANGES[source]
        # Past the rails of 8 and 16 bits only, since a value must fit the width before its policy.
        reach = min(DTYPE_RANGES[target].high * 3 // 2, max(DTYPE_RANGES[target].high, 1 << 30))
        shift = max(0, min(limits.bits - reach.bit_length() + 10, 63))
        multiplier = (reach << shift) // limits.peak
        keys = {"multiplier": multiplier, "shift": shift, "rounding": s.draw.choice(ROUNDINGS)}
        s.node("rescale", s.input((2, 3, 3), limits), dtype=target, policy="clamp", **keys)
        yield s


def products() -> Iterator[Sketch]:
    for bits, rounding in product(SHIFTS, ROUNDINGS):
        for shift in SHIFTS[bits]:
            s = Sketch(f"mul-int{bits}-{rounding}-shift{shift}", "Products one step from a tie, and on it.")
            multiplier, values = tie_factors(s.draw, shift, bits)
            pairs = [(value, multiplier) for value in values[:16]]
            pairs += _beside_ties(s.draw, shift, max(values), abs(multiplier))
            top = Interval.signed(bits)
            a, b = (s.line([min(v, top.high) for v in side]) for side in zip(*pairs, strict=True))
            s.node("mul", a, b, dtype=WORDS[bits], shift=shift, rounding=rounding)
            yield s


def _beside_ties(draw: Draw, shift: int, peak_a: int, peak_b: int) -> list[tuple[int, int]]:
    """Pairs with all their bits in use. Where the peaks allow, the product misses a tie by exactly one."""
    pairs = []
    for miss in (-1, 1) * 6:
        b = draw.sign() * (draw.integer(0, peak_b - 1) | 1)
        a = draw.integer(-peak_a, peak_a)
        near = (a >> shift << shift) + ((1 << shift >> 1) + miss) * pow(b, -1, 1 << shift) % (1 << shift)
        pairs.append((near if abs(near) <= peak_a else a, b))
    return pairs


def carries() -> Iterator[Sketch]:
    for bits, rounding in product(SHIFTS, ROUNDINGS):
        s = Sketch(f"mul-int{bits}-{rounding}-carries", "Half-words of all ones, in every pair of signs.")
        half, peak = 1 << bits // 2, (1 << bits - 1) - 1
        magnitudes = [peak, peak - half + 1, half - 1, half + 1, s.draw.integer(peak // 2, peak)]
        values = [sign * magnitude for magnitude in magnitudes for sign in (1, -1)]
        a, b = (s.given([np.reshape(values, shape)], within(peak)) for shape in ((1, -1, 1), (1, 1, -1)))
        s.node("mul", a, b, dtype=WORDS[bits], shift=bits - 1, rounding=rounding)
        yield s

        s = Sketch(f"mul-int{bits}-{rounding}-rails", "The most negative value as a factor and as a result.")
        rails = Interval.signed(bits)
        x = s.line([rails.low, rails.low + 1, -1, 0, 1, rails.high])
        s.node("rescale", x, dtype=WORDS[bits], multiplier=1, shift=0, rounding=rounding)
        s.node("rescale", x, dtype=WORDS[bits], multiplier=rails.high, shift=bits - 1, rounding=rounding)
        s.node("mul", s.line([rails.low // 2]), x, dtype=WORDS[bits], shift=bits - 1, rounding=rounding)
        yield s

    for rounding in ROUNDINGS:
        s = Sketch(f"mul-int32-{rounding}-largest", "The one 32-bit product that is a tie at shift 63.")
        x = s.line([-(1 << 31), (1 << 31) - 1, 1])
        s.node("mul", x, x, shift=63, rounding=rounding)
        s.node("mul", x, s.line([-(1 << 31)]), shift=62, rounding=rounding)
        yield s


def channel_scales() -> Iterator[Sketch]:
    groups = {"low": (0, 1, 4, 9), "middle": (30, 31, 32, 33), "high": (59, 60, 61, 62, 63)}
    for bits, rounding, group in product(SHIFTS, ROUNDINGS, groups):
        s = Sketch(f"chscale-int{bits}-{rounding}-{group}", "Each channel has its own shift and offset.")
        shifts = groups[group]
        peak = 1 << (bits // 2 if group == "low" else bits - 2)
        ties = [
            [k << min(max(shift - 1, 0), peak.bit_length() - 4) for k in (-3, -1, 1, 3)] for shift in shifts
        ]
        values = np.concatenate([ties, s.draw.tensor((len(shifts), 14), within(peak))], axis=1)
        largest = [min((1 << bits - 2 + shift) // peak, (1 << bits - 1) - 1) for shift in shifts]
        s.node(
            "chscale",
            s.given([values.reshape(-1, 3, 6)], within(peak)),
            dtype=WORDS[bits],
            multiplier=[s.draw.sign() * (s.draw.integer(m // 2, m - 1) | 1) for m in largest],
            shift=shifts,
            offset=s.draw.integers(len(shifts), within(1 << bits - 3)),
            rounding=rounding,
        )
        yield s

    for bits, rounding in product(SHIFTS, ROUNDINGS):
        note = "The rounded product passes the width, and the offset brings it back."
        s = Sketch(f"chscale-int{bits}-{rounding}-comes-back", note)
        quarter = 1 << bits - 2
        x = s.input((2, 1, 9), Interval(quarter, quarter + (quarter >> 1)))
        keys = {"multiplier": [5, -5], "shift": [1, 1], "offset": [1 - 2 * quarter, 2 * quarter - 1]}
        s.node("chscale", x, dtype=WORDS[bits], rounding=rounding, **keys)
        yield s


FAMILIES = (rescales, products, carries, channel_scales)
