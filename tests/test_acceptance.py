import re
import shlex

import pytest

from tests.helpers import ACCEPTANCE, runner


def test_scale_passes_on_both_models_from_any_folder(tmp_path):
    ran = runner(ACCEPTANCE / "scale" / "plan.toml", cwd=tmp_path, out="out")
    assert ran.code == 0, ran
    for device in ("aie2-model", "aie2p-model"):
        outcomes = [r["outcome"] for r in ran.results(plan="scale", device=device, kind="mutant")]
        assert outcomes == ["killed", "killed", "killed", "equivalent"]
        assert len(ran.results(device=device, kind="case", outcome="passed")) == 180
    assert ran.one(device="npu")["outcome"] == "skipped"
    assert ran.one(device="npu")["message"]


@pytest.fixture(scope="module")
def faults(tmp_path_factory):
    return runner(ACCEPTANCE / "faults" / "plan.toml", out=tmp_path_factory.mktemp("faults"))


def test_each_fault_gives_the_code_in_the_readme(faults):
    table = re.findall(r"^\| `([\w-]+)` \| `([\w-]+)` \|", (ACCEPTANCE / "README.md").read_text(), re.M)
    assert faults.code == 1
    assert len(table) == 11
    for name, code in table:
        assert code in faults.faults(set=name, outcome="failed", ok=False), name
    assert {r["outcome"] for r in faults.results(set="sound")} == {"passed"}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("tail-overrun", "load_v<32>(x + i)"),
        ("unaligned-window", "x + 1"),
        ("inherited-rounding", "to_vector<int16_t>(2)"),
        ("narrow-accumulator", "aie::mac"),
        ("shift-60", "to_vector<int32_t>(shift)"),
        ("short-loop", "for (int32_t i = 0; i < n; i += 32)"),
    ],
)
def test_a_diagnostic_names_the_kernels_line(faults, name, text):
    line = faults.results(set=name, ok=False)[0]["location"]["line"]
    assert text in (ACCEPTANCE / "faults" / "faults.cc").read_text().split("\n")[line - 1]


def test_the_rerun_command_runs_that_case_alone(faults, tmp_path):
    failure = faults.results(set="double-rounding")[0]
    assert "y[0]: expected 11, got 12 (1 of 1 differ)" in faults.output
    assert failure["rerun"] in faults.output
    again = runner(*shlex.split(failure["rerun"])[1:], out=tmp_path)
    assert again.code == 1
    assert again.one()["message"] == failure["message"]


def test_qops_passes_its_score_on_enough_mutants(tmp_path):
    ran = runner(ACCEPTANCE / "qops" / "plan.toml", out=tmp_path)
    assert ran.code == 0, ran
    assert len(ran.results(origin="generated", outcome="killed")) >= 150
    assert ran.results(origin="generated", outcome="survived", ok=True)
