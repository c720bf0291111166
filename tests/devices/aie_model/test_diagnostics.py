"""What the model reports although the chip would stay silent, and what it leaves alone."""

import re
from pathlib import Path

import pytest

from runner.faults import DIAGNOSTICS, FATAL
from tests.helpers import runner

PLANS = Path(__file__).parent / "plans"
CODES = {*DIAGNOSTICS, *FATAL, "entry-mode", "undefined-lane"}
# Each branch ends with a comment that starts with its fault code, if it has one.
BRANCHES = [
    pytest.param(int(found[1]), found[2].partition(":")[0], number, id=found[2])
    for number, line in enumerate((PLANS / "diagnostics.cc").read_text().splitlines(), 1)
    if (found := re.match(r" +case (\d+):.* // (.*)", line))
]


@pytest.fixture(scope="module")
def ran(tmp_path_factory):
    return runner(PLANS / "diagnostics.toml", "--jobs", "1", out=tmp_path_factory.mktemp("out"))


def result_of(ran, name, which):
    [result] = [result for result in ran.results(set=name) if f"which={which}," in result["name"]]
    return result


@pytest.mark.parametrize(("which", "code", "line"), [row for row in BRANCHES if row.values[1] in CODES])
def test_a_fault_is_reported_with_its_line(ran, which, code, line):
    result = result_of(ran, "attempt", which)
    assert set(result["faults"]) - {"mismatch"} == {code}
    assert f"diagnostics.cc:{line}:" in result["message"]


@pytest.mark.parametrize(("which", "code", "line"), [row for row in BRANCHES if row.values[1] not in CODES])
def test_a_near_miss_raises_no_alarm(ran, which, code, line):
    assert result_of(ran, "attempt", which)["outcome"] == "passed"


def test_every_branch_is_judged(ran):
    assert len(ran.results(set="attempt")) == len(BRANCHES) == 34


def test_an_approximation_that_no_output_uses_is_harmless(ran):
    assert result_of(ran, "approximate", 0)["outcome"] == "passed"


@pytest.mark.parametrize(("which", "name"), [(1, "float multiply"), (2, "aie::sqrt"), (3, "bfloat16 cast")])
def test_an_exact_comparison_of_an_approximation_is_refused(ran, which, name):
    result = result_of(ran, "approximate", which)
    assert not result["ok"]
    assert name in result["message"]
