"""Mutation of C and C++."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from runner.mutation.edits import Edit, Generated
from runner.mutation.languages import Checks, Placement, Woven


@dataclass(frozen=True)
class CFamily:
    plain_c: bool

    def generate(self, path: Path, text: str) -> list[Generated]:
        return []

    def unparsed(self, text: str) -> list[tuple[int, int]]:
        return []

    def weave(
        self,
        sources: Mapping[Path, str],
        edits: Sequence[Edit],
        *,
        switched: bool = True,
        checks: Checks,
        unswitched: Collection[int] = (),
    ) -> Woven:
        return Woven(dict(sources), 0, [Placement() for _ in edits])

    def blame(self, woven: Woven, compiler_log: str) -> set[int]:
        return set()
