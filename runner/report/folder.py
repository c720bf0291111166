"""The files of `--out DIR`."""

from collections.abc import Iterable
from pathlib import Path

from runner.errors import CannotJudge
from runner.report import json_report
from runner.results import Report


def begin(folder: Path) -> None:
    """Replaces an earlier run's reports, so that a run which is killed leaves none that reads as complete."""
    write(folder, Report(message="the run did not finish"))


def write(folder: Path, report: Report) -> None:
    _write_whole(folder / "report.json", json_report.render(report))


def _write_whole(path: Path, parts: Iterable[str]) -> None:
    partial = path.with_name(f".{path.name}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("w", encoding="utf-8", errors="replace") as file:
            file.writelines(parts)
        partial.replace(path)
    except OSError as error:
        raise CannotJudge(f"cannot write {path}: {error.strerror}. Choose another --out folder") from None
