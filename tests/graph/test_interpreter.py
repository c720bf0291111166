import numpy as np
import pytest

from runner.errors import PlanError
from runner.graph.interpreter import interpret
from runner.graph.model import parse_graph
from runner.graph.trace import StepResult, Stop, Trace, first_difference
from tests.graph.strategies import single_node


def line(*values, dtype=np.int16):
    return np.array(values, dtype).reshape(1, 1, -1)


def negated(x, **keys):
    return interpret(single_node({"op": "neg", **keys}, {"x": x}), [{"x": x}])


def test_clamp_saturates_to_the_dtype_or_to_a_stated_range():
    x = line(129, 128, 0, -127, -128)
    by_dtype = negated(x, dtype="int8", policy="clamp").steps[0].outputs["y"]
    assert by_dtype.dtype == np.int8 and by_dtype.ravel().tolist() == [-128, -128, 0, 127, 127]
    by_range = negated(x, dtype="uint8", range=[3, 127], policy="clamp").steps[0].outputs["y"]
    assert by_range.ravel().tolist() == [3, 3, 3, 127, 127]


def test_a_value_past_int64_is_clamped_and_not_wrapped():
    trace = negated(line(-(2**63), dtype=np.int64), policy="clamp")
    assert trace.steps[0].outputs["y"].item() == 2**63 - 1


@pytest.mark.parametrize(("x", "stop"), [(128, None), (129, Stop("y")), (-127, None), (-128, Stop("y"))])
def test_check_is_the_default_and_fires_one_past_each_rail(x, stop):
    trace = negated(line(0, x), dtype="int8")
    assert (trace.stop, len(trace.steps)) == (stop, 0 if stop else 1)


def running_sum(policy):
    one = {"dtype": "int8", "shape": [1, 1, 1]}
    return parse_graph(
        {
            "inputs": {"x": one},
            "state": {
                "total": one | {"range": [0, 20], "policy": policy, "next": "sum", "initial": [5]},
                "earlier": one | {"next": "total"},
            },
            "nodes": [{"name": "sum", "op": "add", "inputs": ["x", "total"], "dtype": "int16"}],
            "outputs": ["sum"],
        }
    )


def test_state_is_read_in_one_step_and_written_for_the_next():
    trace = interpret(running_sum("clamp"), [{"x": line(x)} for x in (10, 10, -1)])
    seen = [[t.item() for t in (*step.outputs.values(), *step.state.values())] for step in trace.steps]
    assert seen == [[15, 15, 5], [25, 20, 15], [19, 19, 20]]


def test_a_check_on_state_names_it_and_keeps_the_earlier_steps():
    trace = interpret(running_sum("check"), [{"x": line(10)}] * 3)
    assert (trace.stop, len(trace.steps)) == (Stop("total"), 1)


@pytest.mark.parametrize("inputs", [{}, {"x": line(128)}, {"x": line(1, 2)}, {"x": line(1, dtype=float)}])
def test_an_input_that_is_not_as_declared_is_refused(inputs):
    with pytest.raises(PlanError, match="step 1"):
        interpret(running_sum("check"), [inputs])


def trace(*lines, state=None, stop=None):
    return Trace(tuple(StepResult({"y": values}, state or {}) for values in lines), stop)


@pytest.mark.parametrize(
    ("actual", "difference"),
    [
        (trace(line(1, 2, 3), line(4, 5, 6, dtype=np.int64)), None),
        (
            trace(line(1, 2, 3), line(4, 0, 0)),
            "step 2, output y[0, 0, 1]: expected 5, got 0 (2 of 3 differ)",
        ),
        (trace(line(1), line(4)), "step 1, output y: expected shape [1, 1, 3], got [1, 1, 1]"),
        (trace(line(1, 2, 3), state={"h": line(0)}), "step 1, state tensors: expected [], got ['h']"),
        (trace(line(1, 2, 3), stop=Stop("y")), "step 2: expected outputs, got a stop at 'y'"),
        (trace(line(1, 2, 3)), "step 2: expected outputs, got no further step"),
    ],
)
def test_the_first_difference_is_named(actual, difference):
    assert first_difference(trace(line(1, 2, 3), line(4, 5, 6)), actual) == difference


@pytest.mark.parametrize(
    "actual", [trace(line(1)), trace(stop=Stop("z")), trace(stop=Stop("y", escaped=True))]
)
def test_only_the_same_stop_matches_an_expected_stop(actual):
    expected = trace(stop=Stop("y"))
    assert first_difference(expected, expected) is None
    assert first_difference(expected, actual).startswith("step 1: expected a stop at 'y', got ")
