import re
from pathlib import Path

import numpy as np
import pytest

from runner.graph.certificate import certify
from runner.graph.interpreter import compute_exactly, interpret
from runner.graph.model import parse_graph
from runner.graph.offload import CheckStop, DriverError, offload
from runner.graph.operators import evaluate
from runner.graph.trace import Stop, first_difference

LINE = {"dtype": "int8", "shape": [1, 1, 2]}
GRAPH = parse_graph(
    {
        "inputs": {"x": LINE},
        "state": {"h": LINE | {"next": "sum"}},
        "nodes": [
            {"name": "sum", "op": "add", "inputs": ["x", "h"], "dtype": "int8"},
            {"name": "y", "op": "concat", "inputs": ["sum", "x"], "dtype": "int8"},
        ],
        "outputs": ["y"],
    }
)
STEPS = [{"x": np.array([[[3, -50]]])}] * 2


class Idle:
    def call(self, entry, /, **arguments):
        return {}

    def call_many(self, entry, calls):
        return [{} for _ in calls]


class Scripted:
    def __init__(self, answer, moves_and_limits, calls):
        self.answer, self.moves_and_limits, self.calls = answer, moves_and_limits, calls

    def compute(self, job, kernel):
        kernel.call_many("entry", [{}] * self.calls)
        return self.answer(job.node, job.operands, job.shape)


def run(answer, moves_and_limits=False, calls=1, steps=STEPS):
    return offload(GRAPH, steps, certify(GRAPH), Scripted(answer, moves_and_limits, calls), Idle(), 32)


def test_a_driver_gets_the_arithmetic_and_its_calls_are_counted():
    trace, calls = run(evaluate, calls=3)
    assert first_difference(interpret(GRAPH, STEPS), trace) is None
    assert calls == {"add": 6}


def test_a_driver_that_moves_and_limits_gets_every_node_and_store():
    trace, calls = run(compute_exactly, moves_and_limits=True, steps=STEPS * 2)
    assert first_difference(interpret(GRAPH, STEPS * 2), trace) is None and trace.stop == Stop("sum")
    assert calls == {"add": 3, "concat": 2, "store": 2}


def test_the_interpreter_never_repairs_a_wrong_result():
    trace, _ = run(lambda *job: evaluate(*job) + 1)
    assert "expected 3, got 4" in first_difference(interpret(GRAPH, STEPS), trace)


@pytest.mark.parametrize("moves_and_limits", [False, True])
@pytest.mark.parametrize("garbage", [np.int64(-(2**63)), np.uint64(2**64 - 1)])
def test_garbage_ends_in_an_outcome_that_differs(moves_and_limits, garbage):
    trace, _ = run(lambda node, operands, shape: np.full(shape, garbage), moves_and_limits)
    assert trace.stop == Stop("sum", escaped=moves_and_limits)


def test_a_check_that_the_device_misses_is_not_made_for_it():
    trace, _ = run(evaluate, moves_and_limits=True, steps=STEPS * 2)
    assert "expected a stop at 'sum', got a value" in first_difference(interpret(GRAPH, STEPS * 2), trace)


def stops(*job):
    raise CheckStop


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((evaluate, False, 0), "add 'sum' without calling the kernel"),
        ((stops, True, 0), "without calling the kernel"),
        ((stops, False), "does not apply policies"),
        ((lambda *job: evaluate(*job).ravel(),), r"shape \[2\] for add 'sum'"),
        ((lambda *job: evaluate(*job) / 1,), "float64"),
        ((lambda *job: None,), "NoneType"),
    ],
)
def test_a_driver_that_breaks_its_contract_is_an_error(arguments, message):
    with pytest.raises(DriverError, match=message):
        run(*arguments)


def test_the_documented_driver_works():
    class Adds(Idle):
        def call(self, entry, /, a, b, n):
            return {"y": a[:n] + b[:n]}

    docs = (Path(__file__).parents[2] / "docs" / "graphs.md").read_text(encoding="utf-8")
    module = {}
    exec(re.findall(r"```python\n(.*?)```", docs, re.DOTALL)[-1], module)
    driver, certificate = module["DRIVER"], certify(GRAPH)
    assert driver.declines(GRAPH, certificate, 32, False) is None
    trace, calls = offload(GRAPH, STEPS, certificate, driver, Adds(), 32)
    assert first_difference(interpret(GRAPH, STEPS), trace) is None and calls == {"add": 2}
