"""From addresses in a kernel's library to the kernel's own source line."""

import re
from collections.abc import Sequence
from pathlib import Path

from runner.devices import cxx
from runner.errors import CannotJudge

_LINE = re.compile(r"^(/.*):([1-9]\d*)(?: \(discriminator \d+\))?$", re.M)
_NOT_THE_KERNEL = re.compile(rf"{re.escape(str(cxx.OUR_HEADERS))}/|.*/include/c\+\+/|/usr/(include|lib)/")


class SourceLines:
    def __init__(self, library: Path) -> None:
        self._library = library
        self._known: dict[tuple[int, ...], tuple[str | None, int | None]] = {(): (None, None)}

    def locate(self, frames: Sequence[int]) -> tuple[str | None, int | None]:
        """The innermost place, inlined ones included, that is not in our headers or the system's."""
        key = tuple(frames)
        if key not in self._known:
            command = ["addr2line", "-i", "-e", str(self._library), *map(hex, frames)]
            try:
                places = _LINE.findall(cxx.run_tool(command, self._library.parent))
            except CannotJudge:
                places = []  # The fault stands without its line.
            theirs = ((file, int(line)) for file, line in places if not _NOT_THE_KERNEL.match(file))
            self._known[key] = next(theirs, (None, None))
        return self._known[key]
