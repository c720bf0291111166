"""`--help` and `check`, against a bare import of the libraries that each needs."""

import sys

from benchmarks.timing import ACCEPTANCE, RUNNER, median

# pydantic loads its parts on first use, so the bare import names the one that any user of it needs.
_CHECK_NEEDS = "import click, numpy, platformdirs, simpleeval, tomli; from pydantic import BaseModel, Field"


def main() -> None:
    for name, words, needs in (
        ("--help", ["--help"], "import click"),
        ("check", ["check", ACCEPTANCE / "scale" / "plan.toml"], _CHECK_NEEDS),
    ):
        ours, bare = median([RUNNER, *words], runs=21), median([sys.executable, "-c", needs], runs=21)
        print(f"{name}: {ours * 1e3:.0f} ms, {ours / bare:.2f} times the bare import's {bare * 1e3:.0f} ms")
