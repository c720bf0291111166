"""The walk over a graph's steps and nodes, with policies and state."""

from collections.abc import Callable, Sequence

import numpy as np

from runner.errors import PlanError
from runner.graph import nodes
from runner.graph.interval import Interval
from runner.graph.model import Graph
from runner.graph.nodes import Node, Shape
from runner.graph.operators import evaluate
from runner.graph.tensors import Array
from runner.graph.trace import StepResult, Stop, Tensors, Trace

Compute = Callable[[Node, Sequence[Array], Shape], Array]
"""Gives a node's tensor, after its policy."""


class CheckStop(Exception):
    """The node being computed has the `check` policy, and a value outside its range."""


class RangeEscape(Exception):
    """The node being computed has a value outside its range although its policy was applied."""


def interpret(graph: Graph, inputs_per_step: Sequence[Tensors]) -> Trace:
    return walk(graph, inputs_per_step, compute_exactly)


def compute_exactly(node: Node, operands: Sequence[Array], shape: Shape) -> Array:
    return apply_policy(node, evaluate(node, operands, shape))


def apply_policy(node: Node, values: Array) -> Array:
    limits, found = node.limits, Interval.of_array(values)
    if not limits.covers(found):
        if node.policy == "check":
            raise CheckStop
        wide = object if found.bits > 64 else np.int64
        values = np.clip(values.astype(wide), limits.low, limits.high)
    return values.astype(node.dtype)


def walk(graph: Graph, inputs_per_step: Sequence[Tensors], compute: Compute) -> Trace:
    constants = {name: constant.values for name, constant in graph.constants.items()}
    state = {
        name: np.zeros(declared.shape, declared.dtype) if declared.initial is None else declared.initial
        for name, declared in graph.state.items()
    }
    finished: list[StepResult] = []
    for number, inputs in enumerate(inputs_per_step, 1):
        tensors = {**constants, **state, **_checked_inputs(graph, inputs, f"step {number}")}
        state = {}
        for node in graph.schedule:
            try:
                result = compute(node, [tensors[name] for name in node.inputs], graph.shapes[node.name])
            except (CheckStop, RangeEscape) as stop:
                return Trace(tuple(finished), Stop(node.name, escaped=isinstance(stop, RangeEscape)))
            result.flags.writeable = False
            (state if isinstance(node, nodes.Store) else tensors)[node.name] = result
        finished.append(StepResult({name: tensors[name] for name in graph.outputs}, state))
    return Trace(tuple(finished))


def _checked_inputs(graph: Graph, inputs: Tensors, place: str) -> Tensors:
    """The certificate holds only for inputs within their declared ranges."""
    if inputs.keys() != graph.inputs.keys():
        raise PlanError(place, f"found the inputs {sorted(inputs)}", f"Give {sorted(graph.inputs)}.")
    for name, declared in graph.inputs.items():
        values = inputs[name]
        if not (
            values.dtype.kind in "iu"
            and values.shape == declared.shape
            and declared.limits.covers(Interval.of_array(values))
        ):
            raise PlanError(
                place,
                f"the input {name!r} is not as declared",
                f"Give integers in {declared.limits}, of shape {list(declared.shape)}.",
            )
    return {name: inputs[name].astype(declared.dtype) for name, declared in graph.inputs.items()}
