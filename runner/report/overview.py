"""A report at a glance: one cell for each plan and device, and the verdict on the whole."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from runner.report.text import count
from runner.results import UNNOTICED, ExitCode, Gate, Kind, Report, Result

Tone = Literal["good", "bad", "neutral"]
COLUMNS = ("plan", "device", "result", "cases", "probes", "widths", "mutants")


class Headline(NamedTuple):
    """The verdict on a cell or on the whole run, as it is shown."""

    word: str
    tone: Tone
    detail: str = ""

    def __str__(self) -> str:
        return f"{self.word}: {self.detail}" if self.detail else self.word


@dataclass
class Cell:
    plan: str
    device: str
    results: list[Result] = field(default_factory=list)
    score: Gate | None = None  # once it has been judged
    verdict: Headline = field(init=False)

    def of_kind(self, kind: Kind) -> list[Result]:
        return [result for result in self.results if result.kind == kind]

    @property
    def row(self) -> tuple[str, ...]:
        """Its text under each of COLUMNS."""
        cases = (tally(self.of_kind(kind)) for kind in ("case", "probe", "width"))
        return (self.plan, self.device, self.verdict.word, *cases, mutant_tally(self.of_kind("mutant")))

    @property
    def counts(self) -> list[str]:
        """Such as `cases: 5 passed`, for each kind that it has."""
        return [f"{heading}: {text}" for heading, text in zip(COLUMNS[3:], self.row[3:], strict=True) if text]


def cells_of(report: Report) -> list[Cell]:
    cells: dict[tuple[str, str], Cell] = {}
    for result in report.results:
        if (key := (result.plan, result.device)) not in cells:
            cells[key] = Cell(*key)
        cells[key].results.append(result)
    for gate in report.gates:
        if gate.rule == "min_score" and gate.value is not None:
            cells[gate.plan, gate.device].score = gate
    for cell in cells.values():
        cell.verdict = _cell_verdict(cell.results, report)
    return list(cells.values())


def filled_columns(cells: Iterable[Cell]) -> tuple[list[str], list[list[str]]]:
    """The summary table's headings and rows, without the columns that would be empty."""
    rows = [cell.row for cell in cells]
    kept = [index for index in range(len(COLUMNS)) if any(row[index] for row in rows)]
    return [COLUMNS[index] for index in kept], [[row[index] for index in kept] for row in rows]


def is_gate(result: Result) -> bool:
    """Whether it tells of the score, where others of its kind tell of one mutant."""
    return result.kind == "mutant" and result.origin is None


def _cell_verdict(results: list[Result], report: Report) -> Headline:
    if unjudged := next((result for result in results if result.could_not_judge), None):
        return Headline("ERROR", "bad", unjudged.message)
    if not all(result.ok for result in results):
        return Headline("FAILED", "bad")
    if all(result.outcome == "skipped" for result in results):
        return Headline("skipped", "neutral", results[0].message)
    if not report.complete:
        return Headline("INCOMPLETE", "bad")
    if all(result.kind == "device" for result in results):
        return Headline("built only", "neutral", "nothing was run")
    if report.shard:
        return Headline("shard only", "neutral")
    return Headline("passed", "good")


def state(result: Result) -> str:
    """Its outcome, in words that cannot be taken for a failure where that was expected."""
    if result.outcome == "failed" and result.ok:
        return "inexact as expected" if result.expect == "inexact" else "failed as expected"
    return result.outcome


def tally(results: Iterable[Result]) -> str:
    return ", ".join(f"{number:,} {word}" for word, number in sorted(Counter(map(state, results)).items()))


def mutant_tally(results: Iterable[Result]) -> str:
    """Such as `killed 18 of 18, 1 equivalent`."""
    mutants = [result for result in results if not is_gate(result)]
    judged = [result for result in mutants if result.outcome in ("killed", *UNNOTICED)]
    killed = sum(result.outcome == "killed" for result in judged)
    others = tally(result for result in mutants if result.outcome not in ("killed", *UNNOTICED))
    return ", ".join(filter(None, [f"killed {killed:,} of {len(judged):,}" if judged else "", others]))


def verdict_of(report: Report, cells: list[Cell]) -> Headline:
    """Only a whole run in which something ran, and everything held, is called passed."""
    if not report.complete:
        return Headline("INCOMPLETE", "bad", report.message or "the run did not finish")
    part = f" in shard {report.shard.index}/{report.shard.count}" if report.shard else ""
    if report.exit_code == ExitCode.CANNOT_JUDGE:
        unjudged = [f"{cell.plan} on {cell.device}" for cell in cells if cell.verdict.word == "ERROR"]
        return Headline("COULD NOT JUDGE", "bad", (report.message or ", ".join(unjudged)) + part)
    if not report.ok:
        failures = sum(not result.ok and result.outcome != "skipped" for result in report.results)
        return Headline("FAILED", "bad", f"{count(failures, 'expectation')} did not hold{part}")
    if report.shard:
        return Headline("PARTIAL", "neutral", f"nothing failed{part}; `runner merge` gives the verdict")
    ran = _devices(cells, "passed")
    if not ran:
        return Headline("BUILT ONLY", "neutral", "nothing was run, so nothing was proved")
    models = [device for device in ran if device.endswith("-model")]
    where = [device for device in ran if device not in models]
    if models:
        where.append(f"{' and '.join(models)} ({'models' if models[1:] else 'a model'}, not the NPU)")
    parts = [f"on {' and on '.join(where)}"]
    if skipped := _devices(cells, "skipped"):
        parts.append(f"skipped {' and '.join(skipped)}")
    if report.narrowed_by:
        parts.append(f"only the part selected by {' and '.join(report.narrowed_by)}")
    return Headline("PASSED", "good", "; ".join(parts))


def _devices(cells: list[Cell], word: str) -> list[str]:
    return list(dict.fromkeys(cell.device for cell in cells if cell.verdict.word == word))
