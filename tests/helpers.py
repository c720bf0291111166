"""Runs the real command on tiny plans."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from textwrap import dedent

import pytest

REPO = Path(__file__).parents[1]
ACCEPTANCE = REPO / "tests" / "acceptance"
RUNNER = [sys.executable, "-m", "runner"]


def environment(**changes):
    """CI's own settings must not reach a run under test. None removes a variable."""
    outside = ("RUNNER_REQUIRE", "GITHUB_ACTIONS", "GITHUB_STEP_SUMMARY", "FORCE_COLOR")
    merged = {**{k: v for k, v in os.environ.items() if k not in outside}, **changes}
    return {name: str(value) for name, value in merged.items() if value is not None}


@dataclass
class Ran:
    code: int
    stdout: str
    stderr: str
    report: dict | None

    @property
    def output(self):
        return self.stdout + self.stderr

    def results(self, **wanted):
        return [
            r for r in self.report["results"] if all(r.get(key) == value for key, value in wanted.items())
        ]

    def one(self, **wanted):
        [result] = self.results(**wanted)
        return result

    def faults(self, **wanted):
        return {code for result in self.results(**wanted) for code in result["faults"]}

    def __repr__(self):
        return f"exit {self.code}\n{self.output[-4000:]}"


def need(program):
    """The tests pass with either compiler alone."""
    if not shutil.which(program):
        pytest.skip(f"there is no {program}")
    return program


def runner(*args, cwd=None, out=None, env=None):
    """With `out`, the reports go there and report.json is read back."""
    words = [*RUNNER, *map(str, args), *(["--out", str(out)] if out else [])]
    done = subprocess.run(
        words, cwd=cwd, env=environment(**(env or {})), capture_output=True, encoding="utf-8", timeout=900
    )
    assert "Traceback (most recent call last)" not in done.stdout + done.stderr, done.stdout + done.stderr
    path = Path(cwd or ".") / (out or "") / "report.json"
    report = json.loads(path.read_bytes()) if out and path.exists() else None
    return Ran(done.returncode, done.stdout, done.stderr, report)


@dataclass
class Project:
    """A folder of a user's files. The fixture `project` gives an empty one."""

    path: Path

    def write(self, files):
        for name, content in files.items():
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            data = content if isinstance(content, bytes) else dedent(content).encode()
            (self.path / name).write_bytes(data)
        return self

    def copy(self, acceptance_plan):
        shutil.copytree(ACCEPTANCE / acceptance_plan, self.path, dirs_exist_ok=True)
        return self

    def edit(self, name, old, new):
        text = (self.path / name).read_text()
        assert old in text
        (self.path / name).write_text(text.replace(old, new))
        return self

    def append(self, name, text):
        return self.write({name: (self.path / name).read_bytes() + b"\n" + dedent(text).encode()})

    def run(self, *args, plan="plan.toml", env=None):
        return runner(plan, *args, cwd=self.path, out="out", env=env)

    def command(self, *args, env=None):
        return runner(*args, cwd=self.path, env=env)
