import shlex

import pytest

from tests.helpers import REPO


def test_the_starter_passes_by_the_printed_command_and_needs_its_bounds(project):
    _, *words = shlex.split(project.command("init", "my kernel").stdout.splitlines()[-1])
    ran = project.run(plan=words[0])
    assert ran.code == 0
    assert [result["outcome"] for result in ran.results(kind="mutant")] == ["killed", "killed"]

    project.edit(words[0], "inputs.", "# inputs.")
    assert "accumulator-wrap" in project.run("--device", "aie2-model", "-k", "sweep", plan=words[0]).faults()


@pytest.mark.parametrize(
    ("words", "present"),
    [([], "reference.py"), (["--bundled"], "plans/npu-full.toml"), (["--bundled"], "corpus")],
)
def test_one_file_in_the_way_stops_all_writing(project, words, present):
    ran = project.write({f"work/{present}": "mine"}).command("init", "work", *words)
    assert ran.code == 2
    assert f"work/{present}: it exists already" in ran.stderr
    assert [path.read_text() for path in project.path.rglob("*") if path.is_file()] == ["mine"]


def test_the_bundled_plans_come_with_all_that_they_name(project):
    assert project.write({"work/notes.txt": "mine"}).command("init", "work", "--bundled").code == 0
    plans = sorted(project.path.glob("work/plans/*.toml"))
    assert [plan.name for plan in plans] == sorted(plan.name for plan in REPO.glob("plans/*.toml"))
    assert not list(project.path.rglob("__pycache__"))
    assert project.command("matrix", *plans).code == 0
    assert project.command("check", "work/plans/npu-quick.toml").code == 0
