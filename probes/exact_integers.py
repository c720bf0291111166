"""The probes' arithmetic, in fractions. It shares no code with the graph interpreter."""

from fractions import Fraction
from math import floor

Row = dict[str, int | str]

# `mode` names the rounding for references and reports; `rounding` is the number that the kernels take.
MODES: list[Row] = [
    {"mode": mode, "rounding": number}
    for number, mode in enumerate(("floor", "half_up", "half_even", "half_away"))
]


def rounded(value: int, shift: int, mode: str) -> int:
    quotient, half = Fraction(value, 1 << shift), Fraction(1, 2)
    return {
        "floor": floor(quotient),
        "half_up": floor(quotient + half),
        "half_even": round(quotient),
        "half_away": floor(quotient + half) if value >= 0 else -floor(half - quotient),
    }[mode]


def rails(bits: int) -> tuple[int, int]:
    return -(1 << bits - 1), (1 << bits - 1) - 1


def saturated(value: int, bits: int) -> int:
    low, high = rails(bits)
    return min(max(value, low), high)


def wrapped(value: int, bits: int) -> int:
    low, _ = rails(bits)
    return (value - low) % (1 << bits) + low
