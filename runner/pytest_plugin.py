"""Collects plans on request. Every pytest run loads this file, so the rest waits until a plan is found."""

from pathlib import Path

import pytest

_LEAVING_OUT = ("ignore", "ignore_glob")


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

    return PlanFile.from_parent(parent, path=file_path)


@pytest.hookimpl(tryfirst=True)  # Before -k deselects.
def pytest_collection_modifyitems(session: pytest.Session, items: list[pytest.Item]) -> None:
    """Otherwise the other tests would pass, and nobody would see that no plan ran."""
    config = session.config
    if session.testsfailed or config.getoption("lf", False):
        return
    asked = [("--runner-plans", glob) for glob in config.getoption("runner_plans")]
    from_the_top = config.invocation_params.dir == config.rootpath
    narrowed = config.args_source == config.ArgsSource.ARGS or any(map(config.getoption, _LEAVING_OUT))
    if from_the_top and not narrowed:
        asked += [("runner_plans", glob) for glob in config.getini("runner_plans")]
    for option, glob in asked:
        if not any(item.path.suffix == ".toml" and item.path.match(glob) for item in items):
            raise pytest.UsageError(f"{option} {glob}: no plan matches in the folders being searched")
