"""`runner merge DIR... --out DIR`"""

from pathlib import Path

import click

import runner
from runner.cli.reporting import OUT, SUMMARY_FILE, ReportingCommand
from runner.errors import PlanError


@click.command("merge", cls=ReportingCommand)
@click.argument("folders", nargs=-1, required=True, type=click.Path(path_type=Path), metavar="DIR...")
@OUT
@SUMMARY_FILE
def command(folders: tuple[Path, ...], out: Path | None, summary_file: Path | None) -> int:
    """Join the reports of every shard, and judge the whole."""
    from runner.report.publish import publish

    if out and any(folder.resolve() in (out.resolve(), out.resolve() / "report.json") for folder in folders):
        raise PlanError("--out", f"{out} is also among the shards", "Choose a folder of its own.")
    return publish(lambda: runner.merge(*folders), out, summary_file)
