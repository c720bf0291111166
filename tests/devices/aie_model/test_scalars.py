"""Scalar code around the API builds, and means what it means on the chip."""

from pathlib import Path

import pytest

from tests.helpers import need, runner

PLAN = Path(__file__).parent / "plans" / "scalars.toml"


@pytest.fixture(scope="module", params=[("c++", "aie2-model"), ("clang++", "aie2p-model")], ids=str)
def ran(request, tmp_path_factory):
    compiler, device = request.param
    need(compiler)
    out = tmp_path_factory.mktemp("out")
    return runner(PLAN, "--device", device, "--jobs", "1", out=out, env={"CXX": compiler})


def test_ordinary_scalar_code_gives_the_chips_values(ran):
    assert ran.one(set="ordinary")["outcome"] == "passed", ran


def test_a_product_of_bfloat16_scalars_is_not_passed_as_exact(ran):
    result = ran.one(set="product")
    assert not result["ok"]
    assert "bfloat16 cast" in result["message"]
