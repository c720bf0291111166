"""What a run of a graph gives, and how two runs differ."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from runner.graph.tensors import Array

Tensors = Mapping[str, Array]


@dataclass(frozen=True, eq=False)
class StepResult:
    outputs: Tensors
    state: Tensors
    """As written for the next step."""


@dataclass(frozen=True)
class Stop:
    node: str
    escaped: bool = False
    """No check fired: a device that applies policies itself let a value out of the node's range."""

    def __str__(self) -> str:
        if self.escaped:
            return f"a value outside the range of {self.node!r}"
        return f"a stop at {self.node!r}"


@dataclass(frozen=True, eq=False)
class Trace:
    steps: tuple[StepResult, ...]
    """The steps that finished."""
    stop: Stop | None = None
    """What ended the step after them."""


def first_difference(expected: Trace, actual: Trace) -> str | None:
    """The earliest difference in words, or None. Steps count from 1."""
    for number, (wanted, got) in enumerate(zip(expected.steps, actual.steps, strict=False), 1):
        in_outputs = _in_tensors("output", wanted.outputs, got.outputs)
        if difference := in_outputs or _in_tensors("state", wanted.state, got.state):
            return f"step {number}, {difference}"
    if len(expected.steps) == len(actual.steps) and expected.stop == actual.stop:
        return None
    step = min(len(expected.steps), len(actual.steps))
    return f"step {step + 1}: expected {_event(expected, step)}, got {_event(actual, step)}"


def _event(trace: Trace, step: int) -> str:
    return "outputs" if step < len(trace.steps) else str(trace.stop or "no further step")


def _in_tensors(role: str, expected: Tensors, actual: Tensors) -> str | None:
    if expected.keys() != actual.keys():
        return f"{role} tensors: expected {sorted(expected)}, got {sorted(actual)}"
    for name, wanted in expected.items():
        got = actual[name]
        if wanted.shape != got.shape:
            return f"{role} {name}: expected shape {list(wanted.shape)}, got {list(got.shape)}"
        if (differs := wanted != got).any():
            index = tuple(np.argwhere(differs)[0].tolist())
            return (
                f"{role} {name}{list(index)}: expected {wanted[index]}, got {got[index]} "
                f"({np.count_nonzero(differs)} of {wanted.size} differ)"
            )
    return None
