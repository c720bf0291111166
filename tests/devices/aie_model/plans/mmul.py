"""What mmul.cc must give. A shape is written as the digits MKKNN."""

from exact import float_steps, joined, wrap

# The types' codes, the shape, and the bits of C's lanes.
SHAPES = {
    "both": [
        *((-8, -8, 20808, 32), (8, -8, 40808, 32), (8, 8, 80808, 32), (-16, -8, 40408, 32)),
        *((-8, -16, 40408, 64), (-16, 16, 40208, 32), (-16, -16, 40408, 64)),
        *((-32, -16, 40408, 64), (-32, -32, 40404, 64)),
    ],
    "aie2": [(-8, -4, 41608, 32), (-16, -8, 40804, 64), (-16, -32, 40404, 64)],
    "aie2p": [(-8, 4, 41616, 32), (-16, -8, 40808, 64), (-8, -16, 80208, 32)],
}


def rows(chip):
    keys = ("type", "other", "tile", "lane")
    return [dict(zip(keys, row, strict=True)) for row in SHAPES["both"] + SHAPES[chip]]


AIE2, AIE2P = rows("aie2"), rows("aie2p")


def pairs(x, y, tile):
    m, k, n = tile // 10000, tile // 100 % 100, tile % 100
    a, b = x.tolist(), y.tolist()
    return [[(a[i * k + p], b[p * n + j]) for p in range(k)] for i in range(m) for j in range(n)]


def twice(x, y, tile, add, lane):
    first = [add(0, terms) for terms in pairs(x, y, tile)]
    return joined(129, first, list(map(add, first, pairs(x[256:], y[256:], tile))), lane)


def integers(x, y, tile, lane):
    return twice(x, y, tile, lambda start, terms: wrap(start + sum(p * q for p, q in terms), -lane), lane)


def floats(x, y, tile, chip):
    return twice(x, y, tile, lambda start, terms: float_steps(start, terms, 8 if chip == "aie2" else 1), 32)
