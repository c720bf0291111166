"""Cuts tensors into tiles that fit one core. It only moves values."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from runner.graph import nodes
from runner.graph.nodes import Shape
from runner.graph.offload import Kernel
from runner.graph.tensors import Array

LANES = 16
TILE = 1024


class Run(NamedTuple):
    """Elements that share their scalar arguments."""

    buffers: Mapping[str, Array]
    scalars: Mapping[str, int]


def spans(length: int, step: int) -> list[slice]:
    return [slice(start, min(start + step, length)) for start in range(0, length, step)]


def whole_lines(values: Array) -> Array:
    """Zeros after the last axis, up to a multiple of the lane count."""
    length = values.shape[-1]
    padded = np.zeros((*values.shape[:-1], length + -length % LANES), values.dtype)
    padded[..., :length] = values
    return padded


def map_runs(kernel: Kernel, entry: str, runs: Iterable[Run], **whole: Array) -> Array:
    """The output `y` of an elementwise entry over the runs, end to end. `whole` goes uncut to every call."""
    calls, lengths = [], []
    for run in runs:
        flat = {name: values.ravel() for name, values in run.buffers.items()}
        for span in spans(min(map(len, flat.values())), TILE):
            tile = {name: whole_lines(values[span]) for name, values in flat.items()}
            calls.append({**tile, **whole, **run.scalars, "n": min(map(len, tile.values()))})
            lengths.append(span.stop - span.start)
    results = kernel.call_many(entry, calls)
    return np.concatenate([result["y"][:length] for result, length in zip(results, lengths, strict=True)])


def as_matrices(
    node: nodes.Conv | nodes.ConvTranspose, x: Array, weights: Array, shape: Shape
) -> tuple[Array, Array]:
    """A convolution as weights of [group, output, tap] times windows of [group, tap, position]."""
    rows, columns = (
        _sources(node, axis, weights.shape[2 + axis], x.shape[1 + axis], shape[1 + axis]) for axis in range(2)
    )
    bordered = np.zeros((x.shape[0], x.shape[1] + 1, x.shape[2] + 1), x.dtype)
    bordered[:, :-1, :-1] = x
    windows = bordered[:, rows[:, None, :, None], columns[None, :, None, :]]

    if isinstance(node, nodes.ConvTranspose):
        weights = weights.reshape(node.groups, -1, *weights.shape[1:]).swapaxes(1, 2)
    return (
        weights.reshape(node.groups, shape[0] // node.groups, -1),
        windows.reshape(node.groups, -1, shape[1] * shape[2]),
    )


def _sources(node: nodes.Convolution, axis: int, taps: int, inputs: int, outputs: int) -> Array:
    """For each tap and output along one axis, the input that they meet, or -1 for a zero."""
    reach = np.arange(taps)[:, None] * node.dilation[axis] - node.padding[axis]
    if isinstance(node, nodes.ConvTranspose):
        source, residue = np.divmod(np.arange(outputs) - reach, node.stride[axis])
        source[residue != 0] = -1
    else:
        source = np.arange(outputs) * node.stride[axis] + reach
    return np.where((source >= 0) & (source < inputs), source, -1)
