"""The bundled NPU plan, mostly on a reduced copy. CI runs the full plan itself."""

import json
import random
import shutil

import pytest
import tomli

from runner.graph.certificate import certify
from runner.graph.interpreter import interpret
from runner.graph.vector import load_vector, write_vector
from tests.graph.strategies import OPS, make_case
from tests.helpers import REPO, runner

FULL = tomli.loads((REPO / "plans" / "npu-full.toml").read_text(encoding="utf-8"))
KERNEL = "kernels/npu/graph_ops.cc"
TIES = "corpus/graphs/32-bit/rescale-int32-half_even-shift1.json"
WIDE_SUMS = "corpus/graphs/wide-sums/codec-16-bit-floor.json"
SAMPLE = (
    TIES,
    WIDE_SUMS,
    "corpus/graphs/32-bit/conv-post-int8-half_up.json",
    "corpus/graphs/32-bit/rails-int8-stops-above.json",
    "corpus/graphs/64-bit/add-int64.json",
    "corpus/graphs/igdn/igdn-tiny-floor.json",
)
REDUCED = """
    extends = "plans/npu-full.toml"
    devices = ["aie2-model"]
    probe = []
    width = []
    mutant = []
    mutation.generate = []

    [[corpus]]
    name = "graphs"
    min_cases = 1
"""


@pytest.fixture
def copy(project):
    """The real kernel, driver and plan, with six vectors. `plan.toml` extends it and can add rows."""
    for folder in ("kernels/npu", "kernels/common", "probes"):
        shutil.copytree(REPO / folder, project.path / folder)
    project.write({name: (REPO / name).read_bytes() for name in ("plans/npu-full.toml", *SAMPLE)})
    return project.write({"reduced.toml": REDUCED, "plan.toml": 'extends = "reduced.toml"\n'})


def failed(ran):
    return [result for result in ran.report["results"] if not result["ok"]]


def test_the_full_plan_is_valid_and_asks_for_mismatches():
    assert runner("check", "plans/npu-full.toml", cwd=REPO).code == 0
    assert len(FULL["mutant"]) >= 12 and {mutant["fault"] for mutant in FULL["mutant"]} == {"mismatch"}


def test_the_quick_plan_calls_the_core_for_every_arithmetic_operator(tmp_path):
    ran = runner("plans/npu-quick.toml", cwd=REPO, out=tmp_path)
    assert ran.code == 0, ran
    called = {op for result in ran.results(kind="case") for op in result["calls"]}
    assert called == set(OPS) - {"igdn", "pixel_shuffle", "subpos_merge", "slice", "concat", "pad"}
    probes = {result["set"] for result in ran.results(kind="probe", outcome="passed")}
    assert probes == {"rounding", "saturation", "lanes", "requantisation"}


def test_a_mutant_a_vector_a_probe_row_and_a_width_are_added_as_data(copy):
    shutil.copy(REPO / "corpus/graphs/32-bit/abs-int8.json", copy.path / "corpus/graphs/32-bit/added.json")
    ran = copy.append(
        "plan.toml",
        """
        [[mutant]]
        name = "abs negates"
        module = "graph_ops"
        text = "aie::abs(x)"
        replacement = "aie::neg(x)"

        [[probe]]
        name = "one row"
        entry = "shift_round"
        reference = "probes/rounding.py:exact"
        table = [{ mode = "half_away", rounding = 3, shift = 5, n = 48 }]
        inputs.values = { generator = "probes/rounding.py:near_ties" }

        [[width]]
        name = "forced"
        bits = 32
        cases = "uncertified"
        expect = "inexact"
        allow = ["accumulator-wrap"]
        """,
    ).run()
    assert ran.code == 0, ran
    assert ran.one(kind="mutant")["killed_by"] == {"graphs": ["graphs[corpus/graphs/32-bit/added.json]"]}
    assert ran.results(set="one row", outcome="passed")
    assert WIDE_SUMS in ran.one(set="forced", outcome="failed")["name"]
    assert len(ran.results(kind="case", outcome="skipped")) == 2


def test_a_wrong_kernel_turns_the_plan_red(copy):
    ran = copy.edit(KERNEL, "rounding_mode::conv_even", "rounding_mode::conv_odd").run()
    [result] = failed(ran)
    assert (ran.code, result["faults"]) == (1, ["mismatch"]) and TIES in result["name"]


def test_a_wrong_committed_result_turns_the_plan_red(copy):
    vector = json.loads((copy.path / TIES).read_text())
    vector["steps"][0]["outputs"]["rescale1"][0][0][3] += 1
    ran = copy.write({TIES: json.dumps(vector)}).run()
    [result] = failed(ran)
    assert ran.code == 1 and TIES in result["name"] and "rescale1[0, 0, 3]" in result["message"]


def test_a_surviving_mutant_turns_the_plan_red(copy):
    ran = copy.append(
        "plan.toml",
        """
        [[mutant]]
        name = "saturation is off, and only graphs are asked"
        module = "graph_ops"
        text = "saturation_mode::saturate"
        replacement = "saturation_mode::none"
        """,
    ).run()
    assert (ran.code, [result["outcome"] for result in failed(ran)]) == (1, ["survived"])


def test_a_declined_graph_that_the_plan_does_not_declare_turns_it_red(copy):
    shutil.copy(copy.path / SAMPLE[-1], copy.path / "corpus/graphs/32-bit/misplaced.json")
    ran = copy.run()
    [result] = failed(ran)
    assert ran.code == 1 and "misplaced" in result["name"] and "igdn" in result["message"]


def test_the_rounding_probe_tells_the_quirk_from_an_exact_shift(copy):
    ran = copy.append(
        "plan.toml",
        """
        [[probe]]
        name = "no quirk"
        entry = "shift_round"
        reference = "probes/rounding.py:exact"
        sweep = { mode = ["floor"], rounding = [0], shift = [59, 60, 61, 62, 63], n = [64] }
        inputs.values = { generator = "probes/rounding.py:near_ties" }
        patterns = ["random"]
        allow = ["shift-range"]
        """,
    ).run()
    assert [result["outcome"] for result in ran.results(kind="probe")] == ["passed", *["failed"] * 4]


def test_the_driver_takes_uncertified_graphs_only_when_forced(monkeypatch):
    for folder in ("npu", "common"):
        monkeypatch.syspath_prepend(REPO / "kernels" / folder)
    from kernels.npu.driver import DRIVER

    def declines(name, bits, forced):
        vector = load_vector(REPO / name)
        return DRIVER.declines(vector.graph, vector.certificate, bits, forced)

    assert "not certified for 32 bits: the partial sums" in declines(WIDE_SUMS, 32, forced=False)
    assert declines(WIDE_SUMS, 32, forced=True) is None and declines(WIDE_SUMS, 64, forced=False) is None
    assert "the core has 32" in declines("corpus/graphs/64-bit/add-int64.json", 32, forced=True)


def test_the_kernel_is_exact_on_random_graphs_that_are_not_in_the_corpus(copy):
    ops = OPS[: OPS.index("lut16")] + ("conv", "conv_transpose") * 4
    written = 0
    for seed in range(1500):
        case = make_case(ops[seed % len(ops)], random.Random(seed))
        if 32 in certify(case.graph).widths:
            path = copy.path / "corpus/graphs/32-bit" / f"random-{seed}.json"
            write_vector(path, case.graph, [case.inputs], interpret(case.graph, [case.inputs]))
            written += 1
    ran = copy.append("plan.toml", 'width = [{ name = "wide lanes", bits = 64 }]').run()
    assert ran.code == 0, ran
    assert len(ran.results(kind="width", outcome="passed")) > written > 400
