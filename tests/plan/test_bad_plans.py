"""Each gives exit 2 with the place, what was found and a remedy."""

import pytest

from tests.tiny import mutant, tiny

SWEEP = "sweep = { n = [3, 32] }"
MANY = str(list(range(200)))

SPOILT = {
    "unknown key": ("sweep =", "swep =", ["plan.toml:17", "'swep'", "Did you mean 'sweep'"]),
    "unknown key of an argument": ('role = "in"', 'rol = "in"', ["entry.twice.args.x", "mean 'role'"]),
    "top-level key in a table": (SWEEP, SWEEP + "\nseed = 3", ["plan.toml:18", "above the first"]),
    "missing key": ('devices = ["host"]', "", ["`devices` is missing"]),
    "misspelt device": ('"host"', '"aie2model"', ["plan.toml:1", "Did you mean 'aie2-model'"]),
    "device of another language": ('"host"', '"webgpu"', [".wgsl", "no such module"]),
    "misspelt dtype": ('"int16"', '"int61"', ["'int61'", "not a dtype"]),
    "missing module": ('"k.cc"', '"gone.cc"', ["plan.toml:4", "'gone.cc'"]),
    "missing reference file": ("ref.py", "gone.py", ["'gone.py'"]),
    "missing reference": ("py:twice", "py:twise", ["ref.py", "Did you mean 'twice'"]),
    "unknown entry": ('entry = "twice"', 'entry = "twise"', ["plan.toml:15", "Did you mean 'twice'"]),
    "own reference": ("ref.py:twice", "twice", ["its own reference"]),
    "broken TOML": ("[kernel]", "[kernel", ["plan.toml:3", "[kernel"]),
    "later format": ("devices", "format = 2\ndevices", ["found 2", "format 1"]),
    "empty sweep": ("[3, 32]", "[]", ["sweep.n", "empty"]),
    "repeated value": ("[3, 32]", "[3, 3]", ["n=3 is repeated"]),
    "scalar without a value": (SWEEP, "sweep = { m = [3] }", ["'n'", "not a parameter"]),
    "unknown name in a shape": ('"out", shape = ["n"]', '"out", shape = ["m"]', ["args.y", "'m'"]),
    "negative shape": ('"out", shape = ["n"]', '"out", shape = ["n - 9"]', ["is -6 for n = 3"]),
    "code in a shape": ('shape = ["n"]', "shape = [\"__import__('os')\"]", ["more than arithmetic"]),
    "long expression": ('["n"]', f'["{"n+" * 300}n"]', ["601 characters", "400"]),
    "huge power": ('["n"]', '["9 ** 9 ** 9"]', ["256 bits"]),
    "huge buffer": ("[3, 32]", "[2000000000]", ["4,000,000,000", "268,435,456"]),
    "huge sweep": ("[3, 32]", f"[3], a = {MANY}, b = {MANY}, c = {MANY}", ["8,000,000", "1,000,000"]),
    "scalar outside its dtype": ('"n", dtype = "int32"', '"n", dtype = "bool"', ["3", "does not fit bool"]),
    "range outside its dtype": (SWEEP, SWEEP + "\ninputs.x.range = [0, 40000]", ["40000", "int16"]),
    "range upside down": (SWEEP, SWEEP + "\ninputs.x.range = [5, 1]", ["5..1"]),
    "values outside their dtype": (SWEEP, SWEEP + "\ninputs.x.values = [0.5]", ["0.5", "not an integer"]),
    "data for an output": (SWEEP, SWEEP + "\ninputs.y.values = [1]", ["'y' is not an input"]),
    "tolerance without a reason": (SWEEP, SWEEP + "\ncompare.y.atol = 1", ["`reason`"]),
    "nothing compared": (SWEEP, SWEEP + "\ncompare.y = { ignore = true, reason = 'x' }", ["no output"]),
    "no output": ('role = "out"', 'role = "scratch"', ["no output would be compared"]),
    "mismatch allowed": (SWEEP, SWEEP + "\nallow = ['mismatch']", ["without a right output"]),
    "constraint leaves no case": (SWEEP, SWEEP + "\nwhere = 'n > 99'", ["no case"]),
    "required but not listed": ("[kernel]", "require = ['npu']\n[kernel]", ["'npu'", "plan's devices"]),
    "text matches never": (
        SWEEP,
        SWEEP + mutant("m", "i++) y[i] = x[i] * 3;", "0"),
        ["matches nowhere", "Line 3"],
    ),
    "text matches twice": (SWEEP, SWEEP + mutant("m", "[i]", "[0]"), ["2 times", "`occurrence`"]),
    "occurrence too high": (SWEEP, SWEEP + mutant("m", "[i]", "[0]", "occurrence = 3"), ["is 3"]),
    "unknown killer": (SWEEP, SWEEP + mutant("m", "* 2", "", "by = 'length'"), ["mean 'lengths'"]),
    "equivalent without a reason": (
        SWEEP,
        SWEEP + mutant("m", "* 2", "", "expect = 'equivalent'"),
        ["reason"],
    ),
    "repeated name": (SWEEP, SWEEP + 2 * mutant("m", "* 2", ""), ["'m' is repeated"]),
    "misspelt module": (SWEEP, SWEEP + "\n[mutation]\ngenerate = ['kk']", ["Did you mean 'k'"]),
    "stale excuse": (
        SWEEP,
        SWEEP + "\n[mutation]\ngenerate = ['k']\nexcuse = [{ name = 'k:gone', reason = 'r' }]",
        ["matches no generated mutant"],
    ),
}


@pytest.mark.parametrize("flaw", SPOILT)
def test_check_names_the_flaw(project, flaw):
    old, new, words = SPOILT[flaw]
    ran = tiny(project).edit("plan.toml", old, new).command("check", "plan.toml")
    assert ran.code == 2, ran
    assert all(word in ran.stderr for word in words), ran
    assert len(ran.stderr.splitlines()) == 2


def test_check_passes_a_good_plan_and_writes_nothing(project, tmp_path_factory):
    cache = tmp_path_factory.mktemp("unused")
    before = set(tiny(project).path.rglob("*"))
    ran = project.command("check", "plan.toml", env={"RUNNER_CACHE_DIR": cache, "CXX": "no-such-compiler"})
    assert (ran.code, "10 cases" in ran.stdout) == (0, True), ran
    assert (set(project.path.rglob("*")), list(cache.iterdir())) == (before, [])


def test_a_reference_that_names_an_unknown_parameter_is_refused(project):
    ran = tiny(project).edit("ref.py", "twice(x)", "twice(x, m)").command("check", "plan.toml")
    assert (ran.code, "takes 'm'" in ran.stderr) == (2, True), ran


def test_a_reference_file_that_does_not_import_is_refused_with_its_line(project):
    ran = tiny(project).append("ref.py", "1 / 0").command("check", "plan.toml")
    assert (ran.code, "ZeroDivisionError at ref.py:6" in ran.stderr) == (2, True), ran


@pytest.mark.parametrize(
    ("args", "word"),
    [
        (["gone.toml"], "gone.toml"),
        (["plan.toml", "-k", "length5"], "Did you mean 'lengths'"),
        (["plan.toml", "--device", "hots"], "Did you mean 'host'"),
        (["plan.toml", "--shard", "0/2"], "1 <= I <= N"),
        (["plan.toml", "--jobs", "0"], "--jobs"),
    ],
)
def test_bad_usage_exits_2(project, args, word):
    ran = tiny(project).command(*args)
    assert (ran.code, word in ran.stderr) == (2, True), ran


def test_a_file_that_is_not_utf8_is_refused_by_name(project):
    text = (tiny(project).path / "plan.toml").read_text()
    ran = project.write({"plan.toml": text.encode("utf-16")}).command("check", "plan.toml")
    assert (ran.code, "Save the file as UTF-8" in ran.stderr) == (2, True), ran


def test_an_npy_file_with_a_damaged_header_is_refused_by_name(project):
    header = b"{'descr': '<i2', 'shape': (3,\n"
    damaged = b"\x93NUMPY\x01\x00" + len(header).to_bytes(2, "little") + header
    ran = tiny(project, "inputs.x.file = 'x.npy'").write({"x.npy": damaged}).command("check", "plan.toml")
    assert (ran.code, "x.npy, which is not a plain .npy file" in ran.stderr) == (2, True), ran
