"""The shift-round step alone: every mode at every shift, on ties and one step from them."""

import numpy as np
from exact_integers import MODES, Row, rails, rounded, wrapped
from numpy.typing import NDArray

TABLE: list[Row] = [mode | {"shift": shift} for mode in MODES for shift in range(64)]


def near_ties(rng: np.random.Generator, shape: tuple[int], shift: int) -> NDArray[np.int64]:
    """Values whose results fit 32 bits, and that fit 64 with a rounding addend."""
    unit, half = 1 << shift, 1 << shift >> 1
    low = max(rails(32)[0] * unit, rails(64)[0] + half)
    high = min(rails(32)[1] * unit, rails(64)[1] - half)
    fractions = (0, 1, half - 1, half, half + 1, unit - 1)
    chosen = [whole * unit + fraction for whole in range(-3, 3) for fraction in fractions]
    chosen += [low, low + half, high - half, high]
    values = rng.integers(low, high, shape, endpoint=True)
    values[: len(chosen)] = [min(max(value, low), high) for value in chosen]
    return values


def exact(values: NDArray[np.int64], shift: int, mode: str) -> list[int]:
    return [rounded(value, shift, mode) for value in values.tolist()]


def on_aie(values: NDArray[np.int64], shift: int, mode: str) -> list[int]:
    """The vector unit takes a shift of 60..63 as a left shift by 64 - shift."""
    if shift < 60:
        return exact(values, shift, mode)
    return [wrapped(value << 64 - shift, 32) for value in values.tolist()]
