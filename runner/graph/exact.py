"""Array arithmetic that never wraps: int64 where the operands prove it enough, else Python integers."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from runner.graph.interval import Interval
from runner.graph.nodes import Rounding
from runner.graph.tensors import Array


def peak(values: Array) -> int:
    return Interval.of_array(values).peak


def holding(bound: int) -> type:
    """An element type that holds every integer up to this magnitude."""
    return np.int64 if bound < 1 << 63 else object


def per_channel(values: Sequence[int]) -> Array:
    return np.array(values, dtype=np.int64).reshape(-1, 1, 1)


def add(a: Array, b: Array) -> Array:
    wide = holding(peak(a) + peak(b))
    total: Array = a.astype(wide, copy=False) + b.astype(wide, copy=False)
    return total


def multiply(a: Array, b: Array) -> Array:
    wide = holding((peak(a) or 1) * (peak(b) or 1))
    product: Array = a.astype(wide, copy=False) * b.astype(wide, copy=False)
    return product


def negate(values: Array) -> Array:
    return -values.astype(holding(peak(values)))


def round_shift(value: Any, shift: Any, rounding: Rounding) -> Any:
    """value / 2^shift, for Python integers or for arrays of one type. No step can overflow."""
    floor = value >> shift
    if rounding == "floor":
        return floor
    remainder = value - (floor << shift)
    half = (shift > 0) * (1 << (shift - (shift > 0)))
    tie_goes_up = {"half_up": True, "half_even": floor & 1 == 1, "half_away": value >= 0}[rounding]
    return floor + ((remainder > half) | ((remainder == half) & (shift > 0) & tie_goes_up))
