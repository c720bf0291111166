"""The rows of rows.toml with their sizes, and what NumPy makes of each."""

import tomllib
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

_FUNCTIONS = {
    **{"add": np.add, "sub": np.subtract, "mul": np.multiply, "div": np.divide},
    **{"lt": np.less, "le": np.less_equal, "eq": np.equal, "ne": np.not_equal},
    **{"ge": np.greater_equal, "gt": np.greater, "min": np.minimum, "max": np.maximum},
}


def sized_rows() -> list[dict[str, Any]]:
    rows: list[dict[str, Any]] = tomllib.loads(Path(__file__).with_name("rows.toml").read_text())["row"]
    for row in rows:
        a, b = (tuple(map(int, row[side].split("x"))) for side in ("left", "right"))
        out = (a[0], b[0]) if row["op"] == "matmul" else np.broadcast_shapes(a, b)
        for name, shape in (("a", a), ("b", b), ("out", out)):
            row[f"{name}_rows"], row[f"{name}_columns"] = shape
    return rows


def compute(a: Array, b: Array, op: str) -> Array:
    with np.errstate(all="ignore"):
        if op != "matmul":
            return np.asarray(_FUNCTIONS[op](a, b), a.dtype)
        # A column at a time, since `@` promises no order of summing floats.
        out = np.zeros((len(a), len(b)), a.dtype)
        for left, right in zip(a.T, b.T, strict=True):
            out += np.outer(left, right)
        return out
