"""A 64 x 56 x 56, 3 x 3 convolution in the interpreter, against `onnx.reference`."""

import timeit
from typing import Any

import numpy as np
from onnx import TensorProto, helper
from onnx.reference import ReferenceEvaluator

from runner.graph.interpreter import interpret
from runner.graph.model import parse_graph

CHANNELS, SIDE = 64, 56


def compare(dtype: str) -> None:
    rng, top = np.random.default_rng(0), np.iinfo(dtype).max
    x = rng.integers(-top, top, (CHANNELS, SIDE, SIDE)).astype(dtype)
    weights = rng.integers(-top, top, (CHANNELS, CHANNELS, 3, 3)).astype(dtype)
    graph = parse_graph(
        {
            "inputs": {"x": {"dtype": dtype, "shape": x.shape}},
            "constants": {"w": {"dtype": dtype, "shape": weights.shape, "values": weights}},
            "nodes": [
                {"name": "y", "op": "conv", "inputs": ["x", "w"], "dtype": "int64", "padding": [1] * 4}
            ],
            "outputs": ["y"],
        }
    )
    # ONNX has an integer convolution for 8 bits only; doubles hold the 16-bit sums exactly.
    op, element, feed = (
        ("ConvInteger", TensorProto.INT8, dtype) if dtype == "int8" else ("Conv", TensorProto.DOUBLE, "f8")
    )
    named = [helper.make_tensor_value_info(name, element, None) for name in "xwy"]
    node = helper.make_node(op, ["x", "w"], ["y"], pads=[1] * 4)
    peer = ReferenceEvaluator(helper.make_model(helper.make_graph([node], "conv", named[:2], named[2:])))
    feeds = {"x": x[None].astype(feed), "w": weights.astype(feed)}

    def ours() -> Any:
        return interpret(graph, [{"x": x}]).steps[0].outputs["y"]

    def theirs() -> Any:
        results: Any = peer.run(None, feeds)
        return results[0][0]

    if not np.array_equal(ours(), theirs()):
        raise SystemExit(f"the two disagree for {dtype}")
    fast, slow = (min(timeit.repeat(run, number=1, repeat=9)) for run in (ours, theirs))
    print(f"{dtype}: {fast * 1e3:.1f} ms, {slow / fast:.1f} times as fast as onnx.reference's {op}")


def main() -> None:
    compare("int8")
    compare("int16")
