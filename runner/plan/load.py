"""From a path to a validated plan."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from runner.errors import PlanError, best_clue, suggest
from runner.plan.consistency import inconsistencies
from runner.plan.descriptions import descriptions
from runner.plan.layers import Key, Layer, merge, place_of, read_layers, row_name
from runner.plan.models import Plan

FORMAT = 1

_WANTED = {
    "dict_type": "a table",
    "model_type": "a table",
    "list_type": "a list in [ ], or for rows a header in [[ ]]",
    "string_type": "a string in quotes",
    "int_type": "a whole number",
    "float_type": "a number",
    "bool_type": "true or false",
    "too_short": "more items",
}


@dataclass(frozen=True)
class LoadedPlan:
    name: str
    path: Path
    plan: Plan
    layers: list[Layer]

    def error(self, key: Key, found: str, remedy: str) -> PlanError:
        return PlanError(place_of(key, self.layers), found, remedy)


def load_plan(path: Path) -> LoadedPlan:
    layers = read_layers(path)
    for layer in layers:
        version = layer.data.get("format", FORMAT)
        if type(version) is not int or version != FORMAT:
            remedy = f"This runner reads format {FORMAT}; a later format needs a later runner."
            raise PlanError(place_of(("format",), [layer]), f"found {version!r}", remedy)
    data = merge(layers)
    try:
        plan = Plan.model_validate(data)
    except ValidationError as error:
        problem = best_clue(error)
        raise PlanError(place_of(_key_of(problem, data), layers), *_explain(problem)) from None
    path = layers[-1].path
    name = plan.name or (path.parent.name if path.stem == "plan" else path.stem)
    loaded = LoadedPlan(name, path, plan, layers)
    if inconsistency := next(inconsistencies(plan), None):
        raise loaded.error(*inconsistency)
    return loaded


def _key_of(problem: ErrorDetails, data: Any) -> Key:
    key: list[str | int] = []
    for part in problem["loc"]:
        try:
            data = data[part]
        except (LookupError, TypeError):
            continue  # A missing key, or a label that pydantic adds.
        key.append((isinstance(part, int) and row_name(data)) or part)
    return tuple(key)


def _explain(problem: ErrorDetails) -> tuple[str, str]:
    kind, context = problem["type"], problem.get("ctx", {})
    found = f"found {problem['input']!r:.80}"
    if kind == "plan":
        return context["found"], context["remedy"]
    if kind == "extra_forbidden":
        name = str(problem["loc"][-1])
        if name in Plan.model_fields and len(problem["loc"]) > 1:
            return f"unknown key {name!r}", "It is a top-level key: move it above the first [table]."
        return f"unknown key {name!r}", suggest(name, _model_at(problem["loc"][:-1]).model_fields)
    if kind == "missing":
        name = str(problem["loc"][-1])
        meaning = descriptions(_model_at(problem["loc"][:-1])).get(name, "")
        return f"`{name}` is missing", f"Add it. {meaning}".strip()
    if kind == "literal_error":
        choices = context["expected"].replace(" or ", ", ").split(", ")
        return found, suggest(str(problem["input"]), [choice.strip("'") for choice in choices])
    if kind == "string_pattern_mismatch":
        return found, "Give some text." if context["pattern"] == r"\S" else "Use letters, digits and _ only."
    return found, f"Give {_WANTED[kind]}." if kind in _WANTED else f"{problem['msg']}."


def _model_at(location: Key) -> type[BaseModel]:
    """That of the table at a pydantic location."""
    model: type[BaseModel] = Plan
    parts = list(location)
    while parts:
        field = model.model_fields.get(str(parts.pop(0)))
        if field and (inner := _models_in(field.annotation)):
            # Skip the name or index of a row, which could be spelt like a key.
            if field.annotation not in inner:
                parts = parts[1:]
            model = next((choice for choice in inner if parts and _tag(choice) == parts[0]), inner[0])
    return model


def _tag(model: type[BaseModel]) -> object:
    return model.model_fields["kind"].default if "kind" in model.model_fields else None


def _models_in(annotation: Any) -> list[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return [annotation]
    return [model for arg in get_args(annotation) for model in _models_in(arg)]
