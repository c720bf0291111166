"""The model against references in Python, and against data from a chip."""

import json
import shutil
from pathlib import Path

import pytest

from tests.helpers import REPO, runner

PLANS = Path(__file__).parent / "plans"
SILICON = REPO.parent / "shared" / "aie2-vectors"


@pytest.mark.parametrize(("plan", "cases"), [("integers", 460), ("floats", 71), ("mmul", 30), ("memory", 12)])
def test_a_family_gives_its_reference(plan, cases, tmp_path):
    ran = runner(PLANS / f"{plan}.toml", "--jobs", "1", out=tmp_path)
    assert ran.code == 0, ran
    assert len(ran.results(outcome="passed")) == cases


@pytest.mark.skipif(not shutil.which("clang++"), reason="needs Clang")
def test_clang_builds_the_same_model_and_accepts_peanos_pragmas(tmp_path):
    plans = [PLANS / f"{plan}.toml" for plan in ("floats", "mmul", "memory")]
    ran = runner(*plans, "--jobs", "1", out=tmp_path, env={"CXX": "clang++"})
    assert ran.code == 0, ran
    assert len(ran.results(outcome="passed")) == 113


@pytest.mark.skipif(not SILICON.is_dir(), reason="the vectors recorded on an AIE2 are not here")
def test_every_lane_recorded_on_an_aie2_is_reproduced(tmp_path):
    lanes = {
        case["name"]: len(case["expected"])
        for path in SILICON.glob("*.json")
        for case in json.loads(path.read_bytes())["cases"]
    }
    ran = runner(PLANS / "silicon.toml", "--jobs", "1", out=tmp_path)
    assert ran.code == 0, ran
    passed = [result["name"] for result in ran.results(outcome="passed", device="aie2-model")]
    reproduced = [name for name in lanes if any(f"case={name}," in title for title in passed)]
    assert len(reproduced) == 70
    assert sum(lanes[name] for name in reproduced) == 13_256
