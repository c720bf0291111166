"""Lookup tables, through the real command."""

from pathlib import Path

import pytest

from tests.helpers import runner


@pytest.fixture(scope="module")
def lookup(tmp_path_factory):
    plans = sorted((Path(__file__).parent / "intrinsics").glob("lookup*.toml"))
    return runner(*plans, "--jobs", "1", out=tmp_path_factory.mktemp("lookup"))


@pytest.mark.parametrize("device", ["aie2-model", "aie2p-model"])
@pytest.mark.parametrize("family", ["fetch", "interpolate", "interpolate_floats", "gather"])
def test_a_family_gives_its_reference(lookup, family, device):
    assert {result["outcome"] for result in lookup.results(set=family, device=device)} == {"passed"}, lookup


def test_a_key_with_bits_below_the_step_depends_on_the_rounding_mode(lookup):
    assert "entry-mode" in lookup.faults(set="unset")


def test_a_table_whose_copies_differ_gives_wrong_values(lookup):
    assert lookup.faults(set="one-copy") == {"mismatch"}
