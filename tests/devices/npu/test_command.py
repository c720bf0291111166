"""Whole plans through the real command, with the stand-ins as toolchain and chip."""

import shlex
from collections import Counter
from pathlib import Path

import pytest

from tests.helpers import ACCEPTANCE, REPO, runner

SCALE = ACCEPTANCE / "scale/plan.toml"

COPY = {
    "copy.cc": """\
        extern "C" void copy(signed char *x, signed char *y, int n) {
          int left = n;
          while (left > 0) {
            y[n - left] = x[n - left];
            left -= 1;
          }
        }
        """,
    "reference.py": "def copy(x):\n    return x\n",
    "plan.toml": """\
        devices = ["npu"]
        [kernel]
        modules = { copy = "copy.cc" }
        [entry.copy]
        args = [
          { name = "x", dtype = "int8", role = "in", shape = ["n"] },
          { name = "y", dtype = "int8", role = "out", shape = ["n"] },
          { name = "n", dtype = "int32" },
        ]
        [[corpus]]
        name = "sizes"
        entry = "copy"
        reference = "reference.py:copy"
        patterns = ["random"]
        sweep = { n = [5] }
        """,
}
NEVER_ENDS = """\
    [[mutant]]
    name = "never ends"
    module = "copy"
    text = "left -= 1"
    replacement = "left -= 0"
    fault = "timeout"
    """
ENDS_EARLY = """\
    [[mutant]]
    name = "ends early"
    module = "copy"
    text = "left > 0"
    replacement = "left > 1"
    """


@pytest.fixture
def copy(project, bench):
    return project.write(COPY)


def outcomes(ran, kind):
    return Counter(result["outcome"] for result in ran.results(kind=kind))


def test_scale_passes_unchanged_and_the_report_names_the_chip_and_the_tools(bench, tmp_path):
    chip = "NPU Strix (stand-in)"
    bench.set(chips=[chip])
    ran = runner(SCALE, "--device", "npu", out=tmp_path / "out")
    assert ran.code == 0, ran
    assert outcomes(ran, "case") == {"passed": 180}
    assert outcomes(ran, "mutant") == {"killed": 3, "equivalent": 1}
    assert ran.report["devices"]["npu"]["chip"] == chip
    assert ran.report["devices"]["npu"].keys() >= {"XRT", "mlir-aie", "Peano"}
    # The kernel as written, and with all its mutants.
    assert bench.count("aiecc") <= 2


def test_the_chip_shows_every_fault_that_leaves_a_trace_in_memory(bench, tmp_path):
    ran = runner(ACCEPTANCE / "faults/plan.toml", "--device", "npu", out=tmp_path / "out")
    assert ran.code == 1, ran
    shown = {
        "sound": set(),
        "tail-dropped": {"unwritten"},
        "tail-overrun": {"out-of-bounds"},
        "inherited-rounding": {"entry-mode"},
        # The chip has no diagnostics, so these show only as wrong results.
        "unaligned-window": {"mismatch"},
        "narrow-accumulator": {"mismatch"},
        "shift-60": {"mismatch"},
    }
    assert {name: ran.faults(set=name) for name in shown} == shown


@pytest.mark.parametrize("flags", [[], ["--isolate"]])
def test_a_hanging_mutant_is_killed_on_every_run(copy, bench, flags):
    bench.set(watchdog=0.1)
    copy.append("plan.toml", NEVER_ENDS)
    for _ in range(2):
        ran = copy.run(*flags)
        assert ran.code == 0, ran
        assert not ran.one(kind="mutant").get("cached")
        assert ran.one(kind="mutant")["faults"] == ["timeout"]


@pytest.mark.parametrize(
    ("mutant", "before_recheck"),
    [
        (NEVER_ENDS, [None, None]),  # the hang, then the bare wrapper
        (ENDS_EARLY, ["ERROR", None, None, None, None]),  # after the bare wrapper, its three passes alone
    ],
    ids=["hang", "passing failure"],
)
def test_after_a_reset_no_kill_counts_unless_the_kernel_as_written_passes(
    copy, bench, mutant, before_recheck
):
    copy.append("plan.toml", mutant)
    # The plain and the woven kernel run first. The recheck fails twice, though the bare wrapper runs.
    bench.set(runs=[None, None, *before_recheck, "ERROR", None, "ERROR"])
    ran = copy.run()
    assert (ran.code, ran.one(kind="mutant")["outcome"]) == (3, "error"), ran
    assert "unmutated" in ran.one(kind="mutant")["message"]


def test_mutants_that_overflow_the_program_together_are_split_and_judged_the_same(copy, bench, tmp_path):
    copy.append("plan.toml", '[mutation]\ngenerate = ["copy"]\nmin_score = 0')
    whole = copy.run(env={"RUNNER_CACHE_DIR": tmp_path / "whole"})
    plain, woven = min(bench.code_sizes()), max(bench.code_sizes())
    builds = bench.count("aiecc")
    bench.set(program_bytes=plain + (woven - plain) * 9 // 10)
    split = copy.run(env={"RUNNER_CACHE_DIR": tmp_path / "split"})
    assert split.code == 0, split
    assert bench.count("aiecc") >= 2 * builds + 2

    def verdicts(ran):
        return [
            (mutant["name"], mutant["outcome"], mutant.get("woven")) for mutant in ran.results(kind="mutant")
        ]

    assert verdicts(split) == verdicts(whole)
    assert outcomes(split, "mutant")["killed"] > 10


def test_a_call_that_cannot_fit_fails_with_its_sum_and_no_plan_can_allow_it(copy):
    copy.edit("plan.toml", "n = [5]", "n = [32000]")
    ran = copy.run()
    assert (ran.code, ran.faults()) == (1, {"memory-budget"}), ran
    assert "x 32000 + y 32000 + guards" in ran.output
    ran = copy.append("plan.toml", 'allow = ["memory-budget"]').run()
    assert (ran.code, ran.one(kind="case")["outcome"]) == (3, "error"), ran


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"later_runs": "ERROR"}, "fails a run that calls no kernel"),
        ({"aiecc": "fails"}, "expected value token"),
        ({"chips": ["RyzenAI-npu10"]}, "a supported chip, not 'RyzenAI-npu10'"),
    ],
)
def test_trouble_with_the_chip_or_its_tools_cannot_be_judged(copy, bench, tmp_path, settings, message):
    bench.set(**settings)
    ran = copy.run(env={"RUNNER_CACHE_DIR": tmp_path / "cache"})
    assert (ran.code, ran.results(outcome="passed")) == (3, []), ran
    assert message in ran.output


def test_build_only_needs_no_chip_and_finds_a_source_that_does_not_compile(copy, bench):
    bench.set(chips=[])
    assert copy.run("--build-only").code == 0
    ran = copy.edit("copy.cc", "int left", "long128 left").run("--build-only")
    assert ran.code == 3, ran
    assert "copy.cc:2" in ran.output
    assert bench.count("context") == 0


def test_a_dry_run_prints_the_real_commands_for_both_chips_with_nothing_installed():
    nothing = {
        "RUNNER_NPU_PYTHON": "/nowhere/python",
        "PEANO_INSTALL_DIR": "/nowhere",
        "RUNNER_NPU_TARGET": None,
    }
    ran = runner(SCALE, "--device", "npu", "--dry-run", env=nothing)
    assert ran.code == 0, ran
    commands = [shlex.split(line) for line in ran.stdout.splitlines() if line.lstrip().startswith("/")]
    tools = [Path(command[0]).name.partition("3")[0] for command in commands]
    assert tools == ["clang++", "clang++", "ld.lld", "python", "aiecc"] * 2
    assert [commands[0][1], commands[5][1]] == [
        f"--target={core}-none-unknown-elf" for core in ("aie2", "aie2p")
    ]


FULL = REPO / "plans/npu-full.toml"


@pytest.mark.slow
def test_all_of_npu_full_passes_with_the_models_outcomes(bench, tmp_path):
    ran = runner(FULL, "--device", "npu", "--device", "aie2-model", out=tmp_path / "out")
    assert ran.code == 0, ran

    def verdicts(device):
        # A forced width may wrap with the right result, which only a model sees.
        results = [r for r in ran.results(device=device) if r.get("expect") != "inexact"]
        return [(r["set"], r["name"], r["outcome"]) for r in results if r.get("origin") != "generated"]

    assert len(verdicts("npu")) > 2000
    assert verdicts("npu") == verdicts("aie2-model")
    assert ran.faults(device="npu", expect="inexact") == {"mismatch"}


@pytest.mark.slow
def test_npu2_kills_the_generated_mutants_that_give_wrong_results_and_no_equivalent_one(bench, project):
    bench.set(chips=["NPU Strix (stand-in)"])
    plan = f"""\
        extends = "{FULL}"
        devices = ["npu", "aie2p-model"]
        mutation = {{ devices = ["npu", "aie2p-model"], min_score = 95, every_case = "none" }}
        """
    ran = project.write({"plan.toml": plan}).run()
    assert ran.code == 0, ran
    killed = {result["name"] for result in ran.results(device="npu", outcome="killed")}
    on_model = ran.results(device="aie2p-model", outcome="killed")
    wrong = {result["name"] for result in on_model if {"mismatch", "unwritten"} & set(result["faults"])}
    assert len(wrong) > 200
    assert wrong <= killed <= {result["name"] for result in on_model}
