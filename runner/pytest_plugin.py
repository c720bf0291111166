"""Collects plans on request. Every pytest run loads this file, so the rest waits until a plan is found."""

from pathlib import Path

import pytest

_FOUND = pytest.StashKey[list[Path]]()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("runner", "kernel test plans")
    group.addoption(
        "--runner-plans", action="append", default=[], metavar="GLOB", help="collect the plans that match"
    )
    group.addoption(
        "--runner-device", action="append", default=[], metavar="NAME", help="in place of each plan's devices"
    )
    parser.addini("runner_plans", "globs of the plans to collect", type="args")


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if file_path.suffix != ".toml" or file_path.name == "pyproject.toml":
        return None
    globs = [*parent.config.getoption("runner_plans"), *parent.config.getini("runner_plans")]
    if not parent.session.isinitpath(file_path) and not any(map(file_path.match, globs)):
        return None
    from runner.pytest_items import PlanFile

    parent.config.stash.setdefault(_FOUND, []).append(file_path)
    return PlanFile.from_parent(parent, path=file_path)


def pytest_collection_modifyitems(config: pytest.Config) -> None:
    """Otherwise the other tests would pass, and nobody would see that no plan ran."""
    for glob in config.getoption("runner_plans"):
        if not any(path.match(glob) for path in config.stash.get(_FOUND, [])):
            raise pytest.UsageError(f"--runner-plans {glob}: no plan matches in the folders being searched")
