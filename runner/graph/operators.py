"""What each operator computes, exactly, before the node's policy."""

from collections.abc import Callable, Sequence
from math import isqrt
from typing import assert_never

import numpy as np

from runner.graph import exact, nodes
from runner.graph.exact import per_channel
from runner.graph.nodes import Node, Rounding, Shape
from runner.graph.tensors import Array


def evaluate(node: Node, operands: Sequence[Array], shape: Shape) -> Array:
    """The node's values, as int64 or, where that may be too small, as Python integers."""
    if isinstance(node, nodes.Conv | nodes.ConvTranspose):
        return _convolve(node, operands[0], operands[1], shape)
    tensors = [operand.astype(np.int64, copy=False) for operand in operands]
    x = tensors[0]
    match node:
        case nodes.Rescale():
            return _round(exact.multiply(x, per_channel([node.multiplier])), [node.shift], node.rounding)
        case nodes.ChScale():
            scaled = _round(exact.multiply(x, per_channel(node.multiplier)), node.shift, node.rounding)
            return exact.add(scaled, per_channel(node.offset))
        case nodes.Mul():
            return _round(exact.multiply(x, tensors[1]), [node.shift], node.rounding)
        case nodes.Binary() | nodes.Unary():
            return _ELEMENTWISE[node.op](*tensors)
        case nodes.Clamp():
            return np.clip(x, node.low, node.high)
        case nodes.Leaky():
            return np.where(x >= 0, x, x >> node.shift)
        case nodes.Lut16():
            return np.take(tensors[1], x + 32768)
        case nodes.Igdn():
            return _igdn(node, x, tensors[1])
        case nodes.PixelShuffle():
            return _interleave(x, node.factor, shape)
        case nodes.SubposMerge():
            return _interleave(np.stack(tensors, axis=1), 2, shape)
        case nodes.Slice():
            return x[tuple(map(slice, node.start, node.stop))]
        case nodes.Concat():
            return np.concatenate(tensors, axis=node.axis)
        case nodes.Pad():
            return np.pad(x, list(zip(node.before, node.after, strict=True)))
        case nodes.Store():
            return x
    assert_never(node)


_ELEMENTWISE: dict[str, Callable[..., Array]] = {
    "add": exact.add,
    "sub": lambda a, b: exact.add(a, exact.negate(b)),
    "min": np.minimum,
    "max": np.maximum,
    "neg": exact.negate,
    "abs": lambda x: np.abs(exact.negate(x)),
    "relu": lambda x: np.maximum(x, 0),
}


def _round(values: Array, shifts: Sequence[int], rounding: Rounding) -> Array:
    rounded: Array = exact.round_shift(values, per_channel(shifts).astype(values.dtype), rounding)
    return rounded


def _interleave(planes: Array, factor: int, shape: Shape) -> Array:
    channels, height, width = shape
    blocks = planes.reshape(channels, factor, factor, height // factor, width // factor)
    return blocks.transpose(0, 3, 1, 4, 2).reshape(shape)


def _igdn(node: nodes.Igdn, x: Array, gamma: Array) -> Array:
    squares = exact.multiply(x, x)
    radicand = per_channel(node.beta)
    for column, square in zip(gamma.T, squares, strict=True):
        radicand = exact.add(radicand, exact.multiply(per_channel(column), square) >> node.gamma_shift)
    root = np.vectorize(isqrt, otypes=[object])(radicand)
    return _round(exact.multiply(x, root), [node.shift], node.rounding)


def _convolve(node: nodes.Conv | nodes.ConvTranspose, x: Array, weights: Array, shape: Shape) -> Array:
    sums = _window_sums(node, x, weights, shape)
    if node.bias:
        sums = exact.add(sums, per_channel(node.bias))
    if post := node.post:
        scaled = exact.add(exact.multiply(sums, per_channel(post.multiplier)), per_channel(post.offset))
        return _round(scaled, [post.shift], post.rounding)
    return sums


def _window_sums(node: nodes.Conv | nodes.ConvTranspose, x: Array, weights: Array, shape: Shape) -> Array:
    """One matrix product for each position of the window. Padding is never materialised."""
    transposed = isinstance(node, nodes.ConvTranspose)
    taps = weights.reshape(node.groups, -1, *weights.shape[1:])
    taps = taps.transpose((3, 4, 0, 2, 1) if transposed else (3, 4, 0, 1, 2))

    bound = exact.peak(x) * exact.peak(weights) * (weights.size // shape[0])
    element = _fastest_exact(bound)
    x, taps = x.astype(element), taps.astype(element, order="C")
    sums: Array = np.zeros(shape, element)
    # Fresh memory for every tap would cost as much in page faults as the products do.
    spare_x, spare_sums = np.empty(x.size, x.dtype), np.empty(sums.size, x.dtype)

    dense, strided = (x.shape, shape) if transposed else (shape, x.shape)
    rows, columns = (
        _overlaps(node, axis, taps.shape[axis], dense[1 + axis], strided[1 + axis]) for axis in range(2)
    )
    for row, dense_rows, strided_rows in rows:
        for column, dense_columns, strided_columns in columns:
            target, source = np.s_[:, dense_rows, dense_columns], np.s_[:, strided_rows, strided_columns]
            if transposed:
                target, source = source, target
            window, products = _shaped_like(x[source], spare_x), _shaped_like(sums[target], spare_sums)
            window[:] = x[source]
            as_matrices = (node.groups, -1, window[0].size)
            np.matmul(taps[row, column], window.reshape(as_matrices), out=products.reshape(as_matrices))
            sums[target] += products
    return sums.astype(exact.holding(bound), copy=False)


def _fastest_exact(bound: int) -> type:
    """Floats reach BLAS, and are exact in any order while no partial sum outgrows the significand."""
    if bound <= 1 << 24:
        return np.float32
    return np.float64 if bound <= 1 << 53 else exact.holding(bound)


def _shaped_like(model: Array, spare: Array) -> Array:
    return spare[: model.size].reshape(model.shape)


def _overlaps(
    node: nodes.Convolution, axis: int, taps: int, dense: int, strided: int
) -> list[tuple[int, slice, slice]]:
    """For each tap, the i < dense and the j = i * stride + tap * dilation - padding < strided that meet."""
    stride = node.stride[axis]
    overlaps = []
    for tap in range(taps):
        origin = tap * node.dilation[axis] - node.padding[axis]
        first = max(0, -(origin // stride))
        last = min(dense - 1, (strided - 1 - origin) // stride)
        if first <= last:
            reached = slice(origin + first * stride, origin + last * stride + 1, stride)
            overlaps.append((tap, slice(first, last + 1), reached))
    return overlaps
