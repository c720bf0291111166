"""Expands a probe of constants or of text into its cases."""

import re
from collections import Counter
from collections.abc import Iterator

from runner.cases.refusals import changed_parameters
from runner.cases.texts import TEXT, without_text
from runner.cases.usercode import Function
from runner.errors import suggest
from runner.plan.load import LoadedPlan
from runner.plan.source_probes import ConstantsProbe, SourceProbe, TextProbe
from runner.steps.refusals import refusal_steps
from runner.steps.schedule import CaseStep
from runner.steps.sweeps import label_of
from runner.steps.tables import Point, read_table


def source_cases(loaded: LoadedPlan, probe: SourceProbe, defines: Point) -> list[CaseStep]:
    if isinstance(probe, ConstantsProbe):
        for file in (loaded.plan.kernel.modules[module] for module in probe.between):
            if file.suffix == ".py":
                found = f"{file.name} is Python, and constants are evaluated by a compiler"
                remedy = "Have it emit a header as a generated module, and name that."
                raise loaded.error(("probe", probe.name, "between"), found, remedy)
        pairs = probe.compared.items()
        for first, second in pairs:
            if set(re.findall(r"\b[^\W\d]\w*", f"{first} {second}")) <= defines.keys():
                found = f"{first!r} and {second!r} cannot differ by what the files say"
                raise loaded.error(("probe", probe.name), found, "Name a constant that a file defines.")
        return [CaseStep(f"{probe.name}[{a}]", 0, 0, {"first": a, "second": b}) for a, b in pairs]
    key, rows = ("probe", probe.name), list(_text_cases(loaded, probe, defines))
    for name, count in Counter(case.name for case in rows).items():
        if count > 1:
            raise loaded.error((*key, "table"), f"{name} is repeated", "Give each row its own `name`.")
    refusals = refusal_steps(
        loaded, key, probe.refusal, rows, lambda refusal, row: changed_parameters(refusal, without_text(row))
    )
    return [*rows, *refusals]


def _text_cases(loaded: LoadedPlan, probe: TextProbe, defines: Point) -> Iterator[CaseStep]:
    key = ("probe", probe.name)
    function = probe.generator and Function(probe.generator, loaded.plan.kernel.python_path)
    for row in read_table(loaded, key, probe.table):
        name = f"{probe.name}[{row.get('name') or label_of(without_text(row))}]"
        if not isinstance(row.get(TEXT), str):
            raise loaded.error((*key, "table"), f"{name} has no `text`", "Give the text that it must emit.")
        offered = without_text({**defines, **row})
        if function and (lacking := function.lacks(offered)):
            found = f"{function.name} takes {lacking!r}, which {name} does not give"
            raise loaded.error((*key, "generator"), found, suggest(lacking, offered))
        yield CaseStep(name, 0, 0, {**defines, **row})


def devices_of(loaded: LoadedPlan, probe: SourceProbe) -> frozenset[str] | None:
    """Only WebGPU can evaluate the constants of a shader."""
    between = probe.between if isinstance(probe, ConstantsProbe) else ()
    stated = frozenset[str](probe.devices) if probe.devices else None
    if any(loaded.plan.kernel.modules[name].suffix == ".wgsl" for name in between):
        return frozenset({"webgpu"}) & (stated or {"webgpu"})
    return stated
