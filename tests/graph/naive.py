"""Each operator element by element, in Python integers and fractions. It shares no code with the product."""

from fractions import Fraction
from itertools import product
from math import ceil, floor, isqrt

HALF = Fraction(1, 2)


class Naive:
    """Evaluates one node in its JSON form, and keeps every value that it met on the way."""

    def __init__(self, node, operands):
        self.node = node
        self.shapes = [operand.shape for operand in operands]
        self.operands = [
            dict(zip(product(*map(range, operand.shape)), operand.ravel().tolist(), strict=True))
            for operand in operands
            if operand.ndim > 1
        ]
        self.table = operands[1] if node.get("op") == "lut16" else None
        self.intermediates = []
        self.partial_sums = []

    def at(self, c, y, x):
        node = self.node
        if method := getattr(self, node["op"], None):
            return method(c, y, x)
        values = [
            operand[tuple(i % size for i, size in zip((c, y, x), shape, strict=True))]
            for operand, shape in zip(self.operands, self.shapes, strict=True)
        ]
        a, b = values[0], values[-1]
        return {
            "rescale": lambda: self.round(a * node["multiplier"], node["shift"], node),
            "chscale": lambda: (
                self.round(a * node["multiplier"][c], node["shift"][c], node) + node["offset"][c]
            ),
            "mul": lambda: self.round(a * b, node["shift"], node),
            "add": lambda: a + b,
            "sub": lambda: a - b,
            "min": lambda: min(a, b),
            "max": lambda: max(a, b),
            "neg": lambda: -a,
            "abs": lambda: abs(a),
            "relu": lambda: max(a, 0),
            "clamp": lambda: sorted([node["low"], a, node["high"]])[1],
            "leaky": lambda: a if a >= 0 else floor(Fraction(a, 2 ** node["shift"])),
        }[node["op"]]()

    def round(self, value, shift, keys):
        mode, quotient = keys["rounding"], Fraction(value, 2**shift)
        addend = 0 if mode == "floor" else 2**shift // 2
        self.intermediates += [value, value - addend if mode == "half_away" and value < 0 else value + addend]
        return {
            "floor": floor(quotient),
            "half_up": floor(quotient + HALF),
            "half_even": round(quotient),
            "half_away": floor(quotient + HALF) if value > 0 else ceil(quotient - HALF),
        }[mode]

    def conv(self, o, y, x):
        image, weights = self.operands
        outputs, per_group = self.shapes[1][:2]
        first = o // (outputs // self.node["groups"]) * per_group
        terms = [
            image.get((first + c, *self._spread(y, x, ky, kx)), 0) * weight
            for (output, c, ky, kx), weight in weights.items()
            if output == o
        ]
        return self._finish(o, terms)

    def conv_transpose(self, o, y, x):
        image, weights = self.operands
        channels, per_group, height, width = self.shapes[1]
        terms = [
            value * weights[c, o % per_group, ky, kx]
            for (c, row, column), value in image.items()
            if c // (channels // self.node["groups"]) == o // per_group
            for ky, kx in product(range(height), range(width))
            if self._spread(row, column, ky, kx) == (y, x)
        ]
        return self._finish(o, terms)

    def _spread(self, y, x, ky, kx):
        stride, dilation, padding = (self.node[key] for key in ("stride", "dilation", "padding"))
        return y * stride[0] + ky * dilation[0] - padding[0], x * stride[1] + kx * dilation[1] - padding[1]

    def _finish(self, o, terms):
        terms.append(self.node["bias"][o] if "bias" in self.node else 0)
        # The two worst orders: all the positive terms first, or all the negative ones.
        self.partial_sums += [sum(t for t in terms if t > 0), sum(t for t in terms if t < 0)]
        if post := self.node.get("post"):
            self.intermediates.append(sum(terms) * post["multiplier"][o])
            return self.round(self.intermediates[-1] + post["offset"][o], post["shift"], post)
        return sum(terms)

    def lut16(self, c, y, x):
        return self.table.item(self.operands[0][c, y, x] + 32768)

    def igdn(self, c, y, x):
        image, gamma = self.operands
        radicand = self.node["beta"][c]
        for j in range(self.shapes[0][0]):
            square = image[j, y, x] ** 2
            radicand += floor(Fraction(gamma[c, j] * square, 2 ** self.node["gamma_shift"]))
            self.intermediates += [square, gamma[c, j] * square, radicand]
        return self.round(image[c, y, x] * isqrt(radicand), self.node["shift"], self.node)

    def pixel_shuffle(self, c, y, x):
        r = self.node["factor"]
        return self.operands[0][c * r * r + y % r * r + x % r, y // r, x // r]

    def subpos_merge(self, c, y, x):
        return self.operands[y % 2 * 2 + x % 2][c, y // 2, x // 2]

    def slice(self, *index):
        return self.operands[0][tuple(i + start for i, start in zip(index, self.node["start"], strict=True))]

    def pad(self, *index):
        return self.operands[0].get(tuple(i - n for i, n in zip(index, self.node["before"], strict=True)), 0)

    def concat(self, *index):
        index, axis = list(index), self.node["axis"]
        for operand, shape in zip(self.operands, self.shapes, strict=True):
            if index[axis] < shape[axis]:
                return operand[tuple(index)]
            index[axis] -= shape[axis]
        raise IndexError(index)
