"""Small cases a second, against the same cases under parametrised pytest with ctypes. Both build cold."""

import sys

from benchmarks.projects import sweep_of, write_project
from benchmarks.timing import RUNNER, median, scratch

PEER = """
import ctypes, subprocess
import numpy as np, pytest
from reference import mix0

@pytest.fixture(scope="session")
def kernel():
    subprocess.run("c++ -O2 -shared -fPIC kernel.cc -o kernel.so".split(), check=True)
    function = ctypes.CDLL("./kernel.so").mix0
    function.argtypes = [ctypes.c_void_p, ctypes.c_void_p, ctypes.c_int32, ctypes.c_int32]
    return function

@pytest.mark.parametrize("n", {0})
@pytest.mark.parametrize("gain", {1})
def test_mix(kernel, n, gain):
    x = np.random.default_rng([n, gain]).integers(-32768, 32768, n, np.int16)
    y = np.empty_like(x)
    kernel(x.ctypes.data, y.ctypes.data, n, gain)
    assert np.array_equal(y, mix0(x, gain))
"""


def main() -> None:
    for cases in (200, 2_000, 5_000, 20_000):
        with scratch() as folder:
            plan = write_project(folder / "project", cases)
            (plan.parent / "test_peer.py").write_text(PEER.format(*sweep_of(cases, 32)))
            pytest = [sys.executable, "-m", "pytest", "-q", "--disable-plugin-autoload", "test_peer.py"]
            ours, theirs = median([RUNNER, plan], runs=3), median(pytest, plan.parent, runs=3)
        rates = f"{cases / ours:,.0f} a second against {cases / theirs:,.0f}"
        print(f"{cases:,} cases: {rates}, {theirs / ours:.1f} times pytest with ctypes")
