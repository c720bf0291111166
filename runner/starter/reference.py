"""What the kernel must compute. A reference gets, by name, the arguments and parameters that it lists."""

from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.int16]


def dot2(a: Vector, b: Vector, c: Vector, d: Vector, shift: int) -> list[int]:
    sums = a.astype(np.int64) * b + c.astype(np.int64) * d
    # Python rounds a Fraction exactly, with ties to even.
    rounded = [round(Fraction(int(total), 2**shift)) for total in sums]
    return [min(max(value, -32768), 32767) for value in rounded]
