"""The package as a user gets it: in an environment of its own, away from the checkout."""

import subprocess
import sys

import pytest

from tests.helpers import REPO, environment

pytestmark = pytest.mark.slow


def call(*words, cwd):
    done = subprocess.run(words, cwd=cwd, env=environment(PYTHONPATH=None), capture_output=True, text=True)
    assert done.returncode == 0, (done.stdout + done.stderr)[-4000:]
    return done.stdout


def wheel(folder):
    call(sys.executable, "-m", "pip", "wheel", "--no-deps", "-w", folder, REPO, cwd=folder)
    return next(folder.glob("*.whl"))


def git_url(folder):
    if not (REPO / ".git").exists():
        pytest.skip("this copy is not a git repository")
    return f"git+{REPO.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_an_installed_runner_passes_its_bundled_plans(source, tmp_path):
    call(sys.executable, "-m", "venv", "env", cwd=tmp_path)
    call("env/bin/python", "-m", "pip", "install", source(tmp_path), cwd=tmp_path)
    where = call("env/bin/python", "-c", "import runner; print(runner.__file__)", cwd=tmp_path)
    assert where.startswith(str(tmp_path))

    call("env/bin/runner", "init", "work", "--bundled", cwd=tmp_path)
    call("env/bin/runner", "check", *sorted(tmp_path.glob("work/plans/*.toml")), cwd=tmp_path)
    assert "PASSED" in call("env/bin/runner", "work/plans/npu-full.toml", "--out", "out", cwd=tmp_path)
    assert "<h1>PASSED</h1>" in (tmp_path / "out/report.html").read_text()

    call("env/bin/runner", "init", "starter", cwd=tmp_path)
    assert "PASSED" in call("env/bin/runner", "starter/plan.toml", cwd=tmp_path)
