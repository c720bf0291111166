"""A worker's end of the driver process, which all its sessions share."""

import os
import pickle
import sys
from functools import cache
from typing import Any

from runner.devices.child import Child, ChildDied, ChildLost
from runner.devices.webgpu import self_check
from runner.devices.webgpu.messages import Adapter, Batch, Context, Pipeline, Rejected
from runner.errors import CannotJudge

_OPEN_SECONDS = 120
_COMPILE_SECONDS = 600


class PipelineRejected(Exception):
    def __init__(self, pipeline: Pipeline, message: str) -> None:
        super().__init__(pipeline, message)
        self.pipeline, self.message = pipeline, message


class Link:
    def __init__(self) -> None:
        # The child must find the same `runner` as this process did.
        env = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
        self._child = Child([sys.executable, "-P", "-m", "runner.devices.webgpu.driver"], env)
        self._loop_caps: dict[Adapter, int | None] = {}
        self._compiled: set[tuple[Context, Pipeline]] = set()

    def adapters(self) -> list[Adapter]:
        found: list[Adapter] = self._set_up(None, "adapters", seconds=_OPEN_SECONDS)
        return found

    def open(self, adapter: Adapter) -> int | None:
        """Runs the self-check once in each driver process. Gives the adapter's cap on loops, if any."""
        if adapter not in self._loop_caps:
            batch = self_check.batch()
            try:
                self._set_up(Context(adapter), "compile", batch.dispatches[0].pipeline, seconds=_OPEN_SECONDS)
                arenas = self._set_up(Context(adapter), "run", batch, seconds=_OPEN_SECONDS)
            except Rejected as error:
                raise CannotJudge(f"the adapter cannot run the self-check: {error}") from None
            self._loop_caps[adapter] = self_check.judge(arenas)
        return self._loop_caps[adapter]

    def validate(self, context: Context, code: str) -> None:
        """Raises Rejected."""
        self._set_up(context, "validate", code)

    def run(self, context: Context, batch: Batch, seconds: float) -> dict[str, bytes]:
        """Raises ChildLost if the batch itself hangs or ends the driver. Compiling is not timed with it."""
        self.open(context.adapter)
        fresh = {d.pipeline: d for d in batch.dispatches if (context, d.pipeline) not in self._compiled}
        for pipeline in fresh:
            try:
                self._set_up(context, "compile", pipeline)
            except Rejected as error:
                raise PipelineRejected(pipeline, str(error)) from None
        if fresh:
            self._set_up(context, "warm", Batch(batch.arenas, list(fresh.values())))
            self._compiled.update((context, pipeline) for pipeline in fresh)
        try:
            arenas: dict[str, bytes] = self._ask(context, "run", batch, seconds=seconds)
        except CannotJudge as error:  # wgpu aborts on some lost devices, and reports others.
            raise ChildDied(str(error), "") from None
        return arenas

    def forget(self, context: Context, folder: str) -> None:
        """Frees the pipelines of one artifact."""
        freed = {key for key in self._compiled if key[0] == context and key[1].file.startswith(folder)}
        if freed:
            self._compiled -= freed
            self._set_up(context, "forget", folder)

    def close(self) -> None:
        self._child.close()
        self._loop_caps.clear()
        self._compiled.clear()

    def _set_up(
        self, context: Context | None, method: str, *arguments: object, seconds: float = _COMPILE_SECONDS
    ) -> Any:
        """No kernel runs in these requests, so a lost driver is never the kernel's fault."""
        try:
            return self._ask(context, method, *arguments, seconds=seconds)
        except (ChildLost, OSError) as error:
            raise CannotJudge(f"the WebGPU driver failed at {method!r}: {error}") from None

    def _ask(self, context: Context | None, method: str, *arguments: object, seconds: float) -> Any:
        try:
            reply = pickle.loads(self._child.ask(pickle.dumps((context, method, arguments)), seconds))
            if isinstance(reply, CannotJudge):
                raise reply
        except BaseException:
            self.close()
            raise
        if isinstance(reply, Rejected):
            raise reply
        return reply


def link() -> Link:
    return _link_of(os.getpid())


@cache
def _link_of(process: int) -> Link:
    """A forked process must not talk to its parent's driver."""
    return Link()
