"""A model of the tensor instructions, which must reproduce the captures before it is used."""

import math
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def exact_sum(a: float, b: float, c: float) -> Fraction:
    return Fraction(a) * Fraction(b) + Fraction(c)


def _fma(a: float, b: float, c: float) -> float:
    # A double holds the product exactly, so it is right about NaNs, infinities and the signs of zeros.
    rough = a * b + c
    if not math.isfinite(rough) or rough == 0:
        return rough
    exact = exact_sum(a, b, c)
    step = Fraction(2) ** max(math.frexp(rough)[1] - 11, -24)
    rounded = abs(round(exact / step) * step)  # Python rounds ties to even.
    return math.copysign(rounded if rounded < 65536 else math.inf, rough)


def fma_f16x2(a: Array, b: Array, c: Array, relu: int) -> Array:
    d = np.array(list(map(_fma, *(operand.ravel().tolist() for operand in (a, b, c))))).reshape(a.shape)
    return np.where(d <= 0, 0.0, d) if relu else d


def mma_u8s8(a: Array, b: Array, d: Array) -> Array:
    product = a.reshape(8, 16).astype(np.int64) @ b.reshape(8, 16).T
    sums: Array = (d + product.reshape(d.shape)).astype(np.int32)
    return sums


def mma_f16(a: Array, b: Array, d: Array) -> Array:
    with np.errstate(all="ignore"):
        p = a.astype(np.float32).reshape(8, 1, 4) * b.astype(np.float32).reshape(1, 8, 4)
        sums: Array = d + ((p[..., 0] + p[..., 1]) + (p[..., 2] + p[..., 3])).reshape(d.shape)
    return sums


def load_8x8(memory: Array, starts: Array, transposed: int) -> Array:
    matrix = np.stack([memory[start : start + 8] for start in starts])
    return (matrix.T if transposed else matrix).reshape(32, 2)
