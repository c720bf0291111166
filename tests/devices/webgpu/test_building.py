import pytest

from runner.devices.base import Trial
from runner.devices.webgpu import building
from runner.errors import BuildError
from tests.devices.webgpu.shaders import PATH, call_of, codes, observe, session_of, shader, values

LIBRARY = PATH.with_name("library.wgsl")


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        (shader("y[i] = ;"), r"shader.wgsl:5:8: expected expression"),
        (shader("y[i] = nowhere;"), r"shader.wgsl:5:8: .*`nowhere`"),
        (shader("y[i] = x[i] + n;"), r"shader.wgsl:5:\d+: "),
        (shader("if n { }"), r"shader.wgsl:5:4: .*condition"),
        (shader("", "fn f(v: u32) {\n  var a = v;\n  a = a >> 32u;\n}"), r"shader.wgsl:9:7: Shift"),
        (shader("").replace("main", "mian"), r"no @compute function 'main'. Did you mean 'mian'"),
        (shader("").replace("binding(1)", "binding(7)"), r"puts 'y' at @group\(0\) @binding\(1\)"),
        (
            shader("y[n] = z;", "@group(1) @binding(0) var<uniform> z: i32;"),
            r"shader.wgsl:7: `z` is at @group",
        ),
        (shader("y[0] = i32(n);").replace("n: u32", "n: f32"), r"shader.wgsl:3: the scalar 'n' is uint32"),
    ],
)
def test_an_error_points_at_the_users_line(text, wanted):
    with pytest.raises(BuildError, match=wanted):
        session_of(text)


def test_a_pipeline_that_the_adapter_refuses_names_the_entry():
    with pytest.raises(BuildError, match=r"shader.wgsl:4: .*[Ww]orkgroup"):
        observe(shader("y[0] = 1;").replace("size(8)", "size(8000)"))


def test_a_file_without_entry_points_is_a_library():
    main = shader("if i < n { y[i] = twice(x[i]); }")
    session = session_of({PATH: main, LIBRARY: "// \udce9\nfn twice(v: i32) -> i32 { return 2 * v; }"})
    assert values(session.run([call_of([4])], Trial())[0]) == [8]
    with pytest.raises(BuildError, match=r"library.wgsl:2:"):
        session_of({PATH: main, LIBRARY: "\nfn twice(v: i32) -> i32 { return 2 * w; }"})


def test_an_entry_in_two_modules_must_be_chosen():
    with pytest.raises(BuildError, match="Say which is meant with `module`"):
        session_of({PATH: shader(""), LIBRARY: shader("")})


def test_the_checked_copy_also_works_as_it_is_built_for_a_real_gpu(monkeypatch):
    real = building.write_modules
    monkeypatch.setattr(
        building, "write_modules", lambda *arguments: real(*arguments[:-1], keep_uniforms=True)
    )
    session = session_of(shader("if i < n { y[i] = x[x[i]]; } // with uniforms"), for_mutants=True)
    right, stray = session.run([call_of([1, 0]), call_of([1, 2])], Trial())
    assert (values(right), codes(stray)) == ([0, 1], ["out-of-bounds"])
