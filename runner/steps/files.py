"""Expands a set of vector files into its cases, reading and checking every file."""

import os
from collections.abc import Iterator
from pathlib import Path

from runner.cases.entry_case import EntryCase
from runner.cases.entry_vectors import EntryVectors, VectorCase, load_entry_vectors, vector_case
from runner.cases.graph_case import load_driver, vector_at
from runner.errors import PlanError
from runner.plan.layers import Key
from runner.plan.load import LoadedPlan
from runner.plan.sets import CaseSet, Width
from runner.results import CaptureInfo
from runner.steps.schedule import CaseStep
from runner.steps.tables import Point
from runner.wording import shown

# A graph takes many calls, whatever its size.
_GRAPH_SIZE = 32_000


class VectorFiles:
    def __init__(self, loaded: LoadedPlan, key: Key, row: CaseSet) -> None:
        self._loaded, self._key, self._row = loaded, key, row
        self._labels: dict[Path, str] = {}
        for glob in row.files or ():
            if not (paths := glob.files()):
                found = f"{glob.pattern!r} matches no file under {glob.folder}, so it gives no case"
                remedy = "Globs are relative to the plan file that states them."
                raise loaded.error((*key, "files"), found, remedy)
            self._labels |= {path: os.path.relpath(path, glob.folder).lstrip("./") for path in paths}
        if len(set(self._labels.values())) < len(self._labels):
            self._labels = {path: os.path.relpath(path, loaded.path.parent) for path in self._labels}
        self._entry_vectors = {path: load_entry_vectors(path) for path in self._labels}
        self.captures: list[CaptureInfo] = []
        for path, vectors in self._entry_vectors.items():
            capture = vectors and vectors.capture
            if row.hardware and not (capture and capture.hardware):
                found = f"{shown(path)} was not captured on hardware"
                raise loaded.error((*key, "hardware"), found, "Capture it there, or remove `hardware`.")
            if row.masks and not vectors:
                raise loaded.error((*key, "masks"), f"{shown(path)} is a graph", "Remove `masks`.")
            if vectors and capture:
                origin = (capture.device, capture.hardware, capture.software)
                self.captures.append(CaptureInfo(shown(path), *origin, vectors.note))
        self.entries: set[str] = set()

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
                found = f"two cases are named {stated.name!r}"
                raise PlanError(shown(path), found, "Give each its own name.")
            names.add(stated.name)
            # A case that states a define or a width is for that build alone.
            if any(stated.parameters.get(name, value) != value for name, value in given.items()):
                continue
            case = vector_case(path, stated, self._loaded.plan, self._row, given)
            self.entries.update(step.entry for step in stated.calls)
            size = sum(buffer.size for buffer in case.call.buffers)
            name = f"{self._row.name}[{label}:{stated.name}"
            step = CaseStep(f"{name}]", 0, size, given, file=path, position=position)
            if capture := vectors.capture:
                step = step._replace(basis="hardware-capture" if capture.hardware else "software-capture")
            yield step
            for parameter, masks in self._row.masks.items():
                for mask in dict.fromkeys(masks):
                    masked = step._replace(
                        parameters={**given, parameter: mask}, basis=step.basis and "derived"
                    )
                    self._check_mask(case, masked, stated)
                    yield masked._replace(name=f"{name},{parameter}={mask:#x}]")

    def _check_mask(self, whole: EntryCase, step: CaseStep, stated: VectorCase) -> None:
        """A vector says nothing of a lane that was off when it was recorded."""
        assert step.file and step.parameters
        masked = vector_case(step.file, stated, self._loaded.plan, self._row, step.parameters)
        pairs = [(a.slot, b.slot) for a, b in zip(whole.outputs, masked.outputs, strict=True)]
        if all(before.lanes == after.lanes for before, after in pairs):
            found = f"in {step.name} a value changes no output's `mask`"
            remedy = "Name the parameter that the entry's `mask` reads, with values that the file lacks."
            raise self._loaded.error((*self._key, "masks"), found, remedy)
        if any((after.to_write() & ~before.to_write()).any() for before, after in pairs):
            found = f"a mask switches on a lane that is off in {step.name}"
            raise self._loaded.error((*self._key, "masks"), found, "Record the case with every lane on.")


def captured_for(loaded: LoadedPlan, key: Key, row: CaseSet, given: Point) -> Iterator[tuple[str, CaseStep]]:
    """The captured cases that make the set's own calls, each with the name of the set that holds it."""
    for group, other in loaded.plan.rows:
        if other.name not in row.agrees_with or not isinstance(other, CaseSet):
            continue
        outputs = {arg.name for step in row.steps for arg in loaded.plan.entry[step.entry].args} | {"return"}
        for name in sorted(name for name in outputs if other.ignores(name) and not row.ignores(name)):
            found = f"{other.name!r} ignores {name}, so the reference's {name} would never be checked"
            raise loaded.error((*key, "agrees_with"), found, "Compare it in both sets, or in neither.")
        files = VectorFiles(loaded, (group, other.name), other.model_copy(update={"masks": {}}))
        count = 0
        for step in files.cases(given, None):
            vectors = step.file and load_entry_vectors(step.file)
            if not (vectors and vectors.capture and step.position is not None):
                found = f"{step.name} was not captured from a device"
                raise loaded.error((*key, "agrees_with"), found, "Record it with `runner capture`.")
            if [call.entry for call in vectors.cases[step.position].calls] == [s.entry for s in row.steps]:
                count += 1
                yield other.name, step
        if not count:
            found = f"no case of {other.name!r} calls what this set calls"
            raise loaded.error((*key, "agrees_with"), found, "Name the captures of the same entry.")
