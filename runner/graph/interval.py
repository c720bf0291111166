"""Closed intervals of exact integers."""

from collections.abc import Iterable
from dataclasses import dataclass

from runner.graph.tensors import Array


@dataclass(frozen=True, slots=True)
class Interval:
    low: int
    high: int

    @staticmethod
    def of(*values: int) -> "Interval":
        return Interval(min(values), max(values))

    @staticmethod
    def of_array(values: Array) -> "Interval":
        return Interval(int(values.min()), int(values.max()))

    @staticmethod
    def signed(bits: int) -> "Interval":
        return Interval(-(1 << (bits - 1)), (1 << (bits - 1)) - 1)

    @staticmethod
    def hull(intervals: Iterable["Interval"]) -> "Interval":
        return Interval.of(*(end for interval in intervals for end in (interval.low, interval.high)))

    @property
    def bits(self) -> int:
        """The fewest bits of a signed integer that hold every value."""
        return max(self.high, ~self.low).bit_length() + 1

    @property
    def peak(self) -> int:
        """The largest magnitude."""
        return max(self.high, -self.low)

    def covers(self, other: "Interval") -> bool:
        return self.low <= other.low and other.high <= self.high

    def clamped(self, limits: "Interval") -> "Interval":
        return Interval.of(*(min(max(end, limits.low), limits.high) for end in (self.low, self.high)))

    def __add__(self, other: "Interval") -> "Interval":
        return Interval(self.low + other.low, self.high + other.high)

    def __neg__(self) -> "Interval":
        return Interval(-self.high, -self.low)

    def __abs__(self) -> "Interval":
        return Interval(max(self.low, -self.high, 0), self.peak)

    def __mul__(self, other: "Interval") -> "Interval":
        return Interval.of(*(a * b for a in (self.low, self.high) for b in (other.low, other.high)))

    def __str__(self) -> str:
        return f"{self.low}..{self.high}"
