import subprocess

from tests.tiny import mutant, tiny


def test_a_dry_run_prints_the_steps_and_builds_nothing(project, tmp_path_factory):
    cache = tmp_path_factory.mktemp("unused")
    tiny(project, mutant("thrice", "* 2", "* 3"), body="does not compile * 2")
    ran = project.command("plan.toml", "--dry-run", env={"RUNNER_CACHE_DIR": cache})
    assert ran.code == 0, ran
    assert all(
        text in ran.stdout for text in ("-O2", "k.cc", "run corpus lengths: 10 cases", "mutant thrice")
    )
    assert not list(cache.iterdir())


def test_a_whole_name_selects_only_itself(project):
    tiny(project, mutant("off", "* 2", "* 3") + mutant("off again", "* 2", "* 4"))
    assert [r["name"] for r in project.run("-k", "off").results()] == ["off"]
    assert [r["name"] for r in project.run("-k", "of").results()] == ["off", "off again"]
    assert len(project.run("-k", "n=32,").results()) == 5


def test_a_selected_mutant_is_not_judged_on_a_kernel_that_fails(project):
    ran = tiny(project, mutant("off", "i < n", "i <= n")).edit("k.cc", "* 2", "* 3").run("-k", "off")
    assert (ran.code, ran.one(kind="mutant")["outcome"]) == (1, "skipped")
    assert ran.faults(kind="case") == {"mismatch"}


def test_in_diff_keeps_the_mutants_on_changed_lines(project):
    tiny(project, "[mutation]\ngenerate = ['k']", body="for (int32_t i = 0; i < n; i++)\ny[i] = x[i] + x[i];")
    for words in ("init -q", "add .", "-c user.name=t -c user.email=t@example.org commit -qm first"):
        subprocess.run(["git", *words.split()], cwd=project.path, check=True)
    unchanged = project.run("--in-diff", "HEAD")
    assert (unchanged.code, unchanged.results(kind="mutant")) == (0, [])
    changed = project.edit("k.cc", "x[i] + x[i]", "x[i] * 2").run("--in-diff", "HEAD")
    assert {r["location"]["line"] for r in changed.results(kind="mutant")} == {4}
    unknown = project.run("--in-diff", "--no-such")
    assert (unknown.code, "does not know" in unknown.stderr) == (2, True), unknown


def test_a_cases_data_depends_on_the_seed_and_its_name_alone(project):
    def first_failure(*args):
        return project.run(*args).one(name="lengths[n=32,random]")["message"]

    tiny(project).edit("k.cc", "* 2", "* 3")
    usual = first_failure()
    project.edit("plan.toml", "[3, 32]", "[32, 7]")
    assert first_failure("--jobs", "1") == usual
    project.edit("plan.toml", "[kernel]", "seed = 1\n[kernel]")
    assert first_failure() != usual
