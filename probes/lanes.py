"""The accumulator's lanes: each is independent, and wraps at its own width and no sooner."""

import numpy as np
from exact_integers import Row, wrapped
from numpy.typing import NDArray

# The sums start near +-2^edge. A 64-bit lane must cross 2^31, 2^32 and 2^47 (the tag acc48) unharmed.
TABLE: list[Row] = [
    {"lane_bits": lane_bits, "edge": edge}
    for lane_bits, edges in ((32, (0, 15, 31)), (64, (0, 31, 32, 47, 62)))
    for edge in edges
]


def near_the_edge(rng: np.random.Generator, shape: tuple[int, int], edge: int) -> NDArray[np.int64]:
    starts = rng.choice((-1, 1), shape) * ((1 << edge) - rng.integers(1, 1000, shape))
    return np.array(starts, np.int64)


def exact(
    x: NDArray[np.int16], weights: NDArray[np.int16], sums: NDArray[np.int64], lane_bits: int
) -> list[list[int]]:
    totals = sums.astype(object) + weights.astype(object) @ x.astype(object)
    return [[wrapped(total, lane_bits) for total in row] for row in totals.tolist()]
