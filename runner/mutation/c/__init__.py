"""Mutation of C and C++. The parser is loaded only when there is something to parse."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from runner.mutation.c.blame import WovenWithExtents, blamed
from runner.mutation.c.hint_macros import hint_macros, with_hints_written_out
from runner.mutation.c.loops import with_loop_checks
from runner.mutation.c.numbering import renumbered
from runner.mutation.c.recursion import with_recursion_checks
from runner.mutation.c.stack import array_holders, with_stack_checks
from runner.mutation.edits import Edit, Generated
from runner.mutation.languages import Checks, Woven


@dataclass(frozen=True)
class CFamily:
    plain_c: bool
    command_line: str = ""

    def generate(self, path: Path, text: str) -> list[Generated]:
        from runner.mutation.c.generation import generate

        return generate(path, text, self.plain_c)

    def unparsed(self, text: str) -> list[tuple[int, int]]:
        from runner.mutation.c.source import parsed

        return parsed(text, self.plain_c).unparsed_lines()

    def weave(
        self,
        sources: Mapping[Path, str],
        edits: Sequence[Edit],
        *,
        switched: bool = True,
        checks: Checks,
        unswitched: Collection[int] = (),
    ) -> Woven:
        if not edits:
            return Woven(_with_checks(sources, checks), 0, [])
        from runner.mutation.c.weaving import Weaver

        weaver = Weaver(sources, self.command_line)
        placements = [
            weaver.add(index, edit, switched and index not in unswitched) for index, edit in enumerate(edits)
        ]
        return WovenWithExtents(
            _with_checks(weaver.texts(), checks), weaver.sites, placements, weaver.extents
        )

    def blame(self, woven: Woven, compiler_log: str) -> set[int]:
        return blamed(woven, compiler_log)


def _with_checks(sources: Mapping[Path, str], checks: Checks) -> dict[Path, str]:
    """Checks go in last, so that a variant gets just those that its own build would."""
    checked = {}
    hints = hint_macros(sources.values()) if checks.promises else {}
    holders = array_holders(sources.values()) if checks.stack else set()
    for path, text in sources.items():
        text = with_hints_written_out(text, hints)
        if checks.stack:
            text = with_stack_checks(text, path.suffix == ".c", holders)
        text = renumbered(with_loop_checks(text, count=checks.count_loops, promises=checks.promises))
        checked[path] = with_recursion_checks(text) if checks.count_loops else text
    return checked
