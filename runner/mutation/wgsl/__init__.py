"""Mutation of WGSL."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from runner.mutation.edits import Edit, Generated, position
from runner.mutation.languages import Checks, Woven


class Wgsl:
    """Each method imports its part, so that a run without mutants loads no parser for them."""

    def generate(self, path: Path, text: str) -> list[Generated]:
        from runner.mutation.wgsl.generation import generate

        return generate(path, text)

    def unparsed(self, text: str) -> list[tuple[int, int]]:
        from runner.mutation.wgsl.program import analyse

        return [(position(text, start)[0], position(text, end)[0]) for start, end in analyse(text).unparsed]

    def weave(
        self,
        sources: Mapping[Path, str],
        edits: Sequence[Edit],
        *,
        switched: bool = True,
        checks: Checks,
        unswitched: Collection[int] = (),
    ) -> Woven:
        """`checks` asks nothing of this: the device counts the loops of every shader that it builds."""
        if not edits:
            return Woven(dict(sources), 0, [])
        from runner.mutation.wgsl.weaving import weave

        return weave(sources, edits, unswitched if switched else range(len(edits)))

    def blame(self, woven: Woven, compiler_log: str) -> set[int]:
        from runner.mutation.wgsl.weaving import blame

        return blame(woven, compiler_log)


WGSL = Wgsl()
