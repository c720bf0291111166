"""Expands a set of vector files into its cases, reading and checking every file."""

import os
from collections.abc import Iterator
from pathlib import Path

from runner.cases.entry_vectors import EntryVectors, load_entry_vectors, vector_case
from runner.cases.graph_case import load_driver, vector_at
from runner.errors import PlanError
from runner.plan.layers import Key, shown
from runner.plan.load import LoadedPlan
from runner.plan.sets import CaseSet, Width
from runner.steps.schedule import CaseStep
from runner.steps.sweeps import Point

# A graph takes many calls, whatever its size.
_GRAPH_SIZE = 32_000


class VectorFiles:
    def __init__(self, loaded: LoadedPlan, key: Key, row: CaseSet) -> None:
        self._loaded, self._key, self._row = loaded, key, row
        self._labels: dict[Path, str] = {}
        for glob in row.files or ():
            if not (paths := glob.files()):
                found = f"{glob.pattern!r} matches no file under {glob.folder}, so it gives no case"
                raise loaded.error(
                    (*key, "files"), found, "Globs are relative to the plan file that states them."
                )
            self._labels |= {path: os.path.relpath(path, glob.folder).lstrip("./") for path in paths}
        if len(set(self._labels.values())) < len(self._labels):
            self._labels = {path: os.path.relpath(path, loaded.path.parent) for path in self._labels}
        self._entry_vectors = {path: load_entry_vectors(path) for path in self._labels}
        self.entries: set[str] = set()
        self.files = list(self._labels)

    def cases(self, given: Point, width: Width | None) -> Iterator[CaseStep]:
        for path, label in self._labels.items():
            if vectors := self._entry_vectors[path]:
                yield from self._entry_cases(path, label, vectors, given)
                continue
            vector, plan = vector_at(path), self._loaded.plan
            if not plan.kernel.driver:
                found = f"{shown(path)} is a graph, and the plan has no driver"
                raise self._loaded.error((*self._key, "files"), found, "Name one as `driver` under [kernel].")
            if self._row.compare:
                raise self._loaded.error((*self._key, "compare"), "graphs are compared exactly", "Remove it.")
            load_driver(plan)
            self.entries.update(plan.entry)
            if not width or (width.bits in vector.certificate.widths) == (width.cases == "certified"):
                size = _GRAPH_SIZE + 8 * sum(tensor.size for step in vector.steps for tensor in step.values())
                yield CaseStep(f"{self._row.name}[{label}]", 0, size, file=path)

    def _entry_cases(self, path: Path, label: str, vectors: EntryVectors, given: Point) -> Iterator[CaseStep]:
        names = set()
        for position, stated in enumerate(vectors.cases):
            if stated.name in names:
                raise PlanError(
                    shown(path), f"two cases are named {stated.name!r}", "Give each its own name."
                )
            names.add(stated.name)
            # A case that states a define or a width is for that build alone.
            if any(stated.parameters.get(name, value) != value for name, value in given.items()):
                continue
            case = vector_case(path, stated, self._loaded.plan, self._row, given)
            self.entries.update(step.entry for step in stated.calls)
            size = sum(buffer.size for buffer in case.call.buffers)
            yield CaseStep(
                f"{self._row.name}[{label}:{stated.name}]", 0, size, given, file=path, position=position
            )
