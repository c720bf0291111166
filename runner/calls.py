"""What a case asks of a device, and what the device answers. Plain bytes, shared by both sides."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from runner.faults import Fault

Role = Literal["in", "out", "inout", "scratch"]

# Every call runs once under each fill, so data that equals one of them is not taken for unwritten.
FILLS = (0xA5, 0x5A)


class Buffer(NamedTuple):
    name: str
    role: Role
    size: int  # bytes
    data: bytes | None  # None for `out` and `scratch`, which start as the fill
    overread: int = 0  # bytes past the end that may be read; they hold the fill

    @property
    def returned(self) -> bool:
        return self.role in ("out", "inout")


class Invocation(NamedTuple):
    """One entry, called once."""

    entry: str
    # In the order of the entry's signature: an index into the call's buffers, or a scalar's
    # little-endian bytes. An entry that returns a value has one more index, for where it goes.
    args: tuple[int | bytes, ...]
    dispatch: tuple[int, ...] = ()  # WGSL workgroup counts
    overrides: tuple[tuple[str, float], ...] = ()  # WGSL override constants


class Call(NamedTuple):
    """Invocations that share buffers, statics and modes. Nothing carries over from one call to the next."""

    buffers: tuple[Buffer, ...]
    invocations: tuple[Invocation, ...]
    timeout: float  # seconds, for each fill


class WhatIf(NamedTuple):
    """The first fill's output, had something that the kernel does not control been different."""

    cause: Fault  # `entry-mode`, `undefined-lane` or `approximate`
    output: bytes


@dataclass(slots=True)
class Observation:
    # For each fill, the call's returned buffers end to end. Empty after a fatal fault.
    outputs: tuple[bytes, ...]
    faults: tuple[Fault, ...] = ()
    what_ifs: tuple[WhatIf, ...] = ()  # only those whose output differs
    loops: int = 0  # counted loop iterations under one fill
    seconds: float = 0.0  # of one fill, when reach is recorded
    reached: bytes = b""  # when recorded, a byte per woven site: nonzero if it ran
    printed: str = ""  # the start of what the kernel printed

    def behaves_like(self, other: "Observation") -> bool:
        """Messages and source lines may differ between builds of the same code."""
        if self.outputs != other.outputs:
            return False
        return not (self.faults or self.what_ifs or other.faults or other.what_ifs) or (
            [fault.code for fault in self.faults] == [fault.code for fault in other.faults]
            and [data for _, data in self.what_ifs] == [data for _, data in other.what_ifs]
        )
