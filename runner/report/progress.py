"""Shows on stderr that a run is working: a bar on a terminal, and now and then a line elsewhere."""

import os
import sys
import time
from typing import TYPE_CHECKING, NoReturn

from runner.results import Result

if TYPE_CHECKING:
    from tqdm import tqdm

# A run that is over sooner shows nothing, and does not pay for the import.
_BAR_AFTER = 0.5
_FIRST_LINE_AFTER, _LINE_EVERY = 2.0, 15.0


class Progress:
    def __init__(self) -> None:
        self._total = self._done = self._failed = 0
        self._started = time.monotonic()
        self._on_terminal = sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
        self._due = _BAR_AFTER if self._on_terminal else _FIRST_LINE_AFTER
        self._bar: tqdm[NoReturn] | None = None

    def expect(self, count: int) -> None:
        self._total += count

    def result(self, result: Result) -> None:
        self._failed += not result.ok and result.outcome != "skipped"

    def advance(self, count: int) -> None:
        self._done += count
        elapsed = time.monotonic() - self._started
        if elapsed < self._due or not self._total:
            return
        failed = f", {self._failed:,} failed" if self._failed else ""
        status = f"{self._done:,} of {self._total:,} cases and mutants{failed}, {elapsed:.0f} s"
        if self._on_terminal:
            self._draw(status)
        else:
            print(f"runner: {status}", file=sys.stderr, flush=True)
        self._due = elapsed + (0.1 if self._on_terminal else _LINE_EVERY)

    def _draw(self, status: str) -> None:
        if self._bar is None:
            from tqdm import tqdm

            tqdm.monitor_interval = 0  # Workers are forked from this process, so it starts no thread.
            self._bar = tqdm(
                total=self._total,
                bar_format="{percentage:3.0f}%|{bar}| {desc}",
                leave=False,
                dynamic_ncols=True,
            )
        self._bar.total, self._bar.n = self._total, self._done
        self._bar.set_description_str(status)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
