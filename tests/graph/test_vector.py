import copy
import json
import re
from functools import reduce
from operator import getitem
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from runner.errors import PlanError
from runner.graph.interpreter import interpret
from runner.graph.trace import first_difference
from runner.graph.vector import load_vector, write_vector
from tests.graph.strategies import seeded, single_node

DOCS = (Path(__file__).parents[2] / "docs" / "graphs.md").read_text(encoding="utf-8")
EXAMPLE = json.loads(re.search(r"```json\n(.*?)```", DOCS, re.DOTALL)[1])
REMOVED = object()


def edited(folder, changes):
    """The documented example, with each dotted key given a new value."""
    document = copy.deepcopy(EXAMPLE)
    for dotted, value in changes.items():
        *parents, last = (int(key) if key.isdigit() else key for key in dotted.split("."))
        parent = reduce(getitem, parents, document)
        if value is REMOVED:
            del parent[last]
        else:
            parent[last] = value
    path = folder / "vector.json"
    path.write_text(json.dumps(document))
    return path


def holds(vector):
    return first_difference(vector.expected, interpret(vector.graph, vector.steps)) is None


def test_the_documented_example_is_right_and_ends_in_a_stop(tmp_path):
    vector = load_vector(edited(tmp_path, {}))
    assert holds(vector) and len(vector.expected.steps) == 2 and vector.expected.stop.node == "y"
    assert not holds(load_vector(edited(tmp_path, {"steps.1.state.total": [0, 0]})))


def test_a_byte_order_mark_and_crlf_change_nothing(tmp_path):
    path = tmp_path / "vecteur é.json"
    path.write_text(json.dumps(EXAMPLE, indent=1), encoding="utf-8-sig", newline="\r\n")
    assert holds(load_vector(path))


def test_large_and_shared_tensors_go_to_files_that_are_listed(tmp_path):
    x = np.arange(5000, dtype=np.int16).reshape(1, 50, 100)
    graph = single_node({"op": "conv"}, {"x": x}, {"w": np.full((1, 1, 1, 1), 3)})
    path = tmp_path / "new" / "large.json"
    write_vector(path, graph, [{"x": x}], interpret(graph, [{"x": x}]), shared={"w": "shared/w.npy"})
    vector = load_vector(path)
    assert path.stat().st_size < 1000 and set(vector.files) == {p for p in path.parent.rglob("*.*")}
    assert len(vector.files) == 4 and (vector.expected.steps[0].outputs["y"] == 3 * x.astype(int)).all()


def node(op, *inputs, **keys):
    return {"graph.nodes.1": {"name": "y", "op": op, "inputs": inputs, "dtype": "int8", **keys}}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"format": 2}, "format: found 2"),
        ({"steps": []}, "steps: found []"),
        ({"graph.outputs": []}, "outputs: found []"),
        ({"graph.outputs": ["x"]}, "the output 'x' is no node"),
        ({"steps.0.outputs": REMOVED}, "steps.0.outputs: found []\n  Give exactly ['y']"),
        ({"steps.0.state": REMOVED}, "steps.0.state: found []"),
        ({"steps.0.outputs.z": [0]}, "found ['y', 'z']"),
        ({"steps.0.outputs.y": [1, 2, 3]}, "shape [3] for a tensor of [1, 1, 2]"),
        ({"steps.0.outputs.y": [1, 128]}, "128 does not fit int8"),
        ({"steps.0.outputs.y": [1, 2.0]}, "found 2.0 where an integer belongs"),
        ({"steps.0.outputs.y": [1, True]}, "found True where an integer belongs"),
        ({"steps.0.outputs.y": [[1], [2, 3]]}, "rows must be of equal length"),
        ({"steps.0.outputs.y": {"file": "none.npy"}}, "cannot read none.npy"),
        ({"steps.0.inputs.x": [0, 0, 101]}, "the values span 0..101"),
        ({"steps.0.stop": "y"}, "results or steps follow a stop"),
        ({"steps.2.stop": "filtered"}, "'filtered' cannot stop the run"),
        ({"graph.nodes.0.strides": [1, 1]}, "strides: unknown key"),
        ({"graph.nodes.0.op": "convolve"}, "'convolve'"),
        ({"graph.nodes.0.post.shift": 64}, "post.shift: found 64"),
        ({"graph.nodes.0.post.rounding": REMOVED}, "post.rounding: missing"),
        ({"graph.nodes.0.bias": [1, 2]}, "conv 'filtered': bias has 2 values for 1 channels"),
        ({"graph.nodes.0.dilation": [1, 3]}, "leave no output"),
        ({"graph.nodes.0.groups": 2}, "make no 2 groups"),
        ({"graph.nodes.0.range": [0, 200]}, "0..200 is empty or does not fit int8"),
        ({"graph.nodes.0.name": "x"}, "'x' is defined twice"),
        ({"graph.state.total.next": "x"}, "[1, 1, 3] cannot be stored in [1, 1, 2]"),
        ({"graph.state.total.range": [1, 9]}, "the initial values 0..0 leave the range"),
        (node("neg", "filterd"), "Did you mean 'filtered'?"),
        (node("neg", "y"), "'y' is not defined before it"),
        (node("neg", "w"), "not channels x height x width"),
        (node("add", "x", "total"), "do not broadcast"),
        (node("clamp", "total", low=2, high=1), "low 2 is above high 1"),
        (node("slice", "x", start=[0, 0, 2], stop=[1, 1, 4]), "is empty or leaves"),
        (node("concat", "x", "total"), "differ beyond axis 0"),
        (node("pixel_shuffle", "x", factor=2), "1 channels are no multiple of 2^2"),
        (node("lut16", "total", "w"), "the table's shape must be [65536]"),
        (node("rescale", "total", multiplier=2**62, shift=0, rounding="floor"), "certified for no width"),
        ({"graph.inputs.x.shape": [4096, 4096, 4096]}, "68,719,476,736 elements; the limit is 16,777,216"),
        ({"graph.constants.w.shape": [4096] * 4}, "the limit is 16,777,216"),
        ({"graph.nodes.0.padding": [9999] * 4}, "conv 'filtered': [1, 19999, 20000] is"),
    ],
)
def test_a_flawed_vector_is_refused_with_its_place(tmp_path, changes, message):
    path = edited(tmp_path, changes)
    with pytest.raises(PlanError) as refusal:
        load_vector(path)
    assert str(refusal.value).startswith(str(path)) and message in str(refusal.value)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "line 1"),
        (b"\xff\xfe", "utf-8"),
        (b'{"a": 1, "a": 2}', "'a' is repeated"),
        (b"[" * 10**5, "depth"),
    ],
    ids=["empty", "not UTF-8", "repeated key", "deep"],
)
def test_a_file_that_is_not_json_is_refused(tmp_path, content, message):
    (tmp_path / "v.json").write_bytes(content)
    with pytest.raises(PlanError, match=message):
        load_vector(tmp_path / "v.json")


@pytest.mark.parametrize(
    "limit",
    [
        "vector.MAX_FILE_BYTES",
        "tensors.MAX_STATED_ELEMENTS",
        "model.MAX_GRAPH_ELEMENTS",
        "model.MAX_PRODUCTS",
    ],
)
def test_a_vector_past_a_limit_is_refused(tmp_path, monkeypatch, limit):
    monkeypatch.setattr(f"runner.graph.{limit}", 3)
    with pytest.raises(PlanError, match="the limit is 3"):
        load_vector(edited(tmp_path, {}))


def test_a_damaged_array_file_is_refused(tmp_path):
    np.save(tmp_path / "w.npy", np.array([2, -1]))
    whole = (tmp_path / "w.npy").read_bytes()
    for damaged in (
        b"",
        whole[:20],
        whole[:-1],
        whole.replace(b"}", b" ", 1),
        whole.replace(b"(2,)", b"(9,)"),
    ):
        (tmp_path / "w.npy").write_bytes(damaged)
        with pytest.raises(PlanError, match=r"cannot read w\.npy"):
            load_vector(edited(tmp_path, {"graph.constants.w.values": {"file": "w.npy"}}))


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.array([1, 2], object), "cannot read"),
        (np.array([1.0, 2.0]), "float64"),
        (np.array([1, 300]), "300"),
    ],
)
def test_an_array_file_is_never_unpickled_rounded_or_wrapped(tmp_path, array, message):
    np.save(tmp_path / "w.npy", array)
    with pytest.raises(PlanError, match=message):
        load_vector(edited(tmp_path, {"graph.constants.w.values": {"file": "w.npy"}}))


def dotted_keys(value, prefix=""):
    members = (
        value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    )
    for key, member in members:
        yield f"{prefix}{key}"
        yield from dotted_keys(member, f"{prefix}{key}.")


JUNK = [REMOVED, None, True, -1, 0, 2**70, 1.5, "", "x", "y", [], [[]], [0], {}, {"file": "."}, {"file": ""}]


@seeded(400)
@given(st.sampled_from(list(dotted_keys(EXAMPLE))), st.sampled_from(JUNK))
def test_any_edit_gives_a_vector_that_compares_something_or_a_refusal(tmp_path, key, junk):
    try:
        vector = load_vector(edited(tmp_path, {key: junk}))
    except PlanError as refusal:
        assert "vector.json" in refusal.place
    else:
        assert vector.expected.stop or all(step.outputs for step in vector.expected.steps)
        assert len(interpret(vector.graph, vector.steps).steps) <= len(vector.steps)
