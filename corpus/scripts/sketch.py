"""A vector under construction."""

from collections.abc import Sequence
from typing import Any, get_args

import numpy as np
from draw import Draw

from runner.graph.certificate import certify
from runner.graph.interpreter import interpret
from runner.graph.interval import Interval
from runner.graph.model import Graph, parse_graph
from runner.graph.nodes import DTYPE_RANGES, Dtype, Rounding, Shape
from runner.graph.tensors import Array
from runner.graph.trace import Tensors

DTYPES: tuple[Dtype, ...] = get_args(Dtype)
ROUNDINGS: tuple[Rounding, ...] = get_args(Rounding)
WORDS: dict[int, Dtype] = {32: "int32", 64: "int64"}


def narrowest(limits: Interval) -> Dtype:
    return next(dtype for dtype in DTYPES if DTYPE_RANGES[dtype].covers(limits))


def ranged(limits: Interval, dtype: Dtype | None = None) -> dict[str, Any]:
    """The `dtype` and `range` keys of a tensor."""
    dtype = dtype or narrowest(limits)
    return {"dtype": dtype} | ({} if limits == DTYPE_RANGES[dtype] else {"range": [limits.low, limits.high]})


class Sketch:
    def __init__(self, name: str, note: str, steps: int = 1) -> None:
        self.name, self.note = name, note
        self.draw = Draw(name)
        self.stop: str | None = None
        """Where the run is meant to stop."""
        self.shared: dict[str, str] = {}
        self.nodes: list[dict[str, Any]] = []
        self._steps: list[dict[str, Array]] = [{} for _ in range(steps)]
        self._tensors: dict[str, dict[str, Any]] = {"inputs": {}, "constants": {}, "state": {}}

    def input(self, shape: Shape, limits: Interval, dtype: Dtype | None = None) -> str:
        return self.given([self.draw.tensor(shape, limits) for _ in self._steps], limits, dtype)

    def line(self, values: Sequence[int], limits: Interval | None = None, dtype: Dtype | None = None) -> str:
        """An input of these values, whose range is theirs unless stated."""
        return self.given([np.reshape(values, (1, 1, -1))], limits or Interval.of(*values), dtype)

    def given(self, per_step: Sequence[Array], limits: Interval, dtype: Dtype | None = None) -> str:
        name = self._declare("inputs", "x", ranged(limits, dtype) | {"shape": per_step[0].shape})
        for inputs, values in zip(self._steps, per_step, strict=True):
            inputs[name] = values
        return name

    def constant(self, values: Array, dtype: Dtype | None = None) -> str:
        dtype = dtype or narrowest(Interval.of_array(values))
        return self._declare("constants", "c", {"dtype": dtype, "shape": values.shape, "values": values})

    def weights(self, shape: Shape, limits: Interval) -> str:
        return self.constant(self.draw.tensor(shape, limits), narrowest(limits))

    def state(self, shape: Shape, **keys: object) -> str:
        """It keeps its value until `store` says otherwise."""
        name = self._declare("state", "h", {"shape": shape, **keys})
        self.store(name, name)
        return name

    def store(self, state: str, tensor: str) -> None:
        self._tensors["state"][state]["next"] = tensor

    def node(self, op: str, *inputs: str, dtype: Dtype = "int32", **keys: object) -> str:
        name = f"{op}{len(self.nodes) + 1}"
        self.nodes.append({"name": name, "op": op, "inputs": inputs, "dtype": dtype, **keys})
        return name

    def graph(self) -> Graph:
        """Its outputs are the nodes that no other node reads."""
        read = {name for node in self.nodes for name in node["inputs"]}
        outputs = [node["name"] for node in self.nodes if node["name"] not in read]
        tensors = {role: named for role, named in self._tensors.items() if named}
        return parse_graph({**tensors, "nodes": self.nodes, "outputs": outputs}, self.name)

    @property
    def steps(self) -> Sequence[Tensors]:
        return self._steps

    def shape(self, name: str) -> Shape:
        declared = self._tensors["inputs"] | self._tensors["state"]
        return tuple(declared[name]["shape"]) if name in declared else self.graph().shapes[name]

    def reached(self) -> Interval:
        """The values that the latest node takes on this vector's inputs."""
        results = interpret(self.graph(), self._steps).steps
        return Interval.hull(Interval.of_array(step.outputs[self.nodes[-1]["name"]]) for step in results)

    def bound(self) -> Interval:
        """The values that the latest node could take before its policy."""
        return certify(self.graph()).nodes[self.nodes[-1]["name"]].value

    def _declare(self, role: str, letter: str, keys: dict[str, Any]) -> str:
        name = f"{letter}{len(self._tensors[role]) + 1}"
        self._tensors[role][name] = keys
        return name
