"""What mutation needs from a source language. Importing this loads no parser."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Protocol, cast

from runner.mutation.edits import Edit, Generated


@dataclass(frozen=True)
class Checks:
    """What is added to every build, with or without mutants."""

    count_loops: bool = False
    promises: bool = False
    stack: bool = False


@dataclass(frozen=True)
class Placement:
    """Where one edit went."""

    sites: tuple[int, ...] = ()
    """A call reaches the edit only if one of these ran. Empty: unknown, so every case must run."""
    switches: tuple[tuple[int, int], ...] = ()
    """The (site, variant) cells that turn the mutant on. Empty: it needs its own build."""
    rejected: str = ""
    """Why it cannot build, if the woven build has shown that already."""


@dataclass(frozen=True)
class Woven:
    sources: Mapping[Path, str]
    sites: int
    placements: list[Placement]

    def rejections(self, compiler_log: str) -> dict[int, str]:
        """The edits whose errors in this build would recur in a build of their own, each with its first."""
        return {}

    def as_written(self, message: str) -> str:
        """A compiler's message without the names that weaving made up."""
        return message


class Language(Protocol):
    def generate(self, path: Path, text: str) -> list[Generated]:
        """Mutants in source order. No two give the same text, and none gives the original."""

    def unparsed(self, text: str) -> list[tuple[int, int]]:
        """The first and last line of each region that did not parse."""

    def weave(
        self,
        sources: Mapping[Path, str],
        edits: Sequence[Edit],
        *,
        switched: bool = True,
        checks: Checks,
        unswitched: Collection[int] = (),
    ) -> Woven:
        """Adds the checks and the edits to all the local files of one build.

        The edits whose indices are in `unswitched`, or all if `switched` is false, get reach probes alone.
        """

    def blame(self, woven: Woven, compiler_log: str) -> set[int]:
        """The indices of the edits whose variants caused the errors of a failed woven build."""


def language_of(path: Path, command_line: str = "") -> Language:
    """`command_line` holds the defines and flags, which may use names that the sources define."""
    if path.suffix == ".wgsl":
        return cast(Language, import_module("runner.mutation.wgsl").WGSL)
    from runner.mutation.c import CFamily

    return CFamily(plain_c=path.suffix == ".c", command_line=command_line)
