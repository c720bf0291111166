"""Runs recorded calls on one mutant, cheapest case first, and finds the cases that it fails."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from runner.calls import Call, Observation
from runner.cases.arrays import Array
from runner.cases.entry_case import EntryCase
from runner.devices.base import Trial
from runner.errors import CannotJudge
from runner.execute.baseline import Record, Target
from runner.execute.reach import Reach, faults_of, repeats
from runner.execute.worker import Worker
from runner.faults import Fault

# Most mutants die on their first few calls, so batches start small.
_FIRST_BATCH, _GROWTH, _LARGEST_BATCH = 4, 3, 256
_BATCH_BYTES = 32 << 20
# A mutant that meets a device's cap on loops has hung only if the original stays this far below it.
_ROOM_BELOW_CAP = 8


@dataclass
class Replay:
    worker: Worker
    target: Target  # the build that holds the mutant
    switches: tuple[tuple[int, int], ...]
    original: Target  # one that holds none, when run without switches
    reach: Reach
    trouble: CannotJudge | None = None  # the first graph whose rerun could not be judged

    def kills(self, chosen: Array) -> Iterator[tuple[Record, list[Fault]]]:
        """Each case that fails, of those that make the chosen calls."""
        waiting: list[int] = np.flatnonzero(chosen).tolist()
        judged, done, size = -1, 0, _FIRST_BATCH
        while done < len(waiting):
            batch = self._batch(waiting[done : done + size])
            calls = [call for _, _, call in batch]
            limits = self.reach.loop_limits[waiting[done : done + len(batch)]].tolist()
            observations = self._run(calls, limits)
            for (index, record, _), observation in zip(batch, observations, strict=False):
                case, place = self.reach.case_of_call[index], self.reach.place_of_call[index]
                if case == judged or observation.behaves_like(record.observations[place]):
                    continue
                judged = case
                if faults := self._judge(record, case, observation):
                    self._check_device(record, faults)
                    yield record, faults
            done += len(observations)
            size = min(size * _GROWTH, _LARGEST_BATCH)

    def _batch(self, indices: list[int]) -> list[tuple[int, Record, Call]]:
        reach = self.reach
        batch, size = [], 0
        columns = (reach.case_of_call[indices], reach.place_of_call[indices], reach.clock_limits[indices])
        for index, case, place, seconds in zip(
            indices, *(column.tolist() for column in columns), strict=True
        ):
            records, position = reach.cases[case]
            record = self.worker.fetch(records)[position]
            call = record.calls[place]
            batch.append((index, record, call._replace(timeout=seconds) if seconds > call.timeout else call))
            if (size := size + sum([buffer.size for buffer in call.buffers])) > _BATCH_BYTES:
                break
        return batch

    def _run(self, calls: Sequence[Call], limits: Sequence[int]) -> list[Observation]:
        trial = Trial(self.switches, loop_limits=limits, for_mutant=True)
        if not (observations := self.target.session(self.worker).run(calls, trial)):
            raise CannotJudge("the device answered no call")
        return observations

    def _judge(self, record: Record, case: int, observation: Observation) -> list[Fault]:
        if isinstance(record.case, EntryCase):
            return faults_of(record, observation)
        if not observation.outputs:
            return [fault for fault in observation.faults if fault.code not in record.allow]
        # A call that differs kills only if the difference reaches the graph's result.
        limit = int(self.reach.loop_limits[self.reach.case_of_call == case].max())
        plan = self.worker.plans[self.target.plan].plan
        try:
            verdict = record.case.run(plan, lambda calls: self._run(calls, [limit] * len(calls)))
        except CannotJudge as error:
            self.trouble = self.trouble or error
            return []
        return [fault for fault in verdict.faults if fault.code not in record.allow]

    def _check_device(self, record: Record, faults: Sequence[Fault]) -> None:
        """On hardware, a crash or a hang may be the device's. It counts only if the original still runs."""
        if self.target.device.reuses_verdicts or not any(f.code in ("crash", "timeout") for f in faults):
            return
        again = self.original.session(self.worker).run(record.calls, Trial(for_mutant=True))
        if not repeats(record, again):
            raise CannotJudge(
                f"after a {faults[0].code}, the device no longer passes {record.name} unmutated"
            )
        cap, loops = self.target.device.loop_cap, max(observation.loops for observation in again)
        if cap and loops * _ROOM_BELOW_CAP > cap:
            raise CannotJudge(
                f"a hang cannot be told from a longer loop: {record.name} loops {loops:,} times unmutated, "
                f"and the device ends loops after {cap:,}. Add a smaller case"
            )
