import warnings
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from runner.graph.exact import round_shift
from runner.graph.interpreter import interpret
from runner.graph.operators import evaluate
from tests.graph.naive import Naive
from tests.graph.strategies import OPS, ROUNDINGS, cases, seeded, single_node


def run(node, x, *constants):
    graph = single_node(node, {"x": x}, {f"c{i}": constant for i, constant in enumerate(constants)})
    return interpret(graph, [{"x": x}]).steps[0].outputs["y"]


@pytest.mark.parametrize("op", OPS)
def test_an_operator_equals_python_integers_at_any_magnitude(op):
    @seeded(150 if op.startswith("conv") else 50)
    @given(cases(op))
    def holds(case):
        assert case.graph.shapes["y"] == case.shape
        values = evaluate(case.graph.nodes[0], case.operands, case.shape)
        naive = Naive(case.node, case.operands)
        assert values.shape == case.shape
        assert values.ravel().tolist() == [naive.at(*index) for index in np.ndindex(case.shape)]

    holds()


@pytest.mark.parametrize("rounding", ROUNDINGS)
@seeded(100)
@given(st.integers(0, 63), st.integers(-(2**63), 2**63 - 1), st.integers(-1, 1))
def test_rounding_equals_fractions_on_and_beside_ties(rounding, shift, seed, nudge):
    tie = (seed >> shift << shift) + (1 << shift >> 1)
    for value in (seed, min(max(tie + nudge, -(2**63)), 2**63 - 1)):
        expected = Naive({}, []).round(value, shift, {"rounding": rounding})
        assert round_shift(value, shift, rounding) == expected
        for element in (np.int64, object):
            arrays = (np.array([item], element) for item in (value, shift))
            assert round_shift(*arrays, rounding).tolist() == [expected]


@pytest.mark.parametrize("bits", [24, 53, 63])
def test_a_sum_one_past_a_fast_path_is_still_exact(bits):
    x = np.full((3, 1, 1), (1 << bits) // 3 + 1 | 1)
    graph = single_node({"op": "conv"}, {"x": x}, {"w": np.ones((1, 3, 1, 1), np.int8)})
    total = evaluate(graph.nodes[0], [x, graph.constants["w"].values], (1, 1, 1))
    assert total.item() == 3 * int(x[0, 0, 0]) > 1 << bits


def onnx_examples(*modules):
    """The node tests of these operators only; collecting every operator's takes many seconds."""
    import importlib

    from onnx.backend.test.case import node

    with warnings.catch_warnings(action="ignore"):
        for module in modules:
            importlib.import_module(f"{node.__name__}.{module}")
    return {case.name: case for case in node._NodeTestCases}


def onnx_node(example):
    from onnx.helper import get_attribute_value

    (node,) = example.model.graph.node
    return node.op_type, {attribute.name: get_attribute_value(attribute) for attribute in node.attribute}


def test_the_convolutions_pass_onnx_node_tests():
    names = {"strides": "stride", "dilations": "dilation", "pads": "padding", "group": "groups"}
    names["output_padding"] = "output_padding"
    passed = []
    for name, example in onnx_examples("conv", "convtranspose").items():
        op, attributes = onnx_node(example)
        (x, weights, *_), (expected, *_) = example.data_sets[0]
        attributes.pop("kernel_shape", None)
        if op not in ("Conv", "ConvTranspose") or x.ndim != 4 or not attributes.keys() <= names.keys():
            continue
        node = {"op": "conv" if op == "Conv" else "conv_transpose"}
        node |= {names[key]: value for key, value in attributes.items()}
        assert (x == x.round()).all() and (weights == weights.round()).all()
        for image, wanted in zip(x, expected, strict=True):
            assert run(node, image.astype(np.int32), weights.astype(np.int32)).tolist() == wanted.tolist(), (
                name
            )
        passed.append(op)
    assert passed.count("Conv") >= 5 and passed.count("ConvTranspose") >= 5


def test_pixel_shuffle_passes_the_onnx_node_test():
    example = onnx_examples("depthtospace")["test_depthtospace_crd_mode_example"]
    (x,), (expected,) = example.data_sets[0]
    node = {"op": "pixel_shuffle", "factor": onnx_node(example)[1]["blocksize"]}
    assert run(node, x[0].astype(np.int32)).tolist() == expected[0].tolist()


def by_onnx(op, arrays, **attributes):
    from onnx.helper import make_node
    from onnx.reference import ReferenceEvaluator

    feeds = {f"in{index}": array.astype(np.float64) for index, array in enumerate(arrays)}
    return ReferenceEvaluator(make_node(op, list(feeds), ["y"], **attributes)).run(None, feeds)[0][0]


@pytest.mark.parametrize(("op", "groups"), [("conv", 1), ("conv", 2), ("conv", 4), ("conv_transpose", 1)])
def test_the_convolutions_equal_the_onnx_evaluator(op, groups):
    rng = np.random.default_rng(groups)
    for stride, dilation, padding in product([(1, 1), (2, 3)], [(1, 1), (2, 1)], [(0,) * 4, (2, 0, 1, 1)]):
        x, bias = rng.integers(-999, 999, (4, 6, 5)), rng.integers(-999, 999, 4)
        weights = rng.integers(-999, 999, (4, 4 // groups, 3, 2))
        keys = {"output_padding": [stride[0] - 1, 0]} if op == "conv_transpose" else {}
        expected = by_onnx(
            op.title().replace("_", ""),
            [x[None], weights, bias],
            strides=stride,
            dilations=dilation,
            pads=padding,
            group=groups,
            **keys,
        )
        keys |= {"stride": stride, "dilation": dilation, "padding": padding, "groups": groups}
        assert run({"op": op, "bias": bias.tolist(), **keys}, x, weights).tolist() == expected.tolist()


@pytest.mark.parametrize("factor", [1, 2, 3])
def test_pixel_shuffle_equals_the_onnx_evaluator(factor):
    x = np.arange(12 * factor**2).reshape(-1, 2, 3)
    expected = by_onnx("DepthToSpace", [x[None]], blocksize=factor, mode="CRD")
    assert run({"op": "pixel_shuffle", "factor": factor}, x).tolist() == expected.tolist()
