"""Each operator's output shape, and the rules on its operands' shapes. A broken rule is a ValueError."""

from collections.abc import Sequence, Sized

from runner.graph import nodes
from runner.graph.nodes import Node, Shape

TABLE_ENTRIES = 1 << 16


def output_shape(node: Node, operands: Sequence[Shape]) -> Shape:
    tensors = operands[:1] if node.takes_constant else operands
    for name, shape in zip(node.inputs, tensors, strict=False):
        _require(len(shape) == 3, f"{name!r} has shape {list(shape)}, not channels x height x width")
    x = operands[0]
    channels, height, width = x
    listed = " and ".join(str(list(shape)) for shape in operands)

    match node:
        case nodes.Conv() | nodes.ConvTranspose():
            return _convolution(node, x, operands[1])
        case nodes.Mul() | nodes.Binary():
            pairs = list(zip(*operands, strict=True))
            _require(all(a == b or 1 in (a, b) for a, b in pairs), f"{listed} do not broadcast")
            return tuple(max(pair) for pair in pairs)
        case nodes.ChScale():
            _per_channel(channels, multiplier=node.multiplier, shift=node.shift, offset=node.offset)
        case nodes.Lut16():
            _require(operands[1] == (TABLE_ENTRIES,), f"the table's shape must be [{TABLE_ENTRIES}]")
        case nodes.Igdn():
            _per_channel(channels, beta=node.beta)
            _require(operands[1] == (channels, channels), f"gamma's shape must be {[channels, channels]}")
        case nodes.PixelShuffle(factor=factor):
            _require(channels % factor**2 == 0, f"{channels} channels are no multiple of {factor}^2")
            return (channels // factor**2, height * factor, width * factor)
        case nodes.SubposMerge():
            _require(len(set(operands)) == 1, f"{listed} are not all equal")
            return (channels, 2 * height, 2 * width)
        case nodes.Slice():
            spans = list(zip(node.start, node.stop, x, strict=True))
            inside = all(start < stop <= size for start, stop, size in spans)
            _require(inside, f"{list(node.start)} to {list(node.stop)} is empty or leaves {listed}")
            return tuple(stop - start for start, stop, _ in spans)
        case nodes.Concat(axis=axis):
            others = {shape[:axis] + shape[axis + 1 :] for shape in operands}
            _require(len(others) == 1, f"{listed} differ beyond axis {axis}")
            return (*x[:axis], sum(shape[axis] for shape in operands), *x[axis + 1 :])
        case nodes.Pad():
            return tuple(map(sum, zip(node.before, x, node.after, strict=True)))
    return x


def _convolution(node: nodes.Conv | nodes.ConvTranspose, x: Shape, weights: Shape) -> Shape:
    _require(len(weights) == 4, f"the weights have shape {list(weights)}, not four axes")
    _require(weights[0] % node.groups == 0, f"weights of {list(weights)} make no {node.groups} groups")
    outputs, channels = weights[0], weights[1] * node.groups
    if isinstance(node, nodes.ConvTranspose):
        outputs, channels = channels, outputs
    _require(channels == x[0], f"the weights take {channels} channels, but the input has {x[0]}")
    if node.bias is not None:
        _per_channel(outputs, bias=node.bias)
    if node.post:
        _per_channel(outputs, multiplier=node.post.multiplier, offset=node.post.offset)

    sizes = []
    for axis in range(2):
        window = node.dilation[axis] * (weights[2 + axis] - 1) + 1
        padding = node.padding[axis] + node.padding[2 + axis]
        if isinstance(node, nodes.Conv):
            size = (x[1 + axis] + padding - window) // node.stride[axis] + 1
        else:
            size = (x[1 + axis] - 1) * node.stride[axis] + window - padding + node.output_padding[axis]
        _require(size > 0, f"a window of {window} and padding of {padding} leave no output from {list(x)}")
        sizes.append(size)
    return (outputs, *sizes)


def _per_channel(channels: int, **lists: Sized) -> None:
    for key, values in lists.items():
        _require(len(values) == channels, f"{key} has {len(values)} values for {channels} channels")


def _require(holds: bool, problem: str) -> None:
    if not holds:
        raise ValueError(problem)
