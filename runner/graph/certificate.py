"""Interval analysis: which integer widths compute a graph exactly, for every input within range."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import isqrt
from typing import assert_never

import numpy as np

from runner.graph import exact, nodes
from runner.graph.interval import Interval
from runner.graph.model import Graph
from runner.graph.nodes import Node, Rounding
from runner.graph.tensors import Array

WIDTHS = (32, 64)
ZERO = Interval(0, 0)


@dataclass(frozen=True)
class Mac:
    """A convolution's operand widths (signed: 8, 16, 32 or 64) and its partial sums, in any order."""

    input_bits: int
    weight_bits: int
    partial_sum: Interval
    """The bias counts as one of the terms."""


@dataclass(frozen=True)
class NodeBounds:
    operands: tuple[Interval, ...]
    parameters: Interval
    """The integers that the node states itself: biases, multipliers, offsets, beta, a clamp's ends."""
    intermediate: Interval
    """Every product, scaled sum, value with its rounding addend, square and radicand."""
    value: Interval
    """Before the policy."""
    result: Interval
    """After the policy."""
    mac: Mac | None


@dataclass(frozen=True)
class Certificate:
    sources: Mapping[str, Interval]
    """Inputs, constants and state."""
    nodes: Mapping[str, NodeBounds]
    """By node name, and for each store by its state's name."""

    @cached_property
    def widths(self) -> tuple[int, ...]:
        return tuple(bits for bits in WIDTHS if self.why_not(bits) is None)

    def why_not(self, bits: int) -> str | None:
        """The first bound that is too large for this width, or None if the graph is certified for it."""
        demands = [("the values", name, bound, bits) for name, bound in self.sources.items()]
        for name, node in self.nodes.items():
            demands += [
                ("the parameters", name, node.parameters, bits),
                ("the partial sums", name, node.mac.partial_sum if node.mac else ZERO, bits),
                ("the intermediates", name, node.intermediate, 2 * bits),
                ("the values", name, node.value, bits),
            ]
        for what, name, bound, allowed in demands:
            if bound.bits > allowed:
                return f"{what} of {name!r} span {bound}, which needs {bound.bits} bits, not {allowed}"
        return None


def certify(graph: Graph) -> Certificate:
    sources = {name: tensor.limits for name, tensor in (*graph.inputs.items(), *graph.state.items())}
    sources |= {name: Interval.of_array(constant.values) for name, constant in graph.constants.items()}
    tensors = dict(sources)
    bounds = {}
    for node in graph.schedule:
        operands = tuple(tensors[name] for name in node.inputs)
        analysis = _Analysis(graph)
        value = analysis.value(node, operands)
        result = value.clamped(node.limits)
        parameters, intermediate = Interval.hull(analysis.parameters), Interval.hull(analysis.intermediates)
        bounds[node.name] = NodeBounds(operands, parameters, intermediate, value, result, analysis.mac)
        # A state keeps its declared range, whatever is stored in it.
        tensors.setdefault(node.name, result)
    return Certificate(sources, bounds)


class _Analysis:
    """Bounds one node's value, and notes what it meets on the way."""

    def __init__(self, graph: Graph) -> None:
        self.constants = graph.constants
        self.parameters = [ZERO]
        self.intermediates = [ZERO]
        self.mac: Mac | None = None

    def value(self, node: Node, operands: Sequence[Interval]) -> Interval:
        x, y = operands[0], operands[-1]
        match node:
            case nodes.Conv() | nodes.ConvTranspose():
                return self._convolution(node, x, self.constants[node.inputs[1]].values)
            case nodes.Rescale():
                return self._round(x * self._parameter(node.multiplier), node.shift, node.rounding)
            case nodes.ChScale():
                channels = zip(node.multiplier, node.shift, node.offset, strict=True)
                return Interval.hull(
                    self._round(x * self._parameter(multiplier), shift, node.rounding)
                    + self._parameter(offset)
                    for multiplier, shift, offset in channels
                )
            case nodes.Mul():
                return self._round(x * y, node.shift, node.rounding)
            case nodes.Binary() | nodes.Unary():
                return _elementwise(node.op, x, y)
            case nodes.Clamp():
                return x.clamped(Interval.hull(map(self._parameter, (node.low, node.high))))
            case nodes.Leaky():
                return Interval.of(*(end if end >= 0 else end >> node.shift for end in (x.low, x.high)))
            case nodes.Lut16():
                table = self.constants[node.inputs[1]].values
                return Interval.of_array(table[x.low + 32768 : x.high + 32769])
            case nodes.Igdn():
                return self._igdn(node, x, self.constants[node.inputs[1]].values)
            case nodes.Pad():
                return Interval.hull([x, ZERO]) if any(node.before + node.after) else x
            case nodes.Movement():
                return Interval.hull(operands)
        assert_never(node)

    def _parameter(self, value: int) -> Interval:
        self.parameters.append(Interval(value, value))
        return self.parameters[-1]

    def _round(self, value: Interval, shift: int, rounding: Rounding) -> Interval:
        half = 0 if rounding == "floor" else (1 << shift) >> 1
        # half_away may be computed on the magnitude, which moves a negative value down.
        addend = Interval(-half if rounding == "half_away" else 0, half)
        self.intermediates.append(value + addend)
        return Interval.of(*(exact.round_shift(end, shift, rounding) for end in (value.low, value.high)))

    def _convolution(self, node: nodes.Conv | nodes.ConvTranspose, x: Interval, weights: Array) -> Interval:
        transposed = isinstance(node, nodes.ConvTranspose)
        # A term that is padding, or is not yet added, counts as one whose x is zero.
        optional = Interval.hull([x, ZERO])
        term = optional if transposed or any(node.padding) else x
        values, partial_sums = [], []
        for output, (positive, negative) in enumerate(_weight_sums(weights, node.groups, transposed)):
            bias = self._parameter(node.bias[output] if node.bias else 0)
            partial_sums.append(optional * positive + optional * negative + Interval.hull([bias, ZERO]))
            value = term * positive + term * negative + bias
            if post := node.post:
                product = value * self._parameter(post.multiplier[output])
                self.intermediates.append(product)
                value = self._round(product + self._parameter(post.offset[output]), post.shift, post.rounding)
            values.append(value)
        partial_sum = Interval.hull(partial_sums)
        self.intermediates.append(partial_sum)
        self.mac = Mac(_operand_bits(x), _operand_bits(Interval.of_array(weights)), partial_sum)
        return Interval.hull(values)

    def _igdn(self, node: nodes.Igdn, x: Interval, gamma: Array) -> Interval:
        square = abs(x) * abs(x)
        self.intermediates += [square, square * Interval.of_array(gamma)]
        values = []
        for beta, row in zip(node.beta, gamma.tolist(), strict=True):
            terms = (sum(g * end >> node.gamma_shift for g in row) for end in (square.low, square.high))
            radicand = self._parameter(beta) + Interval(*terms)
            self.intermediates.append(radicand)
            root = Interval(isqrt(radicand.low), isqrt(radicand.high))
            values.append(self._round(x * root, node.shift, node.rounding))
        return Interval.hull(values)


def _elementwise(op: str, x: Interval, y: Interval) -> Interval:
    return {
        "add": x + y,
        "sub": x + -y,
        "min": Interval(min(x.low, y.low), min(x.high, y.high)),
        "max": Interval(max(x.low, y.low), max(x.high, y.high)),
        "neg": -x,
        "abs": abs(x),
        "relu": Interval(max(x.low, 0), max(x.high, 0)),
    }[op]


def _weight_sums(weights: Array, groups: int, transposed: bool) -> list[tuple[Interval, Interval]]:
    """For each output channel, the sum of its positive weights and of its negative ones."""
    grouped = weights.reshape(groups, weights.shape[0] // groups, weights.shape[1], -1)
    grouped = grouped.astype(exact.holding(exact.peak(weights) * weights.size))
    axes = (1, 3) if transposed else (2, 3)
    positive, negative = (side(grouped, 0).sum(axes).ravel().tolist() for side in (np.maximum, np.minimum))
    return [(Interval.of(p), Interval.of(n)) for p, n in zip(positive, negative, strict=True)]


def _operand_bits(bound: Interval) -> int:
    return next(bits for bits in (8, 16, 32, 64) if bound.bits <= bits)
