from tests.tiny import mutant, tiny


def test_rows_merge_by_name_and_paths_stay_with_the_file_that_states_them(project):
    tiny(project, "inputs.x.range = [0, 9]" + mutant("m", "* 2", "* 3")).write(
        {
            "deeper/quick.toml": """
                extends = "../plan.toml"
                [[corpus]]
                name = "lengths"
                sweep.n = [5]
                inputs.x.values = [7]
                [[probe]]
                name = "own"
                entry = "twice"
                reference = "own.py:twice"
                sweep.n = [1]
                patterns = ["random"]
            """,
            "deeper/own.py": "def twice(x): return [2 * int(v) for v in x]",
        }
    )
    ran = project.run(plan="deeper/quick.toml")
    assert ran.code == 0, ran
    assert [r["name"] for r in ran.results(plan="quick")] == ["lengths[n=5,given]", "own[n=1,random]", "m"]


def test_an_empty_list_drops_the_bases_rows(project):
    tiny(project, mutant("m", "* 2", "* 3")).write({"bare.toml": 'extends = "plan.toml"\nmutant = []'})
    ran = project.run(plan="bare.toml")
    assert (ran.code, ran.results(kind="mutant")) == (0, [])


def test_an_error_in_the_base_names_the_base(project):
    tiny(project, "timeout = -1").write({"child.toml": 'extends = "plan.toml"\n[[corpus]]\nname = "lengths"'})
    ran = project.command("check", "child.toml")
    assert (ran.code, "plan.toml:19: corpus.lengths.timeout" in ran.stderr) == (2, True), ran


def test_a_cycle_is_shown(project):
    ran = project.write({"a.toml": 'extends = "b.toml"', "b.toml": 'extends = "a.toml"'}).command(
        "check", "a.toml"
    )
    assert (ran.code, "a.toml -> b.toml -> a.toml" in ran.stderr) == (2, True), ran


def test_a_name_repeated_in_the_child_is_not_merged_away(project):
    row = '[[corpus]]\nname = "lengths"\nentry = "twice"\nreference = "ref.py:twice"\n'
    ran = (
        tiny(project)
        .write({"child.toml": f'extends = "plan.toml"\n{row}{row}'})
        .command("check", "child.toml")
    )
    assert (ran.code, "repeated" in ran.stderr) == (2, True), ran
