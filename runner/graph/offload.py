"""The interpreter's walk, with each node offered to a driver that computes it on a device."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from runner.errors import CannotJudge
from runner.graph.certificate import Certificate, NodeBounds
from runner.graph.interpreter import CheckStop, RangeEscape, apply_policy, compute_exactly, walk
from runner.graph.interval import Interval
from runner.graph.model import Graph
from runner.graph.nodes import Dtype, Node, Policy, Shape
from runner.graph.tensors import Array
from runner.graph.trace import Tensors, Trace

__all__ = ["CheckStop", "Driver", "DriverError", "Job", "Kernel", "offload"]


class DriverError(CannotJudge):
    """The driver broke its contract, so the run says nothing about the kernel."""


class Kernel(Protocol):
    """The plan's entries on some device.

    Arguments are an entry's `in` and `inout` buffers, its scalars, and any further parameters that its
    shapes name. A result holds the `out` and `inout` buffers. An array that does not fit the declared
    dtype or size is an error, never wrapped.
    """

    def call(self, entry: str, /, **arguments: Any) -> dict[str, Array]: ...

    def call_many(self, entry: str, calls: Sequence[Mapping[str, Any]]) -> list[dict[str, Array]]:
        """Independent calls in one round trip."""


@dataclass(frozen=True, eq=False)
class Job:
    """One node to compute."""

    node: Node
    operands: Sequence[Array]
    """In the order of `node.inputs`, read-only. After a wrong result they may lie outside `bounds`."""
    shape: Shape
    bounds: NodeBounds
    bits: int

    @property
    def dtype(self) -> Dtype:
        return self.node.dtype

    @property
    def range(self) -> Interval:
        return self.node.limits

    @property
    def policy(self) -> Policy:
        return self.node.policy


class Driver(Protocol):
    @property
    def moves_and_limits(self) -> bool:
        """Whether the device also does movement, stores and policies. If not, the interpreter does them."""

    def declines(self, graph: Graph, certificate: Certificate, bits: int, forced: bool) -> str | None:
        """Why it does not take the graph at this width. `forced` waives the certificate, and only that."""

    def compute(self, job: Job, kernel: Kernel) -> Array:
        """The node's values in any integer dtype: before its policy, or with `moves_and_limits` after it.

        A driver that applies policies raises CheckStop when the device's check fires.
        """


def offload(
    graph: Graph,
    inputs_per_step: Sequence[Tensors],
    certificate: Certificate,
    driver: Driver,
    kernel: Kernel,
    bits: int,
) -> tuple[Trace, dict[str, int]]:
    """The trace, and the number of device calls for each operator."""
    calls: Counter[str] = Counter()

    def count(node: Node, counted: _CountingKernel) -> None:
        if not counted.calls:
            raise DriverError(f"the driver computed {node.op} {node.name!r} without calling the kernel")
        calls[node.op] += counted.calls

    def compute(node: Node, operands: Sequence[Array], shape: Shape) -> Array:
        if node.moves and not driver.moves_and_limits:
            return compute_exactly(node, operands, shape)
        place = f"{node.op} {node.name!r}"
        counted = _CountingKernel(kernel)
        try:
            values = driver.compute(Job(node, operands, shape, certificate.nodes[node.name], bits), counted)
        except CheckStop:
            if not driver.moves_and_limits:
                raise DriverError(f"the driver stopped at {place}, but does not apply policies") from None
            count(node, counted)
            raise
        count(node, counted)
        if not isinstance(values, np.ndarray) or values.dtype.kind not in "iu" or values.shape != shape:
            found = f"{getattr(values, 'dtype', type(values).__name__)} of shape {list(np.shape(values))}"
            raise DriverError(f"the driver gave {found} for {place}, not integers of shape {list(shape)}")
        # Applying the policy again would repair the device's mistake.
        if driver.moves_and_limits and not node.limits.covers(Interval.of_array(values)):
            raise RangeEscape
        return apply_policy(node, values)

    return walk(graph, inputs_per_step, compute), dict(calls)


class _CountingKernel:
    def __init__(self, kernel: Kernel) -> None:
        self._kernel = kernel
        self.calls = 0

    def call(self, entry: str, /, **arguments: Any) -> dict[str, Array]:
        self.calls += 1
        return self._kernel.call(entry, **arguments)

    def call_many(self, entry: str, calls: Sequence[Mapping[str, Any]]) -> list[dict[str, Array]]:
        self.calls += len(calls)
        return self._kernel.call_many(entry, calls)
