"""A whole plan, and the keys that describe mutants."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from runner.faults import FaultCode
from runner.plan.fields import DeviceName, File, Identifier, Table, Text, refuse
from runner.plan.kernel import Entry, Kernel
from runner.plan.sets import CaptureSet, CaseSet, LeftOut, Width
from runner.plan.source_probes import AnyProbe, SourceProbe


class DeclaredMutant(Table):
    """An edit to a copy of a module, and what the cases must make of it."""

    name: Text
    """What the edit gets wrong. Unique among the mutants."""
    module: Text
    """The module to edit."""
    text: Annotated[str, Field(min_length=1)]
    """The text to replace. It must match exactly once, unless `occurrence` or `all` is given."""
    replacement: str
    """What takes its place."""
    occurrence: Annotated[int, Field(ge=1)] | None = None
    """Which match to replace, counting from 1."""
    all: bool = False
    """Replace every match."""
    expect: Literal["killed", "equivalent"] = "killed"
    """An equivalent mutant is run against every case, and fails if it dies."""
    reason: Text | None = None
    """Why the edit cannot change a result. Needed for an equivalent mutant."""
    by: Text | None = None
    """What must kill it: `corpus`, or one set, probe or width. By default the corpus, if the plan has one."""
    fault: FaultCode | None = None
    """The fault code that it must die of."""
    devices: Annotated[list[DeviceName], Field(min_length=1)] | None = None
    """Judge it only on these of the plan's devices."""

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.text == self.replacement:
            raise refuse("the replacement is the text itself", "A mutant must change something.")
        if self.all and self.occurrence:
            raise refuse("found both `all` and `occurrence`", "Give one of them.")
        if self.expect == "equivalent" and not self.reason:
            raise refuse("an equivalent mutant has no `reason`", "Say why the edit cannot change a result.")
        if self.expect == "equivalent" and (self.by or self.fault):
            raise refuse("an equivalent mutant has `by` or `fault`", "Those describe a kill; remove them.")
        return self


class Excuse(Table):
    """One generated mutant that no case can kill. It is still run, and fails if it dies."""

    name: Text
    """The mutant's name, as the report gives it."""
    reason: Text
    """Why no input can show it."""
    devices: Annotated[list[DeviceName], Field(min_length=1)] | None = None
    """Excuse it only on these devices."""


class Mutation(Table):
    """Generated mutants, and how all mutants are run."""

    generate: list[Text] = []
    """The modules to mutate automatically."""
    devices: Annotated[list[DeviceName], Field(min_length=1)] | None = None
    """Judge the generated mutants only on these devices."""
    min_score: Annotated[float, Field(ge=0, le=100)] = 100.0
    """The least score on each device: generated mutants killed, per 100 killed, survived or uncovered."""
    excuse: list[Excuse] = []
    """Generated mutants that are left out of the score, each with its reason."""
    every_case: Literal["none", "declared", "all"] = "none"
    """Which mutants go on past their first kill, to report every case that kills them."""


class Plan(Table):
    """A test plan for one kernel."""

    format: Literal[1] = 1
    """The version of the plan format."""
    name: Text | None = None
    """The name in results. By default the file's, or for `plan.toml` its folder's. It is not inherited."""
    extends: File | None = None
    """A base plan. Tables merge by key, rows by `name`, and other values replace."""
    devices: Annotated[list[DeviceName], Field(min_length=1)]
    """Where to run. A device that is not there is reported as skipped."""
    require: list[DeviceName] = []
    """Devices that may not be skipped."""
    adapters: list[Text] = []
    """Use only the WebGPU adapters whose description holds one of these texts."""
    seed: Annotated[int, Field(ge=0)] = 0
    """A case's data depends on this and its own name alone."""
    unproven: list[Text] = []
    """What this plan cannot prove. Every report repeats it."""
    kernel: Kernel
    """The code under test."""
    entry: dict[Identifier, Entry] = {}
    """The exported functions, by name."""
    corpus: list[CaseSet] = []
    """Sets of cases."""
    probe: list[AnyProbe] = []
    """Targeted checks of one primitive each."""
    width: list[Width] = []
    """Accumulator widths at which to run the corpus."""
    capture: list[CaptureSet] = []
    """Inputs for `runner capture`."""
    left_out: list[LeftOut] = []
    """Graphs that the driver may decline."""
    mutant: list[DeclaredMutant] = []
    """Edits that the cases must notice."""
    mutation: Mutation = Mutation()
    """Generated mutants, and how all mutants are run."""

    @property
    def rows(self) -> list[tuple[str, CaseSet | Width | SourceProbe]]:
        """Every corpus set, probe and width, each with its plan key."""
        return [(key, row) for key in ("corpus", "probe", "width") for row in getattr(self, key)]

    @property
    def case_sets(self) -> dict[str, CaseSet]:
        """The corpus sets, and the probes that call entries, by name."""
        return {row.name: row for _, row in self.rows if isinstance(row, CaseSet)}
