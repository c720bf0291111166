import os
import subprocess
import sys

import pytest

from tests.tiny import BODY, mutant, tiny, verdicts

EQUIVALENT = "expect = 'equivalent'\nreason = 'so I say'"
PROBE = """
[[probe]]
name = "needle"
entry = "twice"
reference = "ref.py:twice"
sweep.n = [1]
inputs.x.values = [777]
"""
NEEDLE = "* 2 + (x[i] == 777)"
DEAD = """\
#if 0
int dead(int v) { return v + 11; }
#define UNREAD 12
#endif
#define UNUSED 13
template <class T> T never(T v) { return v + 14; }
int uncalled(int v) { return v + 15; }
// a comment 16
"""


def outcomes(ran):
    return {r["name"]: (r["outcome"], r["ok"]) for r in ran.results(kind="mutant")}


def test_each_declared_mutant_is_held_to_its_expectation(project):
    rows = [
        mutant("dies", "* 2", "* 3", "fault = 'mismatch'"),
        mutant("lives", "i < n", "i != n"),
        mutant("same", "i < n", "i != n", EQUIVALENT),
        mutant("not the same", "* 2", "* 3", EQUIVALENT),
        mutant("dies otherwise", "i < n", "i <= n", "fault = 'mismatch'"),
        mutant("does not build", "* 2", "* nothing"),
        mutant("does not link", "* 2", "* declared()"),
        mutant("second", "[i]", "[0]", "occurrence = 2\nfault = 'mismatch'"),
        mutant("every", "[i]", "[0]", "all = true\nfault = 'unwritten'"),
        mutant("hangs", "i++", "", "fault = 'timeout'"),
        mutant("by the probe", "* 2", NEEDLE, "by = 'needle'"),
        mutant("by the corpus", "* 2", NEEDLE),
    ]
    ran = tiny(project, "timeout = 500\n" + PROBE + "".join(rows), head="int declared();").run()
    assert ran.code == 1
    assert outcomes(ran) == {
        "dies": ("killed", True),
        "lives": ("survived", False),
        "same": ("equivalent", True),
        "not the same": ("killed", False),
        "dies otherwise": ("killed", False),
        "does not build": ("unviable", False),
        "does not link": ("unviable", False),
        "second": ("killed", True),
        "every": ("killed", True),
        "hangs": ("killed", True),
        "by the probe": ("killed", True),
        "by the corpus": ("survived", False),
    }
    assert "needle would kill it" in ran.one(name="by the corpus")["message"]
    assert "for (int32_t i = 0; i != n; i++)" in ran.output
    assert verdicts(project.run("--isolate")) == verdicts(ran)


@pytest.mark.parametrize("flags", [(), ("--isolate",)])
def test_a_mutant_in_dead_code_is_uncovered_and_cannot_be_called_equivalent(project, flags):
    rows = "".join(mutant(f"m{n}", f" {n}", " 99", EQUIVALENT) for n in range(11, 17))
    ran = tiny(project, rows, head=DEAD).run(*flags)
    assert (ran.code, set(outcomes(ran).values())) == (1, {("uncovered", False)}), ran


def test_no_mutant_is_judged_on_a_kernel_that_fails(project):
    ran = (
        tiny(project, mutant("m", "i < n", "i <= n") + "[mutation]\ngenerate = ['k']")
        .edit("k.cc", "* 2", "* 3")
        .run()
    )
    assert (ran.code, set(outcomes(ran).values())) == (1, {("skipped", False)})


def test_one_build_of_a_matrix_is_enough_to_kill(project):
    body = "#if FAST\nfor (int i = 0; i < n; i++) y[i] = x[i] + x[i];\n#else\n" + BODY + "\n#endif"
    tiny(project, mutant("fast", "+ x[i]", "") + mutant("slow", "* 2", ""), body)
    ran = project.edit("plan.toml", "[kernel]", "[kernel]\ndefines.FAST = [0, 1]").run()
    assert outcomes(ran) == {"fast": ("killed", True), "slow": ("killed", True)}


def test_every_case_lists_all_that_kill(project):
    tiny(project, mutant("m", "* 2", "* 2 + (n == 3)"))
    assert len(project.run().one(kind="mutant")["killed_by"]["lengths"]) == 1
    killers = project.run("--every-case").one(kind="mutant")["killed_by"]["lengths"]
    assert len(killers) == 5 and all("n=3," in name for name in killers)


def test_a_kill_by_a_diagnostic_alone_is_counted_apart(project):
    rows = mutant("promise", "range(1,", "range(4,") + mutant("value", "* 2", "* 3")
    ran = tiny(project, rows, BODY.replace("i++)", "i++) chess_loop_range(1, )"), device="aie2-model").run()
    assert [(r["faults"], r["diagnostic_only"]) for r in ran.results(outcome="killed")] == [
        (["trip-count"], True),
        (["mismatch"], False),
    ]


def test_a_right_mutant_that_loops_far_more_is_not_taken_for_a_hang(project):
    body = "int i = 0;\nfor (; i + 64 <= n; i += 64) { STEP64 }\nfor (; i < n; i++) y[i] = x[i] * 2;"
    unrolled = " ".join(f"y[i + {k}] = x[i + {k}] * 2;" for k in range(64))
    tiny(project, mutant("tail only", "i + 64 <= n", "false", EQUIVALENT), body, f"#define STEP64 {unrolled}")
    assert project.edit("plan.toml", "[3, 32]", "[640000]").run().code == 0


def test_the_score_gate_and_its_excuses(project):
    tiny(project, "[mutation]\ngenerate = ['k']", f"if (n > 1000) return;\n{BODY}")
    ran = project.run()
    alive = [r["name"] for r in ran.results(origin="generated", ok=False)]
    assert ran.code == 1 and alive
    assert project.run("-k", alive[0]).code == 1
    excuse = "[[mutation.excuse]]\nname = '{}'\nreason = 'n is small'\n".format
    excused = project.append("plan.toml", "".join(map(excuse, alive))).run()
    assert (excused.code, len(excused.results(outcome="equivalent"))) == (0, len(alive)), excused
    dead = ran.results(outcome="killed")[0]["name"]
    assert project.append("plan.toml", excuse(dead)).run().one(ok=False)["name"] == dead


def test_generated_mutants_are_judged_only_on_the_devices_named_and_are_reported_as_skipped(project):
    tiny(project, "[mutation]\ngenerate = ['k']\ndevices = ['npu']", f"if (n > 1000) return;\n{BODY}")
    ran = project.run()
    assert ran.code == 0, ran
    seen = {(r["origin"], r["outcome"], r["message"]) for r in ran.results(kind="mutant")}
    assert seen == {("generated", "skipped", "it is judged only on npu")}


def test_the_score_gate_fails_when_nothing_was_judged(project):
    tiny(project, "[mutation]\ngenerate = ['h']\nmin_score = 0").write({"empty.h": "// nothing\n"})
    ran = project.edit("plan.toml", '"k.cc"', '"k.cc", h = "empty.h"').run()
    assert (ran.code, "no generated mutant was judged" in ran.output) == (1, True), ran


def test_verdicts_are_the_same_woven_isolated_serial_cached_and_under_load(project):
    project.copy("qops").edit("plan.toml", "[1, 7, 32], wd = [1, 8, 32]", "[1, 4], wd = [1, 5]")
    chosen = ("-k", ":saturate:", "-k", ":scaled_add:", "-k", ":maxpool2:boundary")
    woven, cached = project.run(*chosen), project.run(*chosen)
    assert len(woven.results(kind="mutant", woven=True, cached=False)) > 40
    assert all(result["cached"] for result in cached.results())
    isolated = project.run(*chosen, "--isolate")
    assert not isolated.results(woven=True) and not isolated.results(cached=True)
    spinners = [
        subprocess.Popen([sys.executable, "-c", "while 1: pass"]) for _ in range(min(4, os.cpu_count()))
    ]
    try:
        loaded = project.run(*chosen, "--no-cache", "--jobs", "1")
    finally:
        for spinner in spinners:
            spinner.kill()
            spinner.wait()
    assert verdicts(woven) == verdicts(cached) == verdicts(isolated) == verdicts(loaded)
