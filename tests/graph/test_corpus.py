import subprocess
import sys
from itertools import product
from pathlib import Path

import numpy as np
import pytest

from runner.graph.interpreter import apply_policy, walk
from runner.graph.trace import first_difference
from runner.graph.vector import load_vector
from tests.graph.naive import Naive
from tests.graph.strategies import OPS, ROUNDINGS

CORPUS = Path(__file__).parents[2] / "corpus"


def contents(root):
    return {path.relative_to(root): path.read_bytes() for path in root.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def vectors():
    return {path: load_vector(path) for path in sorted(CORPUS.glob("graphs/*/*.json"))}


def test_the_scripts_rewrite_the_committed_files_byte_for_byte(tmp_path):
    subprocess.run([sys.executable, "-B", CORPUS / "scripts" / "write.py", tmp_path], check=True)
    written, committed = contents(tmp_path), contents(CORPUS / "graphs")
    assert len(written) > 700
    assert [path for path, content in written.items() if committed.get(path) != content] == []
    assert sum(map(len, committed.values())) < 5_000_000


def test_every_committed_result_equals_python_integers(vectors):
    def compute(node, operands, shape):
        keys = node.model_dump(exclude_none=True)
        if node.op == "store":
            return apply_policy(node, operands[0])
        naive = Naive(keys, operands)
        values = np.array([naive.at(*index) for index in np.ndindex(shape)], object)
        return apply_policy(node, values.reshape(shape))

    for path, vector in vectors.items():
        assert first_difference(vector.expected, walk(vector.graph, vector.steps, compute)) is None, path


@pytest.mark.parametrize("widths", [(32, 64), (64,)])
def test_each_width_has_every_operator_mode_and_awkward_shift(vectors, widths):
    chosen = [vector for vector in vectors.values() if vector.certificate.widths == widths]
    nodes = [node for vector in chosen for node in vector.graph.schedule]
    assert {node.op for node in nodes} >= {*OPS, "store"} - ({"lut16"} if widths == (64,) else set())
    assert {node.policy for node in nodes} == {"clamp", "check"}
    assert sum(bool(vector.expected.stop) for vector in chosen) >= 10

    found = set()
    for node in nodes:
        scaling = getattr(node, "post", node)
        if hasattr(scaling, "rounding"):
            found |= set(product([node.op], [scaling.rounding], np.ravel(scaling.shift).tolist()))
    shifts = (0, 59, 60, 61, 62, 63) if 32 in widths else (0, 32, 63)
    assert found >= set(product(("rescale", "chscale", "mul", "conv"), ROUNDINGS, shifts))
