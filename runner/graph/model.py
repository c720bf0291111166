"""A graph: its tensors, its nodes in order, and the rules that tie them together."""

from collections.abc import Mapping
from functools import cached_property
from math import prod
from pathlib import Path
from typing import Annotated, Self

from pydantic import AfterValidator, Field, PlainValidator, ValidationError, ValidationInfo, model_validator

from runner.errors import PlanError, best_clue, suggest
from runner.graph import nodes
from runner.graph.interval import Interval
from runner.graph.nodes import MAX_ELEMENTS, Dtype, Model, Name, Node, Policy, Ranged, Shape, Size
from runner.graph.shapes import output_shape
from runner.graph.tensors import Array, TensorReader

MAX_NODES = 4096
MAX_GRAPH_ELEMENTS = 1 << 26
MAX_PRODUCTS = 1 << 34
FORMAT_REMEDY = "Correct it; docs/graphs.md describes the format and its limits."


def _within_limit(shape: Shape) -> Shape:
    if prod(shape) > MAX_ELEMENTS:
        raise ValueError(f"{list(shape)} is {prod(shape):,} elements; the limit is {MAX_ELEMENTS:,}")
    return shape


def _decode(encoded: object, info: ValidationInfo) -> Array:
    if not {"dtype", "shape"} <= info.data.keys():
        raise ValueError("values need a dtype and a shape")
    reader: TensorReader = info.context or TensorReader(Path())
    return reader.read(encoded, info.data["dtype"], info.data["shape"])


TensorShape = Annotated[tuple[Size, Size, Size], AfterValidator(_within_limit)]
Values = Annotated[Array, PlainValidator(_decode)]


class Input(Ranged):
    shape: TensorShape


class Constant(Model):
    dtype: Dtype
    shape: Annotated[tuple[Size, ...], Field(min_length=1, max_length=4), AfterValidator(_within_limit)]
    values: Values


class State(Ranged):
    """Read in one step, and written for the next from the tensor `next`. It starts as `initial`, or zero."""

    shape: TensorShape
    next: Name
    policy: Policy = "check"
    initial: Values | None = None

    @model_validator(mode="after")
    def _starts_in_range(self) -> Self:
        start = Interval(0, 0) if self.initial is None else Interval.of_array(self.initial)
        if not self.limits.covers(start):
            raise ValueError(f"the initial values {start} leave the range {self.limits}")
        return self


class Graph(Model):
    inputs: dict[Name, Input] = Field(default_factory=dict)
    constants: dict[Name, Constant] = Field(default_factory=dict)
    state: dict[Name, State] = Field(default_factory=dict)
    nodes: Annotated[
        tuple[Annotated[nodes.StatedNode, Field(discriminator="op")], ...],
        Field(min_length=1, max_length=MAX_NODES),
    ]
    outputs: Annotated[tuple[Name, ...], Field(min_length=1)]

    @cached_property
    def schedule(self) -> tuple[Node, ...]:
        """What one step computes, in order: the nodes, then a store for each state."""
        stores = (
            nodes.Store(name=name, inputs=(s.next,), dtype=s.dtype, range=s.range, policy=s.policy)
            for name, s in self.state.items()
        )
        return (*self.nodes, *stores)

    @cached_property
    def dtypes(self) -> dict[str, Dtype]:
        declared = {name: tensor.dtype for name, tensor in self._declared.items()}
        return declared | {node.name: node.dtype for node in self.nodes}

    @cached_property
    def shapes(self) -> dict[str, Shape]:
        shapes: dict[str, Shape] = {name: tensor.shape for name, tensor in self._declared.items()}
        for node in self.schedule:
            try:
                for name in node.inputs:
                    if name not in shapes:
                        raise ValueError(f"{name!r} is not defined before it. {suggest(name, shapes)}")
                shape = _within_limit(output_shape(node, [shapes[name] for name in node.inputs]))
                if shapes.setdefault(node.name, shape) != shape:
                    raise ValueError(f"{list(shape)} cannot be stored in {list(shapes[node.name])}")
                self._check_values(node)
            except ValueError as error:
                raise ValueError(f"{node.op} {node.name!r}: {error}") from error
        return shapes

    @property
    def _declared(self) -> Mapping[str, Input | Constant | State]:
        return {**self.inputs, **self.constants, **self.state}

    def _check_values(self, node: Node) -> None:
        if node.takes_constant and node.inputs[-1] not in self.constants:
            raise ValueError(f"its second input, {node.inputs[-1]!r}, must be a constant")
        if isinstance(node, nodes.Lut16) and any(self.dtypes[name] != "int16" for name in node.inputs):
            raise ValueError("its input and its table must be int16")
        if isinstance(node, nodes.Igdn) and self.constants[node.inputs[1]].values.min() < 0:
            raise ValueError("gamma has a negative value")
        if isinstance(node, nodes.Clamp) and node.low > node.high:
            raise ValueError(f"low {node.low} is above high {node.high}")

    def _products(self, node: Node) -> int:
        if not isinstance(node, nodes.Convolution | nodes.Igdn):
            return 0
        positions = node.inputs[0] if isinstance(node, nodes.ConvTranspose) else node.name
        return prod(self.shapes[node.inputs[1]]) * prod(self.shapes[positions][1:])

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        defined: set[str] = set()
        for name in (*self.inputs, *self.constants, *self.state, *(node.name for node in self.nodes)):
            if name in defined:
                raise ValueError(f"{name!r} is defined twice")
            defined.add(name)
        computed = [node.name for node in self.nodes]
        for name in self.outputs:
            if name not in computed:
                raise ValueError(f"the output {name!r} is no node. {suggest(name, computed)}")
        if (elements := sum(map(prod, self.shapes.values()))) > MAX_GRAPH_ELEMENTS:
            raise ValueError(f"the tensors hold {elements:,} elements; the limit is {MAX_GRAPH_ELEMENTS:,}")
        if (products := sum(map(self._products, self.nodes))) > MAX_PRODUCTS:
            raise ValueError(f"a step takes {products:,} products; the limit is {MAX_PRODUCTS:,}")
        return self


def parse_graph(data: object, place: object = "graph") -> Graph:
    """A graph from its JSON form, in which tensors may also be arrays."""
    try:
        return Graph.model_validate(data)
    except ValidationError as error:
        raise first_problem(error, place) from error


def first_problem(error: ValidationError, place: object) -> PlanError:
    problem = best_clue(error)
    where = ".".join(map(str, problem["loc"]))
    match problem["type"]:
        case "extra_forbidden":
            found = "unknown key"
        case "missing":
            found = "missing"
        case "value_error":
            found = problem["msg"].removeprefix("Value error, ")
        case _:
            found = f"found {problem['input']!r:.60}. {problem['msg']}"
    return PlanError(f"{place}: {where}" if where else place, found, FORMAT_REMEDY)
