"""Computes graph nodes with the WGSL entries. The device does all arithmetic, movement and policies.

Values are brought to the width with `astype`. That loses nothing while the certificate holds, and a
graph that is forced to too narrow a width must still reach its end.
"""

from collections.abc import Iterator, Sequence
from math import prod
from typing import Any

import numpy as np
from driver_common import ROUNDINGS, scalings, uncertified

from runner.graph import nodes
from runner.graph.certificate import Certificate
from runner.graph.interval import Interval
from runner.graph.model import Graph
from runner.graph.nodes import Rounding, Shape
from runner.graph.offload import CheckStop, Job, Kernel
from runner.graph.tensors import Array

# As tensors.wgsl numbers them.
OPS = ("copy", "add", "sub", "min", "max", "neg", "abs", "relu", "clamp", "leaky", "lut16")
# Far below the 65,535 iterations at which lavapipe ends an invocation's loops.
TERMS_PER_CALL = 4096
ONE_VALUE = (1, 1, 1)


class WgslDriver:
    moves_and_limits = True

    def declines(self, graph: Graph, certificate: Certificate, bits: int, forced: bool) -> str | None:
        return uncertified(certificate, bits, forced)

    def compute(self, job: Job, kernel: Kernel) -> Array:
        return _NodeRun(job, kernel).result()


class _NodeRun:
    def __init__(self, job: Job, kernel: Kernel) -> None:
        self._job, self._kernel = job, kernel

    def result(self) -> Array:
        node = self._job.node
        x, *others = map(self._values, self._job.operands)
        match node:
            case nodes.Conv() | nodes.ConvTranspose():
                return self._convolve(node, x, others[0])
            case nodes.Rescale() | nodes.ChScale():
                multipliers, shifts, offsets = zip(*scalings(node, len(x)), strict=True)
                return self._scale(x, _per_channel(multipliers), node.rounding, shifts, after=offsets)
            case nodes.Mul():
                return self._scale(x, others[0], node.rounding, node.shift)
            case nodes.Igdn():
                return self._igdn(node, x, others[0])
            case nodes.Binary():
                return self._pointwise(node.op, x, others[0], others[0].shape)
            case nodes.Unary():
                return self._pointwise(node.op, x)
            case nodes.Clamp():
                return self._pointwise(node.op, x, [node.low, node.high])
            case nodes.Leaky():
                return self._pointwise(node.op, x, [node.shift])
            case nodes.Lut16():
                return self._pointwise(node.op, x, others[0])
        return self._pointwise("copy", self._moved(node, x, others))

    def _pointwise(self, op: str, a: Array, b: Any = (0,), b_shape: Shape = ONE_VALUE) -> Array:
        shapes = _shapes(self._job.shape, a.shape, b_shape)
        return self._limited("pointwise", a=a, b=self._values(b), shapes=shapes, op=OPS.index(op))

    def _scale(
        self, a: Array, b: Array, rounding: Rounding, shift: Any, before: Any = 0, after: Any = 0
    ) -> Array:
        """round(a * b + before, shift) + after. The last three are one number, or one for each channel."""
        channels = self._job.shape[0]
        table = np.stack([np.broadcast_to(column, channels) for column in (before, shift, after)], axis=1)
        return self._limited(
            "scale",
            a=a,
            b=self._values(b),
            scalings=self._values(table),
            shapes=_shapes(self._job.shape, a.shape, b.shape),
            rounding=ROUNDINGS.index(rounding),
        )

    def _convolve(self, node: nodes.Conv | nodes.ConvTranspose, x: Array, weights: Array) -> Array:
        shape, taps = self._job.shape, (len(x) // node.groups, *weights.shape[2:])
        transposed = isinstance(node, nodes.ConvTranspose)
        fixed = {
            "a": x,
            "b": weights,
            "shapes": _shapes(shape, x.shape, taps),
            "window": np.array([*node.stride, *node.dilation, *node.padding[:2], node.groups, transposed]),
        }
        sums = self._values(np.broadcast_to(_per_channel(node.bias or [0]), shape))
        for part in _parts(prod(taps)):
            sums = self._call(f"convolve{self._job.bits}", shape, y=sums, **fixed, **part)["y"].reshape(shape)
        if post := node.post:
            return self._scale(sums, _per_channel(post.multiplier), post.rounding, post.shift, post.offset)
        return self._pointwise("copy", sums)

    def _igdn(self, node: nodes.Igdn, x: Array, gamma: Array) -> Array:
        fixed = {"a": x, "shapes": _shapes(x.shape)}
        # A radicand is two values wide, and beta is its low half.
        radicands = np.zeros((*x.shape, 2), x.dtype)
        radicands[..., 0] = self._values(_per_channel(node.beta))
        for part in _parts(len(x)):
            terms = {"b": gamma, "radicands": radicands, "shift": node.gamma_shift}
            radicands = self._call(f"radicand{self._job.bits}", x.shape, **fixed, **terms, **part)[
                "radicands"
            ]
        rounding = ROUNDINGS.index(node.rounding)
        return self._limited("igdn", **fixed, radicands=radicands, shift=node.shift, rounding=rounding)

    def _moved(self, node: nodes.Node, x: Array, others: Sequence[Array]) -> Array:
        shape = self._job.shape
        match node:
            case nodes.Slice():
                return self._move("crop", shape, [x], origin=np.array(node.start))
            case nodes.Pad():
                return self._move("crop", shape, [x], origin=-np.array(node.before))
            case nodes.PixelShuffle():
                return self._move(node.op, shape, [x], factor=node.factor)
            case nodes.SubposMerge():
                return self._move(node.op, shape, [x, *others])
            case nodes.Concat(axis=axis):
                for other in others:
                    joined = (*x.shape[:axis], x.shape[axis] + other.shape[axis], *x.shape[axis + 1 :])
                    x = self._move(node.op, joined, [x, other], axis=axis)
        return x

    def _move(self, entry: str, shape: Shape, inputs: Sequence[Array], **arguments: Any) -> Array:
        words = {name: tensor.ravel().view(np.uint32) for name, tensor in zip("abcd", inputs, strict=False)}
        shapes = _shapes(shape, inputs[0].shape, inputs[-1].shape)
        per_value = self._job.bits // 32
        y = self._call(entry, (*shape, per_value), **words, shapes=shapes, words=per_value, **arguments)["y"]
        return y.view(inputs[0].dtype).reshape(shape)

    def _limited(self, entry: str, **arguments: Any) -> Array:
        """Calls an entry that ends with the node's policy."""
        job = self._job
        limits = job.range.clamped(Interval.signed(job.bits))
        policy = {"low": limits.low, "high": limits.high, "checks": int(job.policy == "check")}
        found = self._call(
            f"{entry}{job.bits}", job.shape, stopped=np.zeros(1, np.uint32), **policy, **arguments
        )
        if found["stopped"][0]:
            raise CheckStop
        return found["y"].reshape(job.shape)

    def _call(self, entry: str, shape: Shape, **arguments: Any) -> dict[str, Array]:
        """Arrays go flat. The plan knows the length of `a` as `a_size`, and that of the result as `n`."""
        arrays = {name: value.ravel() for name, value in arguments.items() if isinstance(value, np.ndarray)}
        sizes = {f"{name}_size": array.size for name, array in arrays.items()}
        return self._kernel.call(entry, **(arguments | arrays), **sizes, n=prod(shape))

    def _values(self, values: Any) -> Array:
        return np.asarray(values).astype(f"int{self._job.bits}")


def _per_channel(values: Sequence[int]) -> Array:
    return np.array(values, np.int64).reshape(-1, 1, 1)


def _shapes(y: Shape, a: Shape = ONE_VALUE, b: Shape = ONE_VALUE) -> Array:
    """WGSL pads each vec3 to four words."""
    return np.array([(*shape, 0) for shape in (y, a, b)], np.int32)


def _parts(terms: int) -> Iterator[dict[str, int]]:
    for start in range(0, terms, TERMS_PER_CALL):
        yield {"start": start, "stop": min(start + TERMS_PER_CALL, terms)}


DRIVER = WgslDriver()
