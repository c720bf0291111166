"""Random integers that depend on a name alone, whatever the version of Python or NumPy."""

from collections.abc import Sequence
from hashlib import sha256
from itertools import count
from math import prod
from typing import TypeVar

import numpy as np

from runner.graph.interval import Interval
from runner.graph.nodes import Shape
from runner.graph.tensors import Array

T = TypeVar("T")


def within(peak: int) -> Interval:
    return Interval(-peak, peak)


class Draw:
    def __init__(self, seed: str) -> None:
        self._digests = (sha256(f"{seed}/{index}".encode()).digest() for index in count())

    def integer(self, low: int, high: int) -> int:
        return low + int.from_bytes(next(self._digests), "little") % (high - low + 1)

    def integers(self, length: int, limits: Interval) -> list[int]:
        return [self.integer(limits.low, limits.high) for _ in range(length)]

    def choice(self, options: Sequence[T]) -> T:
        return options[self.integer(0, len(options) - 1)]

    def sign(self) -> int:
        return self.choice((-1, 1))

    def tensor(self, shape: Shape, limits: Interval) -> Array:
        """Both rails and the values around zero, room allowing, among values of every magnitude."""
        size = prod(shape)
        edges = [limits.low, limits.high, -1, 0, 1, limits.low + 1, limits.high - 1][: size // 2]
        values = self.integers(size - len(edges), limits)
        values[3::4] = [value >> self.integer(0, limits.bits - 1) for value in values[3::4]]
        for edge in edges:
            values.insert(self.integer(0, len(values)), edge)
        return np.clip(values, limits.low, limits.high).reshape(shape)
