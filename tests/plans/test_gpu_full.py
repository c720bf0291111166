"""The whole plan is run by CI. These cover what its corpus is too small for, and that it stays whole."""

import json

import numpy as np

from runner.graph.interpreter import interpret
from runner.graph.model import parse_graph
from runner.graph.vector import write_vector
from tests.helpers import REPO, runner
from tests.webgpu import on_adapter

PLAN = REPO / "plans" / "gpu-full.toml"


def test_the_plan_is_valid_without_an_adapter():
    assert runner("check", PLAN).code == 0


def test_every_operator_runs_on_the_device_at_both_widths(project):
    graphs, chosen = sorted((REPO / "corpus" / "graphs").glob("[3i]*/*.json")), {}
    for path in graphs:
        for node in json.loads(path.read_bytes())["graph"]["nodes"]:
            chosen.setdefault(node["op"], path)
    ran = run_graphs(project, sorted(set(chosen.values())), widths=(64,))
    assert ran.code == 0, ran
    for kind in ("case", "width"):
        assert {op for result in ran.results(kind=kind) for op in result["calls"]} >= chosen.keys()


def test_more_workgroups_than_an_axis_takes_and_more_terms_than_a_loop(project):
    rng, side, taps = np.random.default_rng(0), 2049, 70_000
    assert side * side > 64 * 65535
    tensors = {"column": (1, side, 1), "row": (1, 1, side), "long": (1, 1, taps)}
    weights = rng.integers(-9, 9, (1, 1, 1, taps))
    corner = {"start": [0, side - 2, side - 70], "stop": [1, side, side]}
    graph = parse_graph(
        {
            "inputs": {name: {"dtype": "int8", "shape": shape} for name, shape in tensors.items()},
            "constants": {"w": {"dtype": "int8", "shape": weights.shape, "values": weights}},
            "nodes": [
                {"name": "grid", "op": "add", "inputs": ["column", "row"], "dtype": "int16"},
                {"name": "corner", "op": "slice", "inputs": ["grid"], "dtype": "int16", **corner},
                {"name": "sum", "op": "conv", "inputs": ["long", "w"], "dtype": "int32"},
            ],
            "outputs": ["corner", "sum"],
        },
        "large",
    )
    steps = [{name: rng.integers(-128, 127, shape, np.int8) for name, shape in tensors.items()}]
    write_vector(project.path / "large.json", graph, steps, interpret(graph, steps))
    ran = run_graphs(project, [project.path / "large.json"])
    assert ran.code == 0, ran
    assert ran.one(kind="case")["calls"]["conv"] > taps // 4096


def run_graphs(project, paths, widths=()):
    plan = f"""
        extends = {json.dumps(str(REPO / "kernels" / "wgsl" / "entries.toml"))}
        devices = ["webgpu"]
        width = [{", ".join(f'{{ name = "{bits} bits", bits = {bits} }}' for bits in widths)}]
        [[corpus]]
        name = "graphs"
        files = {json.dumps([str(path) for path in paths])}
        timeout = 60
    """
    return project.write({"plan.toml": plan}).run(*on_adapter())
