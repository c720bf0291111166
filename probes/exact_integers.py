"""The probes' arithmetic, in fractions. It shares no code with the graph interpreter."""

from fractions import Fraction
from math import floor

Row = dict[str, int | str]

# `mode` names the rounding for references and reports; `rounding` is the number that the kernels take.
MODES: list[Row] = [
    {"mode": mode, "rounding": number}
    for number, mode in enumerate(("floor", "half_up", "half_even", "half_away"))
]
HALF = Fraction(1, 2)


def rounded(value: int, shift: int, mode: str) -> int:
    quotient = Fraction(value, 1 << shift)
    if mode == "floor":
        return floor(quotient)
    if mode == "half_even":
        return round(quotient)
    if mode == "half_away" and value < 0:
        return -floor(HALF - quotient)
    return floor(quotient + HALF)


def rails(bits: int) -> tuple[int, int]:
    return -(1 << bits - 1), (1 << bits - 1) - 1


def saturated(value: int, bits: int) -> int:
    low, high = rails(bits)
    return min(max(value, low), high)


def wrapped(value: int, bits: int) -> int:
    low, _ = rails(bits)
    return (value - low) % (1 << bits) + low
