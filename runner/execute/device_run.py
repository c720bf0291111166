"""One plan on one device: what its stages share, and how their results reach the report."""

import shlex
from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from typing import TYPE_CHECKING, Any, TypeVar

from runner.devices.base import Artifact, Build, Device
from runner.execute.baseline import Target
from runner.execute.builds import build_of
from runner.execute.options import Listener, Options
from runner.execute.pool import Pool, Task
from runner.execute.worker import Worker
from runner.results import UNNOTICED, Outcome, Report, Result
from runner.steps.schedule import RunStep, Schedule
from runner.wording import shown

if TYPE_CHECKING:
    from runner.execute.source_probes import Texts

Value = TypeVar("Value")


class Part(IntEnum):
    """The parts of a device's results, in their order."""

    DEVICE, CASES, GATES, MUTANTS, SCORE = range(5)


@dataclass(frozen=True)
class Context:
    """What all of a run's plans and devices share."""

    options: Options
    pool: Pool[Worker]
    worker: Worker
    report: Report
    listener: Listener


class DeviceRun:
    def __init__(
        self, context: Context, plan: int, schedule: Schedule, device: Device, position: int
    ) -> None:
        self.context, self.schedule, self.device = context, schedule, device
        self._plan, self._position = plan, position
        self.loaded = context.worker.plans[plan]
        self.where = (self.loaded.name, device.label)
        self.runs = [run for run in schedule.runs if run.is_for(device.name)]
        self.mutants = [mutant for mutant in schedule.mutants if mutant.is_for(device)]
        self.builds: dict[int, Build] = {
            variant: build_of(self.loaded.plan, schedule, variant, device)
            for variant in dict.fromkeys(run.variant for run in self.runs if run.cases)
        }

    def target(self, artifact: Artifact) -> Target:
        return Target(self._plan, self.device, artifact)

    def texts(self, variant: int, runs: list[RunStep]) -> "Texts":
        from runner.execute.source_probes import Texts

        sources, generator_files = self.schedule.sources, self.schedule.generator_files
        return Texts(self._plan, self.device, self.builds[variant], sources, generator_files, tuple(runs))

    def submit(self, function: Callable[..., Value], *args: Any) -> Task[Value]:
        """A task that uses the device."""
        pool = self.context.pool
        return (pool.submit_pinned if self.device.exclusive else pool.submit)(function, *args)

    def order(self, part: Part, *within: int) -> tuple[int, ...]:
        return (self._plan, self._position, int(part), *within)

    def emit(self, result: Result, part: Part) -> None:
        result.order = self.order(part, *result.order)
        if result.kind != "device" and (not result.ok or result.outcome in UNNOTICED):
            words = ["runner", shown(self.loaded.path), "--device", self.device.name]
            if adapter := self.device.details.get("adapter"):
                words += ["--adapter", adapter]
            result.rerun = shlex.join([*words, "-k", result.name])
        self.context.report.results.append(result)
        self.context.listener.result(result)

    def say_of_device(self, outcome: Outcome, ok: bool, message: str) -> None:
        self._say(self.device.label, outcome, ok, message, place=-1)

    def say_of_build(self, variant: int, outcome: Outcome, message: str) -> None:
        label = self.schedule.variants[variant].label
        name = f"build{{{label}}}" if label else "build"
        self._say(name, outcome, outcome == "passed", message, place=variant)

    def _say(self, name: str, outcome: Outcome, ok: bool, message: str, place: int) -> None:
        result = Result(*self.where, "device", "", name, outcome, ok, message=message, order=(place,))
        self.emit(result, Part.DEVICE)
