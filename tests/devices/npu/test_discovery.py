import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from runner.devices.npu import chip, toolchain
from runner.errors import PlanError
from tests.devices.npu.kernels import npu
from tests.helpers import runner

REPOSITORY = Path(__file__).parents[3]
REAL_PYTHON = os.environ.get("TEST_PYXRT_PYTHON")
needs_real_pyxrt = pytest.mark.skipif(not REAL_PYTHON, reason="TEST_PYXRT_PYTHON names no Python with pyxrt")


def remedy():
    (only,) = npu().remedies
    return only


def test_a_whole_installation_is_found_with_its_versions(bench):
    device = npu()
    assert device.missing is None
    assert device.details == {
        "chip": "RyzenAI-npu1 (stand-in)",
        "target": "npu1",
        "XRT": "2.25.0 (stand-in)",
        "mlir-aie": f"{toolchain.MLIR_AIE}.stand.in",
        "Peano": f"{toolchain.PEANO}.stand.in",
    }


@pytest.mark.parametrize(
    ("target", "names"),
    [
        ("npu1", ["RyzenAI-npu1", "NPU Phoenix"]),
        ("npu2", ["RyzenAI-npu4", "RyzenAI-npu6", "NPU Strix Halo", "NPU Krackan 1", "NPU Gorgon Point"]),
        (None, ["RyzenAI-npu3", "RyzenAI-npu10", "RyzenAI-npu11", "RyzenAI-npu40", ""]),
    ],
)
def test_chips_are_known_by_whole_words(target, names):
    assert {chip.target_of(name) for name in names} == {target}


def test_an_unknown_chip_is_refused_by_name(bench):
    bench.set(chips=["RyzenAI-npu10"])
    assert npu().missing.startswith("it needs a supported chip, not 'RyzenAI-npu10';")


def test_another_card_before_the_npu_is_passed_over(bench):
    bench.set(chips=["xilinx_u250", "NPU Strix"])
    assert (npu().chip.number, npu().targets) == (1, ("npu2",))


@pytest.fixture
def site(bench, tmp_path, monkeypatch):
    """A copy of the installation that a test may damage."""
    copy = tmp_path / "site"
    shutil.copytree(bench.root / "site", copy, ignore=shutil.ignore_patterns("*.gch"))
    monkeypatch.setattr(sys, "path", [str(copy)] + [p for p in sys.path if p != str(bench.root / "site")])
    monkeypatch.setenv("PYTHONPATH", str(copy))
    return copy


@pytest.mark.parametrize(
    ("removed", "reason"),
    [
        ("mlir_aie", f"mlir-aie is not installed: {toolchain.INSTALL_MLIR_AIE}"),
        ("llvm-aie", f"Peano is not installed: {toolchain.INSTALL_PEANO}"),
    ],
)
def test_a_missing_tool_is_the_only_piece_named(site, removed, reason):
    shutil.rmtree(site / removed)
    assert (remedy(), npu().can_build) == (reason, False)


def test_an_old_mlir_aie_is_refused(site):
    (site / "mlir_aie-0.dist-info/METADATA").write_text("Name: mlir_aie\nVersion: 1.4.2\n")
    assert remedy().startswith("mlir-aie 1.4.2 is older than 1.4.3: pip install")
    (site / "mlir_aie-0.dist-info/METADATA").write_text("Name: mlir_aie\nVersion: 1.10.0\n")
    assert npu().missing is None


def test_peano_may_lie_where_its_variable_says(site, monkeypatch):
    monkeypatch.setenv("PEANO_INSTALL_DIR", str(site / "elsewhere"))
    assert remedy().startswith("Peano is not in PEANO_INSTALL_DIR")
    (site / "llvm-aie").rename(site / "elsewhere")
    assert npu().details["Peano"] == "clang version 22.0.0 (stand-in)"


def test_a_run_names_the_missing_pieces_in_one_short_line_and_the_listing_gives_the_remedies(site):
    for piece in ("mlir_aie", "llvm-aie"):
        shutil.rmtree(site / piece)
    (site / "pyxrt.py").unlink()
    assert re.fullmatch(r"it needs mlir-aie, Peano, pyxrt(, [\w ]+)?; see `runner devices`", npu().missing)
    lines = [line.strip() for line in runner("devices").stdout.splitlines()]
    assert f"Peano is not installed: {toolchain.INSTALL_PEANO}" in lines
    assert set(npu().remedies) <= set(lines)


def test_a_chip_is_usable_though_xrt_does_not_say_its_version(bench):
    bench.set(host_info="{}")
    assert (npu().missing, npu().details["XRT"]) == (None, "unknown")


def test_a_missing_pyxrt_still_lets_kernels_be_built(site):
    (site / "pyxrt.py").unlink()
    assert npu().remedies[0].startswith("pyxrt is ")
    assert npu().can_build


def test_pyxrt_of_another_python_is_pointed_to(site, tmp_path):
    (site / "pyxrt.py").unlink()
    packages = tmp_path / "usr/lib/python3/dist-packages"
    packages.mkdir(parents=True)
    assert "install python3-xrt" in chip.find_chip(tmp_path)[1][0].remedy
    (packages / "pyxrt.cpython-312-x86_64-linux-gnu.so").touch()
    assert chip.find_chip(tmp_path)[1][0].remedy.endswith("set RUNNER_NPU_PYTHON=python3.12")


def test_a_broken_pyxrt_or_python_is_told_from_a_missing_one(site, monkeypatch):
    (site / "pyxrt.py").write_text("raise ImportError('libxrt_coreutil.so.2: cannot open')")
    assert re.match(r"pyxrt fails under .*libxrt_coreutil", npu().remedies[0])
    monkeypatch.setenv("RUNNER_NPU_PYTHON", "/nowhere/python")
    assert "/nowhere/python does not start" in npu().remedies[0]


def test_the_driver_its_node_and_permission_are_told_apart(bench, tmp_path, monkeypatch):
    def reason():
        (only,) = chip.find_chip(tmp_path)[1]
        return only.remedy

    bench.set(chips=[])
    assert reason().startswith("the amdxdna driver is not loaded")
    (tmp_path / "sys/module/amdxdna").mkdir(parents=True)
    assert "offers no /dev/accel/accel0" in reason()
    (tmp_path / "dev/accel").mkdir(parents=True)
    (tmp_path / "dev/accel/accel0").touch()
    assert reason().endswith("libxrt-npu2")
    bench.set(chips=[None])
    assert reason().startswith("XRT cannot open the chip (Open /dev/accel/accel0 failed")
    # File modes would not stop root.
    monkeypatch.setattr(os, "access", lambda *_: False)
    assert re.match("no permission to use .*accel0: .* render", reason())


def test_a_chosen_target_must_exist_and_match_the_chip(bench, monkeypatch):
    monkeypatch.setenv("RUNNER_NPU_TARGET", "npu2")
    assert remedy().startswith("RUNNER_NPU_TARGET is npu2 and the chip is npu1")
    monkeypatch.setenv("RUNNER_NPU_TARGET", "strix")
    with pytest.raises(PlanError, match="npu1, npu2"):
        npu()


def test_the_extra_and_the_manual_pin_the_pair_that_messages_name():
    extra = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())["project"]["optional-dependencies"][
        "npu"
    ]
    assert extra == [f"mlir_aie=={toolchain.MLIR_AIE}", f"llvm-aie=={toolchain.PEANO}"]
    manual = (REPOSITORY / "docs/npu.md").read_text()
    assert toolchain.INSTALL_MLIR_AIE.split()[-1] in manual
    assert toolchain.INSTALL_PEANO.split()[-1] in manual


def test_the_product_knows_nothing_of_the_stand_ins():
    sources = [path for path in (REPOSITORY / "runner/devices/npu").rglob("*.*") if path.suffix != ".pyc"]
    assert len(sources) > 5
    assert [path for path in sources if re.search(r"(?i)stand.?in\b|tests|aie_model", path.read_text())] == []


# Prints each public name, two levels deep, with its value if it is a member of an enum.
_NAMES = """
import json, pyxrt
def walk(owner, prefix, depth):
    members = getattr(owner, "__members__", None)
    for name in members or [n for n in vars(owner) if not n.startswith("_")]:
        item = getattr(owner, name)
        if isinstance(item, type) and item.__module__ == "pyxrt" and depth:
            yield from walk(item, f"{prefix}{name}.", depth - 1)
        elif hasattr(type(item), "__members__"):
            yield prefix + name, item.value
        elif callable(item) and getattr(item, "__module__", None) == "pyxrt":
            yield prefix + name, None
print(json.dumps(dict(walk(pyxrt, "", 2))))
"""
_WITHOUT_A_CHIP = """
import pathlib, pyxrt
for make, *args in [(pyxrt.device, 7), (pyxrt.xclbin, "/nowhere"), (pyxrt.xclbin, "/bin/sh"),
                    (pyxrt.xclbin, pathlib.Path("/")), (pyxrt.kernel, None, 1)]:
    try:
        make(*args)
    except RuntimeError as error:
        print(error)
    except TypeError:
        print("TypeError")
"""


def _under(python, script):
    real = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    environment = real if python == REAL_PYTHON else None
    return subprocess.run(
        [python, "-c", script], env=environment, capture_output=True, text=True, check=True
    ).stdout


@needs_real_pyxrt
def test_every_name_and_value_of_the_stand_in_is_the_real_pyxrts(bench):
    ours, real = (json.loads(_under(python, _NAMES)) for python in (sys.executable, REAL_PYTHON))
    assert {"bo.sync", "run.wait", "bo.host_only", "ert_cmd_state.ERT_CMD_STATE_ABORT"} <= ours.keys()
    assert {name: real.get(name, "absent") for name in ours} == ours


@needs_real_pyxrt
def test_the_stand_in_refuses_what_the_real_pyxrt_refuses(bench):
    ours, real = (_under(python, _WITHOUT_A_CHIP).splitlines() for python in (sys.executable, REAL_PYTHON))
    assert len(ours) == 5
    assert all(our in theirs for our, theirs in zip(ours, real, strict=True)), real


@needs_real_pyxrt
@pytest.mark.skipif(Path("/sys/module/amdxdna").exists(), reason="this machine has the driver")
def test_the_real_pyxrt_without_a_chip_leaves_only_the_driver_missing(bench, monkeypatch):
    monkeypatch.setenv("RUNNER_NPU_PYTHON", REAL_PYTHON)
    monkeypatch.delenv("PYTHONPATH")
    assert remedy().startswith("the amdxdna driver is not loaded")
