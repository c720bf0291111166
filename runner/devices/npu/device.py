"""The `npu` device."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from runner.cache import Cache
from runner.devices.base import Artifact, Build, Device, Session
from runner.errors import CannotJudge


@dataclass(frozen=True)
class Npu(Device):
    suffixes = frozenset({".c", ".cc", ".cpp", ".cxx"})
    exclusive = True

    def commands(self, build: Build) -> list[list[str]]:
        return []

    def build(self, build: Build, cache: Cache) -> Artifact:
        raise CannotJudge(self.missing)

    def open(self, artifact: Artifact, cache: Cache) -> Session:
        raise CannotJudge(self.missing)


def discover(name: str, adapters: Sequence[str] = ()) -> list[Device]:
    missing = []
    for piece, package in (("mlir-aie", "mlir_aie"), ("Peano", "llvm-aie")):
        try:
            metadata.version(package)
        except metadata.PackageNotFoundError:
            missing.append(f"{piece} is not installed (the package {package})")
    if not Path("/sys/module/amdxdna").exists():
        missing.append("the amdxdna driver is not loaded")
    return [Npu(name, name, "; ".join(missing) or "this version cannot drive the NPU yet")]
