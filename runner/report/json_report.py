"""`report.json`: one result a line, without the fields that do not apply to it."""

import json
from collections.abc import Iterator
from dataclasses import is_dataclass
from math import isfinite
from pathlib import Path

from runner.errors import PlanError
from runner.results import REPORT_FORMAT, Report, Result


def _fields(value: object) -> dict[str, object]:
    if not is_dataclass(value):
        raise TypeError(value)
    fields = {name: item for name in value.__dataclass_fields__ if (item := getattr(value, name)) is not None}
    if isinstance(value, Result) and value.spreads:
        # JSON has no infinity.
        fields["spreads"] = {
            name: [number if isfinite(number) else str(number) for number in spread]
            for name, spread in value.spreads.items()
        }
    return fields


def render(report: Report) -> Iterator[str]:
    encode = json.JSONEncoder(default=_fields).encode
    head = {name: value for name, value in _fields(report).items() if name != "results"}
    yield encode(head)[:-1] + ', "results": ['
    for index, result in enumerate(report.results):
        yield ("," if index else "") + "\n" + encode(result)
    yield "\n]}\n"


def read(path: Path) -> Report:
    """`path` is the file, or the folder that holds it."""
    from pydantic import TypeAdapter, ValidationError

    remedy = "Give the folder that a run wrote with --out."
    try:
        path = path / "report.json" if path.is_dir() else path
        data = json.loads(path.read_bytes())
    except OSError as error:
        raise PlanError(path, f"cannot read it: {error.strerror}", remedy) from None
    except (ValueError, RecursionError) as error:
        raise PlanError(path, f"it is cut short, or is not JSON: {error}", remedy) from None
    if not isinstance(data, dict) or "format" not in data:
        raise PlanError(path, "it is not a report", remedy)
    if data["format"] != REPORT_FORMAT:
        remedy = f"This runner reads format {REPORT_FORMAT}; a later format needs a later runner."
        raise PlanError(path, f"it is a report of format {data['format']!r:.40}", remedy)
    if lacking := _fields(Report()).keys() - data.keys():
        raise PlanError(path, f"it is not a whole report: `{min(lacking)}` is missing", remedy)
    try:
        return TypeAdapter(Report).validate_python(data)
    except ValidationError as error:
        problem = error.errors()[0]
        where = ".".join(map(str, problem["loc"]))
        raise PlanError(path, f"it is not a report: {where}: {problem['msg']}", remedy) from None
