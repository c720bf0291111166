"""`report.json`: one result a line, without the fields that do not apply to it."""

import json
from collections.abc import Iterator
from dataclasses import is_dataclass

from runner.results import Report


def _fields(value: object) -> dict[str, object]:
    if not is_dataclass(value):
        raise TypeError(value)
    return {name: item for name in value.__dataclass_fields__ if (item := getattr(value, name)) is not None}


def render(report: Report) -> Iterator[str]:
    encode = json.JSONEncoder(default=_fields).encode
    head = {name: value for name, value in _fields(report).items() if name != "results"}
    yield encode(head)[:-1] + ', "results": ['
    for index, result in enumerate(report.results):
        yield ("," if index else "") + "\n" + encode(result)
    yield "\n]}\n"
