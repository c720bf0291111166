"""A plan as pytest items. It runs once, for all its selected items, and each reads its own results."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import pytest

from runner import api
from runner.errors import CannotJudge, PlanError
from runner.report.attention import items_of
from runner.report.overview import cells_of, is_gate, state, verdict_of
from runner.report.text import inert
from runner.results import UNNOTICED, Report, Result

Part = tuple[Literal["set", "mutant", "score"], str]


def _part_of(result: Result) -> Part:
    if result.kind != "mutant":
        return "set", result.set
    return ("score", "") if is_gate(result) else ("mutant", result.name)


class PlanFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        try:
            loaded = api.load(self.path)
            contents = api.contents(loaded)
        except (PlanError, CannotJudge) as error:
            raise self.CollectError(inert(str(error))) from None
        keys = {row.name: key for key, row in loaded.plan.rows}
        parts: list[tuple[str, Part, list[str]]] = []
        for name, cases in contents.sets.items():
            parts.append((f"{keys[name]}[{name}]", ("set", name), cases))
        for name in contents.declared + contents.generated:
            parts.append((f"mutant[{name}]", ("mutant", name), [name]))
        if loaded.plan.mutation.generate:
            parts.append(("score", ("score", ""), contents.generated))
        self._count = len(parts)
        self.config.pluginmanager.register(self._summary)
        for name, part, selects in parts:
            yield PlanItem.from_parent(self, name=inert(name), part=part, selects=selects)

    @cached_property
    def _summary(self) -> "_Summary":
        return _Summary(self.nodeid)

    @cached_property
    def report(self) -> Report:
        chosen = [item for item in self.session.items if isinstance(item, PlanItem) and item.parent is self]
        # An item that selects nothing has an empty set or score, which only a whole run reports.
        whole = len(chosen) == self._count or not all(item.selects for item in chosen)
        keywords = [] if whole else [name for item in chosen for name in item.selects]
        try:
            report = api.run(self.path, devices=self.config.getoption("runner_device"), keywords=keywords)
        except PlanError as error:
            report = Report(message=str(error))
        self._summary.verdict = inert(str(verdict_of(report, cells_of(report))))
        return report

    @cached_property
    def results(self) -> dict[Part, list[Result]]:
        parts: dict[Part, list[Result]] = {}
        for result in self.report.results:
            parts.setdefault(_part_of(result), []).append(result)
        return parts


class _Summary:
    """Says which devices gave the passes, which pytest's dots do not."""

    def __init__(self, plan: str) -> None:
        self.plan, self.verdict = plan, ""

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self.verdict:
            terminalreporter.write_line(f"{self.plan}: {self.verdict}")


class PlanItem(pytest.Item):
    def __init__(self, *, part: Part, selects: list[str], **node: Any) -> None:
        super().__init__(**node)
        self.part, self.selects = part, selects

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name

    def runtest(self) -> None:
        assert isinstance(self.parent, PlanFile)
        report, own = self.parent.report, self.parent.results.get(self.part, [])
        of_devices = self.parent.results.get(("set", ""), [])
        gates = [gate for gate in report.gates if gate.rule == "min_score" and self.part[0] == "score"]
        problems = [f"on {gate.device}: {gate.message}" for gate in gates if not gate.ok]
        if report.message:
            problems += [report.message, *(f"{r.device}: {r.message}" for r in of_devices if r.ok)]
        failures = [result for result in (*of_devices, *own) if not result.ok]
        if any(result.outcome == "skipped" and not result.ok for result in own):
            # The kernel's own failures are why.
            failures = [result for result in report.results if not result.ok and result.kind != "mutant"]
            failures += [result for result in own if not result.ok]
        if problems or failures:
            items = items_of(cells_of(replace(report, results=failures, gates=[])))
            problems += [f"{item.result.outcome} {item.title}\n{item.body}" for item in items]
            pytest.fail(inert("\n\n".join(problems)), pytrace=False)
        if not gates and all(result.outcome in ("skipped", "unviable") for result in own):
            reasons = [result.message for result in own or of_devices]
            pytest.skip(inert(reasons[0]) if reasons else "it is for other devices")
        for result in own:
            if result.outcome in UNNOTICED or state(result) == "failed as expected":
                pytest.xfail(inert(f"{state(result)} on {result.device}"))
