"""A little arithmetic that an adapter must get right before any verdict rests on it."""

import struct
from collections.abc import Callable, Mapping
from pathlib import Path

from runner.devices.webgpu.messages import Batch, Binding, Dispatch, Pipeline
from runner.errors import CannotJudge

SHADER = Path(__file__).with_suffix(".wgsl")
_LONG_LOOP = 1_100_000
_WORD = 1 << 32
_OPERANDS = (
    *((7, 2), (-7, 2), (7, -2), (-7, -2), (-(2**31), 3), (2**31 - 1, -7)),
    *((-0x12345679, 31), (-0x12345679, 32), (0x12345679, 33), (-0x12345679, 63)),
    *((0x10001, 0x10001), (2**31 - 1, 2**31 - 1), (-0x3C6EF372, 0x5851F42D)),
)


def _quotient(a: int, b: int) -> int:
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


# In the shader's order, as WGSL defines them.
_OPERATIONS: dict[str, Callable[[int, int], int]] = {
    "{} / {}": _quotient,
    "{} % {}": lambda a, b: a - b * _quotient(a, b),
    "u32({}) / u32({})": lambda a, b: (a % _WORD) // (b % _WORD),
    "{} << u32({})": lambda a, b: a << b % 32,
    "{} >> u32({})": lambda a, b: a >> b % 32,
    "u32({}) >> u32({})": lambda a, b: (a % _WORD) >> b % 32,
    "{} * {}": lambda a, b: a * b,
    "{} + {}": lambda a, b: a + b,
}


def batch() -> Batch:
    arenas = {
        "operands": bytearray(b"".join(struct.pack("<2i", *pair) for pair in _OPERANDS)),
        "results": bytearray(4 * (2 + len(_OPERANDS) * len(_OPERATIONS))),
    }
    pipeline = Pipeline(str(SHADER), "check", (Binding(0, 0, "read-only-storage"), Binding(0, 1, "storage")))
    regions = tuple((name, 0, len(data)) for name, data in arenas.items())
    return Batch(arenas, [Dispatch(pipeline, regions, (len(_OPERANDS),))])


def judge(arenas: Mapping[str, bytes]) -> int | None:
    """The count at which the adapter silently ends loops, if it does. Raises CannotJudge to refuse it."""
    iterations, _, *results = memoryview(arenas["results"]).cast("i")
    sums = [(form, operation, pair) for pair in _OPERANDS for form, operation in _OPERATIONS.items()]
    for (form, operation, pair), got in zip(sums, results, strict=True):
        expected = (operation(*pair) + _WORD // 2) % _WORD - _WORD // 2
        if got != expected:
            raise CannotJudge(
                f"the adapter failed the self-check: {form.format(*pair)} gave {got}, not {expected}"
            )
    return iterations if iterations < _LONG_LOOP else None
