"""Reads from a compiler's errors which edits broke a woven build."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from runner.mutation.c.numbering import EDIT_IN_PATH
from runner.mutation.languages import Woven

_DIAGNOSTIC = re.compile(r": (?:fatal )?(error|warning|note): ")
# GCC puts these before the error. Clang puts notes after it.
_CONTEXT = re.compile(r"required (from|by|for)|In (instantiation|substitution) of|expansion of|inlined from")
_POSITION = re.compile(r"([^/\s:]+):(\d+):")


class Extent(NamedTuple):
    """The lines of the original that were wrapped to switch an edit."""

    edit: int
    path: Path
    first_line: int
    last_line: int


@dataclass(frozen=True)
class WovenWithExtents(Woven):
    extents: Sequence[Extent] = ()


def blamed(woven: Woven, log: str) -> set[int]:
    errors = "\n".join(_error_lines(log))
    if named := {int(edit) for edit in EDIT_IN_PATH.findall(errors)}:
        return named
    # No variant is at fault, so the switch itself is: a value was needed at compile time after all.
    positions = {(name, int(line)) for name, line in _POSITION.findall(errors)}
    return {
        extent.edit
        for extent in (woven.extents if isinstance(woven, WovenWithExtents) else ())
        for name, line in positions
        if extent.path.name.endswith(name) and extent.first_line <= line <= extent.last_line
    }


def _error_lines(log: str) -> Iterator[str]:
    """Each error with its context and notes, and nothing of the warnings."""
    context: list[str] = []
    in_error = False
    for line in log.splitlines():
        if diagnostic := _DIAGNOSTIC.search(line):
            if diagnostic[1] != "note":
                in_error = diagnostic[1] == "error"
            if in_error:
                yield from [*context, line]
            context = []
        elif _CONTEXT.search(line):
            context.append(line)
