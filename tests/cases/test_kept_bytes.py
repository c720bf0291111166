"""Byte-for-byte comparison and masks: what a call must write, and what it must leave alone."""

PLAN = """
    devices = ["host"]
    kernel.modules = { k = "k.c" }
    [entry.k]
    args = [
      { name = "y", dtype = "DTYPE", role = "inout", shape = [4] },
      { name = "lanes", dtype = "uint32" },
    ]
    [[corpus]]
    name = "set"
    entry = "k"
    reference = "reference.py:k"
    sweep = { lanes = [0b0101] }
    inputs.y = { values = [1, 2, 3, 4] }
"""


def write(project, kernel, reference, dtype="uint16"):
    files = {"plan.toml": PLAN.replace("DTYPE", dtype), "reference.py": f"def k(y): return {reference}"}
    return project.write({**files, "k.c": f"void k(unsigned short *y, unsigned lanes) {{ {kernel} }}"})


def test_wrong_and_disturbed_bytes_are_counted_apart(project):
    write(project, "y[0] = 8; y[2] = y[3] = 0xffff;", "[9, 2, 3, 4]")
    assert project.run().one(kind="case")["faults"] == ["mismatch"]
    case = project.append("plan.toml", "compare.y = { bytewise = true }").run().one(kind="case")
    assert (case["faults"], case["wrong_bytes"], case["disturbed_bytes"]) == (["mismatch", "disturbed"], 1, 4)
    assert "1 wrong, 4 disturbed" in case["message"]


def test_a_bytewise_comparison_tells_one_nan_from_another(project):
    write(project, "y[0] = 0x7e01;", "[float('nan'), 2, 3, 4]", "float16")
    assert project.run().code == 0
    assert project.append("plan.toml", "compare.y = { bytewise = true }").run().faults() == {"mismatch"}


def test_a_lane_that_is_off_must_keep_its_value_though_the_reference_gives_it_another(project):
    write(project, "y[0] = y[1]; y[2] = y[3];", "y[[1, 0, 3, 2]]")
    project.edit("plan.toml", "shape = [4]", 'shape = [4], mask = "lanes"')
    assert project.run().one(kind="case", outcome="passed")["compared"] == 2
    ran = project.edit("k.c", "y[2] = y[3];", "y[2] = y[3]; y[3] = 3;").run()
    assert (ran.code, ran.faults()) == (1, {"disturbed"})
