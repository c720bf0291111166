"""The operators that only move values.

Each graph ends in arithmetic, so that it also reaches a kernel that leaves movement to its host.
"""

from collections.abc import Iterator
from itertools import product

from sketch import DTYPES, Sketch

from runner.graph.interval import Interval
from runner.graph.nodes import DTYPE_RANGES, Dtype, Shape

MOVES: dict[str, tuple[str, list[Shape], dict[str, object]]] = {
    "by-1": ("pixel_shuffle", [(2, 2, 3)], {"factor": 1}),
    "by-2": ("pixel_shuffle", [(8, 2, 3)], {"factor": 2}),
    "by-3": ("pixel_shuffle", [(9, 2, 1)], {"factor": 3}),
    "planes": ("subpos_merge", [(2, 2, 3)] * 4, {}),
    "points": ("subpos_merge", [(3, 1, 1)] * 4, {}),
    "inner": ("slice", [(4, 4, 5)], {"start": (1, 2, 1), "stop": (3, 4, 4)}),
    "last-row": ("slice", [(2, 3, 4)], {"start": (1, 2, 0), "stop": (2, 3, 4)}),
    "channels": ("concat", [(1, 2, 3), (3, 2, 3), (2, 2, 3)], {"axis": 0}),
    "rows": ("concat", [(2, 1, 3), (2, 3, 3)], {"axis": 1}),
    "columns": ("concat", [(2, 2, 3), (2, 2, 1), (2, 2, 2)], {"axis": 2}),
    "every-side": ("pad", [(2, 2, 3)], {"before": (1, 2, 1), "after": (2, 1, 3)}),
    "end-only": ("pad", [(2, 2, 3)], {"before": (0, 0, 0), "after": (0, 1, 2)}),
}


def moves() -> Iterator[Sketch]:
    for index, (name, (op, shapes, keys)) in enumerate(MOVES.items()):
        narrow: Dtype = DTYPES[index % 4]
        for dtype in (narrow, DTYPES[-1]):
            s = Sketch(f"{op}-{name}-{dtype}", "The max with the lowest value changes nothing.")
            limits = DTYPE_RANGES[dtype]
            moved = s.node(op, *(s.input(shape, limits) for shape in shapes), dtype=dtype, **keys)
            s.node("max", moved, s.line([limits.low], dtype=dtype), dtype=dtype)
            yield s


def mixed_dtypes() -> Iterator[Sketch]:
    for op, policy in product(("concat", "subpos_merge"), ("clamp", "check")):
        s = Sketch(f"{op}-mixed-{policy}", "Inputs of four dtypes, and a policy on the movement itself.")
        limits = (DTYPE_RANGES["int8"], DTYPE_RANGES["uint8"], Interval(-900, 900), Interval(-40000, 7))
        inputs = [s.input((1, 2, 3), each) for each in limits]
        s.node("neg", s.node(op, *inputs, dtype="int8" if policy == "clamp" else "int32", policy=policy))
        yield s
    s = Sketch("pad-zero-below-range", "The policy also applies to the padding.")
    keys = {"before": (0, 1, 0), "after": (0, 0, 1), "range": [5, 99], "policy": "clamp"}
    s.node("neg", s.node("pad", s.input((1, 2, 3), Interval(10, 120)), dtype="uint8", **keys))
    yield s


FAMILIES = (moves, mixed_dtypes)
