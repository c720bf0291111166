"""Computes graph nodes with the entries of graph_ops.cc. Every sum, product and rounding is the core's.

Operands are narrowed with `astype`. That loses nothing while the certificate holds, and after a
mutant's wrong result the run must still reach its end.
"""

from itertools import product

import numpy as np
from driver_common import ROUNDINGS, scalings, uncertified
from tiling import Run, as_matrices, map_runs, spans, whole_lines

from runner.graph import nodes
from runner.graph.certificate import Certificate, Mac
from runner.graph.interval import Interval
from runner.graph.model import Graph
from runner.graph.offload import DriverError, Job, Kernel
from runner.graph.tensors import Array

BINARY_OPS = ("add", "sub", "min", "max")
UNARY_OPS = ("neg", "abs", "relu", "clamp", "leaky")

# With 32-bit operands a tile takes 32 KiB of windows, 8 of weights and 8 of sums.
TILE_TAPS, TILE_OUTPUTS, TILE_POSITIONS = 128, 16, 64
TABLE_BLOCK = 16384


class NpuDriver:
    moves_and_limits = False

    def declines(self, graph: Graph, certificate: Certificate, bits: int, forced: bool) -> str | None:
        return _outside_subset(graph, certificate) or uncertified(certificate, bits, forced)

    def compute(self, job: Job, kernel: Kernel) -> Array:
        return _compute(job, kernel).reshape(job.shape)


def _outside_subset(graph: Graph, certificate: Certificate) -> str | None:
    """The core's lanes take 32-bit operands, give 32-bit results, and hold 64 bits in between."""
    for node in graph.schedule:
        if isinstance(node, nodes.Igdn):
            return f"{node.name!r} is an igdn, which the kernel lacks"
        bounds = certificate.nodes[node.name]
        for what, bound, allowed in (
            ("operands", Interval.hull([*bounds.operands, bounds.parameters]), 32),
            ("results", bounds.value, 32),
            ("intermediates", bounds.intermediate, 64),
        ):
            if bound.bits > allowed:
                return f"the {what} of {node.name!r} need {bound.bits} bits, and the core has {allowed}"
    return None


def _compute(job: Job, kernel: Kernel) -> Array:
    node = job.node
    if isinstance(node, nodes.Conv | nodes.ConvTranspose) and job.bounds.mac:
        return _convolve(node, job.bounds.mac, job, kernel)
    if isinstance(node, nodes.Lut16):
        return _look_up(job.operands[0], job.operands[1], kernel)

    x, *others = (np.broadcast_to(operand.astype(np.int32), job.shape) for operand in job.operands)
    match node:
        case nodes.Rescale() | nodes.ChScale():
            runs = [
                Run({"a": plane, "b": np.full_like(plane, multiplier)}, _scale_scalars(node, shift, offset))
                for plane, (multiplier, shift, offset) in zip(x, scalings(node, len(x)), strict=True)
            ]
            return map_runs(kernel, "scale", runs)
        case nodes.Mul():
            run = Run({"a": x, "b": others[0]}, _scale_scalars(node, node.shift, offset=0))
            return map_runs(kernel, "scale", [run])
        case nodes.Binary():
            run = Run({"a": x, "b": others[0]}, {"op": BINARY_OPS.index(node.op)})
            return map_runs(kernel, "binary", [run])
        case nodes.Unary() | nodes.Clamp() | nodes.Leaky():
            parameters = {key: getattr(node, key, 0) for key in ("low", "high", "shift")}
            return map_runs(kernel, "unary", [Run({"x": x}, {"op": UNARY_OPS.index(node.op), **parameters})])
    raise DriverError(f"the kernel has no entry for {node.op}")


def _scale_scalars(
    node: nodes.Rescale | nodes.ChScale | nodes.Mul, shift: int, offset: int
) -> dict[str, int]:
    return {"offset": offset, "shift": shift, "rounding": ROUNDINGS.index(node.rounding)}


def _convolve(node: nodes.Conv | nodes.ConvTranspose, mac: Mac, job: Job, kernel: Kernel) -> Array:
    sums = _window_sums(node, mac, job, kernel)
    if not (post := node.post):
        return sums
    common = {
        "shift": post.shift,
        "rounding": ROUNDINGS.index(post.rounding),
        "sum_bits": 32 if mac.partial_sum.bits <= 32 else job.bits,
    }
    runs = [
        Run({"sums": plane}, {"multiplier": multiplier, "offset": offset, **common})
        for plane, multiplier, offset in zip(sums, post.multiplier, post.offset, strict=True)
    ]
    return map_runs(kernel, "post", runs)


def _window_sums(node: nodes.Conv | nodes.ConvTranspose, mac: Mac, job: Job, kernel: Kernel) -> Array:
    """[output, position]. The sums start as the bias, and pass through the core once per tile of taps."""
    # The unit has no 8-bit multiply into 64-bit lanes.
    operand_bits = max(mac.input_bits, mac.weight_bits, 8 if job.bits == 32 else 16)
    lanes = {"lane_bits": job.bits} if operand_bits == 16 else {}
    x, weights = (operand.astype(f"int{operand_bits}") for operand in job.operands)
    weights, windows = as_matrices(node, x, weights, job.shape)
    groups, outputs, taps = weights.shape
    positions = windows.shape[-1]

    windows = whole_lines(windows)
    sums = np.zeros((groups, outputs, windows.shape[-1]), np.int64)
    if node.bias:
        sums[:] = np.reshape(node.bias, (groups, outputs, 1))
    tiles = list(product(range(groups), spans(outputs, TILE_OUTPUTS), spans(sums.shape[-1], TILE_POSITIONS)))
    for some_taps in spans(taps, TILE_TAPS):
        calls = [
            {
                "x": windows[group, some_taps, columns],
                "weights": weights[group, rows, some_taps],
                "sums": sums[group, rows, columns].copy(),
                "outputs": rows.stop - rows.start,
                "taps": some_taps.stop - some_taps.start,
                "n": columns.stop - columns.start,
                **lanes,
            }
            for group, rows, columns in tiles
        ]
        for tile, result in zip(tiles, kernel.call_many(f"lines{operand_bits}", calls), strict=True):
            sums[tile] = result["sums"]
    return sums[..., :positions].reshape(-1, positions)


def _look_up(x: Array, table: Array, kernel: Kernel) -> Array:
    y = np.zeros_like(x)
    for block in spans(len(table), TABLE_BLOCK):
        scalars = {"first": block.start, "entries": TABLE_BLOCK}
        y = map_runs(kernel, "lut16", [Run({"x": x, "y": y}, scalars)], block=table[block])
    return y


DRIVER = NpuDriver()
