from pathlib import Path

import numpy as np
import pytest
from hypothesis import given

from runner.graph.certificate import Mac, certify
from runner.graph.interpreter import apply_policy, walk
from runner.graph.interval import Interval
from runner.graph.model import parse_graph
from runner.graph.operators import evaluate
from runner.graph.vector import load_vector
from tests.graph.naive import Naive
from tests.graph.strategies import OPS, cases, seeded, single_node

GRAPHS = Path(__file__).parents[2] / "corpus" / "graphs"
TOP = 2**31 - 1


@pytest.mark.parametrize("op", OPS)
def test_no_input_within_range_exceeds_a_bound(op):
    @seeded(150 if op.startswith("conv") else 50)
    @given(cases(op))
    def holds(case):
        bounds = certify(case.graph).nodes["y"]
        naive = Naive(case.node, case.operands)
        values = [naive.at(*index) for index in np.ndindex(case.shape)]
        assert bounds.value.covers(Interval.of(*values))
        assert bounds.intermediate.covers(Interval.of(0, *naive.intermediates))
        if naive.partial_sums:
            assert bounds.mac.partial_sum.covers(Interval.of(*naive.partial_sums))

    holds()


def test_bounds_hold_through_whole_blocks_fed_with_extremes():
    rng = np.random.default_rng(0)
    paths = [*GRAPHS.glob("*/codec-*.json"), *GRAPHS.glob("*/state-*.json")]
    assert len(paths) > 30
    for vector in map(load_vector, paths):

        def compute(node, operands, shape, certificate=vector.certificate):
            bounds, values = certificate.nodes[node.name], evaluate(node, operands, shape)
            assert all(map(Interval.covers, bounds.operands, map(Interval.of_array, operands)))
            assert bounds.value.covers(Interval.of_array(values))
            return apply_policy(node, values)

        declared = vector.graph.inputs.items()
        steps = [
            {name: rng.choice([x.limits.low, x.limits.high], x.shape) for name, x in declared} for _ in "123"
        ]
        walk(vector.graph, steps, compute)


def certificate(node, limits, *constants):
    named = {f"c{index}": np.array(constant) for index, constant in enumerate(constants)}
    return certify(single_node(node, {"x": np.zeros((1, 1, 2), np.int64)}, named, {"x": limits}))


def rescale(multiplier, shift, rounding="floor"):
    return {"op": "rescale", "multiplier": multiplier, "shift": shift, "rounding": rounding}


IGDN = {"op": "igdn", "beta": [0], "gamma_shift": 63, "shift": 0, "rounding": "floor"}
POST = {"multiplier": [1], "offset": [0], "shift": 8, "rounding": "floor"}


@pytest.mark.parametrize(
    ("fits", "too_wide", "what"),
    [
        (({"op": "relu"}, [0, TOP]), ({"op": "relu"}, [-TOP - 2, 0]), "values of 'x'"),
        (
            ({"op": "neg"}, [-TOP, 0]),
            ({"op": "neg", "dtype": "int8", "policy": "clamp"}, [-TOP - 1, 0]),
            "values of 'y'",
        ),
        ((rescale(TOP, 40), [0, 9]), (rescale(TOP + 1, 40), [0, 9]), "parameters of 'y'"),
        (
            (rescale(-TOP - 1, 63), [-TOP - 1, 0]),
            (rescale(-TOP - 1, 63, "half_up"), [-TOP - 1, 0]),
            "intermediates of 'y'",
        ),
        (
            ({"op": "conv"}, [TOP - 1, TOP], [[[[1, -1]]]]),
            ({"op": "conv", "bias": [1]}, [TOP - 1, TOP], [[[[1, -1]]]]),
            "partial sums of 'y'",
        ),
        (
            ({"op": "conv", "post": POST}, [0, 1], [[[[TOP, 0]]]]),
            ({"op": "conv", "post": POST}, [0, 0], [[[[TOP + 1, 0]]]]),
            "values of 'c0'",
        ),
        ((IGDN, [0, TOP], [[2]]), (IGDN, [0, TOP], [[3]]), "intermediates of 'y'"),
    ],
)
def test_one_step_past_a_bound_loses_the_width_and_says_why(fits, too_wide, what):
    assert certificate(*fits).widths == (32, 64)
    assert certificate(*too_wide).widths == (64,)
    assert what in certificate(*too_wide).why_not(32)


def test_a_graph_can_be_certified_for_no_width():
    assert certificate({"op": "abs"}, [-(2**63), 0]).widths == ()


def test_the_mac_record_follows_the_ranges_and_not_the_dtypes():
    mac = certificate({"op": "conv", "bias": [-7]}, [1, 255], [[[[3, -128]]]]).nodes["y"].mac
    assert mac == Mac(input_bits=16, weight_bits=8, partial_sum=Interval(-128 * 255 - 7, 3 * 255))


def test_a_state_has_the_range_that_it_declares():
    state = {"dtype": "int32", "shape": [1, 1, 1], "range": [-5, 9], "next": "y"}
    doubled = {"name": "y", "op": "add", "inputs": ["h", "h"], "dtype": "int32"}
    bounds = certify(parse_graph({"state": {"h": state}, "nodes": [doubled], "outputs": ["y"]})).nodes
    assert (bounds["y"].result, bounds["h"].result) == (Interval(-10, 18), Interval(-5, 9))
