"""What lookup.cc should give, from the API's description of its tables."""

import numpy as np


def twice(values, bank):
    """The layout of a table: each bank's worth of bytes stands twice."""
    return np.repeat(values.view(np.uint8).reshape(-1, bank), 2, axis=0).ravel().view(values.dtype)


def once(table, bank, dtype):
    return table.view(np.uint8).reshape(-1, 2 * bank)[:, :bank].ravel().view(dtype)


def doubled(rng, bank):
    return twice(rng.integers(0, 256, 512, dtype=np.uint8), bank)


def sixteenths(rng, shape):
    return rng.integers(-100, 100, shape) / 16


def segments(rng, bank):
    return twice(sixteenths(rng, 32).astype(np.float32), bank)


def same(ab):
    return ab


def fetch(ab, bank, x, step):
    signed, unsigned, narrow = (
        x.view(key)[:16].astype(int) >> step for key in (np.int16, np.uint16, np.int8)
    )
    return [
        once(ab, bank, np.int16)[np.clip(signed + 16, 0, 31)],
        once(ab, bank, np.int32)[(signed + 8) % 32],
        once(ab, bank, np.uint16)[np.minimum(unsigned, 31)],
        once(ab, bank, np.int16)[unsigned % 32].astype(np.int8),
        once(ab, bank, np.int32)[np.clip(narrow, 0, 31)],
    ]


def interpolate(ab, bank, x, saturate):
    def line(key, value):
        inputs = x.view(key)[:16].astype(int)
        index = (inputs >> 5) + 2
        index = np.where(index < 0, 0 if saturate else 15, np.minimum(index, 15))
        slope, offset = once(ab, bank, value).reshape(-1, 2)[index].astype(int).T
        return slope * (inputs % 32) + offset * 8

    return [line(np.int8, np.int8), line(np.int16, np.int16), line(np.int16, np.int32)]


def interpolate_floats(ab, bank, x):
    x = x.astype(float)
    slope, offset = (
        once(ab, bank, np.float32).reshape(-1, 2)[np.clip(np.floor(2 * x).astype(int) + 8, 0, 15)].T
    )
    return slope * x + offset


def gather(ab, bank, x):
    return once(ab, bank, np.int32)[x // 8]
