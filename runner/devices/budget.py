"""The `memory` that a plan grants a call on an AIE core."""

from collections.abc import Mapping

from runner.calls import Call
from runner.devices.base import Signature
from runner.faults import Fault


def memory_budget(call: Call, signatures: Mapping[str, Signature]) -> tuple[int, Fault | None]:
    """The bytes that the buffers leave, and the fault if those are too few for the stack."""
    called = [signatures[invocation.entry] for invocation in call.invocations]
    memory = min([signature.memory for signature in called])
    stack = max([signature.stack for signature in called])
    used = sum([buffer.size for buffer in call.buffers])
    if used + stack <= memory:
        return memory - used, None
    message = (
        f"{buffer_sum(call)} + stack {stack} = {used + stack} bytes, and the entry's `memory` is {memory}"
    )
    return memory - used, Fault("memory-budget", message)


def buffer_sum(call: Call) -> str:
    return " + ".join(f"{buffer.name} {buffer.size}" for buffer in call.buffers)
