"""Mutated sources, line by line, with what became of the mutants on each."""

from collections import defaultdict
from dataclasses import dataclass, field

from runner.report.text import count
from runner.results import UNNOTICED, Report, Result


@dataclass
class Line:
    text: str
    killed: int = 0  # counted once for each device
    unnoticed: dict[str, list[Result]] = field(default_factory=lambda: defaultdict(list))  # by name


@dataclass
class Listing:
    plan: str
    file: str
    lines: list[Line]

    @property
    def unnoticed(self) -> int:
        return sum(len(line.unnoticed) for line in self.lines)

    @property
    def tally(self) -> str:
        kills = sum(line.killed for line in self.lines)
        if not kills and not self.unnoticed:
            return "no mutant was killed"
        return f"{count(kills, 'kill')}, {self.unnoticed:,} unnoticed"


def listings_of(report: Report) -> list[Listing]:
    listings = {
        (plan.name, file): Listing(plan.name, file, [Line(line) for line in text.split("\n")])
        for plan in report.plans
        for file, text in plan.sources.items()
    }
    for result in report.results:
        if result.origin and result.location:
            line = listings[result.plan, result.location.file].lines[result.location.line - 1]
            line.killed += result.outcome == "killed"
            if result.outcome in UNNOTICED:
                line.unnoticed[result.name].append(result)
    return list(listings.values())
