"""JUnit, GitHub, the summary lines and mutation-testing-elements, against report.json."""

import json
import os
import re
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree

import jsonschema
import pytest

from runner.report import github
from runner.results import ExitCode, Location, Report, Result
from tests.tiny import tiny

ON_GITHUB = {"GITHUB_ACTIONS": "true", "GITHUB_WORKSPACE": None}


def annotations(text):
    found = re.findall(r"^::(\w+) (.*?)::(.*)$", text, re.MULTILINE)
    return [
        {"level": level, "message": unquote(message)}
        | {name: unquote(value) for name, _, value in (pair.partition("=") for pair in properties.split(","))}
        for level, properties, message in found
    ]


def test_a_junit_test_fails_exactly_when_its_result_is_not_ok(mixed):
    root, results = ElementTree.parse(mixed.folder / "out/junit.xml").getroot(), mixed.ran.report["results"]
    tests = root.findall("testsuite/testcase")
    assert [test.find("failure") is None for test in tests] == [result["ok"] for result in results]
    assert len({(test.get("classname"), test.get("name")) for test in tests}) == len(results)
    totals = [int(root.get(name)) for name in ("tests", "failures", "skipped")]
    assert totals == [len(results), len(mixed.ran.results(ok=False)), 1]
    failure = root.find(".//failure")
    assert failure.get("message").startswith("mismatch: y[20]")
    assert "rerun: runner wrong.toml" in failure.text
    assert root.find(".//property[@name='unproven']").get("value") == "nothing about speed"
    assert any(test.get("name").startswith("<img src=x onerror=alert(1)></script>]]>&") for test in tests)


def test_annotations_point_at_the_faulty_line_or_else_the_plans_row(mixed):
    mismatch, overrun, awkward, survivor, *_ = annotations(mixed.ran.stdout)
    plan_line = mixed.read("wrong.toml").splitlines()[int(mismatch["line"]) - 1]
    assert (mismatch["file"], plan_line) == (f"{mixed.folder.name}/wrong.toml", 'name = "lengths"')
    assert (overrun["level"], overrun["file"], overrun["line"]) == (
        "error",
        f"{mixed.folder.name}/wrong.cc",
        "4",
    )
    assert "&|*é,%" in awkward["title"]
    line = mixed.read("k.cc").splitlines()[int(survivor["line"]) - 1]
    assert line[int(survivor["col"]) - 1 : int(survivor["endColumn"]) - 1] == "x[i] * 2"


def test_survivors_that_the_score_allows_are_warnings_and_nothing_else_is_a_command(mixed):
    allowed = [r for r in mixed.ran.results(ok=True) if r["outcome"] in ("survived", "uncovered")]
    levels = re.findall(r"^\s*::(\w+)", mixed.ran.stdout, re.MULTILINE)
    assert levels == ["error"] * 5 + ["warning"] * min(len(allowed), 10)


@pytest.mark.parametrize(
    ("file", "old", "new", "line"), [("k.cc", "* 2", "* two", "3"), ("plan.toml", "sweep", "sweap", "17")]
)
def test_a_build_error_and_a_bad_plan_are_annotated_on_their_line(project, file, old, new, line):
    [annotation] = annotations(tiny(project).edit(file, old, new).run(env=ON_GITHUB).stdout)
    assert (annotation["file"], annotation["line"]) == (file, line)


def test_github_output_stays_within_its_limits():
    where = Location("k.cc", 1)
    results = [
        Result("p", "host", "case", f"s{n}", f"c{n}", "failed", False, [], "<é" * 9000, location=where)
        for n in range(500)
    ]
    report = Report(complete=True, exit_code=ExitCode.FAILED, results=results)
    *shown, rest = annotations("\n".join(github.annotations(report)))
    assert len(shown) == 9
    assert rest["message"].startswith("and 491 more")
    assert max(len(annotation["message"]) for annotation in shown) <= 4096
    assert len("".join(github.step_summary(report)).encode()) < 1 << 18


def test_the_step_summary_has_the_grid_and_keeps_names_as_text(mixed):
    summary = mixed.read("step.md")
    assert summary.startswith("### FAILED")
    assert re.search(r"\| weak +\| aie2-model +\| skipped", summary)
    assert "not proved: nothing about speed" in summary
    assert r"&lt;img src=x onerror=alert(1)&gt;&lt;/script&gt;\]\]&gt;&amp;\|\*" in summary
    assert set(re.findall(r"<[^>]*>", summary)) == {"<pre>", "</pre>"}


def test_a_line_for_each_device_is_appended(mixed):
    earlier, wrong, weak, skipped = mixed.read("lines.txt").splitlines()
    assert earlier == "earlier"
    assert wrong.startswith("wrong on host: FAILED; cases: 20 failed, 5 passed")
    assert re.fullmatch(r"weak on host: FAILED; cases: 2 passed; mutants: killed \d+ of \d+.*", weak)
    assert skipped == "weak on aie2-model: SKIPPED: every set is for other devices"


def test_mutation_json_places_each_mutant_in_its_source(mixed):
    data = json.loads(mixed.read("out/mutation.json"))
    file = data["files"]["k.cc"]
    assert len(file["mutants"]) == len(mixed.ran.results(plan="weak", kind="mutant"))
    thrice, squared, *generated = file["mutants"]
    start, end = thrice["location"]["start"], thrice["location"]["end"]
    assert file["source"].splitlines()[start["line"] - 1][start["column"] - 1 : end["column"] - 1] == "* 2"
    assert (thrice["status"], squared["status"]) == ("Killed", "Survived")
    assert thrice["killedBy"] == [test["id"] for test in data["testFiles"]["weak.toml"]["tests"]]
    assert "NoCoverage" in {mutant["status"] for mutant in generated}


@pytest.mark.skipif(
    "MUTATION_REPORT_SCHEMA" not in os.environ,
    reason="MUTATION_REPORT_SCHEMA does not name the file from npm's mutation-testing-report-schema",
)
def test_mutation_json_follows_the_published_schema(mixed):
    schema = json.loads(Path(os.environ["MUTATION_REPORT_SCHEMA"]).read_bytes())
    data = json.loads(mixed.read("out/mutation.json"))
    jsonschema.validate(data, schema)
    data["files"]["k.cc"]["mutants"][0]["status"] = "killed"
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(data, schema)
