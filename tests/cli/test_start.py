import re

import pytest

from tests.tiny import mutant, tiny


def imported(project, *words):
    ran = project.command(*words, env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert ran.code == 0
    return set(re.findall(r"\| +([\w.]+)$", ran.stderr, re.MULTILINE))


def test_libraries_are_imported_only_when_used(project):
    tiny(project)
    assert not imported(project, "--help") & {"numpy", "pydantic", "tabulate"}
    assert not imported(project, "check", "plan.toml") & {"jinja2", "junitparser", "tabulate", "tqdm"}
    assert imported(project, "plan.toml") & {"jinja2", "junitparser", "tabulate", "tqdm"} == {"tabulate"}


@pytest.mark.parametrize(
    ("old", "new", "meant"),
    [("sweep", "sweap", "sweep"), ('"host"', '"hots"', "host"), ("module = 'k'", "module = 'kk'", "k")],
)
def test_a_misspelt_key_device_or_module_suggests_the_right_one(project, old, new, meant):
    tiny(project, mutant("thrice", "* 2", "* 3")).edit("plan.toml", old, new)
    ran = project.command("check", "plan.toml")
    assert ran.code == 2
    assert f"Did you mean {meant!r}?" in ran.stderr


def test_a_misspelt_command_suggests_the_right_one(project):
    ran = project.command("marge", "a", "b")
    assert ran.code == 2
    assert "Did you mean `runner merge`?" in ran.stderr
