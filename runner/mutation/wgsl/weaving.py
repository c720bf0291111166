"""Weaves edits into WGSL, keeping every line where it is.

The woven text names two things that the device declares: `runner_control.mutant`, which is 0 or the
variant to turn on, and the words `runner_reached_N`, with a bit for each site. A site is a statement.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

from runner.mutation.edits import Edit
from runner.mutation.languages import Placement, Woven
from runner.mutation.splicing import Change, narrowed, splice
from runner.mutation.wgsl.linking import has_entry, link
from runner.mutation.wgsl.program import Program, analyse
from runner.mutation.wgsl.switches import Switcher
from runner.mutation.wgsl.syntax import Node, parse
from runner.mutation.wgsl.tokens import tokenize
from runner.mutation.wgsl.wrapping import Wrapper, wrapped

_VARIANT = re.compile(r"/\*<(\d+)\*/.*?/\*>\*/")
_FUNCTION = re.compile(r"\bfn\s")


def weave(sources: Mapping[Path, str], edits: Sequence[Edit], unswitched: Collection[int]) -> Woven:
    linked = link(sources)
    programs = {path: analyse(linked[path].text) for path in {edit.path for edit in edits}}
    sites: dict[Node, int] = {}
    wrappers: defaultdict[Path, list[Wrapper]] = defaultdict(list)
    placements = []
    for index, edit in enumerate(edits):
        program = programs[edit.path]
        changes = _changes(program, sources[edit.path], edit)
        statements = [statement for change in changes if (statement := _statement(program, change))]
        if not changes or len(statements) < len(changes):
            placements.append(Placement())
            continue
        for statement in statements:
            if statement not in sites:
                sites[statement] = len(sites)
                wrappers[edit.path].append(_probe(statement, sites[statement]))
        reached = tuple(sorted({sites[statement] for statement in statements}))
        found = [] if index in unswitched else _switches(program, changes, index)
        wrappers[edit.path] += found
        placements.append(Placement(reached, ((reached[0], index + 1),) if found else ()))
    texts = {path: wrapped(text, wrappers[path]) for path, text in sources.items()}
    return Woven(texts, len(sites), placements)


def _probe(statement: Node, site: int) -> Wrapper:
    """It spans the rest of the block, so that it comes before every switch at the statement."""
    assert statement.parent
    return Wrapper(
        statement.start, statement.parent.end, f"runner_reached_{site // 32} |= {1 << site % 32}u; ", ""
    )


def _switches(program: Program, changes: Sequence[Change], index: int) -> list[Wrapper]:
    switcher = Switcher(program, changes, index)
    found: list[Wrapper] = []
    for change in changes:
        if any(wrapper.start <= change.start and change.end <= wrapper.end for wrapper in found):
            continue
        node = _innermost(program, change)
        if not (node and (wrapper := switcher.wrap(node, change))):
            return []
        found.append(wrapper)
    return found


def _changes(program: Program, text: str, edit: Edit) -> list[Change]:
    changes = [_trimmed(text, Change(*span, edit.replacement)) for span in edit.spans]
    changes = [change for change in changes if not _in_comment(program, change)]
    node = _innermost(program, changes[0]) if len(changes) == 1 else None
    declaration = next((up for up in node.lineage() if up in program.declarations), None) if node else None
    if declaration and declaration.kind == "declaration" and declaration.word == "const" and has_entry(text):
        return list(_at_each_use(program, declaration, changes[0], len(text)))
    return changes


def _trimmed(text: str, change: Change) -> Change:
    """Without the text that it keeps at its ends, but never empty."""
    start, end, new = narrowed(text, change)
    if start == end:  # An insertion needs a neighbour to say which node it is in.
        if start > change.start and not text[start - 1].isspace():
            return Change(start - 1, end, text[start - 1] + new)
        end = len(text) - len(text[end:].lstrip()) + 1
        return Change(start, end, new + text[start:end])
    if not new and (dropped := text[start:end].strip()):
        start = text.index(dropped, start)
        end = start + len(dropped)
    return Change(start, end, new)


def _in_comment(program: Program, change: Change) -> bool:
    if not (node := _innermost(program, change)) or "/" not in node.text:
        return False
    old, new = (tokenize(f"{text} ;") for text in (node.text, splice(program.text, [change], node.span)))
    return [token.text for token in old] == [token.text for token in new]


def _at_each_use(program: Program, constant: Node, change: Change, length: int) -> Iterator[Change]:
    """A module's constant cannot be switched, but each use of it can. Gives none if one cannot."""
    old = constant.children[-1]
    inside = old.start <= change.start and change.end <= old.end
    if not (inside and (new := parse(splice(program.text, [change], old.span), "expression"))):
        return
    program.visit(new, {})
    uses = [node for top in program.declarations for node in top.walk() if node.target is constant]
    names = {node.word for node in new.walk() if node.kind == "name"}
    if not (new.constant and new.type and new.type == old.type) or constant.name in names:
        return
    if all(use.end <= length and names.isdisjoint(use.scope) for use in uses):
        annotation = constant.first("annotation")
        for use in uses:
            yield Change(*use.span, f"{constant.type if annotation else ''}({new.flat})")


def _innermost(program: Program, change: Change) -> Node | None:
    found, candidates = None, program.declarations
    while inner := [node for node in candidates if node.start <= change.start and change.end <= node.end]:
        found, candidates = inner[0], inner[0].children
    return found


def _statement(program: Program, change: Change) -> Node | None:
    """The last statement that must start for the change to matter."""
    node = _innermost(program, change)
    for block in node.lineage() if node else ():
        if block.kind == "block":
            earlier = [child for child in block.children if child.start <= change.start]
            # A change that starts in a gap may add code that runs where the statement before it did.
            if earlier and earlier[-1].kind != "attribute":
                return earlier[-1]
    return None


def blame(woven: Woven, log: str) -> set[int]:
    """The variant at the place of the error; failing that, those on its line, or in its function."""
    for path, text in woven.sources.items():
        if place := re.search(rf"^{re.escape(str(path))}:(\d+):(\d+): ", log, re.MULTILINE):
            lines = text.split("\n")
            line, column = int(place[1]) - 1, int(place[2]) - 1
            near = list(_VARIANT.finditer(lines[line]))
            function = _FUNCTION.split("\n".join(lines[line:]), maxsplit=2)[:2]
            exact = [variant for variant in near if variant.start() <= column < variant.end()]
            return {int(variant[1]) for variant in exact or near or _VARIANT.finditer("".join(function))}
    return set()
