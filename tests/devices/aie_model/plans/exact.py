"""The chips' arithmetic in Python's integers and fractions. A type is its width, negative if it is signed."""

import math
from fractions import Fraction

import numpy as np

FLOOR, TIES_TO_ZERO, TIES_TO_EVEN = 0, 10, 12


def ends(code):
    return (-(2 ** (-code - 1)), 2 ** (-code - 1) - 1) if code < 0 else (0, 2**code - 1)


def wrap(value, code):
    low, _ = ends(code)
    return (value - low) % 2 ** abs(code) + low


def saturate(value, code, mode):
    low, high = ends(code)
    return wrap(value, code) if mode == 0 else min(max(value, low + (mode == 3 and code < 0)), high)


def rounded(value, mode):
    down, up = math.floor(value), math.ceil(value)
    inward, outward = (down, up) if value >= 0 else (up, down)
    even, odd = (down, up) if down % 2 == 0 else (up, down)
    if mode < 8:
        return (down, up, inward, outward)[mode]
    if value - down != Fraction(1, 2):
        return round(value)
    return (down, up, inward, outward, even, odd)[mode - 8]


def shift_round(value, shift, code, rounding, saturation):
    return saturate(rounded(value / Fraction(2) ** shift, rounding), code, saturation)


def _exponent(value):
    return max(math.frexp(value)[1] - 1, -126)


def float_sum(start, *pairs):
    """One instruction of the float unit, on finite values: start + the products of the pairs."""
    terms = [(Fraction(start), _exponent(start))]
    terms += [(Fraction(x) * Fraction(y), _exponent(x) + _exponent(y)) for x, y in pairs]
    unit = Fraction(2) ** (max((exponent for value, exponent in terms if value), default=0) - 23)
    return float(np.float32(float(sum(round(value / unit) for value, _ in terms) * unit)))


def float_add(x, y):
    return float_sum(x, (y, 1.0))


def float_steps(start, pairs, at_once):
    for first in range(0, len(pairs), at_once):
        start = float_sum(start, *pairs[first : first + at_once])
    return start


def to_bfloat16(value, rounding):
    unit = Fraction(2) ** (_exponent(value) - 7)
    return math.copysign(rounded(Fraction(value) / unit, rounding) * unit, value)


def lanes_of(rng, shape, code):
    """Random lanes, a quarter of them at or near the type's ends and zero."""
    low, high = ends(code)
    edges = rng.choice([low, low + 1, 0, 1, high - 1, high], shape)
    return np.where(rng.random(shape) < 0.25, edges, rng.integers(low, high, shape, endpoint=True))


def spread_floats(rng, shape):
    """bfloat16 values whose exponents differ enough for the order and grouping of a sum to show."""
    return rng.integers(128, 256, shape) * rng.choice([-1, 1], shape) * 2.0 ** rng.integers(-18, 2, shape)


def joined(size, *parts):
    values = [value for part in parts for value in (part if isinstance(part, list) else [part])]
    return values + [0] * (size - len(values))
