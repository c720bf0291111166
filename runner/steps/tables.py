"""Reads a `table` of parameters."""

import itertools
from collections.abc import Mapping, Sequence

import numpy as np

from runner.cases import usercode
from runner.errors import CannotJudge
from runner.plan.fields import PythonName, Value
from runner.plan.layers import Key
from runner.plan.load import LoadedPlan

MAX_CASES = 1_000_000

Point = Mapping[str, Value]


def read_table(loaded: LoadedPlan, key: Key, table: PythonName | Sequence[Point] | None) -> Sequence[Point]:
    """`key` is that of the table's owner. No table is one empty row."""
    if not isinstance(table, PythonName):
        return table or [{}]
    key = (*key, "table")
    source = usercode.load(table, loaded.plan.kernel.python_path)
    try:
        with usercode.guarded(str(table), usercode.IMPORT_SECONDS):
            listed = itertools.islice(source() if callable(source) else source, MAX_CASES + 1)
            rows = [{k: v.item() if isinstance(v, np.generic) else v for k, v in r.items()} for r in listed]
    except CannotJudge as error:
        raise loaded.error(key, str(error), "It must give dicts of parameters.") from None
    if odd := [value for row in rows for value in row.values() if not isinstance(value, Value)]:
        raise loaded.error(key, f"a row holds {odd[0]!r:.60}", "A parameter is a number or a string.")
    if not rows:
        raise loaded.error(key, f"{table} gives no row", "Give at least one.")
    return rows
