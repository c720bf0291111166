"""One plan on one device: build, run the cases, and if they pass, the mutants."""

import shlex
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, TypeVar

from runner.devices.base import Artifact, Build, Device
from runner.errors import CannotJudge
from runner.execute import builds
from runner.execute.baseline import Records, Target, chunks_of, run_chunk, weight_of
from runner.execute.builds import WovenBuild
from runner.execute.gates import judge_gates
from runner.execute.judge import Finding, mutant_result
from runner.execute.mutants import Bench, Trying, try_mutants
from runner.execute.options import Listener, Options
from runner.execute.pool import Flow, Pool, Task, WorkerLost
from runner.execute.reach import Reach, record_reach
from runner.execute.worker import Worker
from runner.mutation.languages import Placement
from runner.plan.layers import shown
from runner.plan.sets import CaseSet, Width
from runner.results import Gate, Outcome, Report, Result
from runner.steps.schedule import MutantStep, RunStep, Schedule

if TYPE_CHECKING:
    from runner.execute.source_probes import Texts

Value = TypeVar("Value")

_CHUNKS_PER_JOB = 6
_SMALLEST_CHUNK, _LARGEST_CHUNK = 64 << 10, 2 << 20
_MUTANTS_PER_TASK = 6

# The parts of a device's results, in their order.
_DEVICE, _CASES, _GATES, _MUTANTS, _SCORE = range(5)


@dataclass(frozen=True)
class Run:
    """What all of a run's plans and devices share."""

    options: Options
    pool: Pool[Worker]
    worker: Worker
    report: Report
    listener: Listener


class DeviceRun:
    def __init__(self, run: Run, plan: int, schedule: Schedule, device: Device, position: int) -> None:
        self._run, self._plan, self._schedule, self._device = run, plan, schedule, device
        self._loaded, self._order = run.worker.plans[plan], (plan, position)
        self._runs = [step for step in schedule.runs if step.is_for(device.name)]
        self._builds: dict[int, Build] = {
            variant: builds.build_of(self._loaded.plan, schedule, variant, device)
            for variant in dict.fromkeys(step.variant for step in self._runs if step.cases)
        }
        self._mutants = [mutant for mutant in schedule.mutants if mutant.is_for(device)]
        self._findings: dict[int, list[Finding]] = {mutant.index: [] for mutant in self._mutants}
        self._passed: set[str] = set()

    def flow(self) -> Flow[None]:
        options, pool = self._run.options, self._run.pool
        if options.build_only:
            yield from self._only_build()
            return
        self._run.listener.expect(sum(len(step.cases) for step in self._runs) + len(self._mutants))
        # The slowest build goes first, though it is needed last.
        edits = {mutant.index: mutant.edit for mutant in self._mutants if self._is_compiled(mutant)}
        woven = {
            variant: pool.submit(builds.build_woven, self._device, build, edits, not options.isolate)
            for variant, build in (self._builds.items() if self._mutants else ())
        }
        prepared = pool.submit(builds.prepare, self._device)
        built = {
            v: pool.submit(builds.build_baseline, self._device, build) for v, build in self._builds.items()
        }
        try:
            yield from prepared.result()
        except CannotJudge as error:
            self.say_of_device("error", ok=False, message=str(error))
            return
        baselines = yield from self._baselines(built)
        if len(baselines) == len(built):
            self._run.report.gates += [*self._gates(), *self._score_gate()]
        results, records = yield from self._cases(baselines)
        failures = [r for r in (*results, *judge_gates(list(self._gates()), results)) if not r.ok]
        if len(baselines) < len(built) or failures:
            self._settle(
                self._mutants, Finding("skipped", "the kernel must pass before its mutants are judged")
            )
            return
        self._passed = {result.name for result in results if result.outcome == "passed"}
        for variant, task in woven.items():
            yield from self._try_mutants(variant, task, baselines[variant], records.get(variant, []))
        self._settle(self._mutants, Finding("uncovered", "no case runs on this device"))

    def _is_compiled(self, mutant: MutantStep) -> bool:
        return self._device.reads(mutant.edit.path) and mutant.edit.path not in self._schedule.generator_files

    def _texts(self, variant: int, runs: list[RunStep]) -> "Texts":
        from runner.execute.source_probes import Texts

        sources, generator_files = self._schedule.sources, self._schedule.generator_files
        return Texts(self._plan, self._device, self._builds[variant], sources, generator_files, tuple(runs))

    def _on_device(self, function: Callable[..., Value], *args: Any) -> Task[Value]:
        pool = self._run.pool
        return (pool.submit_pinned if self._device.exclusive else pool.submit)(function, *args)

    def _emit(self, result: Result, part: int) -> None:
        result.order = (*self._order, part, *result.order)
        if result.kind != "device" and (not result.ok or result.outcome in ("survived", "uncovered")):
            words = ["runner", shown(self._loaded.path), "--device", self._device.name]
            if adapter := self._device.details.get("adapter"):
                words += ["--adapter", adapter]
            result.rerun = shlex.join([*words, "-k", result.name])
        self._run.report.results.append(result)
        self._run.listener.result(result)

    def say_of_device(self, outcome: Outcome, ok: bool, message: str, variant: int | None = None) -> None:
        label = "" if variant is None else self._schedule.variants[variant].label
        name = self._device.label if variant is None else "build" + (f"{{{label}}}" if label else "")
        result = Result(self._loaded.name, self._device.label, "device", "", name, outcome, ok, [], message)
        result.order = (-1 if variant is None else variant,)
        self._emit(result, _DEVICE)

    def _only_build(self) -> Flow[None]:
        pool = self._run.pool
        built = {
            v: pool.submit(builds.build_baseline, self._device, build) for v, build in self._builds.items()
        }
        for variant, task in built.items():
            try:
                yield from task.result()
                self.say_of_device("passed", True, "it builds; nothing was run", variant)
            except CannotJudge as error:
                self.say_of_device("error", False, str(error), variant)

    def _baselines(self, built: dict[int, Task[Artifact]]) -> Flow[dict[int, Artifact]]:
        baselines = {}
        for variant, task in built.items():
            try:
                artifact = yield from task.result()
                yield from self._on_device(builds.check_loads, self._device, artifact).result()
                baselines[variant] = artifact
            except CannotJudge as error:
                self.say_of_device("error", False, f"the build failed: {error}", variant)
        return baselines

    def _gates(self) -> Iterator[Gate]:
        plan, kinds = self._loaded.plan, {step.row: step.kind for step in self._runs}
        sources = {row.name: row for _, row in plan.rows if isinstance(row, CaseSet)}
        for index, (_, row) in enumerate(plan.rows):
            if row.name not in kinds or row.name not in self._schedule.whole_rows:
                continue
            theirs = [
                sources[step.source] for step in self._runs if step.row == row.name and not step.reads_source
            ]
            rules = ["min_cases", *(["spread"] if isinstance(row, CaseSet) or len(theirs) == 1 else [])]
            rules += ["inexact"] if isinstance(row, Width) and row.expect == "inexact" else []
            rules += ["expected_failure"] if row.expected_failure else []
            for place, rule in enumerate(rules):
                gate = Gate(rule, self._loaded.name, self._device.label, kinds[row.name], row.name, ())  # type: ignore[arg-type]
                gate.order, gate.threshold = (*self._order, _GATES, index, place), row.min_cases
                gate.special = any(source.asks_for_special for source in theirs)
                gate.may_fail = any(stated.expected_failure for stated in (row, *theirs))
                yield gate

    def _score_gate(self) -> Iterator[Gate]:
        plan = self._loaded.plan
        generated = [plan.kernel.modules[module] for module in plan.mutation.generate]
        judged_here = not plan.mutation.devices or self._device.name in plan.mutation.devices
        if self._schedule.scored and judged_here and any(map(self._device.reads, generated)):
            where = (self._loaded.name, self._device.label)
            yield Gate("min_score", *where, "mutant", "", (*self._order, _SCORE), plan.mutation.min_score)

    def _submit_chunk(self, chunk: RunStep, artifact: Artifact) -> Task[tuple[list[Result], Records | None]]:
        if chunk.reads_source:
            from runner.execute.source_probes import run_source_chunk

            return self._on_device(run_source_chunk, self._texts(chunk.variant, [chunk]))
        target, defines = (
            Target(self._plan, self._device, artifact),
            self._schedule.variants[chunk.variant].defines,
        )
        return self._on_device(run_chunk, target, chunk, dict(defines), bool(self._mutants))

    def _cases(self, baselines: dict[int, Artifact]) -> Flow[tuple[list[Result], dict[int, list[Records]]]]:
        runs = [step for step in self._runs if step.variant in baselines]
        weight = sum(weight_of(case) for step in runs for case in step.cases)
        size = min(max(weight // (self._run.options.jobs * _CHUNKS_PER_JOB), _SMALLEST_CHUNK), _LARGEST_CHUNK)
        chunks = [chunk for step in runs for chunk in chunks_of(step, size)]
        waiting = [(chunk, self._submit_chunk(chunk, baselines[chunk.variant])) for chunk in chunks][::-1]
        everything: list[Result] = []
        records: dict[int, list[Records]] = {}
        while waiting:
            chunk, task = waiting.pop()
            try:
                results, kept = yield from task.result()
            except CannotJudge as error:
                if isinstance(error, WorkerLost) and len(chunk.cases) > 1:
                    # Run them singly, to find the case that is at fault.
                    singles = [replace(chunk, cases=[case]) for case in chunk.cases]
                    waiting += [(one, self._submit_chunk(one, baselines[one.variant])) for one in singles][
                        ::-1
                    ]
                    continue
                results, kept = (
                    [self._lost(chunk, case.name, case.number, error) for case in chunk.cases],
                    None,
                )
            if kept:
                records.setdefault(chunk.variant, []).append(kept)
            for case, result in zip(chunk.cases, results, strict=True):
                # An unselected failure is why the mutants are skipped. In a shard, another reports it.
                if case.selected or not (result.ok or self._run.options.shard):
                    self._emit(result, _CASES)
            everything += results
            self._run.listener.advance(len(results))
        return everything, records

    def _lost(self, chunk: RunStep, name: str, index: int, error: CannotJudge) -> Result:
        blame = ", probably in the plan's Python" if isinstance(error, WorkerLost) else ""
        where = (self._loaded.name, self._device.label, chunk.kind, chunk.row, name)
        return Result(*where, "error", False, [], f"{error}{blame}", (index,))

    def _every_case(self, mutant: MutantStep) -> bool:
        stated = self._loaded.plan.mutation.every_case
        return (
            self._run.options.every_case or stated == "all" or (stated == "declared" and not mutant.operator)
        )

    def _try_mutants(
        self, variant: int, woven: Task[list[WovenBuild]], baseline: Artifact, records: list[Records]
    ) -> Flow[None]:
        open_mutants = [mutant for mutant in self._mutants if mutant.index in self._findings]
        try:
            parts = (yield from woven.result()) if open_mutants else []
        except CannotJudge as error:
            self._found(variant, open_mutants, [Finding("error", str(error))] * len(open_mutants))
            return
        for part in parts:
            mutants = [mutant for mutant in open_mutants if mutant.index in part.placements]
            if part is parts[0]:
                mutants += [mutant for mutant in open_mutants if not self._is_compiled(mutant)]
            try:
                bench = yield from self._bench(variant, part, baseline, records)
            except (CannotJudge, OSError) as error:
                self._found(variant, mutants, [Finding("error", str(error))] * len(mutants))
                continue
            tryings = [
                Trying(m, part.placements.get(m.index, Placement()), self._every_case(m)) for m in mutants
            ]
            # Those that need a build take longest, so they go first and singly.
            slow = [trying for trying in tryings if trying.every_case or not trying.placement.switches]
            quick = [trying for trying in tryings if not trying.every_case and trying.placement.switches]
            batches = [[trying] for trying in slow]
            batches += [quick[at : at + _MUTANTS_PER_TASK] for at in range(0, len(quick), _MUTANTS_PER_TASK)]
            for batch, task in [(batch, self._on_device(try_mutants, bench, batch)) for batch in batches]:
                try:
                    findings = yield from task.result()
                except CannotJudge as error:
                    findings = [Finding("error", str(error))] * len(batch)
                self._found(variant, [trying.mutant for trying in batch], findings)

    def _bench(
        self, variant: int, part: WovenBuild, baseline: Artifact, records: list[Records]
    ) -> Flow[Bench]:
        target, worker = Target(self._plan, self._device, part.artifact), self._run.worker
        reached = []
        for task in [self._on_device(record_reach, target, chunk) for chunk in records]:
            reached += yield from task.result()
        bench = Bench(target, baseline, worker.stash(self._builds[variant]), worker.stash(Reach.of(reached)))
        probes = [
            replace(step, cases=passed)
            for step in self._runs
            if step.reads_source and step.variant == variant
            if (passed := [case for case in step.cases if case.name in self._passed])
        ]
        if probes or not all(map(self._is_compiled, self._mutants)):
            return replace(bench, texts=worker.stash(self._texts(variant, probes)))
        return bench

    def _found(self, variant: int, mutants: list[MutantStep], findings: list[Finding]) -> None:
        last = variant == list(self._builds)[-1]
        for mutant, finding in zip(mutants, findings, strict=True):
            if last or (finding.settles(mutant) and not self._every_case(mutant)):
                self._settle([mutant], finding)
            else:
                self._findings[mutant.index].append(finding)

    def _settle(self, mutants: list[MutantStep], finding: Finding) -> None:
        """Gives the result of those that have none yet."""
        for mutant in mutants:
            if (earlier := self._findings.pop(mutant.index, None)) is None:
                continue
            device, text = (self._device.name, self._device.label), self._schedule.sources[mutant.edit.path]
            findings, every_case = [*earlier, finding], self._every_case(mutant)
            self._emit(mutant_result(self._loaded.name, device, mutant, text, findings, every_case), _MUTANTS)
            self._run.listener.advance(1)
