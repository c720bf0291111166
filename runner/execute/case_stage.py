"""Spreads a device's cases over the workers, and gathers their results."""

from collections import defaultdict, deque
from dataclasses import replace

from runner.devices.base import Artifact
from runner.errors import CannotJudge
from runner.execute.baseline import Records, chunks_of, run_chunk, weight_of
from runner.execute.device_run import DeviceRun, Part
from runner.execute.pool import Flow, Task, WorkerLost
from runner.results import Result
from runner.steps.schedule import RunStep

_CHUNKS_PER_JOB = 6
_SMALLEST_CHUNK, _LARGEST_CHUNK = 64 << 10, 2 << 20


def run_all_cases(
    on: DeviceRun, baselines: dict[int, Artifact]
) -> Flow[tuple[list[Result], dict[int, list[Records]]]]:
    """Gives every result, reported or not, and for each variant the calls that mutants will replay."""

    def start(chunk: RunStep) -> tuple[RunStep, Task[tuple[list[Result], Records | None]]]:
        if chunk.reads_source:
            from runner.execute.source_probes import run_source_chunk

            return chunk, on.submit(run_source_chunk, on.texts(chunk.variant, [chunk]))
        target = on.target(baselines[chunk.variant])
        defines = on.schedule.variants[chunk.variant].defines
        return chunk, on.submit(run_chunk, target, chunk, dict(defines), bool(on.mutants))

    runs = [run for run in on.runs if run.variant in baselines]
    weight = sum(weight_of(case) for run in runs for case in run.cases)
    size = min(max(weight // (on.context.options.jobs * _CHUNKS_PER_JOB), _SMALLEST_CHUNK), _LARGEST_CHUNK)
    waiting = deque(start(chunk) for run in runs for chunk in chunks_of(run, size))
    everything: list[Result] = []
    records: dict[int, list[Records]] = defaultdict(list)
    while waiting:
        chunk, task = waiting.popleft()
        try:
            results, kept = yield from task.result()
        except CannotJudge as error:
            if isinstance(error, WorkerLost) and len(chunk.cases) > 1:
                # Run them singly, to find the case that is at fault.
                singles = [start(replace(chunk, cases=[case])) for case in chunk.cases]
                waiting.extendleft(reversed(singles))
                continue
            results, kept = _errors(on, chunk, error), None
        if kept:
            records[chunk.variant].append(kept)
        for case, result in zip(chunk.cases, results, strict=True):
            # An unselected failure is why the mutants are skipped. In a shard, another reports it.
            if case.selected or not (result.ok or on.context.options.shard):
                on.emit(result, Part.CASES)
        everything += results
        on.context.listener.advance(len(results))
    return everything, records


def _errors(on: DeviceRun, chunk: RunStep, error: CannotJudge) -> list[Result]:
    message = f"{error}, probably in the plan's Python" if isinstance(error, WorkerLost) else str(error)
    where = (*on.where, chunk.kind, chunk.row)
    return [
        Result(*where, case.name, "error", ok=False, message=message, order=(case.number,))
        for case in chunk.cases
    ]
