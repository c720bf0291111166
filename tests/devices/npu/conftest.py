import pytest

from runner.cache import Cache
from tests.devices.npu import stand_ins


@pytest.fixture(scope="session")
def installation(tmp_path_factory):
    return stand_ins.install(tmp_path_factory.mktemp("stand-ins"))


@pytest.fixture
def bench(installation, tmp_path, monkeypatch):
    """Makes the stand-ins the toolchain and the chip, for this process and those that it starts."""
    for name in ("PEANO_INSTALL_DIR", "RUNNER_NPU_TARGET", "RUNNER_REQUIRE"):
        monkeypatch.delenv(name, raising=False)
    environment = installation.begin(tmp_path / "bench")
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    monkeypatch.syspath_prepend(environment["PYTHONPATH"])
    monkeypatch.setattr("tempfile.tempdir", environment["TMPDIR"])
    return installation


@pytest.fixture(scope="session")
def shared_cache(tmp_path_factory):
    return Cache(tmp_path_factory.mktemp("npu-cache"))


@pytest.fixture
def cache(tmp_path):
    return Cache(tmp_path / "cache")
