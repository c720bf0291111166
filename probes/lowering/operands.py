"""Operands of the half-precision FMA, in families that each aim at one thing."""

import math
from fractions import Fraction

import numpy as np
from model import Array, exact_sum

Shape = tuple[int, ...]

_SPECIAL = [np.nan, np.inf, -np.inf, 0.0, -0.0, 1.0, -1.0, 65504.0, -65504.0, 2.0**-24, -(2.0**-24), 2.0**-14]


def _signs(rng: np.random.Generator, shape: Shape) -> Array:
    return rng.choice([-1.0, 1.0], shape)


def factor(rng: np.random.Generator, shape: Shape, family: str) -> Array:
    if family == "special":
        return rng.choice(_SPECIAL, shape)
    if family in ("ties", "near-ties"):
        # Two odd numbers from 47 to 63 give an odd product of 12 bits, midway between two halves.
        return _signs(rng, shape) * (47 + 2 * rng.integers(0, 9, shape))
    if family == "least-nan":
        return rng.choice([0x7C01, 0xFC01, 0x3C00, 0x3C00], shape).astype(np.uint16).view(np.float16)
    if family == "any-bits":
        return rng.integers(0, 1 << 16, shape, np.uint16).view(np.float16)
    scale = {"ordinary": 4.0, "cancelling": 4.0, "subnormal": 2.0**-8, "overflowing": 400.0}[family]
    return rng.uniform(-scale, scale, shape)


def addend(rng: np.random.Generator, shape: Shape, family: str, a: Array, b: Array) -> Array:
    if family == "ties":
        return 2.0 * rng.integers(-8, 9, shape)
    if family == "near-ties":
        # Too small for a single to keep, so rounding twice sees a tie where there is none.
        return np.ldexp(_signs(rng, shape), rng.integers(-24, -14, shape))
    if family == "cancelling":
        return np.asarray(-(a.astype(np.float64) * b))
    if family == "subnormal":
        return rng.uniform(-(2.0**-15), 2.0**-15, shape)
    return factor(rng, shape, family)


def is_exact_in_single(a: float, b: float, c: float) -> bool:
    if not math.isfinite(rough := a * b + c):
        return True
    return Fraction(float(np.float32(rough))) == exact_sum(a, b, c)


def exact_addend(rng: np.random.Generator, shape: Shape, family: str, a: Array, b: Array) -> Array:
    """Only addends whose sum a single holds exactly. Zero is one, since a product has at most 22 bits."""
    c = addend(rng, shape, family, a, b).astype(np.float16)
    exact = list(map(is_exact_in_single, *(operand.ravel().tolist() for operand in (a, b, c))))
    return np.where(np.reshape(exact, shape), c, np.float16(0))
