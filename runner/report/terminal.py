"""Progress while a run works, and a summary after it."""

from collections import Counter, defaultdict

import click
from tabulate import tabulate

from runner.results import Report, Result


class Progress:
    def expect(self, count: int) -> None: ...

    def advance(self, count: int) -> None: ...

    def result(self, result: Result) -> None: ...

    def close(self) -> None: ...


def summarise(report: Report) -> None:
    for result in [result for result in report.results if not result.ok][:30]:
        click.echo(f"{result.outcome.upper()} {result.plan} on {result.device}: {result.name}")
        for text in filter(None, (result.message, result.diff, result.rerun)):
            click.echo("  " + text.replace("\n", "\n  "))
    counts: dict[tuple[str, str, str], Counter[str]] = defaultdict(Counter)
    for result in report.results:
        counts[result.plan, result.device, result.kind][result.outcome] += 1
    click.echo(tabulate([(*key, ", ".join(f"{n} {o}" for o, n in c.items())) for key, c in counts.items()]))
    click.echo(f"exit {report.exit_code} in {report.seconds:.1f} s {report.message}")
