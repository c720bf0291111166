import json

from tests.tiny import BODY, mutant, tiny


def score(ran):
    return next(gate["value"] for gate in ran.report["gates"] if gate["rule"] == "min_score")


def test_a_thin_qops_corpus_is_taken_to_the_full_ones_score(project):
    full = score(project.copy("qops").run())
    plan = (project.path / "plan.toml").read_text()
    project.write({"plan.toml": plan.replace('patterns = ["random"]', 'patterns = ["zero"]')})
    assert score(project.run()) < full - 30
    strengthened = project.command("strengthen", "plan.toml", "--tries", "300")
    assert strengthened.code == 0, strengthened
    # Without the excuses, which would raise the score by themselves.
    ran = project.append("plan.toml", strengthened.stdout.partition("[[mutation.excuse]]")[0]).run()
    assert ran.code == 0 and score(ran) >= full - 2, ran


def test_each_survivor_gets_a_small_vector_or_is_equivalent_or_undecided(project):
    rows = [
        mutant("needle", "* 2", "* 2 + (x[i] == LIMIT && n > 4)"),
        mutant("same code", "x[i] * 2", "2 * x[i]"),
        mutant("outside the range", "* 2", "* 2 + (x[i] == -LIMIT)"),
    ]
    tiny(project, "inputs.x.range = [-99, 30000]" + "".join(rows), head="#define LIMIT 12345")
    ran = project.command("strengthen", "plan.toml")
    assert ran.code == 0, ran
    assert "equivalent: same code" in ran.stderr and "undecided: outside the range" in ran.stderr
    [file] = (project.path / "vectors").rglob("*.json")
    [case] = json.loads(file.read_text())["cases"]
    assert sorted(case["inputs"]["x"]) == [0, 0, 0, 0, 12345]
    assert sorted(case["expected"]["y"]) == [0, 0, 0, 0, 24690]
    assert project.append("plan.toml", ran.stdout).run().one(name="needle")["outcome"] == "killed"


def test_search_widens_a_parameter_beyond_the_sweep(project):
    tiny(project, "#SEARCH" + mutant("long", "* 2", "* 2 + (n > 40)"))
    assert "undecided: long" in project.command("strengthen", "plan.toml", "--tries", "100").stderr
    project.edit("plan.toml", "#SEARCH", "search.n = [1, 100]")
    assert "which kills long" in project.command("strengthen", "plan.toml").stderr


def test_an_input_on_which_the_original_is_wrong_is_a_bug_and_not_a_vector(project):
    tiny(project, mutant("repairs it", "x[i] == 4321", "false"), BODY.replace("* 2", "* 2 + (x[i] == 4321)"))
    ran = project.command("strengthen", "plan.toml")
    assert (ran.code, "BUG" in ran.stderr, "expected 8642, got 8643" in ran.stderr) == (1, True, True), ran
    assert not (project.path / "vectors").exists()


def test_a_failing_plan_is_not_strengthened(project):
    ran = (
        tiny(project, mutant("m", "i < n", "i != n"))
        .edit("k.cc", "* 2", "* 3")
        .command("strengthen", "plan.toml")
    )
    assert (ran.code, "must pass" in ran.stderr) == (3, True), ran
