"""A plan's `args` against the function's definition."""

import pytest

from tests.tiny import BODY, tiny

SCALAR = '  { name = "n", dtype = "int32" },\n'
PARAMETERS = "const int16_t *x, int32_t *y, int32_t n"


@pytest.mark.parametrize(
    ("scalar", "found"),
    [
        ("", f"it lists 2, and k.cc:3 takes 3: twice({PARAMETERS})"),
        (SCALAR.replace("int32", "float32"), "n is a scalar float32 in the plan, and `int32_t n` at k.cc:3"),
        ('{ name = "m", dtype = "int32", role = "in", shape = [1] }', "m is a buffer in the plan"),
    ],
)
def test_args_that_cannot_be_passed_are_refused(project, scalar, found):
    tiny(project, head="/* twice(int a) { */").edit("plan.toml", SCALAR, scalar)
    ran = project.command("check", "plan.toml")
    assert (ran.code, found in ran.output, "entry.twice.args" in ran.output) == (2, True, True), ran


@pytest.mark.parametrize(
    "source",
    [
        f"#define ARGS {PARAMETERS}\nvoid twice(ARGS) {{}}",
        f"#if 0\nvoid twice(int n) {{}}\n#else\nvoid twice({PARAMETERS}) {{}}\n#endif",
        "namespace inner { void twice(int n) {} }\nEXPORT(twice)",
        "void twice(pointer x, int32_t y[restrict], size_t n) {}",
        "void twice(int16_t *x, int32_t *y,\n#if A\nint a,\n#endif\nint n) {}",
    ],
)
def test_a_definition_that_the_text_does_not_settle_raises_no_alarm(project, source):
    assert tiny(project).write({"k.cc": source}).command("check", "plan.toml").code == 0


def test_another_dtype_is_a_hint_only_where_a_case_fails(project):
    ran = tiny(project).edit("plan.toml", '"int16"', '"int8"').run()
    assert "x is int8 in the plan, and `const int16_t *x` at k.cc:2" in ran.results()[0]["message"], ran
    ran = project.edit("k.cc", BODY, BODY.replace("x[i]", "((int8_t *)x)[i]")).run()
    assert (ran.code, "in the plan" in ran.output) == (0, False), ran
