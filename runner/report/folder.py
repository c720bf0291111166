"""The files of `--out DIR`."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from runner.errors import CannotJudge
from runner.report import json_report
from runner.results import ExitCode, Report

_UNFINISHED = "the run did not finish"
_MUTATION = "mutation.json"


def begin(folder: Path) -> None:
    """Replaces an earlier run's reports, so that a run which is killed leaves none that reads as passing."""
    # Fixed texts, because the libraries that write the real ones are slow to import.
    test = f'<testcase classname="runner" name="the whole run"><error message="{_UNFINISHED}"/></testcase>'
    suite = f'<testsuite name="runner" tests="1" failures="0" errors="1">{test}</testsuite>'
    files = {
        "report.json": json_report.render(Report(message=_UNFINISHED)),
        "junit.xml": f'<testsuites tests="1" failures="0" errors="1">{suite}</testsuites>\n',
        "report.html": f"<!doctype html><title>INCOMPLETE</title><h1>INCOMPLETE: {_UNFINISHED}</h1>\n",
    }
    _replace(folder, files)


def write(folder: Path, report: Report) -> None:
    from runner.report import elements, junit, page

    files = {
        "junit.xml": junit.render(report),
        "report.html": page.render(report),
        "report.json": json_report.render(report),
    }
    # That format cannot say that it is partial.
    whole = report.exit_code in (ExitCode.OK, ExitCode.FAILED) and not report.shard
    if whole and any(result.origin for result in report.results):
        files[_MUTATION] = elements.render(report)
    _replace(folder, files)


def _replace(folder: Path, files: Mapping[str, Iterable[str]]) -> None:
    """None takes its place before all are written."""
    partial = {name: folder / f".{name}.partial" for name in files}
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name, parts in files.items():
            partial[name].write_text("".join(parts), encoding="utf-8", errors="replace")
        (folder / _MUTATION).unlink(missing_ok=True)
        for name, path in partial.items():
            path.replace(folder / name)
    except OSError as error:
        raise CannotJudge(
            f"cannot write in {folder}: {error.strerror}. Choose another --out folder"
        ) from None
