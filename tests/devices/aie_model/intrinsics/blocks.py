"""A block is a byte of exponent and eight signed bytes, each worth 2 ** (exponent - 133)."""

import numpy as np


def whole(rng, shape):
    return rng.integers(-127, 128, shape) / 4


def convert(x):
    x = x.reshape(-1, 8)
    exponents = np.frexp(abs(x).max(1, keepdims=True))[1] + 126
    return np.hstack([exponents, np.floor(x / 2.0 ** (exponents - 133)).astype(int) & 255]).ravel()


def blocks(rng):
    return np.hstack([rng.integers(126, 129, (16, 1)), rng.integers(0, 256, (16, 8))]).ravel()


def values(data):
    data = data.reshape(2, 8, 9)
    return data[..., 1:].view(np.int8) * 2.0 ** (data[..., :1].astype(int) - 133)


def multiply(a, b):
    (a0, a1), (b0, b1) = values(a), values(b)
    return [a1, a0 @ b0.T, a0 @ b0.T - a1 @ b1.T]
