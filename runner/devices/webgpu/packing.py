"""Lays many runs out in a few arenas, so that they take one submission and one read-back."""

import struct
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from runner.calls import Buffer, Call, Invocation
from runner.devices.base import Trial
from runner.devices.webgpu import checks
from runner.devices.webgpu.interface import Interface, Slot
from runner.devices.webgpu.messages import Batch, Dispatch, Pipeline, Region

# The greatest offset alignment that WebGPU lets an adapter ask for. A guard is at least as long.
ALIGNMENT = 256
NO_LOOP_LIMIT = 0xFFFF_FFFF


class Run(NamedTuple):
    """A call, once."""

    call: Call
    fill: int
    checked: bool
    loop_limit: int


class Placed(NamedTuple):
    run: Run
    buffers: list[Region]  # each with its guards: ALIGNMENT bytes before it, and the rest after
    statuses: list[tuple[Invocation, Region]]


def whole_words(size: int) -> int:
    return size + -size % 4


class Packer:
    def __init__(self, folder: Path, entries: Mapping[str, Interface], sites: int, trial: Trial) -> None:
        self._folder, self._entries, self._trial = folder, entries, trial
        self._status = bytes(4 * (checks.REACHED + checks.reach_words(sites)))
        self._pipelines: dict[tuple[object, ...], Pipeline] = {}
        self.batch = Batch(defaultdict(bytearray), [])

    def add(self, run: Run) -> Placed:
        # An arena for each position: a dispatch may not read one GPU buffer and write it too.
        fill = bytes([run.fill])
        buffers = [
            self._append(f"buffer {index}", self._guarded(run.call, index, fill), fill)
            for index in range(len(run.call.buffers))
        ]
        placed = Placed(run, buffers, [])
        for invocation in run.call.invocations:
            regions: list[Region] = []
            for slot in self._entries[invocation.entry].slots:
                if slot.buffer is None:
                    regions.append(self._append(f"scalars {len(regions)}", _scalars(slot, invocation, fill)))
                else:
                    index = invocation.args[slot.buffer]
                    assert isinstance(index, int)
                    size = max(_bound_size(run.call.buffers[index]), whole_words(slot.least))
                    regions.append(Region(buffers[index].arena, buffers[index].offset + ALIGNMENT, size))
            if run.checked:
                mutant = self._trial.switches[0][1] if self._trial.switches else 0
                control = struct.pack("<4I", mutant, run.loop_limit, self._trial.record, checks.CANARY)
                regions += [self._append("control", control), self._append("status", self._status)]
                placed.statuses.append((invocation, regions[-1]))
            if regions:
                pipeline = self._pipeline(invocation, run.checked)
                self.batch.dispatches.append(Dispatch(pipeline, tuple(regions), invocation.dispatch))
        return placed

    def _guarded(self, call: Call, index: int, fill: bytes) -> bytes:
        buffer = call.buffers[index]
        least = [
            slot.least
            for invocation in call.invocations
            for slot in self._entries[invocation.entry].slots
            if slot.buffer is not None and invocation.args[slot.buffer] == index
        ]
        size = max([_bound_size(buffer), *least])
        return fill * ALIGNMENT + (buffer.data or b"").ljust(size + ALIGNMENT, fill)

    def _append(self, name: str, data: bytes, padding: bytes = b"\0") -> Region:
        arena = self.batch.arenas[name]
        region = Region(name, len(arena), len(data))
        arena += data
        arena += padding * (-len(data) % ALIGNMENT)
        return region

    def _pipeline(self, invocation: Invocation, checked: bool) -> Pipeline:
        key = (invocation.entry, invocation.overrides, checked)
        if key not in self._pipelines:
            entry = self._entries[invocation.entry]
            bindings = entry.checked_bindings if checked else [slot.binding for slot in entry.slots]
            overrides = [(entry.override_keys.get(name, name), value) for name, value in invocation.overrides]
            file = f"{self._folder}/{entry.checked if checked else entry.as_written}"
            self._pipelines[key] = Pipeline(file, entry.function, tuple(bindings), tuple(overrides))
        return self._pipelines[key]


def _bound_size(buffer: Buffer) -> int:
    """No more than it must be, so that arrayLength() tells the truth."""
    return whole_words(buffer.size + buffer.overread)


def _scalars(slot: Slot, invocation: Invocation, fill: bytes) -> bytes:
    """A member that the plan gives no value holds the fill, so that a result that depends on it fails."""
    block = bytearray(fill * (slot.least + -slot.least % 16))
    for scalar in slot.scalars:
        value = invocation.args[scalar.argument]
        assert isinstance(value, bytes)
        negative = scalar.dtype.startswith("int") and value[-1] >= 0x80
        value = value.ljust(scalar.size, b"\xff" if negative else b"\0")
        for word, offset in enumerate(scalar.offsets):
            block[offset : offset + scalar.size] = value[word * scalar.size : (word + 1) * scalar.size]
    return bytes(block)
