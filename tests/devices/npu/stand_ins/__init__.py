"""Strict stand-ins for Peano, mlir-aie and pyxrt. They are not hardware: kernels run on the AIE model.

`install` lays them out as pip and apt would, so the product finds them as it finds the real ones.
"""

import json
import shutil
import subprocess
import sys
from pathlib import Path

from runner.devices import cxx
from runner.devices.aie_model.device import INCLUDE as MODEL
from runner.devices.npu import toolchain

HERE = Path(__file__).parent

# The model and the core's own header use the same names for different things.
_SHARED_NAMES = ("runner_now", "runner_state", "runner_switch", "runner_hang")


def _as_model(*lines):
    renames = [f'#pragma push_macro("{n}")\n#undef {n}\n#define {n} model_{n}' for n in _SHARED_NAMES]
    return "\n".join([*renames, *lines, *(f'#pragma pop_macro("{n}")' for n in _SHARED_NAMES), ""])


def _write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def _program(path, script):
    _write(path, f"#!{sys.executable} -S\n" + (HERE / script).read_text())
    path.chmod(0o755)


def install(root):
    site = root / "site"
    shutil.copytree(HERE / "site", site)
    for name, version in (("mlir_aie", toolchain.MLIR_AIE), ("llvm_aie", toolchain.PEANO)):
        _write(site / f"{name}-0.dist-info/METADATA", f"Name: {name}\nVersion: {version}.stand.in\n")
    _program(site / "llvm-aie/bin/clang++", "peano_clang.py")
    _program(site / "llvm-aie/bin/ld.lld", "peano_lld.py")
    _program(site / "mlir_aie/bin/aiecc", "aiecc.py")

    for header in (MODEL / "aie_api").rglob("*.h*"):
        _write(site / "mlir_aie/include" / header.relative_to(MODEL), _as_model(f'#include "{header}"'))
    abi = f'#include "{cxx.OUR_HEADERS}/native/runner_abi.h"'
    # Silicon reports nothing, and a kernel that is built for it has not met the harness.
    silent = "#define runner_fault(...) ((void)0)\n#undef RUNNER_ABI_H"
    _write(site / "llvm-aie/builtin.h", _as_model(abi, silent, f'#include "{MODEL}/aie_model/dialect.hpp"'))
    _write(site / "llvm-aie/runner_abi.h", "// builtin.h has included the real one.")
    _write(root / "core.cc", _as_model(abi, f'#include "{HERE}/core.cc"'))
    compiler = cxx.identify(cxx.host_command()).command
    subprocess.run([*compiler, "-O1", "-c", "core.cc", "-o", site / "mlir_aie/core.o"], cwd=root, check=True)
    return Bench(root, compiler)


class Bench:
    """An installation, with the settings and the event log of one test."""

    def __init__(self, root, compiler):
        self.root, self.compiler = root, compiler

    def begin(self, folder):
        """The environment in which the product finds the stand-ins."""
        self.folder = folder
        folder.mkdir()
        (folder / "events").touch()
        self.settings = {"compiler": self.compiler, "chips": ["RyzenAI-npu1 (stand-in)"], "watchdog": 2.0}
        self.set()
        return {
            "PYTHONPATH": str(self.root / "site"),
            "RUNNER_NPU_PYTHON": sys.executable,
            "TMPDIR": str(folder),
            "NPU_STAND_IN": str(folder),
        }

    def set(self, **settings):
        """Each stand-in's docstring lists the settings that it reads."""
        self.settings.update(settings)
        (self.folder / "settings.json").write_text(json.dumps(self.settings))

    def count(self, event):
        return (self.folder / "events").read_text().split().count(event)

    def code_sizes(self):
        """Of each program that aiecc was given, in bytes of this CPU's code."""
        events = (self.folder / "events").read_text().split()
        return [int(event.removeprefix("code=")) for event in events if event.startswith("code=")]
