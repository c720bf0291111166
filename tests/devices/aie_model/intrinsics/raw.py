"""What raw.cc should give, from the meaning of each intrinsic."""

import re

import numpy as np
from ml_dtypes import bfloat16

MODES = """T8_64x2_lo T16_32x2_hi T32_2x16_lo T64_2x8_hi T128_4x2_lo T256_2x2_hi T512_1x2_hi T16_16x4_hi
    T32_4x8_lo T8_8x8 T16_4x8 T16_4x2 T8_4x8 T16_1x2_flip T8_2x64_hi T32_16x2_lo"""


def joined(size, *parts):
    lanes = np.concatenate([np.ravel(part).astype(object) for part in parts])
    return [*lanes, *[0] * (size - len(lanes))]


def wide(x):
    return np.asarray(x).astype(np.int64)


def word(flags):
    return int(np.uint64(sum(1 << int(i) for i in np.flatnonzero(flags))).astype(np.int64))


def lanewise(x, bits):
    kind, size = "i" if bits < 0 else "u", abs(bits) // 8
    a, b = x.view(f"{kind}{size}").reshape(2, -1)
    ua, ub = x.view(f"u{size}").reshape(2, -1)
    sa, sb = x.view(f"i{size}").reshape(2, -1)
    chosen = [0x1235 >> i & 1 for i in range(len(a))]
    return joined(
        2048,
        *(a + b, a - b, -a, abs(a), np.maximum(a, b), np.minimum(a, b), np.where(a > b, a - b, 0)),
        *(a & b, a | b, a ^ b, ~a, np.where(chosen, b, a), np.where(chosen, a - b, a + b)),
        *(np.where(ua < ub, b, a), np.where(sa < sb, a, b), a + b, 3 * a - (b >> 2), ~a & b),
        *map(word, (a < b, a <= b, a > b, a >= b, a == b, a < 0, a > 0, a == 0, ua < ub)),
        *(np.maximum(a, b), word(a < b), np.where(ua < ub, a, b), word(ua >= ub), a - b, word(a < b)),
        *(abs(a), word(a > 0)),
    )


def shuffles(x, which):
    mode = MODES.split()[which]
    bits, rows, columns = map(int, re.findall(r"\d+", mode))
    matrices = x.reshape(-1, rows, columns, bits // 8)
    moved = matrices[:, :, ::-1] if mode.endswith("flip") else matrices.swapaxes(1, 2)
    return moved.reshape(2, 64)[int(mode.endswith("hi"))]


def moves(x):
    a, b = x.reshape(2, 32)
    first = int(x[0]) | 1
    return joined(
        1024,
        *(x[3:35], x[31:63], a[1:], 7, 7, a[:-1], a[16:], b[6:8], a[5], b[31]),
        *(a[:2], 9, a[3:], a[:4], 9, a[5:], a[:8], b[24:], a[16:], x, a[:16]),
        *([-3] * 32, np.tile(a[2:4], 16), [b[9]] * 32, [1] * 32, [0] * 16, [1, 2], [0] * 6, b.view(np.int32)),
        *(32 - max(first, ~first).bit_length(), 24, 6),
    )


def widths(x, shift):
    narrow, long = wide(x) << 5, wide(x[:16]) << 20

    def srs(lanes, dtype, by=shift):
        return np.clip((lanes + (1 << by >> 1)) >> by, np.iinfo(dtype).min, np.iinfo(dtype).max)

    packed = np.clip(x, -128, 127)
    return joined(
        1024,
        *(narrow, long, wide(x.view(np.uint16)) << 1, srs(narrow, np.int8), srs(narrow, np.uint8)),
        *(srs(narrow, np.int16), srs(long, np.uint32), srs(long, np.uint32).astype(np.int32)),
        *(srs(long, np.int16, shift + 10), (-(-narrow >> shift)).astype(np.int8), 9, 1, packed, packed & 255),
    )


def products(x, rows):
    both, a, b = wide(x[:128]), wide(x[:64]), wide(x[64:128])
    lanes, taps = 8 * rows, rows
    first = np.correlate(both, b[:8])[:lanes]
    second = (a * b).reshape(-1, lanes).sum(0)
    channels = both.reshape(-1, 8)
    third = np.ravel([(channels[i : i + taps] * b.reshape(8, 8)[:taps]).sum(0) for i in range(rows)])
    matrix, unsigned = ((left[:lanes].reshape(rows, 8) @ b.reshape(8, 8)).ravel() for left in (a, a & 255))
    return joined(
        1024,
        *(first, second, third, matrix, -unsigned, first + matrix, first - matrix, matrix - first),
        *(first - second + matrix, -matrix, matrix - (second << 16), first + second, -first - second),
        wide(x[128:].view(np.int16)).reshape(2, 32).prod(0),
        wide(x[128:].view(np.int32)).reshape(2, 16).prod(0) if rows == 4 else [],
    )


def eighths(rng, shape):
    """Their sums of products are exact in a float."""
    return rng.integers(-100, 100, shape) / 8


def floats(x, terms):
    a, b = x.astype(np.float64).reshape(2, 32)
    total = a[:16] + (a * b).reshape(2, 16)[:terms].sum(0)
    rounded = total.astype(bfloat16).astype(np.float64)
    return joined(256, total, rounded, np.maximum(a, b), abs(a), np.floor(2 * a[:16]), word(a[:16] < b[:16]))


def walks(x):
    two = [8 * i + j for j in range(3) for i in range(4)]
    three = [8 * i + 2 * j + k for k in range(2) for j in range(3) for i in range(2)]
    return x[two + three]


def copy(x):
    return x


def head(x):
    return x[:16]
