import json
import tomllib

import pytest
from jsonschema import Draft202012Validator

from tests.helpers import ACCEPTANCE, REPO, runner
from tests.tiny import PLAN


@pytest.fixture(scope="module")
def schema():
    return json.loads(runner("schema").stdout)


def test_every_key_has_a_description(schema):
    Draft202012Validator.check_schema(schema)
    tables = {"plan": schema, **schema["$defs"]}
    keys = {f"{name}.{key}": about for name in tables for key, about in tables[name]["properties"].items()}
    assert len(keys) > 100
    assert [name for name, about in keys.items() if not about.get("description")] == []


@pytest.mark.parametrize(
    "path",
    sorted([*REPO.glob("plans/*.toml"), *ACCEPTANCE.glob("*/plan.toml"), REPO / "runner/starter/plan.toml"]),
    ids=lambda path: f"{path.parent.name}/{path.name}",
)
def test_real_plans_follow_it(schema, path):
    Draft202012Validator(schema).validate(tomllib.loads(path.read_text()))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("sweep", "sweap"),
        ('"host"', '"hots"'),
        ('"int16"', '"short"'),
        ('dtype = "int16", ', ""),
        ('devices = ["host"]', ""),
    ],
)
def test_a_mistake_does_not(schema, old, new):
    assert Draft202012Validator(schema).is_valid(tomllib.loads(PLAN))
    assert not Draft202012Validator(schema).is_valid(tomllib.loads(PLAN.replace(old, new)))


def test_a_plan_that_extends_another_may_state_only_what_differs(schema):
    partial = {"mutant": [{"name": "thrice", "by": "ties"}]}
    assert Draft202012Validator(schema).is_valid({"extends": "base.toml", **partial})
    assert not Draft202012Validator(schema).is_valid(tomllib.loads(PLAN) | partial)


def test_the_reference_page_has_not_drifted(schema):
    page = runner("schema", "--markdown").stdout
    remedy = "run: runner schema --markdown > docs/plan-reference.md"
    assert (REPO / "docs/plan-reference.md").read_text() == page, remedy
    assert all(f"`{key}`" in page for table in schema["$defs"].values() for key in table["properties"])
