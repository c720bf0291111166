"""Puts the writer's text for each row of a table into one C file."""

from collections.abc import Mapping, Sequence
from typing import Any

from writer import C_TYPES, write


def module(rows: Sequence[Mapping[str, Any]]) -> str:
    """For each element type, `run_TYPE` calls the function of the row whose `number` it is given."""
    parts = ["#include <stdint.h>\n"]
    parts += [write(row["name"], row["op"], row["element"], row["left"], row["right"]) for row in rows]
    for element, kind in C_TYPES.items():
        parts.append(f"void run_{element}(int32_t number, const {kind} *a, const {kind} *b, {kind} *out) {{")
        chosen = [row for row in rows if row["element"] == element]
        parts += [f"  if (number == {row['number']}) {row['name']}(a, b, out);" for row in chosen]
        parts.append("}\n")
    return "\n".join(parts)
