"""What memory.cc must give, in its order."""

import itertools

import numpy as np
from exact import joined


def counting(shape):
    return np.arange(shape[0])


def addresses():
    tensor = [8 * (i + 8 * k + 2 * m) for i, _, k, m in itertools.product(*map(range, (2, 2, 3, 2)))]
    loads = ([3, 16, 16], [0, 24, 32, 33], [9, 18], [0, 8, 16, 0], [14, 12, 13], [0, 5, 4, 9], [2, 10])
    loops = ([5, 2, -1], [0, 1, 10, 11], [100, 101, 200, 102, 201, 202], [0, 1, 2, 0])
    out = np.array(joined(512, *loads, tensor, [0, 16, 32, 8], *loops))
    for target, source in ((256, 32), (264, 8), (301, 32), (320, 8)):
        out[target : target + 8] = range(source, source + 8)
    return out


def copy(x):
    return x
