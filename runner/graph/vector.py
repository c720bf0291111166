"""Vector files: one graph, its inputs for each step, and what each step must give."""

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, ValidationError

from runner.errors import PlanError
from runner.graph.certificate import WIDTHS, Certificate, certify
from runner.graph.interval import Interval
from runner.graph.model import FORMAT_REMEDY, Graph, first_problem
from runner.graph.nodes import Model, Name
from runner.graph.tensors import Array, TensorReader, encode
from runner.graph.trace import StepResult, Stop, Tensors, Trace

MAX_FILE_BYTES = 64 << 20
MAX_STEPS = 1024
MAX_INLINE_ELEMENTS = 4096


@dataclass(frozen=True, eq=False)
class Vector:
    graph: Graph
    certificate: Certificate
    steps: tuple[Tensors, ...]
    """The inputs of each step."""
    expected: Trace
    files: tuple[Path, ...]
    """Every file that was read, the vector's own first."""


class _Step(Model):
    inputs: dict[str, Any] = Field(default_factory=dict)
    outputs: dict[str, Any] = Field(default_factory=dict)
    state: dict[str, Any] = Field(default_factory=dict)
    stop: Name | None = None


class _VectorFile(Model):
    format: Literal[1]
    kind: Literal["graph"]
    note: str = ""
    graph: Graph
    steps: Annotated[tuple[_Step, ...], Field(min_length=1, max_length=MAX_STEPS)]


def load_vector(path: Path) -> Vector:
    reader = TensorReader(path.parent)
    try:
        stated = _VectorFile.model_validate(read_json(path), context=reader)
    except ValidationError as error:
        raise first_problem(error, path) from error
    graph = stated.graph
    certificate = certify(graph)
    if not certificate.widths:
        raise PlanError(
            path,
            f"the graph is certified for no width: {certificate.why_not(max(WIDTHS))}",
            "Narrow the declared ranges or the constants.",
        )

    steps, finished = [], []
    for index, step in enumerate(stated.steps):
        place = f"{path}: steps.{index}"
        steps.append(_read_tensors(reader, graph, step.inputs, graph.inputs, f"{place}.inputs"))
        if step.stop is None:
            outputs = _read_tensors(reader, graph, step.outputs, graph.outputs, f"{place}.outputs")
            state = _read_tensors(reader, graph, step.state, graph.state, f"{place}.state")
            finished.append(StepResult(outputs, state))
        elif step.outputs or step.state or step is not stated.steps[-1]:
            raise PlanError(place, "results or steps follow a stop", "Remove them; a stop ends the run.")
        elif not any(node.name == step.stop and node.policy == "check" for node in graph.schedule):
            raise PlanError(
                place, f"{step.stop!r} cannot stop the run", "Name a node or state whose policy is check."
            )
    stop = stated.steps[-1].stop
    expected = Trace(tuple(finished), Stop(stop) if stop else None)
    return Vector(graph, certificate, tuple(steps), expected, (path, *reader.files))


def read_json(path: Path) -> object:
    try:
        if (size := path.stat().st_size) > MAX_FILE_BYTES:
            found = f"the file has {size:,} bytes; the limit is {MAX_FILE_BYTES:,}"
            raise PlanError(path, found, "Move large tensors to .npy files.")
        return json.loads(path.read_text(encoding="utf-8-sig"), object_pairs_hook=_without_repeats)
    except (OSError, ValueError, RecursionError) as error:
        raise PlanError(path, f"cannot read it: {error}", "A vector is one JSON object in UTF-8.") from error


def _without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    members: dict[str, object] = {}
    for key, value in pairs:
        if key in members:
            raise ValueError(f"the key {key!r} is repeated")
        members[key] = value
    return members


def _read_tensors(
    reader: TensorReader, graph: Graph, stated: Mapping[str, object], names: Collection[str], place: str
) -> Tensors:
    if stated.keys() != set(names):
        raise PlanError(place, f"found {sorted(stated)}", f"Give exactly {sorted(names)}.")
    tensors = {}
    for name in names:
        try:
            tensors[name] = reader.read(stated[name], graph.dtypes[name], graph.shapes[name])
        except ValueError as error:
            raise PlanError(f"{place}.{name}", str(error), FORMAT_REMEDY) from error
        declared = graph.inputs.get(name)
        if declared and not declared.limits.covers(found := Interval.of_array(tensors[name])):
            remedy = f"Keep them within the input's range, {declared.limits}, or widen it."
            raise PlanError(f"{place}.{name}", f"the values span {found}", remedy)
    return tensors


def write_vector(
    path: Path,
    graph: Graph,
    steps: Sequence[Tensors],
    expected: Trace,
    note: str = "",
    shared: Mapping[str, str] | None = None,
) -> None:
    """Large tensors go to .npy files beside it. `shared` names such a file for a constant, to be reused."""

    def encoded(tensor: Array, label: str, file: str | None = None) -> object:
        if file is None and tensor.size > MAX_INLINE_ELEMENTS:
            file = f"{path.stem}.{label}.npy"
        return encode(tensor, path.parent, file)

    def each(tensors: Tensors, label: str) -> dict[str, object]:
        return {name: encoded(tensors[name], f"{label}-{index}") for index, name in enumerate(tensors)}

    path.parent.mkdir(parents=True, exist_ok=True)
    arrays = {"constants": {"__all__": {"values"}}, "state": {"__all__": {"initial"}}}
    stated = graph.model_dump(exclude_unset=True, exclude_none=True, exclude=arrays)
    for index, (name, constant) in enumerate(graph.constants.items()):
        file = (shared or {}).get(name)
        stated["constants"][name]["values"] = encoded(constant.values, f"constant-{index}", file)
    for index, (name, state) in enumerate(graph.state.items()):
        if state.initial is not None:
            stated["state"][name]["initial"] = encoded(state.initial, f"initial-{index}")
    stated["nodes"] = [
        {key: node[key] for key in ("name", "op", "inputs")} | node for node in stated["nodes"]
    ]

    rows: list[dict[str, object]] = []
    for number, (inputs, result) in enumerate(zip(steps, expected.steps, strict=False), 1):
        parts = {"inputs": inputs, "outputs": result.outputs, "state": result.state}
        rows.append({key: each(tensors, f"{key}{number}") for key, tensors in parts.items() if tensors})
    if expected.stop:
        rows.append({"inputs": each(steps[len(rows)], "stop"), "stop": expected.stop.node})

    document = {"format": 1, "kind": "graph", "note": note, "graph": stated, "steps": rows}
    text = _layout({key: value for key, value in document.items() if value}, levels=3)
    path.write_text(text + "\n", encoding="utf-8", newline="\n")


def _layout(value: object, levels: int, indent: str = "") -> str:
    """JSON with a line for each tensor and each node, not for each number."""
    inner = indent + "  "
    if levels and isinstance(value, dict) and value:
        lines = [f"{json.dumps(key)}: {_layout(item, levels - 1, inner)}" for key, item in value.items()]
        opening, closing = "{", "}"
    elif levels and isinstance(value, list):
        lines = [_layout(item, levels - 1, inner) for item in value]
        opening, closing = "[", "]"
    else:
        return json.dumps(value)
    return f"{opening}\n{inner}" + f",\n{inner}".join(lines) + f"\n{indent}{closing}"
