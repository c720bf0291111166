"""round(sum * multiplier + offset, shift) into 32 bits, with sums drawn close to ties and rails."""

import numpy as np
from exact_integers import MODES, Row, rails, rounded, saturated
from numpy.typing import NDArray

# Multiplier and offset. The first two can land on any tie and rail; the last two fill their 32 bits.
SCALES = ((1, 0), (-1, 12345), (1518500249, -(1 << 31)), (-(1 << 31), 1))
TABLE: list[Row] = [
    mode | {"shift": shift, "multiplier": multiplier, "offset": offset}
    for mode in MODES
    for shift in (0, 1, 8, 31, 32, 47, 59, 60, 63)
    for multiplier, offset in SCALES
]


def near_ties_and_rails(
    rng: np.random.Generator, shape: tuple[int], multiplier: int, offset: int, shift: int, sum_bits: int
) -> NDArray[np.int64]:
    """Sums of `sum_bits` bits that still fit 64 once scaled. A target out of reach gives the nearest one."""
    half = 1 << shift >> 1
    peak = (rails(64)[1] - abs(offset)) // abs(multiplier)
    low, high = rails(32)
    wholes = [low - 1, low, high - 1, high, high + 1, -2, -1, 0, 1]
    reach = min(high, min(peak, rails(sum_bits)[1]) * abs(multiplier) >> shift)
    wholes += rng.integers(-reach, reach, shape, endpoint=True).tolist()

    targets = ((whole << shift) + half - offset for whole in wholes)
    sums = [-peak, peak, *(target // multiplier + step for target in targets for step in (-1, 0, 1))]
    return np.array([saturated(min(max(value, -peak), peak), sum_bits) for value in sums[: shape[0]]])


def exact(sums: NDArray[np.int64], multiplier: int, offset: int, shift: int, mode: str) -> list[int]:
    return [saturated(rounded(value * multiplier + offset, shift, mode), 32) for value in sums.tolist()]
