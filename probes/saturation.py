"""Results on, just past and far past both 32-bit rails. No certified graph has one past them."""

import numpy as np
from exact_integers import MODES, Row, rails
from numpy.typing import NDArray

# With a gain of 4, a sum of 2^29 lands on the rail. The offsets move it by whole and half results.
TABLE: list[Row] = [
    mode | {"shift": shift, "multiplier": 4 << shift, "offset": halves << shift >> 1}
    for mode in MODES
    for shift in (1, 16, 28)
    for halves in (-2, -1, 0)
]


def across_the_rails(rng: np.random.Generator, shape: tuple[int]) -> NDArray[np.int64]:
    chosen = [*rails(32), 0, *(sign * (1 << 29) + step for sign in (-1, 1) for step in (-1, 0, 1))]
    sums = rng.integers(*rails(32), shape, endpoint=True)
    sums[: len(chosen)] = chosen
    return sums
