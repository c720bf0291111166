"""What a campaign found, in words and in rows that the plan can take as they are."""

import glob
import os
from collections.abc import Iterator
from pathlib import Path
from textwrap import indent

import tomli_w

from runner.mutation.edits import diff
from runner.plan.layers import shown
from runner.plan.sets import CaseSet
from runner.strengthen.campaign import Strengthened

_SAME_CODE = "its optimised object code is the original's"


def findings(outcome: Strengthened) -> Iterator[str]:
    for bug in outcome.bugs:
        yield f"BUG: the unmutated kernel disagrees with its reference on {indent(bug, '  ').lstrip()}"
        yield "  No vector is written for it. If the kernel need not take it, narrow the plan's ranges."
    files = {path: names for vectors in outcome.vectors.values() for path, names in vectors.items()}
    for path, names in files.items():
        yield f"wrote {shown(path)}, which kills {', '.join(names)}"
    for mutant in outcome.equivalent:
        yield f"equivalent: {mutant.name}: {_SAME_CODE}"
    for mutant in outcome.undecided:
        yield f"undecided: {mutant.name} at {mutant.location.file}:{mutant.location.line}"
        yield indent(diff(outcome.sources[mutant.edit.path], mutant.edit), "  ")
    if outcome.undecided:
        yield "An undecided mutant may be equivalent, or need more `--tries` or a wider `search` range."
    yield (
        f"{outcome.survivors} survivors on {outcome.device}: {sum(map(len, files.values()))} killed by "
        f"{len(files)} new vectors, {len(outcome.equivalent)} equivalent, {len(outcome.undecided)} undecided "
        f"after {outcome.tried} inputs"
    )


def plan_rows(outcome: Strengthened, plan_folder: Path) -> str:
    """Empty when the plan needs no new row."""
    sets = {row.name: row for _, row in outcome.plan.rows if isinstance(row, CaseSet)}
    listed = {path for row in sets.values() for pattern in row.files or () for path in pattern.files()}
    rows = []
    for name, vectors in outcome.vectors.items():
        if listed.issuperset(path.resolve() for path in vectors):
            continue
        folder = glob.escape(os.path.relpath(next(iter(vectors)).parent, plan_folder))
        kept = sets[name].model_dump(
            include={"devices", "timeout", "allow", "special", "compare"}, exclude_defaults=True
        )
        row = {"name": f"{name}-strengthened", "files": [f"{folder}/*.json"], **kept}
        compare = row.pop("compare", {})
        tables = [f"[corpus.compare.{arg}]\n{tomli_w.dumps(stated)}" for arg, stated in compare.items()]
        rows.append("".join(["[[corpus]]\n", tomli_w.dumps(row), *tables]))
    for mutant in outcome.equivalent:
        if mutant.operator:
            rows.append("[[mutation.excuse]]\n" + tomli_w.dumps({"name": mutant.name, "reason": _SAME_CODE}))
    return "\n".join(rows)
