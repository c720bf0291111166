"""What the commands that write reports have in common."""

from pathlib import Path

import click

OUT = click.option("--out", type=click.Path(path_type=Path), metavar="DIR", help="Write the reports here.")
SUMMARY_FILE = click.option(
    "--summary-file",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Append a line for each plan and device.",
)


class ReportingCommand(click.Command):
    """A mistyped option must not leave an earlier run's passing reports in `--out`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, list(args))
        except click.UsageError:
            from runner.report import folder

            lenient = OUT(click.Command(None)).make_context(
                None, args, resilient_parsing=True, ignore_unknown_options=True
            )
            if (out := lenient.params["out"]) and (out / "report.json").is_file():
                folder.begin(out)
            raise
