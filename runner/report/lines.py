"""One short line for each plan and device, appended to a file that many runs may share."""

from collections.abc import Iterator

from runner.report.overview import COLUMNS, cells_of, verdict_of
from runner.report.text import one_line
from runner.results import Report


def render(report: Report) -> Iterator[str]:
    cells = cells_of(report)
    for cell in cells:
        where, verdict = f"{cell.plan} on {cell.device}", cell.verdict
        counts = [
            f"{heading}: {text}" for heading, text in zip(COLUMNS[3:], cell.row[3:], strict=True) if text
        ]
        if verdict.word == "skipped":
            yield one_line(f"{where}: SKIPPED: {verdict.detail}") + "\n"
        else:
            yield one_line("; ".join([f"{where}: {verdict}", *counts])) + "\n"
    if not report.complete or report.message or report.narrowed_by:
        yield one_line(f"runner: {verdict_of(report, cells)}") + "\n"
